//! The hook entry that `init` writes.

use std::path::Path;
use std::time::Duration;

use super::invocation::flag_value;
use super::search_path::{DEPENDENCY_FOLDERS, USUAL_FOLDERS};
use super::{SettingsScope, Terms, missing_binary};
use crate::agents::AgentRef;
use crate::model::{EventName, PROJECT_DIR};
use crate::util::text::shell_word;
use crate::util::units::parse_duration;

/// How the command of each of our entries starts. What follows its `;` runs only on a machine that lacks the binary.
pub(super) const IF_INSTALLED: &str = "command -v wasmhook >/dev/null && exec ";
/// It holds the project's folder, whose expression may start git and so is evaluated only once.
const PROJECT_VARIABLE: &str = "WASMHOOK_PROJECT";
/// How long the agent waits for an entry. Only a wait that is no failure, as for a first compile, takes up this time.
const TIMEOUT_SECONDS: u64 = 15 * 60;
/// The agent waits at least this much longer than our own deadline, so that we always answer first.
const TIMEOUT_MARGIN_SECONDS: u64 = 2;

static EVENTS: [EventName; 11] = [
    EventName::PreToolUse,
    EventName::PreSkillShellCommand,
    EventName::PermissionRequest,
    EventName::PostToolUse,
    EventName::PostToolUseFailure,
    EventName::UserPromptSubmit,
    EventName::Stop,
    EventName::SubagentStop,
    EventName::SessionStart,
    EventName::SessionEnd,
    EventName::Notification,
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
    /// Refuse tools on a machine that lacks the binary or the policies.
    pub require: bool,
    /// The team's command for installing the binary.
    pub install_hint: Option<&'a str>,
}

impl Registration<'_> {
    /// The events to register with an agent.
    pub fn events(agent: AgentRef) -> impl Iterator<Item = &'static EventName> {
        EVENTS.iter().filter(|event| !agent.missing_events().contains(event))
    }

    pub fn command(&self, event: &EventName) -> String {
        let terms = Terms {
            time_limit: Some(Duration::from_secs(self.timeout_seconds(event))),
            requires_policies: self.require,
            finds_project: *self.scope == SettingsScope::User,
        };
        let without_binary = missing_binary::shell_code(self, event);
        format!("{}; {without_binary}", self.start_if_found(terms, event))
    }

    /// Whether `command` starts wasmhook as this release or release 0.1 has it do, and otherwise only prints.
    pub fn writes(&self, event: &EventName, command: &str) -> bool {
        let (terms, _) = split_terms(command);
        let mut starts = vec![self.start_if_found(terms, event)];
        for root in self.agent.layout().root_expressions {
            starts.push(self.start_from_path(&self.path_argument(root, self.dir), event));
        }
        let mut endings = starts
            .iter()
            .filter_map(|start| command.strip_prefix(start)?.strip_prefix("; "));
        endings.any(missing_binary::only_prints)
    }

    pub fn timeout_seconds(&self, event: &EventName) -> u64 {
        timeout_seconds(self.agent, event, self.deadline)
    }

    pub fn fails_closed_at(&self, event: &EventName) -> bool {
        self.fail_closed && event.moment().precedes_tool()
    }

    /// The user's entry runs in any folder, a stranger's clone too, and so never looks for a binary in a project.
    fn start_if_found(&self, terms: Terms, event: &EventName) -> String {
        // An agent with no entries in a project has no such expression, and needs none.
        let root = self
            .agent
            .layout()
            .root_expressions
            .first()
            .copied()
            .unwrap_or_default();
        // The user's PATH must not put another program in the place of the administrator's.
        let first_folder = match self.scope {
            SettingsScope::Managed { bin_dir } => format!("{}:", shell_word(bin_dir)),
            SettingsScope::Project(_) | SettingsScope::User => String::new(),
        };
        let mut steps = vec![
            format!(
                "export {} PATH={first_folder}\"$PATH:{}\"",
                terms.assignments(),
                USUAL_FOLDERS.join(":")
            ),
            self.start_from_path(&self.path_argument(root, self.dir), event),
        ];
        if let Some(project) = self.project() {
            let variable = format!("${PROJECT_VARIABLE}");
            let folders = DEPENDENCY_FOLDERS.map(|folder| format!("{variable}/{folder}"));
            let dir = path_below(&variable, project, self.dir);
            steps.push(format!(
                "export {PROJECT_VARIABLE}={}",
                self.path_argument(root, project)
            ));
            steps.push(format!("export PATH=\"$PATH:{}\"", folders.join(":")));
            steps.push(self.start_from_path(&dir, event));
        }
        steps.join("; ")
    }

    fn start_from_path(&self, dir: &str, event: &EventName) -> String {
        let agent = self.agent;
        let native_event = agent.vocabulary().native_event(event);
        format!("{IF_INSTALLED}wasmhook run --dir {dir} --agent {agent} --event {native_event}")
    }

    /// The folder whose dependencies may hold the binary. `None` unless the entry is a project's.
    pub fn project(&self) -> Option<&Path> {
        let project = self.scope.project()?;
        let holder = self.dir.parent().filter(|_| self.dir.ends_with(PROJECT_DIR));
        Some(holder.filter(|holder| holder.starts_with(project)).unwrap_or(project))
    }

    /// A project's entry names a path from the project's top, so that it can be committed.
    fn path_argument(&self, root_expression: &str, path: &Path) -> String {
        match self.scope.project() {
            Some(project) => path_below(
                root_expression,
                self.agent.layout().root_expands_to.resolve(project),
                path,
            ),
            None => shell_word(path),
        }
    }
}

