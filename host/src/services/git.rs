//! The `git` service, read from the repository's files.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Refused, files};
use crate::util::disk;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    pub root: String,
    pub branch: Option<String>,
}

pub fn find(folder: &Path) -> Result<Option<Repository>, Refused> {
    for root in folder.ancestors() {
        let head = head(root).map_err(|error| Refused::Error(format!("{}/.git: {error}", root.display())))?;
        let Some(head) = head else { continue };
        let branch = head.trim().strip_prefix("ref: refs/heads/").map(String::from);
        if branch.as_deref() == Some(".invalid") {
            return Err(Refused::Error(format!(
                "{} keeps its branches in a reftable, which cannot be read",
                root.display()
            )));
        }
        return Ok(Some(Repository {
            root: files::text(root.into()),
            branch,
        }));
    }
    Ok(None)
}

fn head(root: &Path) -> io::Result<Option<String>> {
    let mut git_dir = root.join(".git");
    // In a linked worktree or a submodule, `.git` is a file that names the real folder.
    if git_dir.is_file() {
        let link = disk::read_text(&git_dir)?;
        git_dir = root.join(
            link.trim()
                .strip_prefix("gitdir: ")
                .ok_or_else(|| io::Error::other("it names no gitdir"))?,
        );
    }
    if !git_dir.is_dir() {
        return Ok(None);
    }
    Ok(disk::optional(disk::read_text(&git_dir.join("HEAD")))?)
}
