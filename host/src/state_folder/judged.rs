//! Lets the user's entry and a project's entry agree on which of them judges a call that fires both.
//!
//! They lock one file, named after the directory and the payload. The first leaves its judgement there for the other.
//! Whatever goes wrong here, the call is only judged twice.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::agents::Event;
use crate::os;
use crate::services::Lookup;
use crate::util::json::Object;
use crate::util::{clock, digest, disk, stored};

const FOLDER: &str = "judged";
/// An agent that runs its entries one after the other starts the second within this time.
const FRESH_MS: u64 = 10_000;
/// Longer than an entry may run, since it holds its file all that time.
const KEPT_FOR: Duration = Duration::from_secs(20 * 60);
/// One call in this many removes the old files.
const SWEEP_ODDS: u32 = 32;

/// What one entry has made of a call.
#[derive(Default, Serialize, Deserialize)]
pub struct Judgement {
    /// The call's id.
    pub call: String,
    /// The entries that have had this call. To any of them, the same payload is a new call.
    pub seen_by: Vec<String>,
    /// Every policy ran, with all its grants.
    pub is_whole: bool,
    pub denial: Option<String>,
    pub question: Option<String>,
    /// At Stop, it has kept the agent working.
    pub sends_back: bool,
    /// The policies whose allowance it has used up.
    pub allowed: Vec<String>,
    /// What each policy was answered where it changed something, unless `is_whole`.
    pub lookups: BTreeMap<String, Vec<Lookup>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<J> {
    v: u32,
    time: u64,
    judgement: J,
}

/// The file for one call. Dropping it gives up the lock.
pub struct Slot {
    file: File,
}

/// Until the user has an entry that finds projects, a project's entry has nobody to agree with, and spends no time on it.
pub fn enable() {
    if let Ok(folder) = subfolder(FOLDER)
        && !folder.exists()
    {
        os::files::create_private_dir(&folder).ok();
    }
}

/// For when the person has changed what a call would come to.
pub fn forget_all() {
    if let Ok(folder) = subfolder(FOLDER) {
        disk::sweep(&folder, Duration::ZERO);
    }
}

impl Slot {
    pub fn open(dir: &Path, event: &Event) -> Option<Self> {
        let folder = subfolder(FOLDER).ok().filter(|folder| folder.exists())?;
        if fastrand::u32(..SWEEP_ODDS) == 0 {
            disk::sweep(&folder, KEPT_FOR);
        }
        let path = folder.join(name(dir, event));
        let file = os::files::open_private(&path, OpenOptions::new().create(true).read(true).write(true)).ok()?;
        Some(Self { file })
    }

    /// Gives `false` while another entry holds the lock.
    pub fn try_lock(&self) -> io::Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Takes out what the last holder has left, if that is recent.
    pub fn take(&self) -> Option<Judgement> {
        let text = io::read_to_string(&self.file).ok();
        self.file.set_len(0).ok()?;
        let stored: Stored<Judgement> = stored::unseal(&text?)?;
        let is_fresh = clock::now().abs_diff(stored.time) < FRESH_MS;
        (stored.v == FORMAT_VERSION && is_fresh).then_some(stored.judgement)
    }

    pub fn leave(mut self, judgement: &Judgement) -> io::Result<()> {
        let stored = Stored {
            v: FORMAT_VERSION,
            time: clock::now(),
            judgement,
        };
        self.file.rewind()?;
        self.file.write_all(&stored::seal(&stored)?)
    }
}

/// An agent may stamp the payload anew for each entry, or give the second the output as the first has edited it.
fn name(dir: &Path, event: &Event) -> String {
    let event_name = event.name.to_string();
    let payload = Object::of(event.raw.trim_start());
    let mut parts = vec![event.agent.name(), &event_name];
    let may_differ = |key: &str| key == "timestamp" || (key == "tool_response" && event.tool_use_id.is_some());
    for (key, value) in payload.members().filter(|(key, _)| !may_differ(key)) {
        parts.extend([key, value]);
    }
    digest::of_path_and(dir, &parts)
}
