//! A glob in a policy's settings, such as `src/generated/**` or `~/notes/*.md`.

use std::borrow::Cow;
use std::rc::Rc;

use fast_glob::glob_match;
use wasmhook_shell::{ANY_DEPTH, MARKS};

use crate::{FinalSymlink, Folders, could_cover, is_vague};

/// The characters that make a name in a glob more than text.
const SPECIAL: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// Whether names that differ only in case are the same, as they are on macOS.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Case {
    Exact,
    /// For what protects. An exemption or an approval must not grow by it.
    Ignored,
}

impl Case {
    fn fold(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Exact => text.into(),
            Self::Ignored => text.to_ascii_lowercase().into(),
        }
    }
}

pub struct Glob {
    /// The fields after `text` are folded by it.
    case: Case,
    /// As written, but with no `./` at its start, and with `**` after a final `/`.
    text: String,
    /// For a relative glob: the same, from any folder down.
    at_any_depth: Option<String>,
    /// What its plain names at the start lead to, a relative glob's from the project: as written, and through links.
    starts: Vec<String>,
    /// What follows those names. It is empty or begins with a slash.
    rest: String,
    project: String,
}

impl Glob {
    pub(crate) fn new(written: &str, case: Case, folders: &Folders) -> Self {
        let case = if has_class_of_letters(written) {
            Case::Exact
        } else {
            case
        };
        let mut text = written.trim_start_matches("./").to_owned();
        if text.ends_with('/') {
            text += "**";
        }
        let project = folders.project.as_deref().unwrap_or_default().trim_end_matches('/');
        let (root, below_root, at_any_depth) = match (&folders.home, text.strip_prefix("~/")) {
            (Some(home), Some(rest)) => (home.trim_end_matches('/'), format!("/{rest}"), None),
            _ if text.starts_with('/') => ("", text.clone(), None),
            _ => (project, format!("/{text}"), Some(format!("**/{text}"))),
        };
        let plain_length = match below_root.find(SPECIAL) {
            Some(special) => below_root[..special].rfind('/').unwrap_or(0),
            None => below_root.len(),
        };
        let (plain, rest) = below_root.split_at(plain_length);
        let mut starts = vec![format!("{root}{plain}")];
        if !plain.is_empty() {
            starts.push(folders.real_path(&starts[0], FinalSymlink::Follow));
            starts.dedup();
        }
        Self {
            case,
            text,
            at_any_depth: at_any_depth.map(|glob| case.fold(&glob).into()),
            starts: starts.iter().map(|start| case.fold(start).into()).collect(),
            rest: case.fold(rest).into(),
            project: case.fold(project).into(),
        }
    }

    /// A relative glob matches from any folder down, but never on the names of the project and the folders above it.
    pub fn matches(&self, path: &str) -> bool {
        let path = &self.case.fold(path);
        if let Some(glob) = &self.at_any_depth
            && glob_match(glob, self.without_project(path))
        {
            return true;
        }
        let mut rests = self.starts.iter().filter_map(|start| path.strip_prefix(start.as_str()));
        rests.any(|rest| glob_match(&self.rest, rest))
    }

    /// The rest of a path, after the folders that it shares with the project's own path.
    fn without_project<'a>(&self, path: &'a str) -> &'a str {
        let mut folder = self.project.as_str();
        loop {
            match path.strip_prefix(folder) {
                Some("") => return "",
                Some(rest) if rest.starts_with('/') => return &rest[1..],
                _ => {}
            }
            match folder.rsplit_once('/') {
                Some((parent, _name)) => folder = parent,
                None => return path,
            }
        }
    }

    /// Whether a folder lies above all that the glob names, taken from the project's root.
    pub fn lies_below(&self, folder: &str) -> bool {
        let folder = self.case.fold(folder);
        self.text.contains('/') && self.starts.iter().any(|start| could_cover(&folder, start))
    }

    /// The glob of the folder that it picks its files in, if that has a plain name: `db` for `db/**/*.sql`.
    pub fn folder(&self, folders: &Folders) -> Option<Rc<Self>> {
        let (folder, _name) = self.text.rsplit_once('/')?;
        let folder = folder.trim_end_matches("/**");
        let name = last_name(folder);
        (!matches!(name, "" | "~") && !name.contains(SPECIAL)).then(|| folders.glob(folder, self.case))
    }

    /// Whether a path with globs or marks of its own could stand for a file that matches: `db/0*` for `db/*.sql`.
    ///
    /// The path has to lead into the glob's own folder, or `rm build/*` would count for `*.sql`.
    pub fn could_match(&self, path: &str, folders: &Folders) -> bool {
        if !is_vague(path) {
            return false;
        }
        let path = self.case.fold(path);
        let (Some(folder), Some((parent, name))) = (self.folder(folders), path.rsplit_once('/')) else {
            return false;
        };
        let parent = parent.trim_end_matches([ANY_DEPTH, '/']);
        names_could_agree(name, &self.case.fold(last_name(&self.text))) && folder.could_be(parent)
    }

    fn could_be(&self, path: &str) -> bool {
        let depth = |path: &str| path.matches('/').count();
        let expands_to = |start: &String| depth(path) == depth(start) && could_cover(path, start);
        self.matches(path) || (self.rest.is_empty() && self.starts.iter().any(expands_to))
    }
}

