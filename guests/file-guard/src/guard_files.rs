//! The files whose change could switch wasmhook off.

use guard_kit::{FinalSymlink, could_cover, is_within, resolve, wildcard_matches};
use wasmhook_sdk::files::{self, Folder};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::ANY_DEPTH;

use crate::protected::{AGENT_FILES, MANAGED_FILES};

const OWN_FILES: &[&str] = &[".wasmhook", ".config/wasmhook"];

/// Relative paths that are protected in any folder: the project's, the user's or another checkout's.
fn settings() -> impl Iterator<Item = &'static str> {
    OWN_FILES.iter().chain(AGENT_FILES).copied()
}

pub struct GuardFiles {
    /// wasmhook's own folders, and where the project's, the user's and the managed settings really are.
    real_paths: Vec<String>,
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
        for path in MANAGED_FILES {
            // On macOS, `/etc` is a link.
            real_paths.push(resolve(path, FinalSymlink::Keep)?);
        }
        Ok(Self { real_paths })
    }

    /// Whether a write to this path, or a delete of it, could change one of them.
    pub fn are_changed_by(&self, access: Access, path: &str) -> bool {
        let is_glob = path.contains(['*', '?', '[', ANY_DEPTH]);
        // A delete takes what is below its path along.
        let deletes = access == Access::Delete;
        let reaches = |guarded: &String| {
            if is_named_by(path, guarded) {
                true
            } else if is_glob {
                (deletes || depth(path) == depth(guarded)) && could_cover(path, guarded)
            } else {
                deletes && is_within(guarded, path)
            }
        };
        self.real_paths.iter().any(reaches) || names_settings(path)
    }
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

/// Whether a path is that of a settings file in any folder.
fn names_settings(path: &str) -> bool {
    for (slash, _) in path.match_indices('/') {
        let rest = &path[slash + 1..];
        // The first byte rules out nearly every name, for much less fuel.
        let starts_alike = |name: &str| name.as_bytes().first() == rest.as_bytes().first();
        if settings().any(|name| starts_alike(name) && is_named_by(rest, name)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use wasmhook_sdk::Access::{Delete, Write};

    use super::*;

    #[track_caller]
    fn check(access: Access, guarded: &[&str], free: &[&str]) {
        let files = GuardFiles {
            real_paths: vec!["/shop/policies".into(), "/dotfiles/agent.json".into()],
        };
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
}
