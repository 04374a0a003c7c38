//! The calls that were refused in the last day, so that `wasmhook allow` can find one.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, input, places};
use crate::agents::Event;
use crate::audit::{self, Journal, Unreadable, Versioned};
use crate::decide::Refusal;

/// One policy directory's refusal. Two directories that refuse the same call share its id.
#[derive(Serialize, Deserialize)]
pub struct BlockedCall {
    v: u32,
    /// The call's id.
    pub call: String,
    dir: String,
    /// The directory again, if its name is not text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raw_dir: Option<OsString>,
    /// From [`input::digest`]. The input itself may hold secrets, and is not kept.
    pub(super) input: String,
    /// The policies that refused it and can be lifted.
    pub policies: Vec<String>,
    pub locked: Vec<String>,
    #[serde(default)]
    time: u64,
    /// As in the audit log.
    #[serde(default)]
    pub subject: Option<String>,
    /// Where the hook could write it.
    #[serde(skip)]
    pub(super) place: PathBuf,
}

impl BlockedCall {
    pub fn dir(&self) -> &Path {
        self.raw_dir.as_ref().map_or(Path::new(&self.dir), Path::new)
    }
}

impl Versioned for BlockedCall {
    fn version(&self) -> u64 {
        self.v.into()
    }
}

pub fn add(dir: &Path, call_id: &str, event: &Event, refusal: &Refusal) -> io::Result<()> {
    let blocked = BlockedCall {
        v: FORMAT_VERSION,
        call: call_id.into(),
        dir: dir.to_string_lossy().into(),
        raw_dir: dir.to_str().is_none().then(|| dir.into()),
        input: input::digest(dir, event),
        policies: refusal.liftable.clone(),
        locked: refusal.locked.clone(),
        time: event.time,
        subject: audit::subject(event),
        place: PathBuf::new(),
    };
    let line = serde_json::to_string(&blocked)? + "\n";
    places::write_to_first(|place| journal(place).append(event.time, line.as_bytes()))
}

/// The oldest comes first. A place that cannot be read is an error only if the others have nothing.
pub fn find(is_wanted: impl Fn(&BlockedCall) -> bool) -> io::Result<Vec<BlockedCall>> {
    let mut found = Vec::new();
    let mut outcome = Ok(());
    for place in places::existing() {
        outcome = outcome.and(find_in(&place, &is_wanted, &mut found));
    }
    if found.is_empty() {
        outcome?;
    }
    found.sort_by_key(|blocked| blocked.time);
    Ok(found)
}

fn find_in(place: &Path, is_wanted: impl Fn(&BlockedCall) -> bool, found: &mut Vec<BlockedCall>) -> io::Result<()> {
    let mut lines = journal(place).lines(None);
    let mut outcome = Ok(());
    while let Some(line) = lines.next_line()? {
        match audit::parse_line(line) {
            Ok(blocked) if is_wanted(&blocked) => {
                let place = place.into();
                found.push(BlockedCall { place, ..blocked });
            }
            Ok(_) | Err(Unreadable::Torn) => {}
            Err(Unreadable::LaterFormat) => {
                let problem = "some blocked calls are stored in a later format; upgrade wasmhook to allow one of them";
                outcome = Err(io::Error::other(problem));
            }
        }
    }
    outcome
}

fn journal(place: &Path) -> Journal {
    Journal::in_folder(place.join(places::BLOCKED), NonZeroU32::new(1))
}
