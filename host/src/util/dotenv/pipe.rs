//! A `.env` that is a named pipe, which a secret manager fills each time that it is opened.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, io, thread};

use crate::os;
use crate::util::disk;
use crate::util::mistake::Mistake;

pub const LONGEST_WAIT: Duration = Duration::from_millis(1500);

/// A pipe is read once in a process: it may have only one filling, or ask the person before each.
static ALREADY_READ: Mutex<BTreeMap<PathBuf, Result<String, Mistake>>> = Mutex::new(BTreeMap::new());

pub fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| os::files::is_named_pipe(&meta))
}

/// Blocks for at most `wait`, or until another thread's read has ended.
pub fn read(path: &Path, wait: Duration) -> Result<String, Mistake> {
    let mut already_read = ALREADY_READ.lock().unwrap_or_else(PoisonError::into_inner);
    let text = already_read
        .entry(path.into())
        .or_insert_with(|| read_within(path, wait).map_err(|error| Mistake::unreadable(path, &error)));
    text.clone()
}

/// Opening a pipe blocks until it has a writer, so a thread does that, and is left behind if none comes.
fn read_within(path: &Path, wait: Duration) -> io::Result<String> {
    let (sender, receiver) = mpsc::channel();
    let path = path.to_owned();
    thread::Builder::new().spawn(move || sender.send(read_filling(&path)))?;
    receiver.recv_timeout(wait).unwrap_or_else(|_| {
        let waited = wait.as_millis();
        Err(io::Error::other(format!(
            "it is a named pipe, and nothing filled and closed it within {waited} ms"
        )))
    })
}

/// Of two hooks that open the pipe together, one gets the text. The other waits for the next filling.
fn read_filling(path: &Path) -> io::Result<String> {
    loop {
        let text = disk::read_text_from(fs::File::open(path)?)?;
        if !text.is_empty() {
            return Ok(text);
        }
    }
}
