//! What earlier calls learnt about a directory: each last good version, and the stamps that show it to be current.
//!
//! The cache stores these types by the order of their fields. See `envelope` before changing one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Module;
use super::cache::{Cache, Section};
use crate::agents::Event;
use crate::config::{Draft, PolicyFiles};
use crate::sandbox::Description;
use crate::services::Grant;
use crate::util::disk::Stamp;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The text of the last good `wasmhook.toml`.
    pub host: Option<String>,
    pub policies: BTreeMap<String, LastGood>,
}

/// The last pair of module and TOML that loaded.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LastGood {
    pub toml: String,
    pub had_toml: bool,
    toml_stamp: Option<Stamp>,
    pub location: ModuleLocation,
    pub sha256: String,
    pub description: Description,
    // These three are in `toml` too. Here, a call that skips the policy need not parse that.
    tools: Vec<String>,
    pub rewrites: bool,
    pub uses_host_file: bool,
}

/// A file has no stamp while it is too fresh to trust one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum ModuleLocation {
    Builtin(String),
    /// `NAME.wasm`.
    BesideToml(Option<Stamp>),
    /// The file that the TOML's `module` names.
    Named(PathBuf, Option<Stamp>),
}

impl Index {
    pub fn read(cache: &Cache, name: &str) -> Self {
        cache.get(Section::Index, name).unwrap_or_default()
    }

    /// A cache that cannot be written only costs time.
    pub fn write(&self, cache: &Cache, name: &str) {
        cache.put(Section::Index, name, self).ok();
    }
}

impl LastGood {
    pub fn new(draft: &Draft, module: &Module, location: ModuleLocation, description: Description) -> Self {
        Self {
            toml: draft.toml.text.clone(),
            had_toml: draft.files.toml.is_some(),
            toml_stamp: draft.toml.stamp,
            location,
            sha256: module.sha256.clone(),
            description,
            tools: draft.config.tools.clone(),
            rewrites: draft.config.rewrites(),
            uses_host_file: draft.config.grants.db.is_given() || draft.config.grants.http.is_given(),
        }
    }

    pub fn asks_for(&self, event: &Event) -> bool {
        event.fits_tools(&self.tools) && self.description.triggers.iter().any(|trigger| event.fires(trigger))
    }

    /// Whether the files are still the ones that it was made from.
    pub fn is_current(&self, files: &PolicyFiles) -> bool {
        let toml_is_same = if self.had_toml {
            is_unchanged(self.toml_stamp, files.toml.as_deref())
        } else {
            files.toml.is_none()
        };
        if !toml_is_same || !files.shadowed.is_empty() {
            return false;
        }
        match &self.location {
            ModuleLocation::Builtin(_) => files.wasm.is_none() && self.builtin().is_some(),
            ModuleLocation::BesideToml(stamp) => is_unchanged(*stamp, files.wasm.as_deref()),
            ModuleLocation::Named(path, stamp) => is_unchanged(*stamp, Some(path)),
        }
    }

    /// Its module, if that was built in and this binary has the same one.
    pub fn builtin(&self) -> Option<Module> {
        let ModuleLocation::Builtin(name) = &self.location else {
            return None;
        };
        Module::builtin(name).ok().filter(|module| module.sha256 == self.sha256)
    }
}

impl ModuleLocation {
    pub fn stamp(&self) -> Option<Stamp> {
        match self {
            Self::BesideToml(stamp) | Self::Named(_, stamp) => *stamp,
            Self::Builtin(_) => None,
        }
    }
}

fn is_unchanged(stamp: Option<Stamp>, path: Option<&Path>) -> bool {
    match (stamp, path) {
        (Some(stamp), Some(path)) => stamp.holds_for(path),
        _ => false,
    }
}
