//! Keeping a policy directory's `.env` out of git on every branch.

use std::io;
use std::path::Path;

use crate::model::PROJECT_DIR;
use crate::util::disk;
use crate::util::worktree::Worktree;

/// Lists the file in the repository's own `info/exclude`. The directory's `.gitignore` is not enough: checking out an
/// older branch takes that away, and leaves the `.env`.
pub fn keep_out_of_git(dir: &Path) -> io::Result<()> {
    match Worktree::around(dir) {
        Some(worktree) if dir.ends_with(PROJECT_DIR) && worktree.common_dir.join("HEAD").is_file() => {
            let path = worktree.common_dir.join("info/exclude");
            disk::add_line(&path, &format!("**/{PROJECT_DIR}/.env")).map_err(|error| disk::naming(&path, &error))
        }
        _ => Ok(()),
    }
}
