//! The user's private cache folder. Whoever can write to it can run native code in the hook.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::envelope;
use crate::os::{self, folders};
use crate::util::disk::{self, MIB, RegularFile, Stamp};

/// Compiled code up to this size is verified on every call. Larger code is verified again when its stamp changes.
const ALWAYS_VERIFIED: u64 = 4 * MIB;
const MAX_ENTRY: u64 = 64 * MIB;
/// A file written a moment ago may have a call waiting for it.
const KEPT_AT_LEAST: Duration = Duration::from_secs(60);
const TEMPORARY_FILE_LIFE: Duration = Duration::from_secs(3600);
const LOCK_FILE_LIFE: Duration = Duration::from_secs(30 * 86_400);

/// Subfolders, in the order that they are given up when the cache is full.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum Section {
    /// Compiled modules.
    Code,
    /// Descriptions, failures to compile, and stamps of verified code.
    #[strum(serialize = "notes")]
    Facts,
    /// Modules, kept for their last good versions.
    #[strum(serialize = "sources")]
    Modules,
    Index,
    Locks,
}

#[derive(Clone, Default)]
pub struct Cache {
    /// Where new entries go. `None` if no private folder can be written to.
    pub root: Option<PathBuf>,
    /// Private folders that cannot be written to, as on a read-only mount. They are read after `root`.
    read_only: Vec<PathBuf>,
}

struct CachedFile {
    section: Section,
    path: PathBuf,
    meta: Metadata,
}

impl Cache {
    /// The user's cache folder, with one in the temp folder if that cannot be written to.
    pub fn open() -> Self {
        let mut cache = Self::default();
        if let Ok(usual) = folders::cache() {
            cache.add_if_private(usual);
        }
        if cache.root.is_none() {
            let fallback = folders::fallback_cache();
            // Anyone can plant a symlink in the temp folder.
            if !fallback.is_symlink() {
                cache.add_if_private(fallback);
            }
        }
        cache
    }

    /// For a worker, which is given the folder that its call has checked.
    pub fn at(root: PathBuf) -> Self {
        Self {
            root: Some(root),
            read_only: Vec::new(),
        }
    }

    fn add_if_private(&mut self, folder: PathBuf) {
        if !is_private(&folder) {
            return;
        }
        if os::files::is_writable(&folder) {
            self.root = Some(folder);
        } else {
            self.read_only.push(folder);
        }
    }

    fn folder(&self, section: Section) -> io::Result<PathBuf> {
        match &self.root {
            Some(root) => Ok(root.join(section.as_ref())),
            None => Err(io::Error::other("no private folder for a cache can be written to")),
        }
    }

    /// Where to write an entry.
    pub fn path(&self, section: Section, name: &str) -> io::Result<PathBuf> {
        Ok(self.folder(section)?.join(name))
    }

    /// Where to look for an entry, in order.
    pub fn paths_to_read(&self, section: Section, name: &str) -> impl Iterator<Item = PathBuf> {
        let folders = self.root.iter().chain(&self.read_only);
        folders.map(move |folder| folder.join(section.as_ref()).join(name))
    }

    /// A damaged entry reads as a missing one.
    pub fn get<T: DeserializeOwned>(&self, section: Section, name: &str) -> Option<T> {
        self.paths_to_read(section, name).find_map(|path| {
            let sealed = disk::read(&path, MAX_ENTRY).ok()?;
            postcard::from_bytes(envelope::open(name, &sealed)?).ok()
        })
    }

    pub fn put(&self, section: Section, name: &str, value: &impl Serialize) -> io::Result<()> {
        let bytes = postcard::to_stdvec(value).map_err(io::Error::other)?;
        self.put_bytes(section, name, bytes)
    }

    pub fn put_bytes(&self, section: Section, name: &str, bytes: Vec<u8>) -> io::Result<()> {
        disk::publish_private(&self.path(section, name)?, &envelope::seal(name, bytes))
    }

    /// The path of compiled code that is whole.
    pub fn verified_code(&self, name: &str) -> Option<PathBuf> {
        self.paths_to_read(Section::Code, name)
            .find(|path| self.is_whole_code(name, path).unwrap_or(false))
    }

    fn is_whole_code(&self, name: &str, path: &Path) -> io::Result<bool> {
        let code = RegularFile::open(path)?;
        let is_large = code.meta.len() > ALWAYS_VERIFIED;
        let stamp_name = format!("{name}.verified");
        if is_large && self.get(Section::Facts, &stamp_name) == Some(Stamp::of(&code.meta)) {
            return Ok(true);
        }
        let stamp = code.settled_stamp();
        // Mapping is cheaper than copying, and small code is checked on every call.
        // SAFETY: only this user can write to the folder, and entries are replaced only by rename.
        let sealed = unsafe { memmap2::Mmap::map(&code.file) }?;
        if envelope::open(name, &sealed).is_none() {
            return Ok(false);
        }
        if is_large && let Some(stamp) = stamp {
            self.put(Section::Facts, &stamp_name, &stamp).ok();
        }
        Ok(true)
    }

    pub fn lock_file(&self, name: &str) -> io::Result<File> {
        let path = self.path(Section::Locks, name)?;
        disk::open_private(&path, OpenOptions::new().create(true).append(true).read(true))
    }

    /// Removes the least used files until the cache is within `limit` bytes.
    pub fn trim(&self, limit: u64) {
        let mut files = self.files();
        files.sort_by_key(|file| (file.section, os::files::last_used(&file.meta)));
        let mut total: u64 = files.iter().map(|file| file.meta.len()).sum();
        for file in files {
            let unwanted = if file.is_temporary() {
                disk::is_older(&file.meta, TEMPORARY_FILE_LIFE)
            } else {
                total > limit && disk::is_older(&file.meta, KEPT_AT_LEAST)
            };
            if unwanted && fs::remove_file(&file.path).is_ok() {
                total -= file.meta.len();
            }
        }
        if let Ok(locks) = self.folder(Section::Locks) {
            disk::sweep(&locks, LOCK_FILE_LIFE);
        }
    }

    fn files(&self) -> Vec<CachedFile> {
        let mut files = Vec::new();
        for section in [Section::Code, Section::Facts, Section::Modules, Section::Index] {
            let paths = self.folder(section).and_then(|folder| disk::list(&folder));
            for path in paths.unwrap_or_default() {
                if let Ok(meta) = path.symlink_metadata() {
                    files.push(CachedFile { section, path, meta });
                }
            }
        }
        files
    }
}

impl CachedFile {
    /// A write that is under way, or was cut short.
    fn is_temporary(&self) -> bool {
        self.path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    }
}

/// Makes the folder if it is missing.
fn is_private(root: &Path) -> bool {
    let meta = root.metadata().or_else(|_| {
        os::files::create_private_dir(root)?;
        root.metadata()
    });
    meta.is_ok_and(|meta| os::files::is_private_dir(&meta))
}
