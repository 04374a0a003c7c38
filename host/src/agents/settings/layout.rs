//! Where each agent keeps its settings.

use std::path::{Path, PathBuf};

use crate::agents::{AGENTS, AgentRef, default_agent};
use crate::model::PROJECT_DIR;
use crate::os::folders;

/// The shell expression for [`Anchor::Repository`], for an agent that names its project in no variable.
pub const REPOSITORY_ROOT: &str = "$(git rev-parse --show-toplevel 2>/dev/null || pwd)";

/// One agent's folders and files.
pub struct Layout {
    /// Its settings folder in a project.
    pub project_folder: &'static str,
    /// What holds `project_folder`.
    pub project_folder_in: Anchor,
    /// It still loads the project's `entries_file` when it is started in a subfolder.
    pub loads_project_file_in_subfolder: bool,
    /// The folder, beside `project_folder` or in it, that shows that a project uses this agent.
    pub project_marker: &'static str,
    /// Its settings folder in the home folder.
    pub user_folder: &'static str,
    /// Where the environment has moved `user_folder` to, if it has.
    pub moved_user_folder: fn() -> Option<PathBuf>,
    /// The file, in either folder, that our entries go in.
    pub entries_file: &'static str,
    /// Shell expressions for the project, wherever in it the agent has moved to. `init` writes the first.
    pub root_expressions: &'static [&'static str],
    /// What those expand to.
    pub root_expands_to: Anchor,
    /// The variable that it sets for its hooks, and that those expressions read.
    pub root_variable: Option<&'static str>,
    /// The user's own policies take that variable's value for the project.
    pub root_variable_names_project: bool,
    /// The text of `protected.txt` in the agent's folder, which file-guard is built from too.
    pub protected_files: &'static str,
}

/// What an agent takes for the top of a project.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The folder that holds `.wasmhook`.
    Project,
    /// The top of the git repository around that, if there is one.
    Repository,
}

impl Anchor {
    pub fn resolve(self, project: &Path) -> &Path {
        match self {
            Self::Project => project,
            Self::Repository => project
                .ancestors()
                .find(|folder| folder.join(".git").exists())
                .unwrap_or(project),
        }
    }
}

impl Layout {
    /// `None` if the user has no home folder.
    pub fn real_user_folder(&self) -> Option<PathBuf> {
        (self.moved_user_folder)().or_else(|| Some(folders::home()?.join(self.user_folder)))
    }

    /// The paths, absolute or from a project or the home folder, whose change could switch wasmhook off.
    pub fn protected_paths(&self) -> impl Iterator<Item = &'static str> {
        let is_other = |line: &str| {
            ["#", "setting ", "command "]
                .iter()
                .any(|start| line.starts_with(start))
        };
        self.protected_files
            .lines()
            .map(str::trim)
            .filter(move |line| !line.is_empty() && !is_other(line))
    }
}

/// Whose settings: a project's, the user's own, or the administrator's.
#[derive(Clone, Debug, PartialEq)]
pub enum SettingsScope {
    Project(PathBuf),
    User,
    /// Its entries look for the binary in `bin_dir` first.
    Managed {
        bin_dir: PathBuf,
    },
}

impl SettingsScope {
    /// The project that a policy directory belongs to, if it is a project's.
    pub fn of_policy_dir(dir: &Path) -> Option<Self> {
        if !dir.ends_with(PROJECT_DIR) {
            return None;
        }
        Some(Self::Project(dir.parent()?.into()))
    }

    pub fn project(&self) -> Option<&Path> {
        match self {
            Self::Project(root) => Some(root),
            Self::User | Self::Managed { .. } => None,
        }
    }

    /// Where the entries that guard this scope go, for an agent that may have only the user's settings.
    pub fn for_agent(&self, agent: AgentRef) -> &Self {
        if agent.reads_project_hooks() { self } else { &Self::User }
    }

    /// The folder that holds an agent's settings. `None` if the user has no home folder.
    pub fn folder(&self, agent: AgentRef) -> Option<PathBuf> {
        let layout = agent.layout();
        match self {
            Self::Project(root) => Some(layout.project_folder_in.resolve(root).join(layout.project_folder)),
            Self::User => layout.real_user_folder(),
            // Those files lie elsewhere for each agent, as its `managed_settings` says.
            Self::Managed { .. } => None,
        }
    }

    /// The file that our entries go in.
    pub fn entries_file(&self, agent: AgentRef) -> Option<PathBuf> {
        Some(agent.entries_file(&self.folder(agent)?))
    }

    /// Every file that exists here and that the agent reads hooks from.
    pub fn hook_files(&self, agent: AgentRef) -> Vec<PathBuf> {
        let Some(folder) = self.folder(agent) else {
            return Vec::new();
        };
        let mut files = agent.hook_files(&folder, self);
        files.retain(|path| path.exists());
        files
    }

    /// Whether the agent seems to be in use, here or on this machine.
    pub fn uses(&self, agent: AgentRef) -> bool {
        let layout = agent.layout();
        let marks_project = |root| {
            layout
                .project_folder_in
                .resolve(root)
                .join(layout.project_marker)
                .is_dir()
        };
        self.for_agent(agent).project().is_some_and(marks_project) || agent.sign_on_machine().is_some()
    }
}

/// Whose settings file this is, by the names of the two folders above it.
pub fn agent_of_file(path: &Path) -> AgentRef {
    let lies_in = |name: &str| path.ancestors().skip(1).take(2).any(|folder| folder.ends_with(name));
    let by_user_folder = AGENTS.iter().find(|agent| lies_in(agent.layout().user_folder));
    let by_project_folder = AGENTS.iter().find(|agent| lies_in(agent.layout().project_folder));
    by_user_folder
        .or(by_project_folder)
        .copied()
        .unwrap_or_else(default_agent)
}

/// The project that the agent which started this process works in, if it says so.
pub fn project_from_environment() -> Option<PathBuf> {
    let layouts = AGENTS.iter().map(|agent| agent.layout());
    layouts
        .filter(|layout| layout.root_variable_names_project)
        .find_map(|layout| folders::from_env(layout.root_variable?))
}
