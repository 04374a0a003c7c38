//! A circuit breaker that hook calls share through the state folder, so that a server which is out of reach does not
//! make each of them wait.
//!
//! It only ever saves time. Where its file cannot be read or written, a call tries the server.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{clock, digest, disk};
use crate::os::folders;

const FOLDER: &str = "breakers";
const FORMAT_VERSION: u32 = 1;
const FIRST_PAUSE_MS: u64 = 5_000;
const LONGEST_PAUSE_MS: u64 = 60_000;
/// A timeout this long ago says nothing about the network that the machine is on now.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(600);
const MAX_FILE: u64 = 1024;
const MAX_LOCK_WAIT_MS: u32 = 50;

/// Whether a caller leaves out a server that has lately timed out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Breaking {
    /// For a command that a person types. It always tries, and an answer closes the breaker.
    #[default]
    Off,
    On,
}

/// The breaker is open, so the caller is to fail as though it had waited.
#[derive(Debug, thiserror::Error)]
#[error("the next try is in {} s", .next_try_in_ms.div_ceil(1000))]
pub struct Open {
    next_try_in_ms: u64,
}

/// Leave to try a server. The caller says how that went.
pub struct Attempt {
    file: Option<PathBuf>,
    breaking: Breaking,
    patience_ms: u64,
    /// The pause that came before this attempt.
    last_pause_ms: Option<u64>,
}

/// What the file holds after a timeout. There is no file while the server answers.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outage {
    v: u32,
    /// How long the attempt waited.
    waited_ms: u64,
    pause_ms: u64,
    /// When the pause ends, in milliseconds since the Unix epoch.
    next_try: u64,
    /// The process that has taken the next try.
    tried_by: Option<u32>,
}

#[derive(Debug, PartialEq)]
enum Admission {
    /// The outage is no guide to this caller.
    Unhindered,
    /// The pause is over, and this caller is the one to try again.
    NextTry,
    Refused,
}

impl Outage {
    fn admission(&self, now: u64, patience_ms: u64, process: u32) -> Admission {
        let is_forgotten = now > self.next_try.saturating_add(clock::millis(FORGOTTEN_AFTER));
        let clock_went_back = self.next_try > now + LONGEST_PAUSE_MS;
        // One policy's short timeout must not keep the others from a server that is only slow.
        let would_wait_longer = patience_ms / 2 > self.waited_ms;
        if is_forgotten || clock_went_back || would_wait_longer {
            return Admission::Unhindered;
        }
        // All the policies of one call share its try.
        if now >= self.next_try || self.tried_by == Some(process) {
            return Admission::NextTry;
        }
        Admission::Refused
    }
}

fn pause_after(last_pause_ms: Option<u64>) -> u64 {
    match last_pause_ms {
        Some(last) => last.saturating_mul(2).clamp(FIRST_PAUSE_MS, LONGEST_PAUSE_MS),
        None => FIRST_PAUSE_MS,
    }
}

impl Attempt {
    /// `target` names what may be out of reach, such as an address. `patience` is how long the caller would wait.
    pub fn begin(target: &[&str], patience: Duration, breaking: Breaking) -> Result<Self, Open> {
        let parts: Vec<&[u8]> = target.iter().map(|part| part.as_bytes()).collect();
        let mut attempt = Self {
            file: folders::state()
                .ok()
                .map(|state| state.join(FOLDER).join(digest::key(&parts))),
            breaking,
            patience_ms: clock::millis(patience),
            last_pause_ms: None,
        };
        if breaking == Breaking::On
            && let Ok(Some(open)) = attempt.take_turn()
        {
            return Err(open);
        }
        Ok(attempt)
    }

    /// Any outcome but a timeout, since a refusal costs no wait either.
    pub fn answered(self) {
        if let Some(path) = &self.file {
            fs::remove_file(path).ok();
        }
    }

    pub fn timed_out(self) {
        if self.breaking == Breaking::On {
            self.note_outage().ok();
        }
    }

    /// Gives `Some` if the breaker is open to this caller.
    fn take_turn(&mut self) -> io::Result<Option<Open>> {
        let mut file = self.lock(false)?;
        let mut outage = read(&file)?;
        let (now, process) = (clock::now(), std::process::id());
        match outage.admission(now, self.patience_ms, process) {
            Admission::Unhindered => Ok(None),
            Admission::Refused => Ok(Some(Open {
                next_try_in_ms: outage.next_try - now,
            })),
            Admission::NextTry => {
                self.last_pause_ms = Some(outage.pause_ms);
                // Other calls go on failing at once until this one has its answer.
                outage.next_try = now + self.patience_ms.min(LONGEST_PAUSE_MS);
                outage.tried_by = Some(process);
                write(&mut file, &outage)?;
                Ok(None)
            }
        }
    }

    fn note_outage(&self) -> io::Result<()> {
        disk::sweep(&folders::state()?.join(FOLDER), FORGOTTEN_AFTER * 2);
        let pause_ms = pause_after(self.last_pause_ms);
        let outage = Outage {
            v: FORMAT_VERSION,
            waited_ms: self.patience_ms,
            pause_ms,
            next_try: clock::now() + pause_ms,
            tried_by: None,
        };
        write(&mut self.lock(true)?, &outage)
    }

    /// The lock is held for one read and one write.
    fn lock(&self, create: bool) -> io::Result<File> {
        let path = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        if !create && !path.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let file = disk::open_private(path, OpenOptions::new().read(true).write(true).create(create))?;
        if !disk::lock_briefly(&file, MAX_LOCK_WAIT_MS) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        Ok(file)
    }
}

fn read(file: &File) -> io::Result<Outage> {
    let mut text = String::new();
    file.take(MAX_FILE).read_to_string(&mut text)?;
    let outage: Outage = serde_json::from_str(&text)?;
    if outage.v != FORMAT_VERSION {
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(outage)
}

fn write(file: &mut File, outage: &Outage) -> io::Result<()> {
    file.set_len(0)?;
    file.rewind()?;
    file.write_all(&serde_json::to_vec(outage)?)
}

#[cfg(test)]
mod tests {
    use super::Admission::{NextTry, Refused, Unhindered};
    use super::*;

    #[test]
    fn the_pause_doubles_up_to_a_minute() {
        let pauses = std::iter::successors(Some(pause_after(None)), |last| Some(pause_after(Some(*last))));
        assert_eq!(
            pauses.take(6).collect::<Vec<_>>(),
            [5_000, 10_000, 20_000, 40_000, 60_000, 60_000]
        );
    }

    #[test]
    fn who_may_try() {
        let outage = Outage {
            v: FORMAT_VERSION,
            waited_ms: 1500,
            pause_ms: 5000,
            next_try: 100_000,
            tried_by: Some(7),
        };
        for (now, patience_ms, process, expected) in [
            (99_999, 1500, 1, Refused),
            (99_999, 100, 1, Refused),
            (99_999, 3000, 1, Refused),
            (99_999, 4000, 1, Unhindered),
            (99_999, 1500, 7, NextTry),
            (100_000, 1500, 1, NextTry),
            (700_001, 1500, 1, Unhindered),
            (39_999, 1500, 1, Unhindered),
        ] {
            assert_eq!(
                outage.admission(now, patience_ms, process),
                expected,
                "{now} {patience_ms}"
            );
        }
    }
}
