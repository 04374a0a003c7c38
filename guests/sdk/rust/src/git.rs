//! A folder's repository and branch. Needs the `git` grant.

use crate::Result;
use crate::error::from_host;
use crate::host::git;

/// A git working tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repository {
    /// Its top folder: for a linked worktree, its own.
    pub root: String,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
}

/// The repository that a folder lies in, if any.
#[track_caller]
pub fn find(folder: &str) -> Result<Option<Repository>> {
    let found = from_host(git::find(folder))?;
    Ok(found.map(|git::Repository { root, branch }| Repository { root, branch }))
}
