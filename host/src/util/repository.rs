//! Finding the git repository that a folder lies in, from its files alone.

use std::io;
use std::path::{Path, PathBuf};

use super::disk;

/// What `HEAD` names in a repository that keeps its refs in a reftable.
const REFTABLE_BRANCH: &str = ".invalid";

pub struct Checkout {
    /// The top of the working tree: for a linked worktree, its own.
    pub root: PathBuf,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum RepositoryError {
    #[error("{}/.git: {source}", root.display())]
    Unreadable { root: PathBuf, source: io::Error },
    #[error("{} keeps its branches in a reftable, which cannot be read", .0.display())]
    Reftable(PathBuf),
}

pub fn find(folder: &Path) -> Result<Option<Checkout>, RepositoryError> {
    for root in folder.ancestors() {
        let head = read_head(root).map_err(|source| RepositoryError::Unreadable {
            root: root.into(),
            source,
        })?;
        let Some(head) = head else { continue };
        let branch = head.trim().strip_prefix("ref: refs/heads/");
        if branch == Some(REFTABLE_BRANCH) {
            return Err(RepositoryError::Reftable(root.into()));
        }
        return Ok(Some(Checkout {
            root: root.into(),
            branch: branch.map(String::from),
        }));
    }
    Ok(None)
}

/// `None` if `root` is not the top of a working tree.
fn read_head(root: &Path) -> io::Result<Option<String>> {
    let mut git_dir = root.join(".git");
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    if git_dir.is_file() {
        let link = disk::read_text(&git_dir)?;
        let target = link
            .trim()
            .strip_prefix("gitdir: ")
            .ok_or_else(|| io::Error::other("it names no gitdir"))?;
        git_dir = root.join(target);
    }
    if !git_dir.is_dir() {
        return Ok(None);
    }
    disk::optional(disk::read_text(&git_dir.join("HEAD")))
}
