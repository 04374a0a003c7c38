//! Devin CLI, which runs Claude Code's entries with tool names of its own. It has not been tried.

use crate::agents::Event;
use crate::model::{Abilities, Tool};

const TOOLS: [(&str, &str); 6] = [
    ("exec", "Bash"),
    ("read", "Read"),
    ("write", "Write"),
    ("edit", "Edit"),
    ("grep", "Grep"),
    ("glob", "Glob"),
];

fn common_name(tool: &Tool) -> Option<&'static str> {
    let (_, common) = TOOLS.iter().find(|(own, _)| *own == tool.native)?;
    Some(common)
}

/// A policy of release 0.1 could ask for the tool only by Devin's name, so that stays.
pub fn rename_tool(tool: &mut Tool) {
    if let Some(common) = common_name(tool) {
        tool.name = common.into();
        tool.aliases.push(tool.native.clone());
    }
}

/// Only its tools give it away.
pub fn is_caller(event: &Event) -> bool {
    event.tool.as_ref().and_then(common_name).is_some()
}

/// Its documentation knows neither a question nor an edited output, and a question that it ignored would be a pass.
pub fn narrow(claudes: Abilities) -> Abilities {
    Abilities {
        ask: false,
        replace_output: false,
        ..claudes
    }
}
