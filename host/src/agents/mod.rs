//! The coding agents that call wasmhook.
//!
//! Each agent is one folder that implements [`Agent`], and one line of [`AGENTS`]. No other code asks which agent it
//! is dealing with. `wire` and `settings` hold what the agents share: reading payloads and writing replies, and
//! keeping our entries in their settings files.

mod agent;
mod event;
pub mod probe;
pub mod settings;
pub mod wire;

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;

pub use agent::{Agent, AgentRef};
pub use event::Event;

/// Where a payload's marks fit two agents equally well, the later one is taken.
pub static AGENTS: &[AgentRef] = &[
    &claude::Claude, // Also taken for a payload that has no agent's marks.
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &cursor::Cursor,
];

pub fn default_agent() -> AgentRef {
    AGENTS[0]
}

pub fn named(name: &str) -> Option<AgentRef> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}
