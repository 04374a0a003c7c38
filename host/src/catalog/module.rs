//! A module, known by its digest. Its bytes are fetched only to compile it, and are checked against the digest then.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::cache::{Cache, Section};
use crate::config::GATE;
use crate::model::{Cause, Failure};
use crate::util::digest;
use crate::util::disk::{self, MIB, RegularFile, Stamp};

const MAX_SIZE: u64 = 128 * MIB;
/// Built in, but no policy.
const SHELL_PARSER: &str = "shell-parser";

struct Builtin {
    name: &'static str,
    sha256: &'static str,
    bytes: &'static [u8],
}

/// Listed by `build.rs`.
static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

#[derive(Clone)]
pub struct Module {
    pub sha256: String,
    /// The stamp of the file that was hashed, if that can be trusted later.
    pub stamp: Option<Stamp>,
    bytes: Option<Rc<Cow<'static, [u8]>>>,
    /// Where to look for the bytes, if they have not been read.
    path: Option<PathBuf>,
}

impl Module {
    pub fn builtin(name: &str) -> Result<Self, Failure> {
        let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == name) else {
            let names = Self::builtin_policies();
            let message = format!("`{name}` is not built in; these are: {}", names.join(", "));
            return Err(Failure::new(Cause::Config, message));
        };
        Ok(Self {
            sha256: builtin.sha256.into(),
            stamp: None,
            bytes: Some(Rc::new(builtin.bytes.into())),
            path: None,
        })
    }

    pub fn shell_parser() -> Result<Self, Failure> {
        Self::builtin(SHELL_PARSER)
    }

    /// The names that `module` can give after `builtin:`.
    pub fn builtin_policies() -> Vec<&'static str> {
        let names = BUILTINS.iter().map(|builtin| builtin.name);
        names.filter(|name| ![SHELL_PARSER, GATE].contains(name)).collect()
    }

    pub fn read(path: &Path) -> Result<Self, Failure> {
        let unreadable = |error| Failure::new(Cause::Load, format!("{} cannot be read: {error}", path.display()));
        let file = RegularFile::open(path).map_err(unreadable)?;
        let stamp = file.settled_stamp();
        let bytes = file.read(MAX_SIZE).map_err(unreadable)?;
        Ok(Self {
            sha256: digest::sha256(&bytes),
            stamp,
            bytes: Some(Rc::new(bytes.into())),
            path: None,
        })
    }

    /// A module that was hashed by an earlier call, and may still be at `path`.
    pub fn known(sha256: &str, path: Option<PathBuf>) -> Self {
        Self {
            sha256: sha256.into(),
            stamp: None,
            bytes: None,
            path,
        }
    }

    /// The same, where `stamp` shows that it is still at `path`.
    pub fn unchanged(sha256: &str, path: &Path, stamp: Stamp) -> Self {
        Self {
            stamp: Some(stamp),
            ..Self::known(sha256, Some(path.into()))
        }
    }

    /// Its name, if this binary has the same module built in.
    pub fn builtin_name(&self) -> Option<&'static str> {
        Some(BUILTINS.iter().find(|builtin| builtin.sha256 == self.sha256)?.name)
    }

    pub fn bytes(&self, cache: &Cache) -> Result<Vec<u8>, Failure> {
        if let Some(bytes) = &self.bytes {
            return Ok(bytes.to_vec());
        }
        let cached_copies = cache.paths_to_read(Section::Modules, &self.sha256);
        for path in cached_copies.chain(self.path.clone()) {
            if let Ok(bytes) = disk::read(&path, MAX_SIZE)
                && digest::sha256(&bytes) == self.sha256
            {
                return Ok(bytes);
            }
        }
        Err(Failure::new(
            Cause::Load,
            "cannot be loaded: its file has changed, and the cache has no copy",
        ))
    }
}
