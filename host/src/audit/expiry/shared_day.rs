//! Takes one directory's records out of a day's file, where other directories may have theirs too.
//!
//! The caller holds the folder's lock.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use serde::Deserialize;

use crate::audit::format::{Unreadable, Versioned, parse_line};
use crate::audit::lines;
use crate::os;
use crate::util::disk::{self, RegularFile};

/// How the names of `tempfile`'s files start.
const TEMPORARY_PREFIX: &str = ".tmp";

/// Whose a line is. Only the first line of each call names its policy directory.
#[derive(Deserialize)]
struct Ownership {
    #[serde(default)]
    v: u64,
    call: String,
    dir: Option<String>,
}

impl Versioned for Ownership {
    fn version(&self) -> u64 {
        self.v
    }
}

/// Is shown a file's lines in order, and picks those that are not the owner's to remove.
struct Sieve {
    owner: String,
    last_kept_call: Option<String>,
}

impl Sieve {
    fn new(owner: &Path) -> Self {
        Self {
            // As records have it.
            owner: owner.to_string_lossy().into(),
            last_kept_call: None,
        }
    }

    fn keeps(&mut self, line: &[u8]) -> bool {
        match parse_line(lines::trim(line)) {
            Ok(Ownership {
                call, dir: Some(dir), ..
            }) => {
                self.last_kept_call = (dir != self.owner).then_some(call);
                self.last_kept_call.is_some()
            }
            Ok(Ownership { call, dir: None, .. }) => self.last_kept_call == Some(call),
            // Only the version that wrote it can tell whose it is.
            Err(Unreadable::LaterFormat) => true,
            Err(Unreadable::Torn) => false,
        }
    }
}

/// Writes a new file only where some lines stay and some go, so that the other two cases work on a full disk.
pub fn remove_records_of(owner: &Path, path: &Path) -> io::Result<()> {
    let mut sieve = Sieve::new(owner);
    let (mut some_stay, mut some_go) = (false, false);
    for line in lines_of(path)? {
        if sieve.keeps(&line?) {
            some_stay = true;
        } else {
            some_go = true;
        }
        if some_stay && some_go {
            return rewrite(owner, path);
        }
    }
    if some_stay { Ok(()) } else { fs::remove_file(path) }
}

/// Removes what a worker was writing when it was killed.
pub fn remove_leftovers(folder: &Path) {
    for path in disk::list(folder).unwrap_or_default() {
        let name = path.file_name().unwrap_or_default();
        if name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes()) {
            fs::remove_file(path).ok();
        }
    }
}

/// The new file has no name until it is whole, so it goes with the process if that is killed.
fn rewrite(owner: &Path, path: &Path) -> io::Result<()> {
    let mut kept = BufWriter::new(tempfile::tempfile_in(path.with_file_name(""))?);
    let mut sieve = Sieve::new(owner);
    for line in lines_of(path)? {
        let line = line?;
        if sieve.keeps(&line) {
            kept.write_all(&line)?;
            kept.write_all(b"\n")?;
        }
    }
    let staged = path.with_file_name(format!("{TEMPORARY_PREFIX}-rewritten"));
    let replaced = store_as(kept.into_inner()?, &staged).and_then(|()| fs::rename(&staged, path));
    if replaced.is_err() {
        fs::remove_file(&staged).ok();
    }
    replaced
}

/// Gives an unnamed file a name, or else copies it there.
fn store_as(mut unnamed: File, path: &Path) -> io::Result<()> {
    unnamed.set_permissions(os::files::private_permissions())?;
    unnamed.sync_all()?;
    if os::files::link_unnamed(&unnamed, path).is_ok() {
        return Ok(());
    }
    let mut copy = os::files::open_private(path, OpenOptions::new().write(true).create_new(true))?;
    unnamed.rewind()?;
    io::copy(&mut unnamed, &mut copy)?;
    copy.sync_all()
}

fn lines_of(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
    Ok(BufReader::new(RegularFile::open(path)?.file).split(b'\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_owners_lines_and_torn_ones_go() {
        let mut sieve = Sieve::new(Path::new("/shop"));
        for (line, is_kept) in [
            ("\u{feff}{\"v\":1,\"call\":\"a\",\"dir\":\"/blog\"}\r", true),
            (r#"{"v":1,"call":"a"}"#, true),
            (r#"{"v":1,"call":"b","dir":"/shop"}"#, false),
            (r#"{"v":1,"call":"b"}"#, false),
            (r#"{"v":1,"ca"#, false),
            (r#"{"v":2,"id":"c"}"#, true),
        ] {
            assert_eq!(sieve.keeps(line.as_bytes()), is_kept, "{line}");
        }
    }

    #[test]
    fn a_file_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        // Once a file has lost its last name, no system gives it another.
        let mut unlinked = tempfile::NamedTempFile::new_in(&folder).unwrap().into_file();
        unlinked.write_all(b"kept\n").unwrap();
        let path = folder.path().join("day");
        store_as(unlinked, &path).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "kept\n");
    }
}
