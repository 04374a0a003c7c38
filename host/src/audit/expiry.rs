//! `keep_days`. It is housekeeping, so errors are ignored and the next call tries again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Journal;
use crate::util::disk::{self, RegularFile};
use crate::util::{clock, digest};

/// Whose a line is. Only the first line of each call names its policy directory.
#[derive(Default, Deserialize)]
struct Ownership {
    call: String,
    dir: Option<PathBuf>,
}

impl Journal {
    pub fn expire(&self, now: u64) {
        let Some(keep_days) = self.keep_days else { return };
        let first_kept = clock::date(now.saturating_sub(u64::from(keep_days.get()) * clock::DAY));
        let mut old_days = self.days().unwrap_or_default();
        old_days.retain(|day| *day < first_kept);
        if let Some(owner) = &self.owner {
            self.expire_records_of(owner, &old_days).ok();
        } else {
            for day in old_days {
                fs::remove_file(self.file(&day)).ok();
            }
        }
    }

    /// In a shared folder, one directory's `keep_days` must not remove another's records.
    fn expire_records_of(&self, owner: &Path, old_days: &[String]) -> io::Result<()> {
        // Holds the last day that has only others' records left, so that no call reads it again.
        let bookmark = self.dir.join(format!(".expired-{}", digest::of_path(owner)));
        let last_done = disk::optional(disk::read_text(&bookmark))?.unwrap_or_default();
        for day in old_days.iter().filter(|day| **day > last_done) {
            let folder = File::open(&self.dir)?;
            folder.try_lock()?;
            let others_remain = remove_records_of(owner, &self.file(day))?;
            if others_remain {
                // One rewritten day is enough work for a call.
                return disk::publish_private(&bookmark, day.as_bytes());
            }
        }
        Ok(())
    }
}

/// Leaves in a file only the calls of other directories, and says whether there are any. If not, the file goes.
fn remove_records_of(owner: &Path, path: &Path) -> io::Result<bool> {
    let mut kept = BufWriter::new(tempfile::NamedTempFile::new_in(path.with_file_name(""))?);
    let mut last_kept_call = None;
    for line in BufReader::new(RegularFile::open(path)?.file).split(b'\n') {
        let line = line?;
        let Ownership { call, dir } = serde_json::from_slice(&line).unwrap_or_default();
        let starts_anothers_call = dir.is_some_and(|dir| dir != owner);
        if starts_anothers_call || last_kept_call.as_ref() == Some(&call) {
            kept.write_all(&line)?;
            kept.write_all(b"\n")?;
            last_kept_call = Some(call);
        }
    }
    if last_kept_call.is_none() {
        fs::remove_file(path)?;
        return Ok(false);
    }
    let kept = kept.into_inner()?;
    kept.as_file().sync_all()?;
    kept.persist(path)?;
    Ok(true)
}
