//! A folder of JSON Lines, a file a day.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::num::NonZeroU32;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::HostConfig;
use crate::util::{clock, disk};

#[derive(Clone)]
pub struct Journal {
    pub dir: PathBuf,
    pub keep_days: Option<NonZeroU32>,
    /// In the folder that all policy directories share: the one whose records `keep_days` is about.
    pub tenant: Option<PathBuf>,
}

impl Journal {
    pub fn audit(dir: &Path, host: &HostConfig) -> io::Result<Self> {
        let tenant = host.audit.dir.is_none().then(|| dir.into());
        Ok(Self {
            dir: match &host.audit.dir {
                Some(named) => dir.join(named),
                None => crate::os::folders::state()?.join("audit"),
            },
            keep_days: host.audit.keep_days,
            tenant,
        })
    }

    pub fn recordings(&self) -> Self {
        Self {
            dir: self.dir.join("recordings"),
            ..self.clone()
        }
    }

    /// One write, so that records from calls at the same time never interleave.
    pub fn append(&self, time: u64, lines: &[u8]) -> io::Result<()> {
        let path = self.file(&clock::date(time));
        let write = || {
            let file = disk::open_private(&path, OpenOptions::new().create(true).append(true).read(true))?;
            wait_for_turn(&file);
            let disk::RegularFile { mut file, meta } = disk::RegularFile::check(file)?;
            // A full disk or a kill leaves a torn line, which must not swallow the next record.
            let mut last = [b'\n'];
            if meta.len() > 0 {
                last[0] = crate::os::files::byte_at(&file, meta.len() - 1)?;
            }
            if last == [b'\n'] {
                file.write_all(lines)
            } else {
                file.write_all(&[b"\n", lines].concat())
            }
        };
        let written = write().map_err(|error| disk::naming(&path, &error));
        self.expire(time);
        written
    }

    /// Whether an append would work, without making one.
    pub fn check_writable(&self, time: u64) -> io::Result<()> {
        let path = self.file(&clock::date(time));
        let today = || {
            disk::optional(disk::open_private(&path, OpenOptions::new().append(true)))?
                .map(disk::RegularFile::check)
                .transpose()
        };
        disk::check_writable(&self.dir).and_then(|()| today().map(drop).map_err(|error| disk::naming(&path, &error)))
    }

    pub(super) fn file(&self, day: &str) -> PathBuf {
        self.dir.join(format!("{day}.jsonl"))
    }

    /// The dates that have a file, in order.
    pub(super) fn days(&self) -> io::Result<Vec<String>> {
        let is_date = |day: &&str| {
            day.len() == 10
                && day
                    .bytes()
                    .zip(b"0000-00-00")
                    .all(|(a, b)| a == *b || a.is_ascii_digit() && *b == b'0')
        };
        let mut days = Vec::new();
        for entry in disk::optional(fs::read_dir(&self.dir))?.into_iter().flatten() {
            days.extend(
                entry?
                    .file_name()
                    .to_str()
                    .and_then(|name| name.strip_suffix(".jsonl"))
                    .filter(is_date)
                    .map(String::from),
            );
        }
        days.sort();
        Ok(days)
    }

    /// Reads from the day of `since` on.
    pub fn lines(&self, since: Option<u64>) -> Lines {
        let first = since.map(clock::date).unwrap_or_default();
        Lines {
            journal: self.clone(),
            first,
            open: None,
            line: Vec::new(),
            bytes_read: 0,
        }
    }
}

/// Another call's write in progress looks like a torn line. The wait is short, since that call may be stopped.
fn wait_for_turn(file: &File) {
    for _ in 0..100 {
        if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub struct Lines {
    journal: Journal,
    first: String,
    open: Option<(String, BufReader<File>)>,
    line: Vec<u8>,
    pub bytes_read: u64,
}

impl Lines {
    pub fn total_bytes(&self) -> u64 {
        let days = self
            .journal
            .days()
            .unwrap_or_default()
            .into_iter()
            .filter(|day| *day >= self.first);
        days.filter_map(|day| fs::metadata(self.journal.file(&day)).ok())
            .map(|meta| meta.len())
            .sum()
    }

    /// The next line that is not blank. When `following`, a last line with no end is left until it has one.
    pub fn next(&mut self, following: bool) -> io::Result<Option<&[u8]>> {
        loop {
            self.line.clear();
            if let Some((_, reader)) = &mut self.open {
                self.bytes_read += reader.read_until(b'\n', &mut self.line)? as u64;
            }
            let blank = self.line.trim_ascii().is_empty();
            if !self.line.ends_with(b"\n") {
                let after = |day: &String| self.open.as_ref().map_or(*day >= self.first, |open| *day > open.0);
                match (self.journal.days()?.into_iter().find(after), &mut self.open) {
                    (Some(day), open) => {
                        let file = disk::RegularFile::open(&self.journal.file(&day))?.file;
                        *open = Some((day, BufReader::with_capacity(1 << 16, file)));
                    }
                    (None, Some((_, reader))) if following => {
                        return reader
                            .seek(io::SeekFrom::Current(-(self.line.len() as i64)))
                            .map(|_| None);
                    }
                    (None, _) if blank => return Ok(None),
                    (None, _) => {}
                }
            }
            if !blank {
                let line = self.line.trim_ascii();
                return Ok(Some(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)));
            }
        }
    }
}
