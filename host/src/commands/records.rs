//! The audit records that `log` and `stats` read.

use std::io;
use std::path::PathBuf;

use crate::audit::{Entry, Journal, Lines, UnreadLines, parse_line};
use crate::catalog::Catalog;
use crate::config::canonical_name;
use crate::util::clock;

pub struct Selection {
    pub since: Option<u64>,
    pub until: Option<u64>,
    pub policy: Option<String>,
    /// In the folder that several policy directories share, take the records of them all.
    pub all_directories: bool,
}

/// What a pass over the log left out.
#[derive(Default)]
pub struct Skipped {
    pub lines: UnreadLines,
    /// Some selected records are another directory's.
    pub other_directories: bool,
}

pub struct Records {
    selection: Selection,
    lines: Lines,
    /// The policy directory to keep to.
    owner: Option<PathBuf>,
    /// The id of the call being read, if it is another directory's. Only a call's first record names its directory.
    foreign_call: Option<String>,
}

impl Records {
    pub fn open(catalog: &Catalog, selection: Selection) -> io::Result<Self> {
        let journal = Journal::audit(&catalog.dir, &catalog.host_config)?;
        // With no policy directory at all, there is nothing to keep to.
        let owner = journal
            .owner
            .clone()
            .filter(|owner| !selection.all_directories && owner.is_dir());
        Ok(Self {
            lines: journal.lines(selection.since),
            selection,
            owner,
            foreign_call: None,
        })
    }

    /// For a reader that will call [`Self::read`] again as more is written.
    pub fn follow(&mut self) {
        self.lines.follow();
    }

    /// Gives each selected record that has been written so far, with its line.
    pub fn read(&mut self, mut each: impl FnMut(Entry<'_>, &[u8]) -> io::Result<()>) -> io::Result<Skipped> {
        let mut skipped = Skipped::default();
        while let Some(line) = self.lines.next_line()? {
            let entry: Entry<'_> = match parse_line(line) {
                Ok(entry) => entry,
                Err(cause) => {
                    skipped.lines.count(cause);
                    continue;
                }
            };
            if let (Some(dir), Some(owner)) = (&entry.dir, &self.owner) {
                let is_foreign = *dir != owner.to_string_lossy();
                self.foreign_call = is_foreign.then(|| entry.call.to_string());
            }
            if !self.selection.includes(&entry) {
                continue;
            }
            if self.foreign_call.as_deref() == Some(&entry.call) {
                skipped.other_directories = true;
            } else {
                each(entry, line)?;
            }
        }
        Ok(skipped)
    }
}

/// Why the log or the recordings still hold days that have expired.
pub fn expiry_failures(catalog: &Catalog) -> Vec<String> {
    let Ok(log) = Journal::audit(&catalog.dir, &catalog.host_config) else {
        return Vec::new();
    };
    let failures = [log.expiry_failure(), log.recordings().expiry_failure()];
    failures.into_iter().flatten().collect()
}

impl Selection {
    fn includes(&self, entry: &Entry<'_>) -> bool {
        let time = || humantime::parse_rfc3339_weak(&entry.time).map_or(0, clock::of);
        let is_about = |policy: &str| entry.hook_name.as_deref().map(canonical_name) == Some(canonical_name(policy));
        self.since.is_none_or(|since| time() >= since)
            && self.until.is_none_or(|until| time() < until)
            && self.policy.as_deref().is_none_or(is_about)
    }
}
