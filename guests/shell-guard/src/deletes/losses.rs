//! What a recursive delete would destroy, by where its path lies, and how that is said.

use guard_kit::{Folders, Objection, Touch, below_in_any_case, could_cover, is_within, quoted};
use wasmhook_shell::{ANY_DEPTH, UNKNOWN};

use super::RULE;

/// Temp folders, whatever `$TMPDIR` says.
pub const SYSTEM_TEMP: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];
/// The endings of what an interrupted git command leaves in `.git`, and is safe to delete.
const GIT_LEFTOVERS: [&str; 3] = [".lock", "rebase-merge", "rebase-apply"];
/// What a repository cannot do without, in its `.git`.
const GIT_ESSENTIALS: [&str; 7] = ["index", "HEAD", "config", "packed-refs", "objects", "refs", "logs"];

/// What a delete would destroy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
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
            Self::Home => "all that is in the home folder",
            Self::Project => "all that is in the project",
            Self::GitHistory => "the project's git history",
            Self::OutsideProject => "files outside the project",
            Self::UnknownTarget => "a target that cannot be known before it runs",
            Self::RemoteFiles => "files on another machine",
            Self::Container => "all that is in the container",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Home | Self::Project | Self::UnknownTarget => {
                "Write out the exact path, inside the project or the temp folder."
            }
            Self::Container => "Name the folders that should go.",
            Self::GitHistory | Self::OutsideProject | Self::RemoteFiles => "Leave that to the person.",
        }
    }

    /// `delete` is the objection to the command, whose message is only its subject yet.
    pub fn objection(self, delete: &Objection, touch: &Touch, path: String) -> Objection {
        let (subject, what, shown) = (&delete.message, self.description(), quoted(&path));
        let message = if touch.is_fallback {
            format!("{subject}would delete {what} if the `cd` before it fails: {shown}. Join the two with `&&`.")
        } else if self == Self::UnknownTarget {
            format!("{subject}would delete {what}. {}", self.advice())
        } else if touch.path.contains(UNKNOWN) && matches!(self, Self::Home | Self::Project) {
            format!(
                "{subject}would delete {what} if a value in it is empty: {shown}. {}",
                self.advice()
            )
        } else {
            format!("{subject}could delete {what}: {shown}. {}", self.advice())
        };
        Objection {
            rule: RULE,
            message,
            command: delete.command.clone(),
            path: Some(path),
        }
    }

    /// After a failed `cd`, a name seldom finds a file, while `*` finds them all.
    pub fn is_worth_a_denial(self, touch: &Touch) -> bool {
        !touch.is_fallback
            || matches!(self, Self::Home | Self::Project | Self::GitHistory)
            || touch.path.ends_with("/*")
    }
}

pub fn container_loss(path: &str) -> Option<Loss> {
    matches!(path, "/" | "/*").then_some(Loss::Container)
}

pub fn remote_loss(path: &str) -> Option<Loss> {
    let is_temporary = SYSTEM_TEMP.iter().any(|temp| is_within(path, temp));
    if is_temporary { None } else { Some(Loss::RemoteFiles) }
}

pub fn local_loss(path: &str, folders: &Folders) -> Option<Loss> {
    if is_plainly_inside(path, folders) {
        return None;
    }
    if let Some(home) = &folders.home
        && wipes(path, home)
    {
        return Some(Loss::Home);
    }
    if let Some(project) = &folders.project
        && (wipes(path, project) || is_within(path, project))
    {
        return project_loss(path, project);
    }
    if is_temporary(path, folders) {
        None
    } else {
        Some(Loss::OutsideProject)
    }
}

/// Most paths start with a plain name below the project, and then take much less fuel.
fn is_plainly_inside(path: &str, folders: &Folders) -> bool {
    let Some(project) = &folders.project else { return false };
    let holds_home = folders.home.as_deref().is_some_and(|home| is_within(home, project));
    matches!(path.as_bytes().get(project.len() + 1), Some(first) if first.is_ascii_alphanumeric())
        && is_within(path, project)
        && !holds_home
}

