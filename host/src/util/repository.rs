//! Finding the git repository that a folder lies in, from its files alone.

use std::io;
use std::path::{Path, PathBuf};

use super::{disk, reftable};

/// What the file `HEAD` names in a repository that keeps its refs in a reftable.
const REFTABLE_STAND_IN: &str = "refs/heads/.invalid";

pub struct Checkout {
    /// The top of the working tree: for a linked worktree, its own. For a bare repository, its folder.
    pub root: PathBuf,
    /// `None` when HEAD is detached.
    pub branch: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("the repository in {} cannot be read: {source}", folder.display())]
pub struct RepositoryError {
    folder: PathBuf,
    source: io::Error,
}

/// Looks upwards from a path, as git does. The path may be in a working tree, or be what `--git-dir` takes.
pub fn find(path: &Path) -> Result<Option<Checkout>, RepositoryError> {
    for folder in path.ancestors() {
        let found = checkout_at(folder).map_err(|source| RepositoryError {
            folder: folder.into(),
            source,
        })?;
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// `None` if the folder is neither the top of a working tree nor a git folder.
fn checkout_at(folder: &Path) -> io::Result<Option<Checkout>> {
    let (root, git_dir) = if let Some(git_dir) = git_dir_of(folder)? {
        (folder.into(), git_dir)
    } else if is_git_dir(folder) {
        (root_of(folder), folder.into())
    } else {
        return Ok(None);
    };
    let branch = branch(&git_dir)?;
    Ok(Some(Checkout { root, branch }))
}

fn git_dir_of(root: &Path) -> io::Result<Option<PathBuf>> {
    let mut git_dir = root.join(".git");
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    if git_dir.is_file() {
        let link = disk::read_text(&git_dir)?;
        let target = link
            .trim()
            .strip_prefix("gitdir: ")
            .ok_or_else(|| io::Error::other("its .git names no gitdir"))?;
        git_dir = root.join(target);
    }
    let has_head = git_dir.is_dir() && git_dir.join("HEAD").try_exists()?;
    Ok(has_head.then_some(git_dir))
}

/// That of a linked worktree has no objects of its own.
fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").is_file() && (folder.join("objects").is_dir() || folder.join("commondir").is_file())
}

fn root_of(git_dir: &Path) -> PathBuf {
    // The git folder of a linked worktree names that worktree's `.git`.
    let dot_git = match disk::read_text(&git_dir.join("gitdir")) {
        Ok(named) => disk::real_path(&git_dir.join(named.trim_end())).unwrap_or_else(|_| git_dir.into()),
        Err(_) => git_dir.into(),
    };
    match dot_git.parent() {
        Some(top) if dot_git.ends_with(".git") => top.into(),
        _ => git_dir.into(),
    }
}

fn branch(git_dir: &Path) -> io::Result<Option<String>> {
    let head = disk::read_text(&git_dir.join("HEAD"))?;
    let target = match head.trim().strip_prefix("ref: ") {
        Some(REFTABLE_STAND_IN) => reftable::head(git_dir)?,
        target => target.map(String::from),
    };
    Ok(target.and_then(|target| target.strip_prefix("refs/heads/").map(String::from)))
}