/// `path` as one word of a command, in which `expression` stands for `folder`.
fn path_below(expression: &str, folder: &Path, path: &Path) -> String {
    let Ok(below) = path.strip_prefix(folder) else {
        return shell_word(path);
    };
    if below.as_os_str().is_empty() {
        return format!("\"{expression}\"");
    }
    let word = shell_word(below);
    let needed_quotes = below.as_os_str() != word.as_str();
    if needed_quotes {
        format!("\"{expression}\"/{word}")
    } else {
        format!("\"{expression}/{word}\"")
    }
}

/// How long the agent is to wait for a hook that may need `deadline`.
pub(super) fn timeout_seconds(agent: AgentRef, event: &EventName, deadline: Duration) -> u64 {
    let past_deadline = deadline.as_secs_f64().ceil() as u64 + TIMEOUT_MARGIN_SECONDS;
    let wanted = TIMEOUT_SECONDS.max(past_deadline);
    wanted.min(agent.timeout_cap_seconds(event).unwrap_or(wanted))
}

/// If the command starts `wasmhook wrap`, the `--timeout` that it gives the script, or else zero.
pub(super) fn wrapped_timeout(command: &str) -> Option<Duration> {
    let words: Vec<String> = shlex::Shlex::new(command).take_while(|word| word != "--").collect();
    let is_wrap = |[program, verb]: &[String; 2]| Path::new(program).ends_with("wasmhook") && verb == "wrap";
    if !words.array_windows().any(is_wrap) {
        return None;
    }
    let timeout = flag_value(&words, "--timeout").and_then(|text| parse_duration(text).ok());
    Some(timeout.unwrap_or_default())
}

/// The terms that an entry sets first, and the rest of it.
pub(super) fn split_terms(command: &str) -> (Terms, &str) {
    if let Some(exported) = command.strip_prefix("export ")
        && exported.starts_with("WASMHOOK_")
        && let Some((assignments, rest)) = exported.split_once("; ")
    {
        return (Terms::from_assignments(assignments), rest);
    }
    (Terms::default(), command)
}

pub fn is_from_init(command: &str) -> bool {
    let (_, command) = split_terms(command);
    command
        .strip_prefix(IF_INSTALLED)
        .is_some_and(|rest| rest.starts_with("wasmhook run "))
}

pub(super) fn requires_binary(command: &str) -> bool {
    is_from_init(command) && command.ends_with(missing_binary::REFUSE)
}
