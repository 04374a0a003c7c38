//! What earlier calls learnt about a directory: each last good version, and the stamps that show it to be current.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Module;
use super::cache::{Cache, Section};
use crate::agents::Event;
use crate::config::PolicyFiles;
use crate::model::Description;
use crate::util::digest;
use crate::util::disk::Stamp;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// The last good `wasmhook.toml`.
    pub host: Option<String>,
    pub policies: BTreeMap<String, LastGood>,
}

/// The last pair of module and TOML that loaded.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LastGood {
    pub toml: String,
    pub had_toml: bool,
    pub toml_stamp: Option<Stamp>,
    pub origin: Origin,
    pub sha256: String,
    pub description: Description,
    pub tools: Vec<String>,
    pub rewrites: bool,
    pub uses_db: bool,
}

/// Where a module came from. A file has no stamp while it is too fresh to trust one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    Builtin(String),
    /// `NAME.wasm`.
    Listed(Option<Stamp>),
    /// The TOML's `module`.
    Named(PathBuf, Option<Stamp>),
}

impl Index {
    pub fn read(cache: &Cache, dir: &Path) -> Self {
        cache.get(Section::Index, &digest::of_path(dir)).unwrap_or_default()
    }

    /// A cache that cannot be written only costs time.
    pub fn write(&self, cache: &Cache, dir: &Path) {
        _ = cache.put(Section::Index, &digest::of_path(dir), self);
    }
}

impl LastGood {
    pub fn asks_for(&self, event: &Event) -> bool {
        event.fits_tools(&self.tools) && self.description.triggers.iter().any(|trigger| event.fires(trigger))
    }

    pub fn is_current(&self, files: &PolicyFiles) -> bool {
        let holds = |stamp: Option<Stamp>, path: Option<&PathBuf>| {
            stamp.zip(path).is_some_and(|(stamp, path)| stamp.holds_for(path))
        };
        let module = || match &self.origin {
            Origin::Builtin(name) => {
                files.wasm.is_none() && Module::builtin(name).is_ok_and(|module| module.sha256 == self.sha256)
            }
            Origin::Listed(stamp) => holds(*stamp, files.wasm.as_ref()),
            Origin::Named(path, stamp) => holds(*stamp, Some(path)),
        };
        let toml = if self.had_toml {
            holds(self.toml_stamp, files.toml.as_ref())
        } else {
            files.toml.is_none()
        };
        toml && files.shadowed.is_empty() && module()
    }
}
