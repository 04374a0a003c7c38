//! What a service knows about the run that it serves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::git::Changes;
use super::http::{Endpoint, HttpFixture};
use super::run::RunFixture;
use super::{Deadline, Grant, GrantName, Grants, Lookup, Refused};
use crate::agents::Event;
use crate::agents::settings::project_from_environment;
use crate::db::Database;
use crate::model::PROJECT_DIR;
use crate::model::source_names::{as_meant_by, source_of};
use crate::os::folders;
use crate::util::breaker::Breaking;
use crate::util::call_clock::CallClock;
use crate::util::{disk, repository, worktree};

const MAX_PATH: usize = 4096;

/// What lies behind the services.
#[derive(Clone, Debug, Default)]
pub enum Backend {
    /// A real hook call.
    Live,
    /// `explain`: reads are real, and nothing is changed.
    #[default]
    DryRun,
    /// `test`: no server is reached.
    Test(Box<Fixtures>),
    /// `replay`: only what a recording holds, for each policy by name.
    Replay(BTreeMap<String, Vec<Lookup>>),
}

/// What a test case puts in the place of the machine.
#[derive(Clone, Debug, Default)]
pub struct Fixtures {
    /// SQL that builds every database.
    pub database_script: Option<String>,
    /// The error that every database gives.
    pub database_failure: Option<String>,
    pub git_branch: Option<String>,
    pub git_changes: Option<Changes>,
    /// The subjects of the newest commits.
    pub git_commits: Vec<String>,
    pub git_diff: String,
    /// By the command's name.
    pub programs: BTreeMap<String, RunFixture>,
    /// By the request, as in `GET tracker/issues/7`.
    pub requests: BTreeMap<String, HttpFixture>,
    pub variables: BTreeMap<String, String>,
    /// The files that the case's tools would have written.
    pub written: Vec<String>,
    pub state_file: PathBuf,
}

/// What all the policies of one call share.
#[derive(Default)]
pub struct Environment {
    /// The policy directory.
    pub dir: PathBuf,
    /// The project, where that is not the folder that holds `dir`, as in a worktree that uses the main one's.
    pub project: Option<PathBuf>,
    /// The folder of the revision that each source runs.
    pub source_folders: BTreeMap<String, PathBuf>,
    /// These two hold the sources' too, by their full names.
    pub databases: BTreeMap<String, Database>,
    pub endpoints: BTreeMap<String, Endpoint>,
    pub clock: CallClock,
    /// Why no database may be reached from this directory.
    pub offline_reason: Option<String>,
    pub backend: Backend,
    pub breaking: Breaking,
    /// Keep each request with its answer, to show or to record.
    pub keeps_lookups: bool,
    /// A person will read the guests' logs.
    pub is_explaining: bool,
    /// Each policy's lookups when another hook entry judged this same call. What they changed is not changed again.
    pub earlier_lookups: BTreeMap<String, Vec<Lookup>>,
}

/// One policy's run.
pub struct Context {
    pub environment: Arc<Environment>,
    pub event: Arc<Event>,
    pub policy: String,
    /// The policy is not enforced, so it must change nothing outside.
    pub is_observing: bool,
    pub grants: Grants,
    /// The grants of which the policy lacks some part until `wasmhook trust` is run.
    pub withheld: Vec<GrantName>,
    pub deadline: Deadline,
}

/// The folders that a policy can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Folder {
    Home,
    Temp,
    Project,
    Policy,
    Cache,
    State,
}

impl Context {
    /// With no grant, no call and no time.
    pub fn empty() -> Self {
        Self {
            environment: Arc::default(),
            event: Arc::default(),
            policy: String::new(),
            is_observing: true,
            grants: Grants::default(),
            withheld: Vec::new(),
            deadline: Deadline::at(std::time::Instant::now()),
        }
    }

    /// The database that this policy knows by that name.
    pub(super) fn database(&self, name: &str) -> Option<&Database> {
        self.environment.databases.get(&as_meant_by(&self.policy, name))
    }

