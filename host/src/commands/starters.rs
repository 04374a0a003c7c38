//! The files that `init` starts a policy directory with.

use std::io;
use std::path::{Path, PathBuf};

use crate::config::{Draft, HOST};
use crate::util::disk;

/// It is written as `NAME.toml`.
pub struct Starter {
    name: &'static str,
    toml: &'static str,
}

pub const HOST_FILE: Starter = Starter {
    name: HOST,
    toml: include_str!("../../assets/init/wasmhook.toml"),
};
const GUARDS: [Starter; 2] = [
    Starter {
        name: "shell-guard",
        toml: include_str!("../../assets/init/shell-guard.toml"),
    },
    Starter {
        name: "file-guard",
        toml: include_str!("../../assets/init/file-guard.toml"),
    },
];

pub fn guard_toml(name: &str) -> Option<&'static str> {
    Some(GUARDS.iter().find(|guard| guard.name == name)?.toml)
}

pub fn missing_guards(policies: &[Draft]) -> Vec<Starter> {
    GUARDS
        .into_iter()
        .filter(|guard| policies.iter().all(|draft| draft.name != guard.name))
        .collect()
}

impl Starter {
    /// Gives the new file, or `None` if one was there.
    pub fn write(&self, dir: &Path, dry_run: bool) -> io::Result<Option<PathBuf>> {
        let path = dir.join(format!("{}.toml", self.name));
        if path.exists() {
            return Ok(None);
        }
        if !dry_run {
            disk::publish(&path, self.toml.as_bytes()).map_err(|error| disk::naming(&path, &error))?;
        }
        Ok(Some(path))
    }
}
