//! Finding and making the policy directory that a command works on. A hook call never searches for one.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::model::PROJECT_DIR;
use crate::os::folders;
use crate::state_folder::used;
use crate::util::disk;

/// The `.wasmhook` in the working directory, or the nearest one above it.
pub fn nearest_project() -> Option<PathBuf> {
    env::current_dir()
        .ok()?
        .ancestors()
        .map(|folder| folder.join(PROJECT_DIR))
        .find(|dir| dir.is_dir())
}

/// The user's own directory, if it exists.
pub fn users_own() -> Option<PathBuf> {
    folders::config().ok().filter(|dir| dir.is_dir())
}

/// Why a directory that was found by searching may not reach a database: it could have come with a cloned repository.
pub fn offline_reason(dir: &Path) -> Option<String> {
    let is_users_own = folders::config().and_then(fs::canonicalize).is_ok_and(|own| own == dir);
    if is_users_own || used::is_marked(dir) {
        return None;
    }
    Some("this directory connects to no database until a hook call or `wasmhook init` has used it; or name it with --dir".into())
}

/// Makes a policy directory whose `.env` git ignores.
pub fn create(dir: &Path) -> io::Result<()> {
    let path = dir.join(".gitignore");
    let mut text = disk::optional(fs::read_to_string(&path))?.unwrap_or_default();
    if text.lines().any(|line| line.trim() == ".env") {
        return Ok(());
    }
    if !text.is_empty() && !text.ends_with('\n') {
        text += "\n";
    }
    text += ".env\n";
    disk::publish(&path, text.as_bytes()).map_err(|error| disk::naming(dir, &error))
}
