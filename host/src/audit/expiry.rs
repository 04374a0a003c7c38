//! `keep_days`. It is housekeeping, so errors are ignored and the next call tries again.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Journal;
use crate::util::{clock, digest, disk};

/// The first line of each call names its policy directory.
#[derive(Default, Deserialize)]
struct Line {
    call: String,
    dir: Option<PathBuf>,
}

impl Journal {
    pub fn expire(&self, now: u64) {
        let Some(days) = self.keep_days else { return };
        let first = clock::date(now.saturating_sub(u64::from(days.get()) * clock::DAY));
        let old = self.days().unwrap_or_default().into_iter().filter(|day| *day < first);
        match &self.tenant {
            Some(tenant) => _ = self.expire_own(old, tenant),
            None => old.for_each(|day| _ = fs::remove_file(self.file(&day))),
        }
    }

    fn expire_own(&self, old: impl Iterator<Item = String>, tenant: &Path) -> io::Result<()> {
        // Holds the last day that has only others' records left, so that no call reads it again.
        let mark = self.dir.join(format!(".expired-{}", digest::of_path(tenant)));
        let done = disk::optional(disk::read_text(&mark))?.unwrap_or_default();
        for day in old.filter(|day| *day > done) {
            let folder = File::open(&self.dir)?;
            folder.try_lock()?;
            if keep_others(&self.file(&day), tenant)? {
                // One rewritten day is enough work for a call.
                return disk::publish_private(&mark, day.as_bytes());
            }
        }
        Ok(())
    }
}

/// Leaves in a file only the calls of other directories, and says whether there are any.
fn keep_others(path: &Path, tenant: &Path) -> io::Result<bool> {
    let mut kept = BufWriter::new(tempfile::NamedTempFile::new_in(path.with_file_name(""))?);
    let mut foreign = None;
    for line in BufReader::new(disk::RegularFile::open(path)?.file).split(b'\n') {
        let line = line?;
        let Line { call, dir } = serde_json::from_slice(&line).unwrap_or_default();
        if dir.is_some_and(|dir| dir != tenant) || foreign.as_ref() == Some(&call) {
            kept.write_all(&line).and_then(|()| kept.write_all(b"\n"))?;
            foreign = Some(call);
        }
    }
    if foreign.is_none() {
        return fs::remove_file(path).map(|()| false);
    }
    let kept = kept.into_inner()?;
    kept.as_file().sync_all()?;
    kept.persist(path)?;
    Ok(true)
}