    pub(super) fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.environment.endpoints.get(&as_meant_by(&self.policy, name))
    }

    /// The folder that holds the policy's own files.
    fn policy_folder(&self) -> &Path {
        let of_source = source_of(&self.policy).and_then(|source| self.environment.source_folders.get(source));
        of_source.unwrap_or(&self.environment.dir)
    }

    /// `None` except under `wasmhook test`.
    pub(super) fn fixtures(&self) -> Option<&Fixtures> {
        match &self.environment.backend {
            Backend::Test(fixtures) => Some(fixtures),
            _ => None,
        }
    }

    /// Where a folder really is. `None` if the user has no such folder.
    pub(super) fn locate(&self, folder: Folder) -> Option<PathBuf> {
        let path = match folder {
            Folder::Home => folders::home()?,
            Folder::Temp => folders::temp(),
            Folder::Project => self.project()?,
            Folder::Policy => self.policy_folder().into(),
            Folder::Cache => folders::cache().ok()?,
            Folder::State => folders::state().ok()?,
        };
        disk::real_path(&path).ok()
    }

    /// The same as text, which is how guests have it.
    pub fn locate_as_text(&self, folder: Folder) -> Option<String> {
        Some(self.locate(folder)?.to_string_lossy().into())
    }

    /// Where a guest's path really leads. A relative one starts at the event's working folder.
    pub(super) fn resolve(&self, path: &str) -> Result<PathBuf, Refused> {
        if path.len() > MAX_PATH {
            return Err(Refused::Error(format!("the path is longer than {MAX_PATH} bytes")));
        }
        let cwd = self.cwd().or_else(|| self.project()).unwrap_or_default();
        let absolute = Path::new("/").join(cwd).join(path);
        disk::real_path(&absolute).map_err(|error| Refused::Error(format!("{path}: {error}")))
    }

    /// The same for a folder, where an empty one is the project.
    pub(super) fn resolve_folder(&self, folder: &str) -> Result<PathBuf, Refused> {
        if folder.is_empty()
            && let Some(project) = self.locate(Folder::Project)
        {
            return Ok(project);
        }
        self.resolve(folder)
    }

    /// The project in its widest sense: the whole repository that it is part of, with the linked worktrees.
    pub(super) fn project_trees(&self) -> Vec<PathBuf> {
        let project = self.locate(Folder::Project);
        project.map(|project| worktree::all_trees(&project)).unwrap_or_default()
    }

    /// As stored keys have it. A policy's state stays where it is when the agent changes worktrees.
    pub(super) fn project_of_state(&self) -> Option<String> {
        let real = disk::real_path(&self.first_project()?).ok()?;
        Some(real.to_string_lossy().into())
    }

    /// An agent can move into another worktree in the middle of a session. Its work is then to be checked there.
    fn project(&self) -> Option<PathBuf> {
        let first = self.first_project()?;
        if self.follows_agent()
            && let Some(cwd) = self.cwd()
            && let Some(entered) = worktree::counterpart(&first, &cwd)
        {
            return Some(entered);
        }
        Some(first)
    }

    /// A policy that only guards goes on guarding the tree that the session started in.
    fn follows_agent(&self) -> bool {
        let writes = self.grants.files.as_ref().is_some_and(|files| !files.write.is_empty());
        writes || self.grants.run.is_given() || !self.event.moment().precedes_tool()
    }

    /// The folder that holds `.wasmhook`. For the user's own policies, the one that the agent started in.
    fn first_project(&self) -> Option<PathBuf> {
        if let Some(project) = &self.environment.project {
            return Some(project.clone());
        }
        let dir = &self.environment.dir;
        if dir.ends_with(PROJECT_DIR) {
            return dir.parent().map(Path::to_owned);
        }
        if let Some(named) = project_from_environment() {
            return Some(named);
        }
        // The payload may name the folder of one command, which the model chooses.
        let cwd = match self.environment.backend {
            Backend::Live => self.event.agent.start_folder(&self.event),
            _ => self.cwd(),
        };
        match repository::find(cwd.as_deref().unwrap_or(Path::new("/"))) {
            Ok(Some(checkout)) => Some(checkout.root),
            _ => cwd,
        }
    }

    fn cwd(&self) -> Option<PathBuf> {
        self.event.cwd.as_ref().map(PathBuf::from)
    }
}
