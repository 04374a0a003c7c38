//! `keep_days`. A call only finds out whether a day is due. A worker process does the rest, and outlives the call.

mod shared_day;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Journal, Progress};
use crate::os;
use crate::util::disk::{self, RegularFile};
use crate::util::{clock, digest};

/// The hidden command that makes the binary a worker.
pub const EXPIRY_COMMAND: &str = "__expire";
/// So that a full disk does not have every call start a worker that fills it again.
const WAIT_AFTER_FAILURE: Duration = Duration::from_secs(3600);

impl Journal {
    /// It is housekeeping, so errors are ignored and a later call tries again.
    pub fn start_expiry(&self, now: u64) {
        let Some(first_kept) = self.first_kept(now) else { return };
        if self.days_due(&first_kept).is_empty() || !os::files::is_writable(&self.dir) {
            return;
        }
        let last_failure = self.failure_file().metadata();
        let may_try = last_failure
            .ok()
            .is_none_or(|meta| disk::is_older(&meta, WAIT_AFTER_FAILURE));
        if may_try {
            self.start_worker(&first_kept).ok();
        }
    }

    /// Why records that have expired are still there, if a worker has failed to remove them.
    pub fn expiry_failure(&self) -> Option<String> {
        let journal = self.sparing_other_forwarders();
        let cause = disk::read_text(&journal.failure_file()).ok()?;
        if journal.days_due(&journal.first_kept(clock::now())?).is_empty() {
            return None;
        }
        Some(if cause.is_empty() {
            "not even the cause could be written, as on a full disk".into()
        } else {
            cause
        })
    }

    fn first_kept(&self, now: u64) -> Option<String> {
        let kept_for = u64::from(self.keep_days?.get()) * clock::DAY;
        let by_age = clock::date(now.saturating_sub(kept_for));
        Some(self.first_unsent_before(&by_age).unwrap_or(by_age))
    }

    /// The first of the days that are due whose records have yet to be forwarded.
    fn first_unsent_before(&self, first_kept: &str) -> Option<String> {
        let progress_file = self.progress_file.as_ref()?;
        let days = self.days_due(first_kept);
        if days.is_empty() {
            return None;
        }
        let progress = Progress::read(progress_file);
        days.into_iter().find(|day| match RegularFile::open(&self.file(day)) {
            Ok(RegularFile { file, meta }) => progress.sent_up_to(day, &file) < meta.len(),
            Err(_) => true,
        })
    }

    fn days_due(&self, first_kept: &str) -> Vec<String> {
        let mut days = self.days().unwrap_or_default();
        days.retain(|day| day.as_str() < first_kept);
        if !days.is_empty()
            && let Some(owner) = &self.owner
        {
            let last_done = disk::read_text(&self.bookmark(owner)).unwrap_or_default();
            days.retain(|day| *day > last_done);
        }
        days
    }

    /// Holds the last day that has only others' records left, so that nobody reads it again.
    fn bookmark(&self, owner: &Path) -> PathBuf {
        self.dir.join(format!(".expired-{}", digest::of_path(owner)))
    }

    /// Holds the last worker's error.
    fn failure_file(&self) -> PathBuf {
        match &self.owner {
            Some(owner) => self.bookmark(owner).with_extension("failed"),
            None => self.dir.join(".expired.failed"),
        }
    }

    fn start_worker(&self, first_kept: &str) -> io::Result<()> {
        let mut command = os::process::worker(EXPIRY_COMMAND)?;
        command.arg(&self.dir).arg(first_kept).args(&self.owner).env_clear();
        if self.owner.is_some() {
            // One worker at a time may rewrite shared files. As its standard input, the lock lasts as long as it lives.
            let lock = File::open(&self.dir)?;
            lock.try_lock()?;
            command.stdin(lock);
        }
        os::process::start_in_new_group(&mut command);
        command.spawn()?;
        Ok(())
    }

    /// A day that fails does not hold up the later ones.
    fn expire(&self, first_kept: &str) -> io::Result<()> {
        if self.owner.is_some() {
            shared_day::remove_leftovers(&self.dir);
        }
        let mut outcome = Ok(());
        for day in self.days_due(first_kept) {
            let path = self.file(&day);
            let removed = match &self.owner {
                Some(owner) => shared_day::remove_records_of(owner, &path),
                None => fs::remove_file(&path),
            };
            if let Err(error) = disk::optional(removed) {
                outcome = outcome.and(Err(disk::naming(&path, &error)));
            }
            if let Some(owner) = &self.owner
                && outcome.is_ok()
                && path.exists()
            {
                disk::publish_private(&self.bookmark(owner), day.as_bytes())?;
            }
        }
        outcome
    }
}

/// The worker's whole life. Its arguments are the folder, the first day to keep and, in a shared folder, the owner.
pub fn run_expiry_worker(arguments: &[OsString]) {
    // SAFETY: nothing in this process has opened a file yet. What the agent left open must not be held.
    unsafe { os::process::close_inherited_files() };
    os::process::lower_priority();
    let [dir, first_kept, owner @ ..] = arguments else {
        return;
    };
    // The first day to keep already allows for what has yet to be forwarded.
    let mut journal = Journal::in_folder(dir.into(), None);
    journal.owner = owner.first().map(PathBuf::from);
    let failure_file = journal.failure_file();
    match journal.expire(&first_kept.to_string_lossy()) {
        Ok(()) => fs::remove_file(failure_file).ok(),
        // Written in place, since a full disk still has room for an empty file.
        Err(error) => fs::write(failure_file, error.to_string()).ok(),
    };
}
