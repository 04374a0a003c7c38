//! The `edited` condition: the files that a call has written or, at Stop, that the agent has since a Stop last passed.

use std::hash::{DefaultHasher, Hash, Hasher};

use guard_kit::is_vague;
use wasmhook_sdk::files::{self, Kind};
use wasmhook_sdk::state::{self, Scope};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::Place;

use crate::call::Call;
use crate::rule::Rule;
use crate::step::{Granularity, Subject};
use crate::{events, project};

pub const AFTER_TOOL: &str = "PostToolUse";
pub const TOOLS_THAT_WRITE: [&str; 4] = ["Bash", "Write", "Edit", "NotebookEdit"];

/// Whether the subject is a write to a file of the project that fits a glob, and is still there.
pub fn is_edit_of(globs: &[String], subject: &Subject<'_>, call: &Call<'_>) -> Result<bool> {
    let Some(path) = written_path(subject, call) else {
        return Ok(false);
    };
    if !project::fits_any(globs, path, call) {
        return Ok(false);
    }
    match files::stat(path) {
        // The policy may not look, and the host leaves a missing file out of `{paths}`.
        Err(error) if error.is_denied() => Ok(true),
        found => Ok(found?.is_some_and(|file| file.kind == Kind::File)),
    }
}

/// A shell glob such as `*.py` names no file that we know of. A file tool's path is never one.
fn written_path<'a>(subject: &Subject<'a>, call: &Call<'_>) -> Option<&'a str> {
    if subject.file?.touch.access != Access::Write {
        return None;
    }
    if let Some(command) = subject.command
        && (command.place != Place::Here || !subject.file?.touch.path.starts_with('/'))
    {
        return None;
    }
    let path = subject.real_path(call.folders())?;
    let is_one_file = subject.command.is_none() || !is_vague(path) || files::exists(path).unwrap_or(false);
    (is_one_file && project::lies_in_project(call, path)).then_some(path)
}

/// After a tool: keeps the edits that the rules at Stop will ask about.
pub fn remember(rules: &[Rule], call: &Call<'_>) -> Result<()> {
    for stop in events::STOPS {
        let at_stop = rules
            .iter()
            .filter(|rule| rule.when.event.iter().any(|event| event == stop));
        let globs: Vec<String> = at_stop.flat_map(|rule| rule.when.edited.clone()).collect();
        if globs.is_empty() {
            continue;
        }
        for step in call.steps(Granularity::Files)? {
            for subject in step.subjects(Granularity::Files) {
                if is_edit_of(&globs, &subject, call)?
                    && let Some(path) = subject.real_path(call.folders())
                {
                    state::set(Scope::Session, &key(stop, path), path, None)?;
                }
            }
        }
    }
    Ok(())
}

pub fn remembered(stop: &str) -> Result<Vec<String>> {
    let entries = state::entries(Scope::Session, &prefix(stop))?;
    let mut paths: Vec<String> = entries.into_iter().map(|(_key, path)| path).collect();
    paths.sort();
    Ok(paths)
}

pub fn forget(stop: &str) -> Result<()> {
    state::clear(Scope::Session, &prefix(stop))
}

/// A key for each file, so that tools which run side by side lose none. A path can be too long for one.
fn key(stop: &str, path: &str) -> String {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    format!("{}{:016x}", prefix(stop), hasher.finish())
}

/// `count` makes its keys of rules' names, which hold no line break.
fn prefix(stop: &str) -> String {
    format!("edited\n{stop}\n")
}
