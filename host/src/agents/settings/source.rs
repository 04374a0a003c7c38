//! A settings file as an agent reads it when it starts.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::json::Consequence;
use super::{Hook, Obstacle, Reach, SettingsScope, is_stopped};
use crate::agents::AgentRef;
use crate::model::{Finding, Topic};
use crate::os::{files, folders};

/// Who keeps a settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Project,
    User,
    Managed,
}

pub struct Source {
    pub path: PathBuf,
    pub origin: Origin,
    /// The file is another agent's, whose hooks this one runs too.
    pub is_borrowed: bool,
    /// Null if the agent ignores the file.
    pub settings: Value,
    /// All that are written there, whether or not they run.
    pub hooks: Vec<Hook>,
    pub mistakes: Vec<Obstacle>,
}

impl Source {
    /// Reads those of the files that exist, each once: the project may be the home folder.
    pub fn read_all(agent: AgentRef, files: impl IntoIterator<Item = (Origin, PathBuf)>) -> Vec<Self> {
        let mut sources: Vec<Self> = Vec::new();
        for (origin, path) in files {
            if path.exists() && sources.iter().all(|source| source.path != path) {
                sources.push(agent.read_settings(&path, origin));
            }
        }
        sources
    }

    /// The user's file for our entries and then the project's, for an agent that reads no others that matter.
    pub fn read_entries_files(agent: AgentRef, start: &Path) -> Vec<Self> {
        let scopes = [
            (Origin::User, SettingsScope::User),
            (Origin::Project, SettingsScope::Project(start.into())),
        ];
        let files = scopes
            .into_iter()
            .filter_map(|(origin, scope)| Some((origin, scope.entries_file(agent)?)));
        Self::read_all(agent, files)
    }

    /// For an agent that takes no notice of a managed file which a user could have changed.
    pub fn skip_if_insecure(&mut self) {
        if self.origin != Origin::Managed || files::is_administrators_alone(&self.path, &folders::system_root()) {
            return;
        }
        let message = format!(
            "{}: somebody other than root can change it; {}",
            self.path.display(),
            Consequence::FileLost
        );
        let fix = "Give it and its folders to root, and let nobody else write to them.";
        let finding = Finding::problem(Topic::Schema, message, fix);
        self.mistakes = vec![Obstacle::stopping(Reach::File(self.path.clone()), finding)];
        self.settings = Value::Null;
    }

    /// A setting by its JSON pointer. Null counts as not set.
    pub fn setting(&self, pointer: &str) -> Option<&Value> {
        self.settings.pointer(pointer).filter(|value| !value.is_null())
    }

    pub fn wasmhook_entries(&self) -> impl Iterator<Item = &Hook> {
        self.hooks.iter().filter(|hook| hook.starts_wasmhook())
    }
}

/// A setting from the last source that has it, with that source's path.
pub fn strongest_setting<'a>(
    sources: impl IntoIterator<Item = &'a Source>,
    pointer: &str,
) -> Option<(&'a Path, &'a Value)> {
    let settings = sources
        .into_iter()
        .filter_map(|source| Some((source.path.as_path(), source.setting(pointer)?)));
    settings.last()
}

/// The hooks in an agent's own files for one scope that it really loads and has not been told to skip.
///
/// A session may be trusted in ways that leave no trace, so this takes the agent's trust for granted.
pub fn running_hooks(agent: AgentRef, scope: &SettingsScope) -> Vec<Hook> {
    let (start, origin) = match scope {
        SettingsScope::Project(root) => (root.clone(), Origin::Project),
        SettingsScope::User => (std::env::current_dir().unwrap_or_default(), Origin::User),
        SettingsScope::Managed { .. } => (std::env::current_dir().unwrap_or_default(), Origin::Managed),
    };
    let sources = agent.sources(&start);
    let mut obstacles = agent.obstacles(&start, &sources);
    obstacles.retain(|obstacle| obstacle.finding.topic != Topic::Untrusted);
    obstacles.extend(sources.iter().flat_map(|source| source.mistakes.clone()));

    let mut hooks = Vec::new();
    for source in sources {
        if source.origin == origin && !source.is_borrowed {
            hooks.extend(source.hooks);
        }
    }
    hooks.retain(|hook| !is_stopped(hook, origin, &obstacles));
    hooks
}
