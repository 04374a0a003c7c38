//! A snapshot's file, format 1: a line of JSON about it, a line that lists its entries, their contents in turn,
//! and a line with the checksum of all that.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use super::SnapshotError;
use crate::os::names;
use crate::util::disk::RegularFile;

pub const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub v: u64,
    pub id: String,
    /// In milliseconds since the Unix epoch.
    pub time: u64,
    /// The top of the main working tree, or the project's folder if it has no repository.
    #[serde(with = "names::as_text")]
    pub project: PathBuf,
    /// What was about to happen, such as the command.
    pub cause: String,
    pub files: usize,
    /// The length of all the contents.
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// Absolute, and with no link on the way.
    #[serde(with = "names::as_text")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    Folder {
        mode: u32,
    },
    File {
        mode: u32,
        size: u64,
    },
    Link {
        #[serde(with = "names::as_text")]
        target: PathBuf,
    },
    /// The path's entry in the index of the working tree at `top`.
    Staged {
        #[serde(with = "names::as_text")]
        top: PathBuf,
        mode: String,
        blob: String,
        size: u64,
    },
}

impl Kind {
    /// The length of its content.
    pub fn size(&self) -> u64 {
        match self {
            Self::File { size, .. } | Self::Staged { size, .. } => *size,
            Self::Folder { .. } | Self::Link { .. } => 0,
        }
    }
}

/// Takes the entries' contents in turn.
pub struct Writer<W> {
    file: W,
    written: Hasher,
}

impl<W: Write> Writer<W> {
    pub fn begin(file: W, header: &Header, entries: &[&Entry]) -> io::Result<Self> {
        let written = Hasher::new();
        let mut writer = Self { file, written };
        writeln!(writer, "{}", serde_json::to_string(header)?)?;
        writeln!(writer, "{}", serde_json::to_string(entries)?)?;
        Ok(writer)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.write_all(&last_line(self.written))?;
        self.file.flush()
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.written.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

fn last_line(all_before: Hasher) -> Vec<u8> {
    format!("{:08x}\n", all_before.finalize()).into()
}

/// A snapshot of which the first line has been read.
pub struct Reader {
    pub header: Header,
    rest: BufReader<File>,
    /// The checksum of all that has been read.
    read: Hasher,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, SnapshotError> {
        #[derive(Deserialize)]
        struct Version {
            v: u64,
        }

        let mut rest = BufReader::new(RegularFile::open(path)?.file);
        let mut read = Hasher::new();
        let line = read_line(&mut rest, &mut read)?;
        if parse::<Version>(&line)?.v > VERSION {
            return Err(SnapshotError::LaterFormat);
        }
        let header = parse(&line)?;
        Ok(Self { header, rest, read })
    }

    pub fn entries(&mut self) -> Result<Vec<Entry>, SnapshotError> {
        let entries: Vec<Entry> = parse(&read_line(&mut self.rest, &mut self.read)?)?;
        let is_plain = |path: &Path| path.is_absolute() && !path.components().any(|part| part == Component::ParentDir);
        if !entries.iter().all(|entry| is_plain(&entry.path)) {
            return Err(SnapshotError::Damaged);
        }
        Ok(entries)
    }

    /// Every entry with its content. Nothing comes of a file that is not whole.
    pub fn contents(mut self) -> Result<Vec<(Entry, Vec<u8>)>, SnapshotError> {
        let mut contents = Vec::new();
        for entry in self.entries()? {
            let mut content = Vec::new();
            let size = entry.kind.size();
            if self.rest.by_ref().take(size).read_to_end(&mut content)? as u64 != size {
                return Err(SnapshotError::Damaged);
            }
            self.read.update(&content);
            contents.push((entry, content));
        }
        // A file that has lost just its last line has lost nothing, unless a wrong size has swallowed that.
        let total: u64 = contents.iter().map(|(entry, _)| entry.kind.size()).sum();
        let found = read_line(&mut self.rest, &mut Hasher::new())?;
        if total != self.header.bytes || !(found.is_empty() || found == last_line(self.read)) {
            return Err(SnapshotError::Damaged);
        }
        Ok(contents)
    }
}

fn read_line(file: &mut impl BufRead, read: &mut Hasher) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    file.read_until(b'\n', &mut line)?;
    read.update(&line);
    Ok(line)
}

fn parse<T: serde::de::DeserializeOwned>(line: &[u8]) -> Result<T, SnapshotError> {
    serde_json::from_slice(line).or(Err(SnapshotError::Damaged))
}
