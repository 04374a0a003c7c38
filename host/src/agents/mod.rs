//! The agents' settings files, and our entries in them.

mod entry;
mod settings;

use std::path::{Path, PathBuf};

pub use entry::{Invocation, Registration, expanded_root};
pub use settings::{Hook, Settings, SettingsError};

use crate::dialect;
use crate::model::{Agent, Event};
use crate::os::folders;
use crate::util::digest;

/// The session id of `doctor`'s probe.
pub const PROBE_SESSION: &str = "wasmhook-doctor-probe";

pub fn probe_answer(dir: &Path) -> String {
    format!("the probe reached {}", digest::of_path(dir))
}

/// Whose settings: a project's, or the user's own.
#[derive(Clone, Debug, PartialEq)]
pub enum Scope {
    Project(PathBuf),
    User,
}

impl Scope {
    /// The project that a policy directory belongs to, if it is a project's.
    pub fn of(dir: &Path) -> Option<Self> {
        dir.parent()
            .filter(|_| dir.ends_with(crate::model::PROJECT_DIR))
            .map(|root| Self::Project(root.into()))
    }

    /// The folder that holds an agent's settings.
    pub fn folder(&self, agent: Agent) -> Option<PathBuf> {
        let own = format!(".{agent}");
        match (self, agent) {
            (Self::Project(root), Agent::Copilot) => Some(git_root(root).unwrap_or(root).join(".github")),
            (Self::Project(root), _) => Some(root.join(own)),
            (Self::User, _) => {
                let moved = match agent {
                    Agent::Claude => folders::from_env("CLAUDE_CONFIG_DIR"),
                    Agent::Codex => folders::from_env("CODEX_HOME"),
                    Agent::Gemini => folders::from_env("GEMINI_CLI_HOME").map(|home| home.join(&own)),
                    Agent::Copilot => folders::from_env("COPILOT_HOME"),
                    Agent::Cursor => None,
                };
                moved.or_else(|| Some(folders::home()?.join(own)))
            }
        }
    }

    /// The file that our entries go in.
    pub fn file(&self, agent: Agent) -> Option<PathBuf> {
        Some(self.folder(agent)?.join(match agent {
            Agent::Claude | Agent::Gemini => "settings.json",
            Agent::Codex | Agent::Cursor => "hooks.json",
            Agent::Copilot => "hooks/wasmhook.json",
        }))
    }

    /// Every file here that the agent reads hooks from.
    pub fn files(&self, agent: Agent) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.file(agent).into_iter().collect();
        match (agent, self.folder(agent)) {
            (Agent::Claude, Some(folder)) if *self != Self::User => files.push(folder.join("settings.local.json")),
            (Agent::Copilot, Some(folder)) => {
                files = folder
                    .join("hooks")
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path())
                    .collect();
                files.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
                files.sort();
            }
            _ => {}
        }
        files.retain(|path| path.exists());
        files
    }
}

fn git_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Whether the agent seems to be in use, here or on this machine.
pub fn is_present(agent: Agent, scope: &Scope) -> bool {
    // Most repositories have a `.github`, whether or not anyone uses Copilot.
    let marker = |folder: PathBuf| {
        if agent == Agent::Copilot && *scope != Scope::User {
            folder.join("hooks")
        } else {
            folder
        }
    };
    scope
        .folder(agent)
        .map(marker)
        .into_iter()
        .chain(Scope::User.folder(agent))
        .any(|folder| folder.is_dir())
        || which::which(agent.to_string()).is_ok()
}

/// Whether the agent that made this call has an entry of its own for the same directory and event.
pub fn has_own_entry(event: &Event, dir: &Path) -> bool {
    Scope::of(dir).into_iter().chain([Scope::User]).any(|scope| {
        let files = scope
            .files(event.agent)
            .into_iter()
            .filter_map(|path| Settings::read(&path, event.agent).ok());
        files
            .filter(|settings| !settings.disables_hooks())
            .flat_map(|settings| settings.hooks())
            .any(|hook| {
                let native = dialect::native_event(event.agent, &event.name);
                let own = |found: Invocation| found.agent != Some(Agent::Claude) && found.dir.as_deref() == Some(dir);
                hook.event == native
                    && hook.matcher.is_none()
                    && hook
                        .command()
                        .and_then(|command| Invocation::read(command, &scope))
                        .is_some_and(own)
            })
    })
}
