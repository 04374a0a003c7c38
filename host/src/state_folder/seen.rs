//! Each directory's policies as they were last seen, so that a change in them can be told.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::audit::PolicyState;
use crate::os;
use crate::util::disk::{self, RegularFile};
use crate::util::{digest, stored};

const FOLDER: &str = "seen";
const MAX_LOCK_WAIT_MS: u32 = 100;

/// By the policy's name.
pub type Policies = BTreeMap<String, PolicyState>;

/// The file's first line, which is all that most calls read. The policies are on the second.
#[derive(Serialize, Deserialize)]
struct Heading {
    v: u32,
    /// What the call that wrote it had made of the directory.
    checksum: Option<u64>,
}

pub fn has_checksum(dir: &Path, checksum: u64) -> bool {
    open(dir).is_some_and(|(heading, _)| heading.checksum == Some(checksum))
}

/// `None` for a directory that has not been seen. A file that is damaged, or from a later release, counts as none.
pub fn read(dir: &Path) -> Option<Policies> {
    let (_, rest) = open(dir)?;
    serde_json::from_reader(rest).ok()
}

/// An error if a later release keeps this directory's file.
pub fn check_format(dir: &Path) -> io::Result<()> {
    match file(dir) {
        Ok(path) => stored::refuse_later(&path, FORMAT_VERSION.into()),
        Err(_) => Ok(()),
    }
}

pub fn write(dir: &Path, policies: &Policies, checksum: Option<u64>) -> io::Result<()> {
    let heading = Heading {
        v: FORMAT_VERSION,
        checksum,
    };
    let text = format!(
        "{}\n{}\n",
        serde_json::to_string(&heading)?,
        serde_json::to_string(policies)?
    );
    disk::publish_private(&file(dir)?, text.as_bytes())
}

/// Keeps other calls from telling of the same change, until it is dropped. `None` if it is busy or cannot be written.
pub fn lock() -> Option<File> {
    let folder = subfolder(FOLDER).ok()?;
    os::files::create_private_dir(&folder).ok()?;
    let lock = File::open(&folder).ok()?;
    (os::files::is_writable(&folder) && disk::lock_briefly(&lock, MAX_LOCK_WAIT_MS)).then_some(lock)
}

fn open(dir: &Path) -> Option<(Heading, BufReader<File>)> {
    let mut reader = BufReader::with_capacity(1024, RegularFile::open(&file(dir).ok()?).ok()?.file);
    let mut line = String::new();
    reader.read_line(&mut line).ok()?;
    let heading: Heading = serde_json::from_str(&line).ok()?;
    (heading.v == FORMAT_VERSION).then_some((heading, reader))
}

fn file(dir: &Path) -> io::Result<PathBuf> {
    Ok(subfolder(FOLDER)?.join(digest::of_path(dir)))
}
