//! The worker that the start of a session leaves the fetching to. It goes on if the hook stops waiting.

use std::io;
use std::path::Path;
use std::process::{Child, Stdio};

use super::{Attendance, Goal, SyncError, Update};
use crate::catalog::{Catalog, Source};
use crate::os;
use crate::util::clock;
use crate::util::runtime::block_on;

/// The hidden command that makes the binary a worker.
pub const SYNC_COMMAND: &str = "__sync";

/// Whether a session should try to bring the source up to date.
pub fn is_due(source: &Source) -> bool {
    let (status, wanted) = (&source.status, source.wanted());
    // Only a person can mend a lock file.
    let Ok(lock_entry) = &source.lock_entry else {
        return false;
    };
    let running = source.running.as_ref().map(|running| &running.revision);
    // A revision that a pulled lock file has brought back runs at once, and has yet to be put on record.
    if running.is_none() || running != wanted.as_ref() || status.last_good != wanted {
        return true;
    }
    if lock_entry.is_some() {
        return false;
    }
    // A clock that has been set back must not put it off.
    let age = clock::now().abs_diff(status.tried_at);
    let is_old = source
        .config
        .refresh
        .is_some_and(|refresh| age >= clock::millis(refresh));
    source.has_changed_ref() || is_old || status.failure.is_some()
}

pub fn start_worker(catalog: &Catalog) -> io::Result<Child> {
    let dir = std::path::absolute(&catalog.opened_as)?;
    os::process::start_worker(SYNC_COMMAND, dir.as_os_str(), Stdio::null())
}

/// The worker's whole life. It leaves each failure in the source's status, for calls to tell.
pub fn run_sync_worker(dir: &Path) {
    // SAFETY: nothing in this process has opened a file yet. What the agent left open must not be held.
    unsafe { os::process::close_inherited_files() };
    let started = clock::now();
    let catalog = Catalog::open(dir);
    let work = async {
        for source in catalog.sources.iter().filter(|source| is_due(source)) {
            refresh(&catalog, &source.name, started).await.ok();
        }
    };
    block_on(work).ok();
}

async fn refresh(catalog: &Catalog, source: &str, started: u64) -> Result<(), SyncError> {
    let update = Update::begin(catalog, source, Goal::AsConfigured, Attendance::Unattended)?;
    // Another entry's worker may have done it while this one waited for the lock.
    let was_just_tried = (started..=clock::now()).contains(&update.source().status.tried_at);
    if was_just_tried || !is_due(update.source()) {
        return Ok(());
    }
    let taken = update
        .prepare()
        .await
        .and_then(|candidate| update.take_into_use(candidate));
    taken.inspect_err(|error| update.note_failure(error))
}
