//! Recursive deletes of anything but a part of the project or of the temp folder.

use std::cell::LazyCell;

use guard_kit::{Extent, Folders, Objection, Rule, Touch, could_cover, is_within, quoted, resolve};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::{ANY_DEPTH, Command, Place, UNKNOWN};

use crate::objection;

pub const RULE: Rule = Rule::denying("recursive-delete");

/// Temp folders, whatever `$TMPDIR` says.
const SYSTEM_TEMP: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];
/// The endings of what an interrupted git command leaves in `.git`, and is safe to delete.
const GIT_LEFTOVERS: [&str; 3] = [".lock", "rebase-merge", "rebase-apply"];

/// What a delete would destroy.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Loss {
    Home,
    Project,
    GitHistory,
    OutsideProject,
    UnknownTarget,
    RemoteFiles,
    Container,
}

impl Loss {
    fn description(self) -> &'static str {
        match self {
            Self::Home => "the home folder",
            Self::Project => "the whole project",
            Self::GitHistory => "the project's git history",
            Self::OutsideProject => "files outside the project",
            Self::UnknownTarget => "a target that cannot be known before it runs",
            Self::RemoteFiles => "files on another machine",
            Self::Container => "the whole container",
        }
    }

    /// `delete` is the objection to the command, with no path yet.
    fn objection(self, delete: &Objection, path: String) -> Objection {
        let message = format!(
            "{} {}: {}. Name the exact folder, inside the project or the temp folder.",
            delete.message,
            self.description(),
            quoted(&path)
        );
        Objection {
            rule: RULE,
            message,
            command: delete.command.clone(),
            path: Some(path),
        }
    }
}

pub fn check(command: &Command, touched: &[Touch], folders: &Folders) -> Result<Vec<Objection>> {
    // Written out once, since a command can be long and have thousands of paths.
    let delete = LazyCell::new(|| objection(RULE, command, "would delete"));
    let mut objections = Vec::new();
    for touch in touched {
        if let Some((loss, path)) = loss(command, touch, folders)? {
            objections.push(loss.objection(&delete, path));
        }
    }
    Ok(objections)
}

/// What would be lost, and at which path.
fn loss(command: &Command, touch: &Touch, folders: &Folders) -> Result<Option<(Loss, String)>> {
    if touch.access != Access::Delete || touch.extent != Extent::Recursive {
        return Ok(None);
    }
    if touch.path.starts_with(UNKNOWN) && command.place != Place::Container {
        return Ok(Some((Loss::UnknownTarget, touch.path.clone())));
    }
    // What is unknown may be empty, which is how `rm -rf $HOME/$DIR` goes wrong.
    let mut path = command.path(&touch.path.replace(UNKNOWN, ""));
    let loss = match command.place {
        Place::Container => container_loss(&touch.path),
        Place::Remote => remote_loss(&path),
        _ => {
            path = resolve(&path, touch.final_symlink)?;
            local_loss(&path, folders)
        }
    };
    Ok(loss.map(|loss| (loss, path)))
}

fn container_loss(path: &str) -> Option<Loss> {
    matches!(path, "/" | "/*").then_some(Loss::Container)
}

fn remote_loss(path: &str) -> Option<Loss> {
    let is_temporary = SYSTEM_TEMP.iter().any(|temp| is_within(path, temp));
    if is_temporary { None } else { Some(Loss::RemoteFiles) }
}

fn local_loss(path: &str, folders: &Folders) -> Option<Loss> {
    if let Some(home) = &folders.home
        && wipes(path, home)
    {
        return Some(Loss::Home);
    }
    if let Some(project) = &folders.project {
        if wipes(path, project) {
            return Some(Loss::Project);
        }
        if is_within(path, project) {
            return harms_git_folder(path, project).then_some(Loss::GitHistory);
        }
    }
    if is_temporary(path, folders) {
        None
    } else {
        Some(Loss::OutsideProject)
    }
}