pub fn project_loss(path: &str, top: &str) -> Option<Loss> {
    if wipes(path, top) {
        Some(Loss::Project)
    } else {
        harms_git_folder(path, top).then_some(Loss::GitHistory)
    }
}

/// Whether deleting `path` could remove the folder, or all that is in it.
pub fn wipes(path: &str, folder: &str) -> bool {
    could_cover(path, folder)
        || is_within(&format!("{folder}/*"), path)
        || is_within(&format!("{folder}/{ANY_DEPTH}/*"), path)
        // zsh's glob for all that is below a folder.
        || path.strip_prefix(folder) == Some("/**/*")
}

fn harms_git_folder(path: &str, project: &str) -> bool {
    let git_folder = format!("{project}/.git");
    let is_leftover = GIT_LEFTOVERS.iter().any(|ending| path.ends_with(ending));
    could_cover(path, &git_folder) || (below_in_any_case(path, &git_folder).is_some() && !is_leftover)
}

pub fn is_essential_to_git(path: &str) -> bool {
    // Three bytes rule out nearly every path, for much less fuel.
    if !path
        .as_bytes()
        .windows(3)
        .any(|bytes| matches!(bytes, [b'/', b'.', b'g' | b'G']))
    {
        return false;
    }
    let Some(at) = path.to_ascii_lowercase().find("/.git/") else {
        return false;
    };
    let inside = &path[at + "/.git/".len()..];
    let first_name = inside.split('/').next().unwrap_or_default();
    let is_restorable = inside.ends_with(".lock") || inside.starts_with("refs/remotes/");
    !is_restorable && GIT_ESSENTIALS.iter().any(|name| could_cover(first_name, name))
}

/// The account's temp folder on macOS, `/var/folders/xx/yyyy/T`, if the path lies in one.
pub fn macos_temp_around(path: &str) -> Option<&str> {
    let below = path
        .strip_prefix("/private")
        .unwrap_or(path)
        .strip_prefix("/var/folders/")?;
    let mut names = below.splitn(4, '/');
    if names.nth(2)? != "T" {
        return None;
    }
    let inside = names.next().map_or(0, |rest| "/".len() + rest.len());
    Some(&path[..path.len() - inside])
}

pub fn is_temporary(path: &str, folders: &Folders) -> bool {
    if let Some(temp) = &folders.temp
        && is_in_temp(path, temp, folders)
    {
        return true;
    }
    SYSTEM_TEMP
        .into_iter()
        .chain(macos_temp_around(path))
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
        check("/shop", "/HOME/Dev", Some(Loss::Home));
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
        check("/shop", "/shop/.GIT", Some(Loss::GitHistory));
        check("/shop", "/shop/.Git/objects", Some(Loss::GitHistory));
        check("/shop", "/shop/.git/index.lock", None);
        check("/shop", "/shop/.github", None);
    }

    #[test]
    fn single_files_in_the_git_folder() {
        for (name, expected) in [
            ("index", true),
            ("head", true),
            ("refs/heads/a", true),
            ("*", true),
            ("index.lock", false),
            ("hooks/a", false),
        ] {
            assert_eq!(is_essential_to_git(&format!("/shop/.git/{name}")), expected, "{name}");
        }
    }

    #[test]
    fn temp_folders() {
        check("/shop", "/tmp/a", None);
        check("/shop", "/TMP/a", Some(Loss::OutsideProject));
        check("/shop", "/home/dev/tmp/a", None);
        check("/shop", "/var/folders/zz/abc/T/a/b", None);
        check("/shop", "/private/var/folders/zz/abc/T/a", None);
        check("/shop", "/var/folders/zz/abc", Some(Loss::OutsideProject));
        check("/shop", "/var/folders/zz/abc/C/a", Some(Loss::OutsideProject));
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

    #[test]
    fn zshs_glob_for_every_depth() {
        assert!(wipes("/shop/**/*", "/shop"));
        assert!(!wipes("/shop/**/*.o", "/shop"));
    }
}
