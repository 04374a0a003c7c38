//! How far one directory's records have been forwarded. `forward` writes it, and `keep_days` goes by it.
//!
//! It only saves work. Where it is lost or wrong, records are sent again, and the database drops those that it has.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::format::VERSION;
use crate::os;
use crate::util::{disk, stored};

/// How much of a file a mark's checksum covers.
const CHECKED_BYTES: u64 = 1024;

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    v: u64,
    /// Stands for the database and for which records go there. The marks hold for no other.
    pub destination: String,
    /// By day.
    pub marks: BTreeMap<String, Mark>,
    /// Why the last attempt failed.
    pub failure: Option<String>,
}

/// A place in a day's file, before which all has been sent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub offset: u64,
    /// Of the bytes just before it. They move when another directory's records expire, or the file is begun again.
    checksum: u32,
}

impl Progress {
    /// A file that is damaged, or from a later release, counts as none.
    pub fn read(path: &Path) -> Self {
        let text = disk::read_text(path).unwrap_or_default();
        let progress = serde_json::from_str::<Self>(&text).ok();
        progress.filter(|progress| progress.v == VERSION).unwrap_or_default()
    }

    /// An error if the file is a later release's, which must not be written over.
    pub fn check_format(path: &Path) -> io::Result<()> {
        stored::refuse_later(path, VERSION)
    }

    pub fn write(&mut self, path: &Path) -> io::Result<()> {
        self.v = VERSION;
        disk::publish_private(path, &serde_json::to_vec(self)?).map_err(|error| disk::naming(path, &error))
    }

    /// Where the unsent part of a day's file starts.
    pub fn sent_up_to(&self, day: &str, file: &File) -> u64 {
        let mark = self.marks.get(day);
        let holds = |mark: &&Mark| Mark::at(file, mark.offset).is_ok_and(|found| found == **mark);
        mark.filter(holds).map_or(0, |mark| mark.offset)
    }
}

impl Mark {
    pub fn at(file: &File, offset: u64) -> io::Result<Self> {
        let start = offset.saturating_sub(CHECKED_BYTES);
        let bytes = os::files::bytes_at(file, start, (offset - start) as usize)?;
        Ok(Self {
            offset,
            checksum: crc32fast::hash(&bytes),
        })
    }
}
