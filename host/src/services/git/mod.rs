//! The `git` service: a folder's repository, its branch, its uncommitted work and its newest commits.

mod binding;
mod history;
pub(super) mod index;
mod losses;
mod program;
pub mod status;
pub mod unsaved;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

pub use program::GitError;
pub use status::Changes;

use super::files::GrantedPath;
use super::secret_files::SecretFiles;
use super::{Cap, Context, Effect, Folder, Refused, Service, Services};
use crate::util::repository;
use history::Commit;
use unsaved::{Kind, UnsavedWork};

const MAX_COMMITS: u32 = 1000;
/// Low, since each starts git.
const PROGRAM_CAP: Cap = Cap {
    limit: 256,
    what: "requests that start git",
};

#[derive(Default)]
pub struct Git;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// The repository that this folder lies in.
    #[serde(rename = "git")]
    Find(String),
    #[serde(rename = "gitStatus")]
    Status(String),
    #[serde(rename = "gitCommits")]
    Commits { folder: String, count: u32 },
    #[serde(rename = "gitDiff")]
    Diff {
        folder: String,
        paths: Vec<String>,
        staged: bool,
    },
    #[serde(rename = "gitProjectTrees")]
    ProjectTrees,
    #[serde(rename = "gitIsCommitted")]
    IsCommitted(String),
    #[serde(rename = "gitUnsaved")]
    Unsaved {
        folder: String,
        patterns: Vec<String>,
        kinds: Vec<Kind>,
        revision: Option<String>,
    },
    #[serde(rename = "gitStranded")]
    Stranded {
        folder: String,
        tip: String,
        kept: Option<String>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Repository(Option<Repository>),
    Status(Option<(Repository, Changes)>),
    Commits(Vec<Commit>),
    Patch(String),
    Trees(Vec<String>),
    Committed(bool),
    Unsaved(Option<UnsavedWork>),
    Stranded(Option<Vec<Commit>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    root: String,
    branch: Option<String>,
}

impl Service for Git {
    type Grant = bool;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap::FILES_AND_GIT;
    const WAITS_FOR: &str = "git";

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::git::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn cap(request: &Request) -> Cap {
        match request {
            Request::Find(_) | Request::ProjectTrees => Self::CAP,
            _ => PROGRAM_CAP,
        }
    }

    fn effect(_request: &Request) -> Effect<Response> {
        Effect::None
    }

    /// The guards ask these, and must go on replaying the calls that release 0.1 has recorded.
    fn if_unrecorded(request: &Request) -> Option<Response> {
        match request {
            Request::ProjectTrees => Some(Response::Trees(Vec::new())),
            Request::IsCommitted(_) => Some(Response::Committed(false)),
            Request::Unsaved { .. } => Some(Response::Unsaved(None)),
            Request::Stranded { .. } => Some(Response::Stranded(None)),
            Request::Find(_) | Request::Status(_) | Request::Commits { .. } | Request::Diff { .. } => None,
        }
    }

    /// A diff depends on the roots that a policy may read.
    fn may_borrow(request: &Request, _grant: &bool, _context: &Context) -> bool {
        !matches!(request, Request::Diff { .. })
    }

    async fn answer(&mut self, request: &Request, _grant: &bool, context: &Context) -> Result<Response, Refused> {
        Ok(match request {
            Request::Find(folder) => Response::Repository(find(folder, context)?),
            Request::Status(folder) => Response::Status(read_status(folder, context).await?),
            Request::Commits { folder, count } => Response::Commits(read_commits(folder, *count, context).await?),
            Request::Diff { folder, paths, staged } => {
                Response::Patch(read_diff(folder, paths, *staged, context).await?)
            }
            Request::ProjectTrees => {
                let trees = losses::project_trees(context);
                Response::Trees(trees.iter().map(|tree| tree.to_string_lossy().into()).collect())
            }
            Request::IsCommitted(path) => Response::Committed(losses::is_committed(path, context).await?),
            Request::Unsaved {
                folder,
                patterns,
                kinds,
                revision,
            } => Response::Unsaved(losses::unsaved(folder, patterns, kinds, revision.as_deref(), context).await?),
            Request::Stranded { folder, tip, kept } => {
                Response::Stranded(losses::stranded(folder, tip, kept.as_deref(), context).await?)
            }
        })
    }
}

fn find(folder: &str, context: &Context) -> Result<Option<Repository>, Refused> {
    if let Some(fixtures) = context.fixtures()
        && (fixtures.git_branch.is_some() || fixtures.git_changes.is_some())
    {
        let root = context.locate_as_text(Folder::Project).unwrap_or_default();
        return Ok(Some(Repository {
            root,
            branch: fixtures.git_branch.clone(),
        }));
    }
    let checkout = repository::find(&context.resolve(folder)?).map_err(Refused::error)?;
    Ok(checkout.map(|checkout| Repository {
        root: checkout.root.to_string_lossy().into(),
        branch: checkout.branch,
    }))
}

/// As [`find`], but an empty folder is the project. In WIT 1.1.0's own function it is the event's folder, and stays so.
fn find_from_project(folder: &str, context: &Context) -> Result<Option<Repository>, Refused> {
    if folder.is_empty()
        && let Some(project) = context.locate_as_text(Folder::Project)
    {
        return find(&project, context);
    }
    find(folder, context)
}

fn root_of(folder: &str, context: &Context) -> Result<PathBuf, Refused> {
    match find_from_project(folder, context)? {
        Some(repository) => Ok(repository.root.into()),
        None => Err(Refused::Error(format!("{folder} lies in no git repository"))),
    }
}

async fn read_status(folder: &str, context: &Context) -> Result<Option<(Repository, Changes)>, Refused> {
    // Or a case would pass and fail with the state of its author's checkout.
    if context
        .fixtures()
        .is_some_and(|fixtures| fixtures.git_changes.is_none())
    {
        return Err(Refused::error(
            "the case gives no `changed`; write changed = [] for a clean tree",
        ));
    }
    let Some(repository) = find_from_project(folder, context)? else {
        return Ok(None);
    };
    let changes = match context.fixtures() {
        Some(fixtures) => fixtures.git_changes.clone().unwrap_or_default(),
        None => status::read(Path::new(&repository.root))
            .await
            .map_err(Refused::error)?,
    };
    Ok(Some((repository, changes)))
}

async fn read_commits(folder: &str, count: u32, context: &Context) -> Result<Vec<Commit>, Refused> {
    if count > MAX_COMMITS {
        return Err(Refused::Error(format!("one request may ask for {MAX_COMMITS} commits")));
    }
    if let Some(fixtures) = context.fixtures() {
        let subjects = fixtures.git_commits.iter().take(count as usize).enumerate();
        let made_up = subjects.map(|(index, subject)| Commit {
            id: format!("{index:040x}"),
            author: "test".into(),
            time: context.event.time,
            subject: subject.clone(),
        });
        return Ok(made_up.collect());
    }
    let root = root_of(folder, context)?;
    history::commits(&root, count).await.map_err(Refused::error)
}

async fn read_diff(folder: &str, paths: &[String], staged: bool, context: &Context) -> Result<String, Refused> {
    if let Some(fixtures) = context.fixtures() {
        return Ok(fixtures.git_diff.clone());
    }
    let root = root_of(folder, context)?;
    let mut readable = Vec::new();
    for path in paths {
        readable.push(GrantedPath::to_read(&root.join(path).to_string_lossy(), context)?.real());
    }
    if paths.is_empty() {
        readable.push(GrantedPath::to_read(&root.to_string_lossy(), context)?.real());
    }
    let secret_files = SecretFiles::locate(context);
    let patch = history::diff(&root, &readable, &secret_files.real_paths, staged).await;
    patch.map_err(Refused::error)
}
