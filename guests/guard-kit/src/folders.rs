//! The folders that a call's paths, and the globs in a policy's settings, are read against.

use std::path::Path;

use fast_glob::glob_match;
use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Event, Result};
use wasmhook_shell::Context;

use crate::could_cover;

#[derive(Default)]
pub struct Folders {
    pub home: Option<String>,
    pub temp: Option<String>,
    pub project: Option<String>,
}

impl Folders {
    pub fn locate() -> Result<Self> {
        Ok(Self {
            home: files::locate(Folder::Home)?,
            temp: files::locate(Folder::Temp)?,
            project: files::locate(Folder::Project)?,
        })
    }

    /// What the shell library is told before it reads the event's command line.
    pub fn shell_context(&self, event: &Event) -> Context {
        let mut context = Context::default();
        context.cwd = event.cwd().or_else(|| self.project.clone());
        context.home = self.home.clone();
        context.temp = self.temp.clone();
        context.project = self.project.clone();
        context
    }

    /// A relative glob matches from any folder down, but never on the names of the project and the folders above it.
    pub fn glob_matches(&self, glob: &str, path: &str) -> bool {
        let glob = self.expand(glob);
        if glob.starts_with('/') {
            return glob_match(glob, path);
        }
        glob_match(format!("**/{glob}"), self.without_project(path).unwrap_or(path))
    }

    /// The rest of a path, after the folders that it shares with the project's own path.
    fn without_project<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut ancestors = Path::new(self.project.as_ref()?).ancestors();
        let rest = ancestors.find_map(|folder| Path::new(path).strip_prefix(folder).ok())?;
        rest.to_str()
    }

    /// Whether a folder lies above all that a glob names, taken from the project's root.
    pub fn encloses(&self, folder: &str, glob: &str) -> bool {
        let root = Path::new(self.project.as_deref().unwrap_or("/"));
        let glob = root.join(self.expand(glob));
        let glob = glob.to_str().unwrap_or_default();
        let before_wildcards = glob.split(['*', '?', '[', '{']).next().unwrap_or_default();
        match before_wildcards.rsplit_once('/') {
            Some((parent, _name)) => could_cover(folder, parent),
            None => false,
        }
    }

    /// `~/` is the home folder, `./` is dropped, and a final `/` means all that is below.
    fn expand(&self, glob: &str) -> String {
        let mut expanded = match (&self.home, glob.strip_prefix("~/")) {
            (Some(home), Some(rest)) => format!("{home}/{rest}"),
            _ => glob.trim_start_matches("./").into(),
        };
        if expanded.ends_with('/') {
            expanded += "**";
        }
        expanded
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(relation: fn(&Folders, &str, &str) -> bool, cases: &[(&str, &str, bool)]) {
        let folders = Folders {
            home: Some("/home/dev".into()),
            temp: None,
            project: Some("/work/shop".into()),
        };
        for &(left, right, expected) in cases {
            assert_eq!(relation(&folders, left, right), expected, "{left} and {right}");
        }
    }

    #[test]
    fn globs_in_settings() {
        check(
            Folders::glob_matches,
            &[
                ("*.key", "/work/shop/a/b.key", true),
                ("*.key", "/etc/b.key", true),
                ("./dist/", "/work/shop/web/dist/a", true),
                ("dist/*", "/work/shop/dist/a/b", false),
                ("shop/**", "/work/shop/a", false),
                ("work/**", "/work/other/a", false),
                ("/etc/*", "/etc/a", true),
                ("/etc/*", "/work/shop/etc/a", false),
                ("~/notes/", "/home/dev/notes/a", true),
            ],
        );
    }

    #[test]
    fn a_folder_above_a_glob() {
        check(
            Folders::encloses,
            &[
                ("/work/shop/src", "src/generated/**", true),
                ("/work", "src/generated/**", true),
                ("/work/shop/docs", "src/generated/**", false),
                ("/work/shop/src/other", "src/generated/**", false),
                ("/home", "~/notes/", true),
            ],
        );
    }
}
