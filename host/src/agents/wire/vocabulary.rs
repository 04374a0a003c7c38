//! An agent's own words for events, tools and the fields of a payload.

use crate::agents::{AGENTS, AgentRef};
use crate::model::{Access, EventName};

/// Something that a payload holds, under a key that differs between agents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    EventName,
    Session,
    /// A list of folders, whose first stands in for a missing `cwd`.
    ProjectRoots,
    /// How many times a hook has already kept the agent from stopping.
    StopCount,
    /// An id that stays the same while hooks keep the agent from stopping, and changes with the next prompt.
    Turn,
    Transcript,
    ToolName,
    ToolInput,
    ToolOutput,
    /// In a shell tool's input: the command line, or its words.
    Command,
    /// In a file tool's input: the file.
    Path,
    /// In a notebook tool's input: the notebook.
    NotebookPath,
    /// In a search tool's input: the files or folders to look in.
    SearchPath,
    /// In a file or search tool's input: a list of paths, which count beside any other.
    MorePaths,
    /// In a patch tool's input: the patch.
    Patch,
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
    /// A policy can also ask for those tools by its own names, as it could while wasmhook had no dialect for it.
    pub keeps_tool_names: bool,
    /// Its events that are about one tool and do not name it, each with its own name for that tool.
    pub single_tool_events: &'static [(&'static str, &'static str)],
    /// The keys that it uses for each field, in the order in which it looks for them. It may leave out a field for
    /// which it has Claude Code's keys.
    pub keys: &'static [(Field, &'static [&'static str])],
    /// Its tools that have another job but carry local files: a pattern for the tool, the key, and what it does to them.
    pub carried_files: &'static [(&'static str, &'static str, Access)],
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
        keeps_tool_names: false,
        single_tool_events: &[],
        keys: &[],
        carried_files: &[],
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

    pub fn common_tool<'a>(&self, native: &'a str) -> &'a str {
        look_up(self.tools, &native).unwrap_or(native)
    }

    pub(super) fn implied_tool(&self, native_event: &str) -> Option<&'static str> {
        look_up(self.single_tool_events, &native_event)
    }

    fn keys_for(&self, field: Field) -> &'static [&'static str] {
        look_up(self.keys, &field).unwrap_or_default()
    }
}

/// The keys to try for some fields.
///
/// The agent's own come first, since it acts on those and may pass on any other that the model adds. Then come every
/// agent's, since one may have been mistaken for another.
pub fn keys(agent: AgentRef, fields: &[Field]) -> Vec<&'static str> {
    let mut keys = Vec::new();
    for agent in [agent].iter().chain(AGENTS) {
        for &field in fields {
            for key in agent.vocabulary().keys_for(field) {
                if !keys.contains(key) {
                    keys.push(*key);
                }
            }
        }
    }
    keys
}

fn look_up<K: PartialEq, V: Clone>(table: &[(K, V)], wanted: &K) -> Option<V> {
    let (_, value) = table.iter().find(|(key, _)| key == wanted)?;
    Some(value.clone())
}
