//! How often in a row each policy has kept an agent from stopping.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::agents::Event;
use crate::util::{digest, disk, stored};

const FOLDER: &str = "tries";
const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);

/// One directory's counts, for one agent or subagent of a session.
#[derive(Default, Serialize, Deserialize)]
pub struct Tries {
    v: u32,
    /// The agent's id for the turn that they were used in, if it has one.
    pub turn: Option<String>,
    /// No policy objected to the last Stop, or none had a try left.
    pub was_let_stop: bool,
    /// By the policy's name.
    pub used: BTreeMap<String, Used>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Used {
    pub count: u32,
    /// The call that used the last one. Two entries that judge the same call share that try.
    pub call: String,
}

/// A file that is damaged, or from a later release, counts as none.
pub fn read(dir: &Path, event: &Event) -> Option<Tries> {
    let text = disk::read_text(&file(dir, event).ok()?).ok()?;
    let tries: Tries = stored::unseal(&text)?;
    (tries.v == FORMAT_VERSION).then_some(tries)
}

pub fn write(dir: &Path, event: &Event, tries: &mut Tries) -> io::Result<()> {
    let path = file(dir, event)?;
    if !path.exists() {
        disk::sweep(&subfolder(FOLDER)?, KEPT_FOR);
    }
    stored::refuse_later(&path, FORMAT_VERSION.into())?;
    tries.v = FORMAT_VERSION;
    disk::publish_private(&path, &stored::seal(tries)?).map_err(|error| disk::naming(&path, &error))
}

fn file(dir: &Path, event: &Event) -> io::Result<PathBuf> {
    let session = event.session.as_deref().unwrap_or_default();
    let subagent = event.subagent.as_deref().unwrap_or_default();
    let name = digest::of_path_and(dir, &[session, &event.name.to_string(), subagent]);
    Ok(subfolder(FOLDER)?.join(name))
}
