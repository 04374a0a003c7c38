//! Which files in a directory belong to which policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::model::HOST_FILE;

/// The name that wasmhook's own records and mistakes go under, as if it were a policy.
pub const HOST: &str = "wasmhook";
/// The name of the failure gate's module.
pub const GATE: &str = "failure-gate";

#[derive(Clone, Debug, Default)]
pub struct PolicyFiles {
    pub toml: Option<PathBuf>,
    pub wasm: Option<PathBuf>,
    /// Older files whose names differ only in `_` and `-`.
    pub shadowed: Vec<PathBuf>,
}

/// Cargo writes `no_push.wasm` for the crate `no-push`, so the two spellings are one name.
pub fn canonical_name(name: &str) -> String {
    name.replace('_', "-")
}

#[derive(Debug, thiserror::Error)]
#[error("a name starts with a letter, holds only letters, digits, `-` and `_`, and is neither {HOST} nor {GATE}")]
pub struct BadName;

/// The canonical form of a name for a new policy.
pub fn check_name(name: &str) -> Result<String, BadName> {
    let name = canonical_name(name);
    let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '-');
    if is_plain && name != HOST && name != GATE {
        Ok(name)
    } else {
        Err(BadName)
    }
}

/// Each policy's files, by its canonical name.
pub fn list(dir: &Path) -> io::Result<BTreeMap<String, PolicyFiles>> {
    let mut policies: BTreeMap<String, PolicyFiles> = BTreeMap::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let file_name = entry.file_name();
        let file_name = file_name.to_string_lossy();
        let Some((stem, extension @ ("toml" | "wasm"))) = file_name.rsplit_once('.') else {
            continue;
        };
        if file_name.starts_with('.') || file_name == HOST_FILE || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        let files = policies.entry(canonical_name(stem)).or_default();
        let slot = if extension == "toml" {
            &mut files.toml
        } else {
            &mut files.wasm
        };
        let mut path = entry.path();
        if let Some(rival) = slot.take() {
            let mut both = [rival, path];
            both.sort_by_key(|path| (modified(path), path.clone()));
            let [older, newer] = both;
            files.shadowed.push(older);
            path = newer;
        }
        *slot = Some(path);
    }
    Ok(policies)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
