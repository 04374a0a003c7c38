//! The list of a revision's files, which lies among them. Without it, a file that is lost or changed after `sync` has
//! verified the revision would switch a policy off in silence, or run under the revision's signature.
//!
//! It has two lines of JSON. The first lists the policies' own files, which is all that a call checks.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::util::disk::{self, RegularFile};
use crate::util::stored;

pub const MANIFEST_FILE: &str = ".wasmhook-revision";
const VERSION: u64 = 1;
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

/// Why a revision's folder must not be used.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("this machine's copy of its file {0} is missing or damaged")]
    Damaged(String),
    #[error("this machine's copy of it is in a later format; upgrade wasmhook")]
    LaterFormat,
}

#[derive(Default)]
pub struct Manifest {
    policy_files: Vec<ListedFile>,
    other_files: Vec<ListedFile>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    v: u64,
    files: Vec<ListedFile>,
}

#[derive(Serialize, Deserialize)]
struct ListedFile {
    path: String,
    size: u64,
    checksum: u32,
}

impl Manifest {
    /// Lists a file that has just been written below `folder`.
    pub fn add(&mut self, folder: &Path, path: &str) -> io::Result<()> {
        let bytes = fs::read(folder.join(path))?;
        let listed = ListedFile {
            path: path.into(),
            size: bytes.len() as u64,
            checksum: crc32fast::hash(&bytes),
        };
        // Policies may write to a source's SQLite database, which can start as an empty file.
        let may_be_database = bytes.is_empty() || bytes.starts_with(SQLITE_HEADER);
        if path.ends_with(".wasm") || (path.ends_with(".toml") && !path.contains('/')) {
            File::open(folder.join(path))?.set_modified(time_of_untouched())?;
            self.policy_files.push(listed);
        } else if !may_be_database {
            self.other_files.push(listed);
        }
        Ok(())
    }

    pub fn write(self, folder: &Path, permissions: Permissions) -> io::Result<()> {
        let mut text = String::new();
        for files in [self.policy_files, self.other_files] {
            text += &serde_json::to_string(&Line { v: VERSION, files })?;
            text.push('\n');
        }
        disk::replace(&folder.join(MANIFEST_FILE), text.as_bytes(), permissions)
    }
}

/// For a call. It reads a policy's file only if the size or the time of that has changed.
pub fn check_policy_files(folder: &Path) -> Result<(), Flaw> {
    for file in next_line(&mut open(folder)?)? {
        if !file.looks_untouched(folder) {
            file.check_contents(folder)?;
        }
    }
    Ok(())
}

/// For `sync`. It reads every file.
pub fn check_all(folder: &Path) -> Result<(), Flaw> {
    let mut manifest = open(folder)?;
    let policy_files = next_line(&mut manifest)?;
    let other_files = next_line(&mut manifest)?;
    for file in policy_files.iter().chain(&other_files) {
        file.check_contents(folder)?;
    }
    Ok(())
}

impl ListedFile {
    fn looks_untouched(&self, folder: &Path) -> bool {
        let Ok(meta) = fs::metadata(folder.join(&self.path)) else {
            return false;
        };
        meta.len() == self.size && meta.modified().is_ok_and(|time| time == time_of_untouched())
    }

    fn check_contents(&self, folder: &Path) -> Result<(), Flaw> {
        match disk::read(&folder.join(&self.path), self.size) {
            Ok(bytes) if crc32fast::hash(&bytes) == self.checksum => Ok(()),
            _ => Err(Flaw::Damaged(self.path.clone())),
        }
    }
}

/// Each policy's file is given this time. Any write changes it, and a package or an archive keeps it.
fn time_of_untouched() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000)
}

fn open(folder: &Path) -> Result<BufReader<File>, Flaw> {
    match RegularFile::open(&folder.join(MANIFEST_FILE)) {
        Ok(opened) => Ok(BufReader::new(opened.file)),
        Err(_) => Err(Flaw::Damaged(MANIFEST_FILE.into())),
    }
}

fn next_line(manifest: &mut impl BufRead) -> Result<Vec<ListedFile>, Flaw> {
    let mut text = String::new();
    // A line that cannot be read does not parse either.
    manifest.read_line(&mut text).ok();
    match serde_json::from_str(&text) {
        Ok(Line { v: VERSION, files }) => Ok(files),
        _ if stored::is_later(&text, VERSION) => Err(Flaw::LaterFormat),
        _ => Err(Flaw::Damaged(MANIFEST_FILE.into())),
    }
}
