//! An agent's own words for events, tools and the fields of a payload.

use crate::agents::AGENTS;
use crate::model::EventName;

/// Something that a payload holds, under a key that differs between agents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    EventName,
    Session,
    /// A list of folders, whose first stands in for a missing `cwd`.
    ProjectRoots,
    /// How many times a hook has already kept the agent from stopping.
    StopCount,
    ToolName,
    ToolInput,
    ToolOutput,
    /// In a shell tool's input: the command line, or its words.
    Command,
    /// In a file tool's input: the file.
    Path,
    /// In a file tool's input: the file's whole new text.
    FileText,
    /// In an edit's input: the text that replaces some other.
    Replacement,
    /// In an edit's input: the new text of a notebook's cell.
    CellText,
}

pub struct Vocabulary {
    /// Its event names, where they differ from the common ones. The first for each event is the one to register.
    pub events: &'static [(&'static str, EventName)],
    /// Its tool names beside the common ones, where they differ.
    pub tools: &'static [(&'static str, &'static str)],
    /// Its events that are about one tool and do not name it, each with its own name for that tool.
    pub single_tool_events: &'static [(&'static str, &'static str)],
    /// The keys that it uses for each field, besides those of the agents before it in `AGENTS`.
    pub keys: &'static [(Field, &'static [&'static str])],
    /// The keys with which a shell call names the folder that it runs in.
    pub command_folder_keys: &'static [&'static str],
    /// It may send a tool's input or output as JSON inside a string.
    pub quotes_json: bool,
    /// It may put a tool's input straight in the payload, and under no key.
    pub input_at_top_level: bool,
}

impl Vocabulary {
    /// That of an agent which uses the common names for everything.
    pub const COMMON: Self = Self {
        events: &[],
        tools: &[],
        single_tool_events: &[],
        keys: &[],
        command_folder_keys: &[],
        quotes_json: false,
        input_at_top_level: false,
    };

    pub fn common_event(&self, native: &str) -> EventName {
        look_up(self.events, &native).unwrap_or_else(|| native.into())
    }

    pub fn native_event(&self, event: &EventName) -> String {
        match self.events.iter().find(|(_, common)| common == event) {
            Some((native, _)) => native.to_string(),
            None => event.to_string(),
        }
    }

    pub(super) fn common_tool<'a>(&self, native: &'a str) -> &'a str {
        look_up(self.tools, &native).unwrap_or(native)
    }

    pub(super) fn implied_tool(&self, native_event: &str) -> Option<&'static str> {
        look_up(self.single_tool_events, &native_event)
    }

    fn keys_for(&self, field: Field) -> &'static [&'static str] {
        look_up(self.keys, &field).unwrap_or_default()
    }
}

/// The keys to try for a field. They are every agent's, since one may have been mistaken for another.
pub fn keys(field: Field) -> Vec<&'static str> {
    AGENTS
        .iter()
        .flat_map(|agent| agent.vocabulary().keys_for(field))
        .copied()
        .collect()
}

fn look_up<K: PartialEq, V: Clone>(table: &[(K, V)], wanted: &K) -> Option<V> {
    let (_, value) = table.iter().find(|(key, _)| key == wanted)?;
    Some(value.clone())
}
