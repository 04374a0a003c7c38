//! Streams a journal's lines, one day after another.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use super::Journal;
use crate::util::disk::RegularFile;
use crate::util::text::BOM;

pub struct Lines {
    journal: Journal,
    first_day: String,
    /// More may still be written, so a last line with no end is left until it has one.
    is_following: bool,
    open: Option<OpenDay>,
    line: Vec<u8>,
    pub bytes_read: u64,
}

struct OpenDay {
    day: String,
    reader: BufReader<File>,
}

impl Lines {
    pub(super) fn new(journal: Journal, first_day: String) -> Self {
        Self {
            journal,
            first_day,
            is_following: false,
            open: None,
            line: Vec::new(),
            bytes_read: 0,
        }
    }

    /// For a reader that will ask again after it has reached the end.
    pub fn follow(&mut self) {
        self.is_following = true;
    }

    pub fn total_bytes(&self) -> u64 {
        let mut total = 0;
        for day in self.journal.days().unwrap_or_default() {
            if day >= self.first_day
                && let Ok(meta) = self.journal.file(&day).metadata()
            {
                total += meta.len();
            }
        }
        total
    }

    /// The next line that is not blank.
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        while self.read_line()? {
            if !self.line.trim_ascii().is_empty() {
                let line = self.line.trim_ascii();
                return Ok(Some(line.strip_prefix(BOM.as_bytes()).unwrap_or(line)));
            }
        }
        Ok(None)
    }

    /// Fills `self.line`, perhaps with nothing. Gives `false` at the end of the journal.
    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        if let Some(open) = &mut self.open {
            self.bytes_read += open.reader.read_until(b'\n', &mut self.line)? as u64;
        }
        if self.line.ends_with(b"\n") || self.open_next_day()? {
            return Ok(true);
        }
        if self.is_following
            && let Some(open) = &mut self.open
        {
            open.reader.seek(SeekFrom::Current(-(self.line.len() as i64)))?;
            return Ok(false);
        }
        Ok(!self.line.is_empty())
    }

    /// Gives `false` if there is none.
    fn open_next_day(&mut self) -> io::Result<bool> {
        let is_unread = |day: &String| match &self.open {
            Some(open) => *day > open.day,
            None => *day >= self.first_day,
        };
        let Some(day) = self.journal.days()?.into_iter().find(is_unread) else {
            return Ok(false);
        };
        let file = RegularFile::open(&self.journal.file(&day))?.file;
        self.open = Some(OpenDay {
            day,
            reader: BufReader::with_capacity(1 << 16, file),
        });
        Ok(true)
    }
}