/// A glob such as `[A-Z]*.py` is about case.
fn has_class_of_letters(glob: &str) -> bool {
    let mut classes = glob.split('[').skip(1).filter_map(|rest| rest.split_once(']'));
    classes.any(|(class, _after)| class.contains(char::is_alphabetic))
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether one file's name could fit both. Of two patterns, only the plain text at their ends is compared.
fn names_could_agree(in_command: &str, in_glob: &str) -> bool {
    if !is_vague(in_command) {
        return glob_match(in_glob, in_command);
    }
    if !in_glob.contains(SPECIAL) {
        return could_cover(&in_command.replace(MARKS, "*"), in_glob);
    }
    let ((start, end), (other_start, other_end)) = (plain_ends(in_command), plain_ends(in_glob));
    (start.starts_with(other_start) || other_start.starts_with(start))
        && (end.ends_with(other_end) || other_end.ends_with(end))
}

fn plain_ends(pattern: &str) -> (&str, &str) {
    let mut pieces = pattern.split(|c| SPECIAL.contains(&c) || MARKS.contains(&c));
    (
        pieces.next().unwrap_or_default(),
        pieces.next_back().unwrap_or_default(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(relation: fn(&Glob, &str, &Folders) -> bool, cases: &[(&str, &str, bool)]) {
        let folders = Folders::assumed("/home/[dev]", "/tmp", "/work/shop");
        for &(glob, path, expected) in cases {
            let marked = path.replace("**", &ANY_DEPTH.to_string());
            assert_eq!(
                relation(&folders.glob(glob, Case::Exact), &marked, &folders),
                expected,
                "{glob} and {path}"
            );
        }
    }

    #[test]
    fn globs_in_settings() {
        check(
            |glob, path, _| glob.matches(path),
            &[
                ("*.key", "/work/shop/a/b.key", true),
                ("*.key", "/etc/b.key", true),
                ("./dist/", "/work/shop/web/dist/a", true),
                ("dist/*", "/work/shop/dist/a/b", false),
                ("dist/**", "/work/shop/distant/a", false),
                ("shop/**", "/work/shop/a", false),
                ("work/**", "/work/other/a", false),
                ("/etc/*", "/etc/a", true),
                ("/etc/*", "/work/shop/etc/a", false),
                ("/etc/a", "/etc/a", true),
                ("/etc/a", "/etc/ab", false),
                ("/**", "/etc/a", true),
                ("~/notes/", "/home/[dev]/notes/a", true),
            ],
        );
    }

    #[test]
    fn a_folder_above_a_glob() {
        check(
            |glob, folder, _| glob.lies_below(folder),
            &[
                ("src/generated/**", "/work/shop/src", true),
                ("src/generated/**", "/work", true),
                ("src/generated/**", "/work/shop/docs", false),
                ("src/generated/**", "/work/shop/src/other", false),
                ("*.sql", "/work", false),
                ("~/notes/", "/home", true),
            ],
        );
    }

    #[test]
    fn a_glob_in_a_command() {
        check(
            Glob::could_match,
            &[
                ("db/*.sql", "/work/shop/db/*", true),
                ("db/*.sql", "/work/shop/api/db/0*", true),
                ("db/*.sql", "/work/shop/*/a.sql", true),
                ("db/*.sql", "/work/shop/db/**/*.sql", true),
                ("db/**", "/work/shop/d*/a", true),
                ("db/a.sql", "/work/shop/db/*.sql", true),
                ("db/a.sql", "/work/shop/db/b*", false),
                ("db/.a", "/work/shop/db/*", false),
                ("db/*.sql", "/work/shop/db/*.md", false),
                ("db/*.sql", "/work/shop/src/*", false),
                ("db/*.sql", "/work/shop/*", false),
                ("db/*.sql", "/work/shop/**/*", false),
                ("*.sql", "/work/shop/build/*", false),
            ],
        );
    }

    #[test]
    fn case_is_ignored_only_on_request() {
        let folders = Folders::assumed("/Users/ana", "/tmp", "/Users/ana/Shop");
        for (glob, path, if_ignored) in [
            ("config/Vault.yml", "/Users/ana/Shop/Config/vault.YML", true),
            ("db/[0-9]*.sql", "/users/ana/shop/DB/1.sql", true),
            ("~/notes/", "/users/ana/Notes/a", true),
            ("shop/**", "/Users/ana/Shop/a", false),
            ("[A-Z]*.py", "/Users/ana/Shop/a.py", false),
        ] {
            assert_eq!(folders.glob(glob, Case::Ignored).matches(path), if_ignored, "{glob}");
            assert!(!folders.glob(glob, Case::Exact).matches(path), "{glob}");
        }
    }
}
