//! Streams a journal's lines, one day after another.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use super::Journal;
use crate::util::clock;
use crate::util::disk::{self, RegularFile};
use crate::util::text::BOM;

/// Asked again after it has reached the end, it makes another pass and gives what has been added to any day. A call
/// is filed under the day on which it began, so yesterday's file can still grow after today's exists.
pub struct Lines {
    journal: Journal,
    first_day: String,
    last_day: Option<String>,
    /// More may still be written, so a last line with no end is left until it has one.
    is_following: bool,
    /// The days that this pass has yet to open. `None` between passes.
    days_left: Option<VecDeque<String>>,
    open: Option<OpenDay>,
    /// How far earlier passes got in each day's file.
    offsets: BTreeMap<String, u64>,
    line: Vec<u8>,
    pub bytes_read: u64,
}

struct OpenDay {
    day: String,
    reader: BufReader<File>,
    /// Where the next line starts.
    offset: u64,
}

impl Lines {
    pub(super) fn new(journal: Journal, first_day: String) -> Self {
        Self {
            journal,
            first_day,
            last_day: None,
            is_following: false,
            days_left: None,
            open: None,
            offsets: BTreeMap::new(),
            line: Vec::new(),
            bytes_read: 0,
        }
    }

    /// Leaves out the days after that of `time`.
    pub fn until(mut self, time: Option<u64>) -> Self {
        self.last_day = time.map(clock::date);
        self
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
        while self.open.is_some() || self.open_next_day()? {
            if self.read_line()? && !trim(&self.line).is_empty() {
                return Ok(Some(trim(&self.line)));
            }
        }
        Ok(None)
    }

    /// Fills `self.line` from the open day. At that day's end, closes it and gives `false`.
    fn read_line(&mut self) -> io::Result<bool> {
        let Some(open) = &mut self.open else { return Ok(false) };
        self.line.clear();
        let length = open.reader.read_until(b'\n', &mut self.line)? as u64;
        let is_unfinished = self.is_following && !self.line.ends_with(b"\n") && may_still_grow(&open.day);
        if length == 0 || is_unfinished {
            self.offsets.insert(open.day.clone(), open.offset);
            self.open = None;
            return Ok(false);
        }
        open.offset += length;
        self.bytes_read += length;
        Ok(true)
    }

    /// Opens the next day that has anything unread. Gives `false` at the end of a pass.
    fn open_next_day(&mut self) -> io::Result<bool> {
        let mut days_left = match self.days_left.take() {
            Some(days_left) => days_left,
            None => self.start_pass()?,
        };
        while let Some(day) = days_left.pop_front() {
            let path = self.journal.file(&day);
            // It may have expired since it was listed.
            let opened = disk::optional(self.open_day(day)).map_err(|error| disk::naming(&path, &error))?;
            self.open = opened.flatten();
            if self.open.is_some() {
                self.days_left = Some(days_left);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn start_pass(&mut self) -> io::Result<VecDeque<String>> {
        let mut days = self.journal.days()?;
        days.retain(|day| *day >= self.first_day && self.last_day.as_ref().is_none_or(|last| day <= last));
        self.offsets.retain(|day, _| days.binary_search(day).is_ok());
        Ok(days.into())
    }

    /// `None` if it has nothing unread.
    fn open_day(&mut self, day: String) -> io::Result<Option<OpenDay>> {
        let RegularFile { mut file, meta } = RegularFile::open(&self.journal.file(&day))?;
        let offset = self.offsets.entry(day.clone()).or_default();
        if meta.len() < *offset {
            // A recent day has been emptied and begun again. An old one has lost its expired records.
            *offset = if may_still_grow(&day) { 0 } else { meta.len() };
        }
        if meta.len() == *offset {
            return Ok(None);
        }
        Ok(Some(OpenDay {
            day,
            offset: file.seek(SeekFrom::Start(*offset))?,
            reader: BufReader::with_capacity(1 << 16, file),
        }))
    }
}

/// A line without its end, or the byte-order mark that an editor has put before it.
pub fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM.as_bytes()).unwrap_or(line).trim_ascii()
}

/// No call lasts a day, so none adds to a day before yesterday.
pub fn may_still_grow(day: &str) -> bool {
    *day >= *clock::date(clock::now().saturating_sub(clock::DAY))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn each_pass_gives_only_what_is_new() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::in_folder(folder.path().into(), None);
        let (old, today, future) = ("2001-01-01", &*clock::date(clock::now()), "2999-01-01");
        let mut lines = journal.lines(None);
        lines.follow();
        for (day, contents, expected) in [
            (old, "\u{feff}a\r\n\nb", "a b"),
            (future, "c\n", "c"),
            (today, "d\nha", "d"),
            (today, "d\nhalf\n", "half"),
            (today, "e\n", "e"),
            (old, "b\n", ""),
        ] {
            fs::write(journal.file(day), contents).unwrap();
            let mut pass = Vec::new();
            while let Some(line) = lines.next_line().unwrap() {
                pass.push(String::from_utf8_lossy(line).into_owned());
            }
            assert_eq!(pass.join(" "), expected, "{contents:?} in {day}");
        }
    }
}
