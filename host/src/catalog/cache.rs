//! The user's private cache folder. Whoever can write to it can run native code in the hook.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::Access;
use rustix::process::geteuid;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::envelope;
use crate::base::disk::{self, MIB, PRIVATE, Stamp};
use crate::base::places;

/// Compiled code up to this size is verified on every call.
const SMALL: u64 = 4 * MIB;

/// Subfolders, in the order that they are given up when the cache is full.
#[derive(Clone, Copy)]
pub enum Shelf {
    Code,
    /// Descriptions, failures, and stamps of verified code.
    Notes,
    /// Modules, kept for their last good versions.
    Sources,
    Index,
    Locks,
}

impl Shelf {
    fn name(self) -> &'static str {
        ["code", "notes", "sources", "index", "locks"][self as usize]
    }
}

pub struct Cache {
    pub root: Option<PathBuf>,
}

impl Cache {
    pub fn open() -> Self {
        let in_temp = || places::temp().join(format!("wasmhook-{}", geteuid().as_raw()));
        // Anyone can plant a symlink in the temp folder.
        let usable = places::cache().ok().filter(|root| is_private(root));
        Self {
            root: usable.or_else(|| Some(in_temp()).filter(|root| !root.is_symlink() && is_private(root))),
        }
    }

    pub fn path(&self, shelf: Shelf, name: &str) -> io::Result<PathBuf> {
        let root = self
            .root
            .as_ref()
            .ok_or_else(|| io::Error::other("there is no private folder for a cache"))?;
        Ok(root.join(shelf.name()).join(name))
    }

    pub fn get<T: DeserializeOwned>(&self, shelf: Shelf, name: &str) -> Option<T> {
        let (sealed, _) = disk::read(&self.path(shelf, name).ok()?, 64 * MIB).ok()?;
        postcard::from_bytes(envelope::open(name, &sealed)?).ok()
    }

    pub fn put(&self, shelf: Shelf, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.put_sealed(shelf, name, postcard::to_stdvec(value).map_err(io::Error::other)?)
    }

    pub fn put_sealed(&self, shelf: Shelf, name: &str, body: Vec<u8>) -> io::Result<()> {
        disk::publish(&self.path(shelf, name)?, &envelope::seal(name, body), PRIVATE)
    }

    /// The path of compiled code that is whole.
    pub fn verified_code(&self, name: &str) -> Option<PathBuf> {
        let path = self.path(Shelf::Code, name).ok()?;
        let (file, meta) = disk::open_regular(&path).ok()?;
        let (large, note) = (meta.len() > SMALL, format!("{name}.verified"));
        if large && self.get(Shelf::Notes, &note) == Some(Stamp::of(&meta)) {
            return Some(path);
        }
        let stamp = Stamp::settled(&meta).filter(|_| large);
        if !envelope::is_whole(name, file, meta.len()).ok()? {
            return None;
        }
        _ = stamp.map(|stamp| self.put(Shelf::Notes, &note, &stamp));
        Some(path)
    }

    pub fn lock_file(&self, name: &str) -> io::Result<File> {
        disk::open_private(
            &self.path(Shelf::Locks, name)?,
            OpenOptions::new().create(true).append(true).read(true),
        )
    }

    /// Removes the least used files until the cache is within `limit` bytes.
    pub fn trim(&self, limit: u64) {
        let mut files = Vec::new();
        for shelf in [Shelf::Code, Shelf::Notes, Shelf::Sources, Shelf::Index] {
            let entries = self
                .path(shelf, "")
                .and_then(fs::read_dir)
                .into_iter()
                .flatten()
                .flatten();
            files.extend(entries.filter_map(|entry| Some((shelf as usize, entry.metadata().ok()?, entry.path()))));
        }
        let mut total: u64 = files.iter().map(|file| file.1.len()).sum();
        files.sort_by_key(|(shelf, meta, _)| (*shelf, meta.atime().max(meta.mtime())));
        for (_, meta, path) in files {
            let unfinished = path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            // A file written a moment ago may have a call waiting for it.
            let (excess, age) = if unfinished { (true, 3600) } else { (total > limit, 60) };
            if excess && disk::is_older(&meta, Duration::from_secs(age)) && fs::remove_file(path).is_ok() {
                total -= meta.len();
            }
        }
        _ = self
            .path(Shelf::Locks, "")
            .map(|locks| disk::sweep(&locks, Duration::from_secs(30 * 86_400)));
    }
}

fn is_private(root: &Path) -> bool {
    let meta = fs::metadata(root).or_else(|_| disk::private_dir(root).and_then(|()| fs::metadata(root)));
    meta.is_ok_and(|meta| meta.is_dir() && meta.uid() == geteuid().as_raw() && meta.mode() & 0o022 == 0)
        && rustix::fs::access(root, Access::WRITE_OK).is_ok()
}
