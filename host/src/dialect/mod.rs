//! Bytes to an event, and an answer to a reply, in each agent's own form. Nothing here touches the machine.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod patch;
mod printed;
mod read;
mod reply;
mod tools;

pub use printed::printed_verdict;
pub use read::{Hints, PAYLOAD_LIMIT, read, with_input};
pub use reply::{carries_rewrite, fit, render};

use crate::model::{Agent, Answer, Event, Tool};
use crate::util::json::Object;
use reply::Output;

/// What an agent can do with an answer at one event.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub block: bool,
    pub ask: bool,
    approve: bool,
    pub rewrite: bool,
    context: bool,
}

/// All that differs between agents.
struct Dialect {
    /// The agent's event names beside Claude Code's, where they differ. The first for each is the one to register.
    events: &'static [(&'static str, &'static str)],
    /// The same for tools.
    tools: &'static [(&'static str, &'static str)],
    /// Fills in what is particular to the agent's MCP names.
    mcp: fn(&mut Tool, &Object<'_>),
    abilities: fn(&Event) -> Abilities,
    /// Whether `systemMessage` reaches the person.
    tells: bool,
    /// Writes an answer that needs no more than the agent's abilities. Gives the exit code.
    write: fn(&Event, &Answer, &mut Output) -> u8,
}

fn of(agent: Agent) -> &'static Dialect {
    match agent {
        Agent::Claude => &claude::DIALECT,
        Agent::Codex => &codex::DIALECT,
        Agent::Gemini => &gemini::DIALECT,
        Agent::Copilot => &copilot::DIALECT,
        Agent::Cursor => &cursor::DIALECT,
    }
}

pub fn abilities(event: &Event) -> Abilities {
    (of(event.agent).abilities)(event)
}

/// Claude Code's name for an agent's event.
pub fn common_event(agent: Agent, native: &str) -> &str {
    translate(of(agent).events, native)
}

/// An agent's name for one of Claude Code's events.
pub fn native_event(agent: Agent, common: &str) -> &str {
    of(agent)
        .events
        .iter()
        .find(|pair| pair.1 == common)
        .map_or(common, |pair| pair.0)
}

fn translate<'a>(table: &[(&str, &'static str)], native: &'a str) -> &'a str {
    table.iter().find(|pair| pair.0 == native).map_or(native, |pair| pair.1)
}
