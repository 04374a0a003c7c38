//! The `path` condition: whether what a call touches lies in a rule's globs.

use guard_kit::{Case, Extent, FinalSymlink, Folders, Glob, is_vague};
use wasmhook_sdk::Access;
use wasmhook_shell::{Command, SOME_NAME};

use crate::call::Call;
use crate::step::Subject;

/// How much of a path, which may be a folder or a glob, a rule's glob takes in. From the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    /// Some of the files that it stands for, which is enough for a rule.
    Partial,
    /// All that the folder holds.
    Contents,
    /// The path itself.
    Path,
}

/// One name of a file that lies in a rule's globs.
pub struct Hit<'a> {
    pub path: &'a str,
    /// It is a glob or a folder, or is partly unknown.
    pub could_be_several: bool,
}

/// The names under which the subject's file lies in the globs: as written, and through its links.
pub fn hits<'a>(globs: &[String], case: Case, subject: &Subject<'a>, folders: &Folders) -> Vec<Hit<'a>> {
    let (Some(file), Some(real_path)) = (subject.file, subject.real_path(folders)) else {
        return Vec::new();
    };
    let through_links = (real_path != file.touch.path).then_some(real_path);
    let mut hits = Vec::new();
    for path in std::iter::once(file.touch.path.as_str()).chain(through_links) {
        let overlaps = globs
            .iter()
            .map(|glob| overlap(&folders.glob(glob, case), path, subject, folders));
        if let Some(overlap) = overlaps.max().flatten() {
            let is_folder = overlap != Overlap::Path || could_be_folder(path, subject);
            hits.push(Hit {
                path,
                could_be_several: is_folder || is_vague(path),
            });
        }
    }
    hits
}

/// Whether all of the subject's file really lies in the globs, as an exception needs. A link there may lead out.
pub fn lies_within(globs: &[String], subject: &Subject<'_>, folders: &Folders) -> bool {
    let Some(path) = subject.real_path(folders) else {
        return false;
    };
    let mut overlaps = globs
        .iter()
        .map(|glob| overlap(&folders.glob(glob, Case::Exact), path, subject, folders));
    overlaps.any(|overlap| overlap > Some(Overlap::Partial))
}

/// The `cwd` condition: whether the command, or else the agent, is in one of these folders or below it.
pub fn holds_folder(globs: &[String], command: Option<&Command>, call: &Call<'_>) -> bool {
    let Some(cwd) = command.map_or_else(|| call.event.cwd(), |command| command.cwd.clone()) else {
        return false;
    };
    let folders = call.folders();
    let cwd = folders.real_path(&cwd, FinalSymlink::Follow);
    // So that `web/**` takes in `web` itself.
    let below = format!("{cwd}/{SOME_NAME}");
    let mut outwards = std::iter::successors(Some(below.as_str()), |path| Some(path.rsplit_once('/')?.0));
    let is_top = folders.project.as_ref() == Some(&cwd);
    let named = |path: &str| globs.iter().any(|glob| glob != "." && folders.glob_matches(glob, path));
    (is_top && globs.iter().any(|glob| glob == ".")) || outwards.any(named)
}

/// A policy cannot look, so a name with an extension is taken for a file's.
pub fn could_be_folder(path: &str, subject: &Subject<'_>) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let has_extension = name
        .rsplit_once('.')
        .is_some_and(|(stem, extension)| !stem.is_empty() && extension.starts_with(char::is_alphabetic));
    takes_contents(subject) && !has_extension
}

fn overlap(glob: &Glob, path: &str, subject: &Subject<'_>, folders: &Folders) -> Option<Overlap> {
    if glob.matches(path) {
        return Some(Overlap::Path);
    }
    if takes_contents(subject) {
        if glob.matches(&format!("{path}/{SOME_NAME}")) {
            return Some(Overlap::Contents);
        }
        let is_its_folder = || glob.folder(folders).is_some_and(|folder| folder.matches(path));
        let reaches_some = match subject.file?.touch.access {
            // Or every search of the whole project would match.
            Access::Read => false,
            Access::Write => is_its_folder(),
            Access::Delete => is_its_folder() || glob.lies_below(path),
        };
        if reaches_some {
            return Some(Overlap::Partial);
        }
    }
    glob.could_match(path, folders).then_some(Overlap::Partial)
}

/// Whether what is below the path is touched too, if it is a folder.
fn takes_contents(subject: &Subject<'_>) -> bool {
    let Some(file) = subject.file else {
        return false;
    };
    // These need no option to move, remove or restore a whole folder.
    let program = subject.command.map(|command| command.program());
    file.touch.extent == Extent::Recursive
        || matches!(
            (program, file.touch.access),
            (Some("mv"), Access::Delete) | (Some("git"), Access::Delete | Access::Write)
        )
}

#[cfg(test)]
mod tests {
    use guard_kit::touches;
    use wasmhook_shell::{Context, parse};

    use super::Overlap::{Contents, Partial, Path};
    use super::*;
    use crate::step::File;

    /// Compares how much of what the line last touches lies in the glob.
    #[track_caller]
    fn check(glob: &str, line: &str, expected: Option<Overlap>) {
        let folders = Folders::assumed("/home/dev", "/tmp", "/shop");
        let command = parse(line, &Context::in_folder("/shop")).commands.pop().unwrap();
        let file = File::new(touches(&command).pop().unwrap());
        let subject = Subject {
            command: Some(&command),
            file: Some(&file),
        };
        let found = overlap(&folders.glob(glob, Case::Ignored), &file.touch.path, &subject, &folders);
        assert_eq!(found, expected, "{line}");
    }

    #[test]
    fn a_path_matches_files_and_the_folders_that_hold_them() {
        let glob = "src/generated/**";
        check(glob, "cat src/generated/a", Some(Path));
        check(glob, "grep -r word src/generated", Some(Contents));
        check(glob, "git rm -r src/generated", Some(Contents));
        check(glob, "rm -r src", Some(Partial));
        check(glob, "grep -r word src", None);
        check(glob, "rm -r docs", None);
    }

    #[test]
    fn some_files_of_a_folder() {
        let glob = "db/*.sql";
        check(glob, "rm db/*.sql", Some(Path));
        check(glob, "rm db/*", Some(Partial));
        check(glob, "rm -r api/db", Some(Partial));
        check(glob, "git restore db", Some(Partial));
        check(glob, "find db -name '*.sql' -delete", Some(Partial));
        check(glob, "rm DB/A*", Some(Partial));
        check(glob, "git restore DB", Some(Partial));
        check(glob, "rm db/*.md", None);
        check(glob, "grep -r word db", None);
    }
}
