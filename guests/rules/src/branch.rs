//! Finds the git branch that a part of a call concerns.

use guard_kit::quoted;
use wasmhook_sdk::{Error, Result, git};
use wasmhook_shell::Place;

use crate::call::Call;
use crate::step::Subject;

/// The host reads a relative path from the folder that the agent is in.
const AGENTS_FOLDER: &str = ".";

/// The branch where the file lies, or else where the command runs, or else where the agent is.
pub fn of(call: &Call<'_>, subject: &Subject<'_>) -> Result<Option<String>> {
    let file = subject.file.map(|file| file.touch.path.as_str());
    // A path that is not absolute has an unknown start.
    let file = file.filter(|path| path.starts_with('/'));
    let Some(command) = subject.command else {
        return branch_at(file.unwrap_or(AGENTS_FOLDER));
    };
    if command.place != Place::Here {
        return Ok(None);
    }
    match file.or(command.repository_path().as_deref()) {
        Some(path) => branch_at(path),
        // The agent gave a folder, so the line has left it for one that is not known.
        None if call.event.cwd().is_some() => Err(Error::new(format!(
            "cannot tell the folder, and so the branch, of {}",
            quoted(&command.to_string())
        ))),
        None => branch_at(AGENTS_FOLDER),
    }
}

fn branch_at(path: &str) -> Result<Option<String>> {
    Ok(git::find(path)?.and_then(|repository| repository.branch))
}
