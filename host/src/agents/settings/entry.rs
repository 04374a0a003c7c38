//! The hook entry that `init` writes.

use std::path::Path;
use std::time::Duration;

use super::SettingsScope;
use crate::agents::AgentRef;
use crate::model::{EventName, Moment};
use crate::util::text::shell_word;

/// How each of our entries starts. What follows its `;` runs only on a machine that lacks the binary.
pub(super) const IF_INSTALLED: &str = "command -v wasmhook >/dev/null && exec ";
const REFUSE: &str = "exit 2";
const NOT_INSTALLED: &str = "wasmhook is not installed, so its policies are not checked. Install it with: \
    cargo install --locked --git URL wasmhook (URL is its repository), or pipx install its wheel.";
/// The agent waits this much longer than our own deadline, so that we always answer first.
const TIMEOUT_MARGIN_SECONDS: u64 = 2;

static EVENTS: [EventName; 8] = [
    EventName::PreToolUse,
    EventName::PreSkillShellCommand,
    EventName::PermissionRequest,
    EventName::PostToolUse,
    EventName::UserPromptSubmit,
    EventName::Stop,
    EventName::SubagentStop,
    EventName::SessionStart,
];

/// All that decides what our entries for one agent hold.
pub struct Registration<'a> {
    pub agent: AgentRef,
    pub scope: &'a SettingsScope,
    /// The policy directory.
    pub dir: &'a Path,
    pub deadline: Duration,
    /// Have the agent refuse a tool if the hook crashes.
    pub fail_closed: bool,
    /// Refuse tools on a machine that lacks the binary.
    pub require: bool,
}

impl Registration<'_> {
    /// The events to register with an agent.
    pub fn events(agent: AgentRef) -> impl Iterator<Item = &'static EventName> {
        EVENTS.iter().filter(|event| !agent.missing_events().contains(event))
    }

    pub fn command(&self, event: &EventName) -> String {
        let agent = self.agent;
        let dir = self.dir_argument();
        let native_event = agent.vocabulary().native_event(event);
        let fallback = self.without_binary(event);
        format!("{IF_INSTALLED}wasmhook run --dir {dir} --agent {agent} --event {native_event}; {fallback}")
    }

    pub fn timeout_seconds(&self) -> u64 {
        self.deadline.as_secs_f64().ceil() as u64 + TIMEOUT_MARGIN_SECONDS
    }

    pub fn fails_closed_at(&self, event: &EventName) -> bool {
        self.fail_closed && event.moment().precedes_tool()
    }

    /// A project's entry names its directory from the project's top, so that it can be committed.
    fn dir_argument(&self) -> String {
        let layout = self.agent.layout();
        let root = self
            .scope
            .project()
            .map(|project| layout.root_expands_to.resolve(project));
        let Some(below_root) = root.and_then(|root| self.dir.strip_prefix(root).ok()) else {
            return shell_word(self.dir);
        };
        let root_expression = layout.root_expressions[0];
        let word = shell_word(below_root);
        let needed_quotes = below_root.as_os_str() != word.as_str();
        if needed_quotes {
            format!("\"{root_expression}\"/{word}")
        } else {
            format!("\"{root_expression}/{word}\"")
        }
    }

    fn without_binary(&self, event: &EventName) -> String {
        let before_tool = event.moment() == Moment::BeforeTool;
        if before_tool && self.require {
            format!("echo '{NOT_INSTALLED}' >&2; {REFUSE}")
        } else if before_tool || *event == EventName::SessionStart {
            self.agent.shell_to_tell(event, NOT_INSTALLED)
        } else {
            "exit 0".into()
        }
    }
}

pub(super) fn is_from_init(command: &str) -> bool {
    command
        .strip_prefix(IF_INSTALLED)
        .is_some_and(|rest| rest.starts_with("wasmhook run "))
}

pub(super) fn requires_binary(command: &str) -> bool {
    is_from_init(command) && command.ends_with(REFUSE)
}
