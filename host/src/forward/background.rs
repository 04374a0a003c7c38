//! The worker that hook calls start. A call never waits for it, so it costs the same whatever the database does.

use std::fs::{Metadata, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Forwarder;
use crate::audit::{Journal, Progress};
use crate::catalog::Catalog;
use crate::os;
use crate::util::runtime::block_on;
use crate::util::{clock, disk};

/// The hidden command that makes the binary a worker.
pub const FORWARD_COMMAND: &str = "__forward";
const INTERVAL: Duration = Duration::from_secs(60);

/// It is housekeeping, so errors are ignored and a later call tries again.
pub fn start_if_due(catalog: &Catalog) {
    if let Some(progress_file) = progress_file(catalog) {
        start_worker(catalog, &progress_file.with_extension("started")).ok();
    }
}

/// Why the last attempt failed, if it did.
pub fn last_failure(catalog: &Catalog) -> Option<String> {
    let path = progress_file(catalog)?;
    match Progress::check_format(&path) {
        Ok(()) => Progress::read(&path).failure,
        Err(later) => Some(later.to_string()),
    }
}

fn progress_file(catalog: &Catalog) -> Option<std::path::PathBuf> {
    catalog.host_config.audit.forward.as_ref()?;
    Journal::audit(&catalog.dir, &catalog.host_config).ok()?.progress_file
}

/// `marker` has the time at which the last one was started, and is locked for as long as that one lives.
fn start_worker(catalog: &Catalog, marker: &Path) -> io::Result<()> {
    let last_start = disk::optional(marker.metadata())?;
    if last_start.as_ref().is_some_and(is_recent) {
        return Ok(());
    }
    let lock = disk::open_private(marker, OpenOptions::new().create(true).append(true))?;
    lock.try_lock()?;
    // Another call may have got there first.
    if last_start.is_some() && is_recent(&lock.metadata()?) {
        return Ok(());
    }
    lock.set_modified(SystemTime::now())?;
    let dir = std::path::absolute(&catalog.opened_as)?;
    os::process::start_worker(FORWARD_COMMAND, dir.as_os_str(), lock.into())?;
    Ok(())
}

/// A clock that has been set back must not put it off.
fn is_recent(marker: &Metadata) -> bool {
    let started = marker.modified().map_or(0, clock::of);
    clock::now().abs_diff(started) < clock::millis(INTERVAL)
}

/// The worker's whole life. It leaves a failure in the progress file, for the next session to tell.
pub fn run_forward_worker(dir: &Path) {
    // SAFETY: nothing in this process has opened a file yet. What the agent left open must not be held.
    unsafe { os::process::close_inherited_files() };
    os::process::lower_priority();
    if let Ok(forwarder) = Forwarder::open(&Catalog::open(dir)) {
        block_on(forwarder.send_all()).ok();
    }
}
