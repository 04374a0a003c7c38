//! Which files in a directory belong to which policy.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::HOST_FILE;

/// The name that the runtime's own records and mistakes go under.
pub const HOST: &str = "wasmhook";
pub const GATE: &str = "failure-gate";

#[derive(Clone, Debug, Default)]
pub struct PolicyFiles {
    pub toml: Option<PathBuf>,
    pub wasm: Option<PathBuf>,
    /// Older files whose names differ only in `_` and `-`.
    pub shadowed: Vec<PathBuf>,
}

pub fn canonical_name(name: &str) -> String {
    name.replace('_', "-")
}

#[derive(Debug, thiserror::Error)]
#[error("a name starts with a letter, holds only letters, digits, `-` and `_`, and is neither {HOST} nor {GATE}")]
pub struct BadName;

/// The canonical form of a name for a new policy.
pub fn check_name(name: &str) -> Result<String, BadName> {
    let name = canonical_name(name);
    let plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '-');
    if plain && name != HOST && name != GATE {
        Ok(name)
    } else {
        Err(BadName)
    }
}

pub fn list(dir: &Path) -> io::Result<BTreeMap<String, PolicyFiles>> {
    let mut policies: BTreeMap<String, PolicyFiles> = BTreeMap::new();
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let file_name = entry.file_name();
        let file_name = file_name.to_string_lossy();
        let Some((stem, ending @ ("toml" | "wasm"))) = file_name.rsplit_once('.') else {
            continue;
        };
        if file_name.starts_with('.') || file_name == HOST_FILE || entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            continue;
        }
        let files = policies.entry(canonical_name(stem)).or_default();
        let slot = if ending == "toml" {
            &mut files.toml
        } else {
            &mut files.wasm
        };
        if let Some(mut other) = slot.replace(entry.path()) {
            let age = |path: &Path| {
                (
                    fs::metadata(path).and_then(|meta| meta.modified()).ok(),
                    path.to_owned(),
                )
            };
            if age(&other) > age(&entry.path()) {
                other = slot.replace(other).unwrap_or_default();
            }
            files.shadowed.push(other);
        }
    }
    Ok(policies)
}
