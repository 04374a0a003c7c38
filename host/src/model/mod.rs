//! Plain data that the other modules pass along.

mod answer;
mod event;
mod outcome;
mod trigger;

/// The policy directory of a project.
pub const PROJECT_DIR: &str = ".wasmhook";

pub use answer::{Answer, Decision, Notice, Reply};
pub use event::{Access, Agent, EVENTS, Event, FileAccess, Moment, Tool};
pub use outcome::{
    Branch, Cause, Exemption, Failure, Mode, Note, OnFailure, PolicyOutput, Run, Status, Usage, Verdict,
};
pub use trigger::{Description, Trigger, check_tool_pattern};
