//! The folders in which an entry looks for the binary, and the same search for `init` and `doctor`.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::os::folders;

/// Where installers put the binary. An agent that is started from a desktop often has none of them on its PATH.
pub(super) const USUAL_FOLDERS: [&str; 4] = [
    "$HOME/.cargo/bin",
    "$HOME/.local/bin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
];
/// Where npm and pip put it, in a project that has wasmhook as a dependency.
pub(super) const DEPENDENCY_FOLDERS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

/// The PATH without what `npx`, `uv run` and their like add for one command, since the agent will not have that.
pub fn of_person() -> OsString {
    let path = env::var_os("PATH").unwrap_or_default();
    let home = folders::home().unwrap_or_default();
    // One in the home folder belongs to no project.
    let is_for_this_command = |folder: &PathBuf| {
        let is_a_projects = |ending: &&str| folder.ends_with(ending) && *folder != home.join(ending);
        DEPENDENCY_FOLDERS.iter().any(is_a_projects)
    };
    env::join_paths(env::split_paths(&path).filter(|folder| !is_for_this_command(folder))).unwrap_or_default()
}

pub fn is_on_path_of_person() -> bool {
    holds_binary(of_person())
}

pub fn is_in_usual_folder() -> bool {
    let home = folders::home().unwrap_or_default();
    holds_binary(USUAL_FOLDERS.join(":").replace("$HOME", &home.to_string_lossy()).into())
}

/// The binary among a project's dependencies.
pub fn dependency_in(project: &Path) -> Option<PathBuf> {
    let mut candidates = DEPENDENCY_FOLDERS
        .iter()
        .map(|folder| project.join(folder).join("wasmhook"));
    candidates.find_map(|candidate| which::which(candidate).ok())
}

/// Whether an entry finds a binary that belongs to no project.
pub fn is_installed() -> bool {
    is_on_path_of_person() || is_in_usual_folder()
}

fn holds_binary(path: OsString) -> bool {
    which::which_in("wasmhook", Some(path), "/").is_ok()
}
