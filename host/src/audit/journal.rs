//! A folder of JSON Lines, a file a day.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::Lines;
use crate::config::HostConfig;
use crate::os::{self, folders};
use crate::util::disk::{self, RegularFile};
use crate::util::{clock, digest};

const MAX_LOCK_WAIT_MS: u32 = 100;
const PROGRESS_FOLDER: &str = "forwarded";

#[derive(Clone)]
pub struct Journal {
    pub dir: PathBuf,
    pub keep_days: Option<NonZeroU32>,
    /// In the folder that all policy directories share: the directory whose records this journal is about.
    pub owner: Option<PathBuf>,
    /// The policy directory that it was opened for.
    policy_dir: PathBuf,
    /// If its records are forwarded: the file that says how far. No day expires before it has been sent.
    pub progress_file: Option<PathBuf>,
}

impl Journal {
    /// One that belongs to no policy directory.
    pub fn in_folder(dir: PathBuf, keep_days: Option<NonZeroU32>) -> Self {
        Self {
            dir,
            keep_days,
            owner: None,
            policy_dir: PathBuf::new(),
            progress_file: None,
        }
    }

    /// The audit log of a policy directory.
    pub fn audit(policy_dir: &Path, host: &HostConfig) -> io::Result<Self> {
        let (dir, owner) = match &host.audit.dir {
            Some(own) => (policy_dir.join(own), None),
            None => (folders::state()?.join("audit"), Some(policy_dir.into())),
        };
        let progress_file = || dir.join(PROGRESS_FOLDER).join(digest::of_path(policy_dir));
        Ok(Self {
            progress_file: host.audit.forward.is_some().then(progress_file),
            keep_days: host.audit.keep_days,
            policy_dir: policy_dir.into(),
            dir,
            owner,
        })
    }

    pub fn recordings(&self) -> Self {
        Self {
            dir: self.dir.join("recordings"),
            progress_file: None,
            ..self.clone()
        }
    }

    /// The same, but kept to its own records if another directory forwards from this folder, as a worktree may.
    pub(super) fn sparing_other_forwarders(&self) -> Self {
        let mut journal = self.clone();
        if self.owner.is_none() && self.keep_days.is_some() {
            let own_name = digest::of_path(&self.policy_dir);
            let files = disk::list(&self.dir.join(PROGRESS_FOLDER)).unwrap_or_default();
            let is_shared = files
                .iter()
                .any(|path| path.file_stem().is_some_and(|stem| stem != own_name.as_str()));
            journal.owner = is_shared.then(|| self.policy_dir.clone());
        }
        journal
    }

    pub fn append(&self, time: u64, lines: &[u8]) -> io::Result<()> {
        let path = self.file(&clock::date(time));
        let appended = append_to_file(&path, lines);
        self.sparing_other_forwarders().start_expiry(time);
        appended.map_err(|error| disk::naming(&path, &error))
    }

    /// Finds out whether an append would work, without making one.
    pub fn check_writable(&self, time: u64) -> io::Result<()> {
        disk::check_writable(&self.dir)?;
        let path = self.file(&clock::date(time));
        let opened = disk::open_private(&path, OpenOptions::new().append(true)).and_then(RegularFile::check);
        disk::optional(opened).map_err(|error| disk::naming(&path, &error))?;
        Ok(())
    }

    /// Reads from the day of `since` on.
    pub fn lines(&self, since: Option<u64>) -> Lines {
        Lines::new(self.clone(), since.map(clock::date).unwrap_or_default())
    }

    pub fn file(&self, day: &str) -> PathBuf {
        self.dir.join(format!("{day}.jsonl"))
    }

    /// A day's file, with a length that ends no call's records halfway.
    pub fn open_between_appends(&self, day: &str) -> io::Result<RegularFile> {
        let RegularFile { file, .. } = RegularFile::open(&self.file(day))?;
        disk::lock_briefly(&file, MAX_LOCK_WAIT_MS);
        let meta = file.metadata();
        file.unlock().ok();
        Ok(RegularFile { file, meta: meta? })
    }

    /// The dates that have a file, in order.
    pub fn days(&self) -> io::Result<Vec<String>> {
        Ok(disk::list(&self.dir)?.iter().filter_map(|path| day_of(path)).collect())
    }
}

/// The date in a name such as `2026-12-25.jsonl`.
fn day_of(path: &Path) -> Option<String> {
    let day = path.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    let shape = day.replace(|c: char| c.is_ascii_digit(), "0");
    (shape == "0000-00-00").then(|| day.into())
}

/// One write, so that records from calls at the same time never interleave.
fn append_to_file(path: &Path, lines: &[u8]) -> io::Result<()> {
    let file = disk::open_private(path, OpenOptions::new().create(true).append(true).read(true))?;
    // Another call's write in progress looks like a torn line.
    disk::lock_briefly(&file, MAX_LOCK_WAIT_MS);
    let RegularFile { mut file, meta } = RegularFile::check(file)?;
    // A full disk or a kill leaves a torn line, which must not swallow the next record.
    let ends_torn = meta.len() > 0 && os::files::byte_at(&file, meta.len() - 1)? != b'\n';
    if ends_torn {
        file.write_all(&[b"\n", lines].concat())
    } else {
        file.write_all(lines)
    }
}
