//! Plain data that the other modules pass along.
//!
//! A policy gives a [`Verdict`] or has a [`Failure`]; either makes a [`Run`]. The runs of a call are merged into one
//! [`Answer`], which becomes a [`Reply`] in the agent's own form.

mod abilities;
mod answer;
mod event_name;
mod failure;
mod finding;
mod note;
mod run;
pub mod source_names;
mod text_limit;
mod tool;
mod trigger;
mod verdict;

pub use abilities::Abilities;
pub use answer::{Answer, Notice, Reply};
pub use event_name::{EventName, Moment};
pub use failure::{Branch, Cause, Failure, OnFailure};
pub use finding::{Finding, Findings, Level, Section, Topic};
pub use note::{Note, Status};
pub use run::{Mode, Run, Usage};
pub use text_limit::TextLimit;
pub use tool::{Access, BadPattern, FileAccess, Tool, check_tool_patterns};
pub use trigger::Trigger;
pub use verdict::{Decision, PolicyOutput, Verdict};

/// The name of a project's policy directory.
pub const PROJECT_DIR: &str = ".wasmhook";
/// The file in a policy directory that all its policies share.
pub const HOST_FILE: &str = "wasmhook.toml";
