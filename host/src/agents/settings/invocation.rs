//! Reading back a hook entry that starts `wasmhook run`, whether `init` wrote it or a person did.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::entry::{IF_INSTALLED, split_terms};
use super::{Hook, SettingsScope, agent_of_file, running_hooks};
use crate::agents::{self, AGENTS, AgentRef, Event, entry_owner};
use crate::os::folders;

/// What an entry's command line asks for.
pub struct Invocation {
    pub program: String,
    /// The policy directory. `None` if the command names none and the user has no config folder.
    pub dir: Option<PathBuf>,
    /// The directory depends on where the agent happens to be.
    pub dir_is_relative: bool,
    pub agent: Option<AgentRef>,
    /// It also judges the project that the agent started in.
    pub finds_project: bool,
    /// How long it tells wasmhook that the agent will wait.
    pub time_limit: Option<Duration>,
}

impl Invocation {
    /// `None` if the hook does not start `wasmhook run`.
    pub fn of(hook: &Hook, scope: &SettingsScope) -> Option<Self> {
        let (terms, command) = split_terms(hook.command.as_deref()?);
        let expansions = expansions(agent_of_file(&hook.file), scope);
        let words = expanded_words(command.strip_prefix(IF_INSTALLED).unwrap_or(command), &expansions);
        let [program, subcommand, flags @ ..] = words.as_slice() else {
            return None;
        };
        if Path::new(program).file_name()? != "wasmhook" || subcommand.trim_end_matches(';') != "run" {
            return None;
        }
        let dir = match flag_value(flags, "--dir") {
            Some(named) => Some(PathBuf::from(named)),
            None => folders::from_env("WASMHOOK_DIR").or_else(|| folders::config().ok()),
        };
        Some(Self {
            program: program.clone(),
            dir_is_relative: dir.as_ref().is_some_and(|dir| dir.is_relative()),
            dir: dir.map(|dir| real_dir(dir, scope)),
            agent: flag_value(flags, "--agent").and_then(agents::named),
            finds_project: terms.finds_project,
            time_limit: terms.time_limit,
        })
    }

    pub fn runs(&self, dir: &Path) -> bool {
        self.dir.as_deref() == Some(dir)
    }
}

/// Whether an agent that has run an entry of `other_agent` also has its own for the event, of the kind that is wanted.
pub fn has_own_entry(
    event: &Event,
    scopes: &[SettingsScope],
    other_agent: AgentRef,
    is_wanted: impl Fn(&Invocation) -> bool,
) -> bool {
    let native_event = entry_owner(event.agent).vocabulary().native_event(&event.name);
    for scope in scopes {
        for hook in running_hooks(event.agent, scope) {
            if hook.event == native_event
                && hook.matcher.is_none()
                && let Some(invocation) = Invocation::of(&hook, scope)
                && invocation.agent != Some(other_agent)
                && is_wanted(&invocation)
            {
                return true;
            }
        }
    }
    false
}

/// A shell expression that stands for a folder.
struct Expansion {
    expression: &'static str,
    folder: PathBuf,
}

/// The command's words, with the expressions for the home folder and the project expanded.
fn expanded_words(command: &str, expansions: &[Expansion]) -> Vec<String> {
    // Placeholders stand in for the folders until the words are split, since a folder's name may hold anything.
    let placeholder = |index: usize| format!("\u{1}{index}\u{1}");
    let mut command = command.to_owned();
    for (index, expansion) in expansions.iter().enumerate() {
        command = command.replace(expansion.expression, &placeholder(index));
    }
    let mut words = Vec::new();
    for mut word in shlex::Shlex::new(&command) {
        for (index, expansion) in expansions.iter().enumerate() {
            word = word.replace(&placeholder(index), &expansion.folder.to_string_lossy());
        }
        words.push(expand_tilde(word));
    }
    words
}

/// Where two agents share an expression, it means what it does to the one whose file holds the entry.
fn expansions(file_owner: AgentRef, scope: &SettingsScope) -> Vec<Expansion> {
    let mut expansions = Vec::new();
    for expression in ["${HOME}", "$HOME"] {
        expansions.push(Expansion {
            expression,
            folder: folders::home().unwrap_or_default(),
        });
    }
    if let Some(project) = scope.project() {
        for layout in [file_owner].iter().chain(AGENTS).map(|agent| agent.layout()) {
            let root = layout.root_expands_to.resolve(project);
            for expression in layout.root_expressions {
                expansions.push(Expansion {
                    expression,
                    folder: root.into(),
                });
            }
        }
    }
    expansions
}

fn expand_tilde(word: String) -> String {
    match (word.strip_prefix("~/"), folders::home()) {
        (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into(),
        _ => word,
    }
}

/// The value of `--name VALUE` or `--name=VALUE`.
pub(super) fn flag_value<'a>(flags: &'a [String], name: &str) -> Option<&'a str> {
    if let Some([_, value]) = flags.array_windows().find(|[flag, _]| flag == name) {
        return Some(value);
    }
    flags.iter().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('='))
}

fn real_dir(dir: PathBuf, scope: &SettingsScope) -> PathBuf {
    let dir = match scope.project() {
        Some(project) => project.join(dir),
        None => dir,
    };
    dir.canonicalize().unwrap_or(dir)
}
