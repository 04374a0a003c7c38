//! The files whose change could switch wasmhook off.

use std::cell::LazyCell;

use guard_kit::{FinalSymlink, could_cover, is_within, resolve, short_form, wildcard_matches};
use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::ANY_DEPTH;

use crate::path_index::PathIndex;
use crate::protected::{AGENT_FILES, MANAGED_FILES};

const OWN_FILES: &[&str] = &[".wasmhook", ".config/wasmhook"];
const MANAGED_DIRECTORIES: &[&str] = &["/etc/wasmhook", "/Library/Application Support/wasmhook"];
/// Where a project's entries look for the binary when it is not installed.
const DEPENDENCY_COMMANDS: &[&str] = &["node_modules/.bin/wasmhook", ".venv/bin/wasmhook"];
const DEPENDENCY_PACKAGES: &[&str] = &["node_modules/wasmhook", "node_modules/@wasmhook"];
/// Where the entries look before that. A file there would run in the place of the project's copy.
const INSTALLED_COMMANDS: &[&str] = &[
    ".cargo/bin/wasmhook",
    ".local/bin/wasmhook",
    "usr/local/bin/wasmhook",
    "opt/homebrew/bin/wasmhook",
];

/// Relative paths that are protected in any folder: the project's, the user's or another checkout's.
fn settings() -> impl Iterator<Item = &'static str> {
    OWN_FILES.iter().chain(AGENT_FILES).copied()
}

/// Every path in it is [`comparable`].
pub struct GuardFiles {
    /// wasmhook's own folders, and where the project's, the user's and the managed settings really are.
    real_paths: PathIndex,
    relative_paths: PathIndex,
}

impl GuardFiles {
    pub fn locate() -> Result<Self> {
        let mut real_paths = Vec::new();
        for folder in [Folder::Policy, Folder::Cache, Folder::State] {
            if let Some(path) = files::locate(folder)? {
                real_paths.push(path);
            }
        }
        let roots = [files::locate(Folder::Project)?, files::locate(Folder::Home)?];
        for root in roots.iter().flatten() {
            for name in settings() {
                real_paths.push(resolve(&format!("{root}/{name}"), FinalSymlink::Follow)?);
            }
        }
        if let Some(project) = &roots[0] {
            real_paths.extend(dependency_in(project)?);
        }
        for path in MANAGED_FILES.iter().chain(MANAGED_DIRECTORIES) {
            // On macOS, `/etc` is a link.
            real_paths.push(resolve(path, FinalSymlink::Keep)?);
        }
        Ok(Self::new(real_paths))
    }

    fn new(real_paths: Vec<String>) -> Self {
        let binaries = [DEPENDENCY_COMMANDS, DEPENDENCY_PACKAGES, INSTALLED_COMMANDS].concat();
        Self {
            real_paths: PathIndex::new(real_paths.iter().map(|path| comparable(path))),
            relative_paths: PathIndex::new(settings().chain(binaries).map(comparable)),
        }
    }

    /// Whether a write to this path, or a delete of it, could change one of them.
    pub fn are_changed_by(&self, access: Access, path: &str) -> bool {
        let path = short_form(path);
        let first_wildcard = path.find(['*', '?', '[', ANY_DEPTH]);
        let plain_start = &path.as_bytes()[..first_wildcard.unwrap_or(path.len())];
        // A delete takes what is below its path along.
        let deletes = access == Access::Delete;
        // Few paths get so far as to need it.
        let lower_case = LazyCell::new(|| path.to_ascii_lowercase());
        let reaches = |guarded: &str| {
            let path = lower_case.as_str();
            if is_named_by(path, guarded) {
                true
            } else if first_wildcard.is_some() {
                (deletes || depth(path) == depth(guarded)) && could_cover(path, guarded)
            } else {
                deletes && is_within(guarded, path)
            }
        };
        self.real_paths.any_starting_like(plain_start, reaches) || self.names_settings(path)
    }

    /// Whether a path is that of a settings file in any folder.
    fn names_settings(&self, path: &str) -> bool {
        let mut slashes = path.bytes().enumerate().filter(|(_, byte)| *byte == b'/');
        slashes.any(|(slash, _)| {
            let rest = &path[slash + 1..];
            let is_named = |name: &str| is_named_by(&rest.to_ascii_lowercase(), name);
            self.relative_paths.any_starting_like(rest.as_bytes(), is_named)
        })
    }
}

/// The project's own copy of wasmhook, if it has one. Without one, `rm -rf node_modules` is an everyday command.
fn dependency_in(project: &str) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for name in DEPENDENCY_COMMANDS {
        let path = format!("{project}/{name}");
        // Without the grant to look, only the names are protected.
        if files::exists(&path).unwrap_or(false) {
            paths.push(resolve(&path, FinalSymlink::Keep)?);
            paths.push(resolve(&path, FinalSymlink::Follow)?);
        }
    }
    Ok(paths)
}

/// One spelling for all those that lead to the same file on macOS.
fn comparable(path: &str) -> String {
    short_form(path).to_ascii_lowercase()
}

/// Whether a path is the guarded one or lies below it. The guarded one's last name may hold a `*`.
fn is_named_by(path: &str, guarded: &str) -> bool {
    match guarded.split_once('*') {
        Some((start, _)) if path.starts_with(start) => depth(path) == depth(guarded) && wildcard_matches(guarded, path),
        _ => is_within(path, guarded),
    }
}

fn depth(path: &str) -> usize {
    path.matches('/').count()
}

#[cfg(test)]
mod tests {
    use wasmhook_sdk::Access::{Delete, Write};

    use super::*;

    #[track_caller]
    fn check(access: Access, guarded: &[&str], free: &[&str]) {
        let files = GuardFiles::new(vec!["/shop/policies".into(), "/dotfiles/agent.json".into()]);
        for path in guarded {
            assert!(files.are_changed_by(access, path), "{path} is guarded");
        }
        for path in free {
            assert!(!files.are_changed_by(access, path), "{path} is free");
        }
    }

    #[test]
    fn a_write_reaches_the_path_itself() {
        check(
            Write,
            &["/shop/policies/a.toml", "/dotfiles/*.json"],
            &["/shop", "/shop/policies.md", "/dotfiles/*.md", "/*"],
        );
    }

    #[test]
    fn a_delete_reaches_what_is_below() {
        check(Delete, &["/shop", "/dot*"], &["/shop/src"]);
    }

    #[test]
    fn settings_are_guarded_in_any_folder() {
        check(
            Write,
            &[
                "/other/.wasmhook/a.toml",
                "/other/.claude/settings.json",
                "/other/.github/hooks/a.json",
                "/other/.codex/fast.config.toml",
            ],
            &[
                "/other/.claude/notes.md",
                "/other/.github/workflows/a.yml",
                "/other/.codex/worktrees/a/b.config.toml",
                "/other/a.wasmhook",
            ],
        );
        for name in settings() {
            check(Write, &[&format!("/other/{name}")], &[]);
        }
    }

    #[test]
    fn so_are_their_other_spellings_on_macos() {
        check(
            Write,
            &[
                "/other/.Claude/Settings.json",
                "/other/.WASMHOOK/a.toml",
                "/System/Volumes/Data/Shop/Policies/a.toml",
            ],
            &["/other/.Claude/notes.md"],
        );
    }
}
