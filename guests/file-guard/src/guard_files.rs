//! The files whose change could switch wasmhook off.

use guard_kit::{Folders, could_be, is_within};
use wasmhook_sdk::Result;
use wasmhook_sdk::files::{self, Folder};
use wasmhook_shell::ANY_DEPTH;

const OWN_SETTINGS: &[&str] = &[".wasmhook", ".config/wasmhook"];

// `AGENT_SETTINGS`, which build.rs gathers from `host/src/agents/*/protected.txt`.
include!(concat!(env!("OUT_DIR"), "/agent_settings.rs"));

/// Relative paths that are protected in any folder: the project's, the user's or another checkout's.
fn settings() -> impl Iterator<Item = &'static str> {
    OWN_SETTINGS.iter().chain(AGENT_SETTINGS).copied()
}

/// wasmhook's own folders, and where the settings files really are.
pub struct GuardFiles(Vec<String>);

impl GuardFiles {
    pub fn locate() -> Result<Self> {
        let mut paths = Vec::new();
        for folder in [Folder::Policy, Folder::Cache, Folder::State] {
            paths.extend(files::locate(folder)?);
        }
        for root in [files::locate(Folder::Project)?, files::locate(Folder::Home)?]
            .into_iter()
            .flatten()
        {
            for name in settings() {
                paths.push(Folders::resolve(&format!("{root}/{name}"), true)?);
            }
        }
        Ok(Self(paths))
    }

    /// A delete takes what is below its path along.
    pub fn hold(&self, path: &str, deletes: bool) -> bool {
        let (depth, has_glob) = (
            |path: &str| path.matches('/').count(),
            path.contains(['*', '?', '[', ANY_DEPTH]),
        );
        let reaches = |own: &String| match has_glob {
            true => is_within(path, own) || (deletes || depth(path) == depth(own)) && could_be(path, own),
            false => is_within(path, own) || deletes && is_within(own, path),
        };
        let mut dot_names = path.match_indices("/.").map(|(at, _)| &path[at + 1..]);
        self.0.iter().any(reaches) || dot_names.any(|rest| settings().any(|name| is_within(rest, name)))
    }
}
