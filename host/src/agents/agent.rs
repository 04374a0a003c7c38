//! The trait that holds all that differs between agents.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::settings::{
    Hook, Layout, ManagedSettings, Obstacle, Origin, SettingsError, SettingsFile, SettingsScope, Source, print_line,
};
use super::wire::{Evidence, ReplyBody, Vocabulary};
use super::{AGENTS, Event};
use crate::model::{Abilities, Answer, EventName, Tool};
use crate::os::folders;
use crate::util::json::Object;

pub type AgentRef = &'static dyn Agent;

/// One coding agent. A method's default does what most agents need.
pub trait Agent: Sync {
    /// Its value for `--agent` and in records, and the name of its program.
    fn name(&self) -> &'static str;

    // Reading its payloads. None of this touches the machine.

    /// How strongly a payload bears this agent's marks. `event` is the payload's own name for its event, or empty.
    fn recognize(&self, payload: &Object<'_>, event: &str) -> Option<Evidence>;

    /// The agents whose hook entries this one runs as well.
    fn also_runs_entries_of(&self) -> &'static [AgentRef] {
        &[]
    }

    fn vocabulary(&self) -> &'static Vocabulary;

    /// Its name for the event of a payload that names none.
    fn guess_event(&self, _payload: &Object<'_>) -> Option<&'static str> {
        None
    }

    /// The common name of the event that it calls `native`.
    fn common_event(&self, native: &str, _payload: &Object<'_>) -> EventName {
        self.vocabulary().common_event(native)
    }

    /// Adds what a table of names cannot say, such as how it spells an MCP server's tool.
    fn refine_tool(&self, _tool: &mut Tool, _payload: &Object<'_>) {}

    /// A tool's input under the keys of its vocabulary, if it has a shape that a table of keys cannot describe.
    fn flatten_input(&self, _tool: &Tool, _input: &str) -> Option<Value> {
        None
    }

    /// What else it may take a path in a tool's input to mean.
    fn other_readings_of_path(&self, _path: &str) -> Vec<String> {
        Vec::new()
    }

    // Answering it. None of this touches the machine either.

    fn abilities(&self, event: &Event) -> Abilities;

    /// `answer` asks for no more than [`Self::abilities`] allows.
    fn write_reply(&self, event: &Event, answer: &Answer) -> ReplyBody;

    // Checking a call against the machine.

    /// Why the call would not act on the files that it names, where only the disk can tell.
    fn find_path_fault(&self, _event: &Event) -> Option<String> {
        None
    }

    // Its settings files, and our entries in them.

    /// The folder that the person started it in, as a hook that it has started can tell.
    fn start_folder(&self, event: &Event) -> Option<PathBuf> {
        let from_variable = self.layout().root_variable.and_then(folders::from_env);
        from_variable.or_else(|| event.cwd.as_ref().map(PathBuf::from))
    }

    fn layout(&self) -> &'static Layout;

    /// What shows that this person has it: its program on the PATH, or its folder in their home.
    fn sign_on_machine(&self) -> Option<PathBuf> {
        let user_folder = || self.layout().real_user_folder().filter(|folder| folder.is_dir());
        which::which(self.name()).ok().or_else(user_folder)
    }

    /// If it has no entries of its own, the agent whose entries `init` writes for it.
    fn relies_on_entries_of(&self) -> Option<AgentRef> {
        None
    }

    /// If not, only the user's entry can guard a project.
    fn reads_project_hooks(&self) -> bool {
        true
    }

    /// The file in its settings `folder` that our entries go in.
    fn entries_file(&self, folder: &Path) -> PathBuf {
        folder.join(self.layout().entries_file)
    }

    /// The files in its settings `folder` that `uninstall` looks through. They need not exist.
    fn hook_files(&self, folder: &Path, _scope: &SettingsScope) -> Vec<PathBuf> {
        vec![self.entries_file(folder)]
    }

    /// A missing file reads as an empty one.
    fn open_settings(&self, path: &Path) -> Result<Box<dyn SettingsFile>, SettingsError>;

    /// Where an administrator's entries go, on a machine whose root folder is `root`. `None` if `init` knows no place.
    fn managed_settings(&self, _root: &Path) -> Option<ManagedSettings> {
        None
    }

    /// Refuses an `init` whose entries in `file` would do harm outside it.
    fn check_before_init(&self, _file: &Path) -> Result<(), SettingsError> {
        Ok(())
    }

    /// Of the events that `init` registers, those that this agent does not have.
    fn missing_events(&self) -> &'static [EventName];

    /// The longest that it waits for a hook at this event, whatever the entry says.
    fn timeout_cap_seconds(&self, _event: &EventName) -> Option<u64> {
        None
    }

    /// The events at which an entry says that the binary is missing. The person must be able to see a message there.
    fn events_to_tell_at(&self) -> &'static [EventName] {
        &[
            EventName::SessionStart,
            EventName::PreToolUse,
            EventName::PreSkillShellCommand,
        ]
    }

    /// Shell code with which an entry tells the person `message` and lets the call go on.
    fn shell_to_tell(&self, _event: &EventName, message: &str) -> String {
        print_line(&json!({ "systemMessage": message }).to_string())
    }

    /// What the person still has to do after `init`.
    fn step_after_init(&self, _scope: &SettingsScope) -> Option<&'static str> {
        None
    }

    // What `doctor` needs to know.

    /// The settings files that it reads when it starts in a folder. A later one overrides an earlier one.
    fn sources(&self, start: &Path) -> Vec<Source>;

    /// One of its settings files, of whichever kind the path suggests.
    fn read_settings(&self, path: &Path, origin: Origin) -> Source;

    /// The off switches that are set, and the trust that it lacks, when it starts in a folder.
    fn obstacles(&self, _start: &Path, _sources: &[Source]) -> Vec<Obstacle> {
        Vec::new()
    }

    /// What an entry needs for the agent to refuse a tool when the hook crashes, if it has such a setting.
    fn fail_closed_setting(&self) -> Option<String> {
        None
    }

    /// Whether it has every known event, so that a policy's event with no entry is surely a gap.
    fn has_every_event(&self) -> bool {
        false
    }

    /// Whether a matcher is sure to keep all calls of these tools from its hook.
    fn matcher_excludes(&self, _matcher: &str, _tool_patterns: &[String]) -> bool {
        false
    }

    /// The payload that it would send to `hook` before it runs a shell command.
    fn shell_payload(&self, hook: &Hook, session: &str, cwd: &Path, command: &str) -> Value {
        json!({
            "session_id": session,
            "cwd": cwd,
            "hook_event_name": hook.event,
            "tool_name": "Bash",
            "tool_input": { "command": command },
        })
    }
}

/// The agent that `init` writes entries for, when it is asked to guard this one.
pub fn entry_owner(agent: AgentRef) -> AgentRef {
    agent.relies_on_entries_of().unwrap_or(agent)
}

// An agent is compared, shown, stored and parsed by its name.

impl PartialEq for dyn Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for dyn Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for dyn Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Default for AgentRef {
    fn default() -> Self {
        super::default_agent()
    }
}

impl Serialize for dyn Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for AgentRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        super::named(&name).ok_or_else(|| {
            let known: Vec<String> = AGENTS.iter().map(|agent| format!("`{agent}`")).collect();
            D::Error::custom(format!(
                "unknown variant `{name}`, expected one of {}",
                known.join(", ")
            ))
        })
    }
}

impl clap::ValueEnum for AgentRef {
    fn value_variants<'a>() -> &'a [Self] {
        AGENTS
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name().into())
    }
}