/// Whether deleting `path` could remove the folder, or all that is in it.
fn wipes(path: &str, folder: &str) -> bool {
    could_cover(path, folder)
        || is_within(&format!("{folder}/*"), path)
        || is_within(&format!("{folder}/{ANY_DEPTH}/*"), path)
}

fn harms_git_folder(path: &str, project: &str) -> bool {
    let git_folder = format!("{project}/.git");
    let is_leftover = GIT_LEFTOVERS.iter().any(|ending| path.ends_with(ending));
    could_cover(path, &git_folder) || (is_within(path, &git_folder) && !is_leftover)
}

fn is_temporary(path: &str, folders: &Folders) -> bool {
    if let Some(temp) = &folders.temp
        && is_in_temp(path, temp, folders)
    {
        return true;
    }
    SYSTEM_TEMP
        .iter()
        .any(|temp| is_in_temp(path, temp, folders) && !is_beside_project(path, temp, folders))
}

/// A home folder that lies in the temp folder is not temporary, but a temp folder in the home folder is.
fn is_in_temp(path: &str, temp: &str, folders: &Folders) -> bool {
    let is_in_nearer_home = |home: &str| is_within(path, home) && is_within(home, temp);
    is_within(path, temp) && !folders.home.as_deref().is_some_and(is_in_nearer_home)
}

/// If the project is `/tmp/work/shop`, the rest of `/tmp/work` is not temporary either.
fn is_beside_project(path: &str, temp: &str, folders: &Folders) -> bool {
    let Some(below_temp) = folders
        .project
        .as_deref()
        .and_then(|project| project.strip_prefix(temp))
    else {
        return false;
    };
    match below_temp.split('/').nth(1) {
        Some(top_folder) => is_within(path, &format!("{temp}/{top_folder}")),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The user's home is `/home/dev`. `**` stands for [`ANY_DEPTH`].
    #[track_caller]
    fn check(project: &str, path: &str, expected: Option<Loss>) {
        let folders = Folders::assumed("/home/dev", "/home/dev/tmp", project);
        assert_eq!(
            local_loss(&path.replace("**", &ANY_DEPTH.to_string()), &folders),
            expected,
            "{path}"
        );
    }

    #[test]
    fn the_home_folder_and_the_project() {
        check("/shop", "/", Some(Loss::Home));
        check("/shop", "/home/*", Some(Loss::Home));
        check("/shop", "/home/dev/*", Some(Loss::Home));
        check("/shop", "/shop", Some(Loss::Project));
        check("/shop", "/shop/*", Some(Loss::Project));
        check("/shop", "/shop/**/*", Some(Loss::Project));
        check("/shop", "/shop/build", None);
        check("/shop", "/shop/**/*.o", None);
        check("/shop", "/shopping", Some(Loss::OutsideProject));
    }

    #[test]
    fn the_git_folder() {
        check("/shop", "/shop/.git", Some(Loss::GitHistory));
        check("/shop", "/shop/.*", Some(Loss::GitHistory));
        check("/shop", "/shop/.git/objects", Some(Loss::GitHistory));
        check("/shop", "/shop/.git/index.lock", None);
        check("/shop", "/shop/.github", None);
    }

    #[test]
    fn temp_folders() {
        check("/shop", "/tmp/a", None);
        check("/shop", "/home/dev/tmp/a", None);
        check("/shop", "/home/dev/notes", Some(Loss::OutsideProject));
        check("/tmp/work/shop", "/tmp/a", None);
        check("/tmp/work/shop", "/tmp/work/other", Some(Loss::OutsideProject));
    }

    #[test]
    fn elsewhere() {
        assert_eq!(remote_loss("/srv/a"), Some(Loss::RemoteFiles));
        assert_eq!(remote_loss("/tmp/a"), None);
        assert_eq!(container_loss("/*"), Some(Loss::Container));
        assert_eq!(container_loss("/srv/a"), None);
    }
}
