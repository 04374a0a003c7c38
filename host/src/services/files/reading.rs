//! Looking at what is below a granted root.

use std::fs::{self, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{GrantedPath, MAX_FILE};
use crate::os;
use crate::util::clock;
use crate::util::disk::RegularFile;

const MAX_ENTRIES: usize = 10_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub kind: Kind,
    pub size: u64,
    pub modified: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

impl Entry {
    /// For a file that a test case has only named.
    pub fn empty_file(path: &Path) -> Self {
        Self {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            kind: Kind::File,
            size: 0,
            modified: 0,
        }
    }

    fn new(path: &Path, meta: &Metadata) -> Self {
        let kind = if meta.is_file() {
            Kind::File
        } else if meta.is_dir() {
            Kind::Folder
        } else if meta.is_symlink() {
            Kind::Link
        } else {
            Kind::Other
        };
        Self {
            kind,
            size: meta.len(),
            modified: meta.modified().map_or(0, clock::of),
            ..Self::empty_file(path)
        }
    }
}

pub fn stat(path: &GrantedPath<'_>) -> io::Result<Option<Entry>> {
    let real = path.real();
    match real.metadata() {
        Ok(meta) => Ok(Some(Entry::new(&real, &meta))),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn entries(folder: &GrantedPath<'_>) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in fs::read_dir(folder.real())? {
        if entries.len() == MAX_ENTRIES {
            return Err(io::Error::other(format!("it holds more than {MAX_ENTRIES} entries")));
        }
        let found = found?;
        // It may have gone since it was listed.
        if let Ok(meta) = found.metadata() {
            entries.push(Entry::new(&found.path(), &meta));
        }
    }
    entries.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(entries)
}

pub fn whole(path: &GrantedPath<'_>) -> io::Result<Vec<u8>> {
    open(path)?.read(MAX_FILE)
}

pub fn range(path: &GrantedPath<'_>, offset: u64, length: u32) -> io::Result<Vec<u8>> {
    if u64::from(length) > MAX_FILE {
        return Err(io::Error::other("a range may be 4 MiB long"));
    }
    let RegularFile { mut file, meta } = open(path)?;
    file.seek(SeekFrom::Start(offset.min(meta.len())))?;
    let mut bytes = Vec::new();
    file.take(length.into()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open(path: &GrantedPath<'_>) -> io::Result<RegularFile> {
    RegularFile::check(os::beneath::open(&path.folder, &path.below)?)
}
