//! A module, known by its digest. Its bytes are fetched only to compile it, and are checked against the digest then.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::cache::{Cache, Shelf};
use crate::base::digest;
use crate::base::disk::{self, MIB, Stamp};
use crate::model::{Cause, Failure};

const MAX_SIZE: u64 = 128 * MIB;

pub struct Builtin {
    pub name: &'static str,
    sha256: &'static str,
    bytes: &'static [u8],
}

pub static BUILTINS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

#[derive(Clone)]
pub struct Module {
    pub sha256: String,
    bytes: Option<Rc<Cow<'static, [u8]>>>,
    path: Option<PathBuf>,
}

impl Module {
    pub fn builtin(name: &str) -> Result<Self, Failure> {
        let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == name) else {
            let names: Vec<_> = BUILTINS.iter().map(|builtin| builtin.name).collect();
            return Err(Failure::new(
                Cause::Config,
                format!("`{name}` is not built in; these are: {}", names.join(", ")),
            ));
        };
        Ok(Self {
            sha256: builtin.sha256.into(),
            bytes: Some(Rc::new(builtin.bytes.into())),
            path: None,
        })
    }

    pub fn read(path: &Path) -> Result<(Self, Option<Stamp>), Failure> {
        let unread = |error| Failure::new(Cause::Load, format!("{} cannot be read: {error}", path.display()));
        let (bytes, stamp) = disk::read(path, MAX_SIZE).map_err(unread)?;
        Ok((
            Self {
                sha256: digest::sha256(&bytes),
                bytes: Some(Rc::new(bytes.into())),
                path: None,
            },
            stamp,
        ))
    }

    /// A module that was hashed by an earlier call, and may still be at `path`.
    pub fn known(sha256: &str, path: Option<PathBuf>) -> Self {
        Self {
            sha256: sha256.into(),
            bytes: None,
            path,
        }
    }

    pub fn bytes(&self, cache: &Cache) -> Result<Vec<u8>, Failure> {
        let copies = cache
            .path(Shelf::Sources, &self.sha256)
            .into_iter()
            .chain(self.path.clone());
        let mut copies = copies
            .filter_map(|path| disk::read(&path, MAX_SIZE).ok())
            .map(|read| read.0);
        let bytes = self.bytes.as_ref().map(|bytes| bytes.to_vec());
        bytes
            .or_else(|| copies.find(|bytes| digest::sha256(bytes) == self.sha256))
            .ok_or_else(|| {
                Failure::new(
                    Cause::Load,
                    "cannot be loaded: its file has changed, and the cache has no copy",
                )
            })
    }
}
