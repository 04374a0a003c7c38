//! The coding agents that call wasmhook.
//!
//! Each agent is one folder that implements [`Agent`], and one line of [`AGENTS`]. No other code asks which agent it
//! is dealing with. `wire` and `settings` hold what the agents share: reading payloads and writing replies, and
//! keeping our entries in their settings files. `plugin` is for those that start no hook commands themselves.

mod agent;
mod event;
mod plugin;
pub mod probe;
pub mod settings;
pub mod wire;

mod claude;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod droid;
mod gemini;
mod kimi;
mod opencode;
mod pi;
mod qwen;
mod vscode;

pub use agent::{Agent, AgentRef, entry_owner};
pub use event::Event;

/// Where a payload's marks fit two agents equally well, the later one is taken.
pub static AGENTS: &[AgentRef] = &[
    &claude::Claude, // Also taken for a payload that has no agent's marks.
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &cursor::Cursor,
    &vscode::VsCode,
    &opencode::OpenCode,
    &cline::Cline,
    &droid::Droid,
    &qwen::Qwen,
    &kimi::Kimi,
    &pi::Pi,
];

pub fn default_agent() -> AgentRef {
    AGENTS[0]
}

pub fn named(name: &str) -> Option<AgentRef> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}
