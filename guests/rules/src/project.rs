//! What a rule can find out about the project: which files are there, and which are not committed.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use wasmhook_sdk::git::Status;
use wasmhook_sdk::{Result, files};

use crate::call::Call;

/// How many paths `{git.status}` lists.
const MAX_LISTED: usize = 50;

/// A path as a rule writes it: from the project, unless it starts with `/` or `~/`.
pub fn locate(call: &Call<'_>, path: &str) -> String {
    let folders = call.folders();
    match (path.strip_prefix("~/"), &folders.home, &folders.project) {
        (Some(rest), Some(home), _) => format!("{home}/{rest}"),
        (_, _, Some(project)) if !path.starts_with('/') => format!("{project}/{path}"),
        _ => path.into(),
    }
}

/// The root that such a path needs in a `files` grant, if a root can name it.
pub fn root_for(path: &str) -> Option<String> {
    let (folder, below) = match path.strip_prefix("~/") {
        Some(rest) => ("home", rest),
        None => ("project", path),
    };
    if below.starts_with('/') || below.split('/').any(|name| name == "..") {
        return None;
    }
    let names = below.split('/').filter(|name| !matches!(*name, "" | "."));
    Some([folder].into_iter().chain(names).collect::<Vec<_>>().join("/"))
}

pub fn any_exists(call: &Call<'_>, paths: &[String]) -> Result<bool> {
    any_is(true, call, paths)
}

pub fn any_is_missing(call: &Call<'_>, paths: &[String]) -> Result<bool> {
    any_is(false, call, paths)
}

fn any_is(there: bool, call: &Call<'_>, paths: &[String]) -> Result<bool> {
    for path in paths {
        if exists(&locate(call, path))? == there {
            return Ok(true);
        }
    }
    Ok(false)
}

fn exists(path: &str) -> Result<bool> {
    match files::stat(path) {
        // A link that leads out of the project is there, as `.venv/bin/python` is.
        Err(error) if error.is_denied() && !path.contains("..") && files::resolve(path)? != path => Ok(true),
        found => Ok(found?.is_some()),
    }
}

pub fn lies_in_project(call: &Call<'_>, path: &str) -> bool {
    let project = call.folders().project.as_deref();
    project.is_some_and(|project| path.strip_prefix(project).is_some_and(|rest| rest.starts_with('/')))
}

/// Whether a file of the project fits a glob. As in a `.gitignore`, a glob that starts with `/` can start at the top of
/// the project, and a plain name takes in what lies below it.
pub fn fits_any(globs: &[String], path: &str, call: &Call<'_>) -> bool {
    let folders = call.folders();
    let from_top = folders
        .project
        .as_deref()
        .and_then(|project| path.strip_prefix(project));
    let fits = |glob: &str| {
        let is_anchored = glob.starts_with('/');
        folders.glob_matches(glob, path)
            || (is_anchored && from_top.is_some_and(|path| folders.glob_matches(glob, path)))
    };
    let could_name_folder = |glob: &str| !glob.ends_with('/') && !glob.contains(['*', '?']);
    globs
        .iter()
        .any(|glob| fits(glob) || (could_name_folder(glob) && fits(&format!("{glob}/**"))))
}

/// The project's uncommitted paths that fit a glob, deleted ones too. Outside a repository there are none.
pub fn changed_files(call: &Call<'_>, globs: &[String]) -> Result<Vec<String>> {
    let status = call.git_status()?;
    let Some(status) = &*status else { return Ok(Vec::new()) };
    let uncommitted: BTreeSet<&String> = status
        .changed
        .iter()
        .chain(&status.staged)
        .chain(&status.untracked)
        .collect();
    let mut fitting = Vec::new();
    for below_root in uncommitted {
        let path = format!("{}/{below_root}", status.repository.root);
        let fits = match &call.folders().project {
            Some(_) => lies_in_project(call, &path) && fits_any(globs, &path, call),
            // With no `files` grant, the repository stands in for the project.
            None => fits_any(globs, &format!("/{below_root}"), call),
        };
        if fits {
            fitting.push(path);
        }
    }
    Ok(fitting)
}

/// It changes whenever one of the files does, or the list.
pub fn fingerprint(paths: &[String]) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        let stamp = match files::stat(path) {
            Err(error) if error.is_denied() => None,
            found => found?.map(|file| (file.size, file.modified)),
        };
        (path, stamp).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

/// For `{git.status}`.
pub fn describe(status: &Status) -> String {
    let mut text = match &status.repository.branch {
        Some(branch) => format!("On branch {branch}"),
        None => "On a detached HEAD".into(),
    };
    if let (Some(ahead), Some(behind)) = (status.ahead, status.behind) {
        text += &format!(", {ahead} ahead of its upstream and {behind} behind");
    }
    text += ".";
    let kinds = [
        ("staged", &status.staged),
        ("changed", &status.changed),
        ("untracked", &status.untracked),
    ];
    let total: usize = kinds.iter().map(|(_, paths)| paths.len()).sum();
    let entries = kinds
        .iter()
        .flat_map(|(kind, paths)| paths.iter().map(move |path| (kind, path)));
    for (kind, path) in entries.take(MAX_LISTED) {
        text += &format!("\n{kind}: {}", guard_kit::escaped(path, 200));
    }
    if total == 0 {
        text += " Nothing is uncommitted.";
    } else if total > MAX_LISTED {
        text += &format!("\nand {} more", total - MAX_LISTED);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::root_for;

    #[test]
    fn the_root_that_a_path_needs() {
        for (path, expected) in [
            ("TODO.md", Some("project/TODO.md")),
            ("./docs/", Some("project/docs")),
            ("", Some("project")),
            ("~/notes/a", Some("home/notes/a")),
            ("/etc/hosts", None),
            ("../a", None),
        ] {
            assert_eq!(root_for(path).as_deref(), expected, "{path}");
        }
    }
}
