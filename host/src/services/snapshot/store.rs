//! The folder of snapshots, and how long they are kept.

use std::cmp::Reverse;
use std::fs::{self, Metadata};
use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::os::folders;
use crate::util::disk;

const EXTENSION: &str = "snapshot";
/// Starts the name of a snapshot that is still being written.
pub const DRAFT_PREFIX: &str = ".tmp";
const KEPT_FOR: Duration = Duration::from_secs(14 * 86_400);
const MAX_TOTAL_BYTES: u64 = 2 << 30;
/// A draft that has not grown for this long was left by a process that was killed.
const DRAFT_LIFE: Duration = Duration::from_secs(120);

pub fn folder() -> io::Result<PathBuf> {
    Ok(folders::state()?.join("snapshots"))
}

pub fn path_of(id: &str) -> io::Result<PathBuf> {
    Ok(folder()?.join(format!("{id}.{EXTENSION}")))
}

/// The newest first.
pub fn list() -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut snapshots = Vec::new();
    for path in disk::list(&folder()?)? {
        if disk::has_extension(&path, EXTENSION)
            && let Ok(meta) = path.symlink_metadata()
        {
            snapshots.push((path, meta));
        }
    }
    snapshots.sort_by_key(|(_, meta)| Reverse(meta.modified().ok()));
    Ok(snapshots)
}

/// The time to give a new snapshot. It must count as the newest even if the clock has been set back, or it would be
/// the first to be removed, and `undo` would take another.
pub fn time_for_newest() -> io::Result<SystemTime> {
    let now = SystemTime::now();
    match list()?.first() {
        Some((_, meta)) if meta.modified()? >= now => Ok(meta.modified()? + Duration::from_secs(1)),
        _ => Ok(now),
    }
}

/// Removes what is too old, and the oldest of what is too much. It is housekeeping, so errors are ignored.
pub fn expire() {
    let mut total = 0;
    for (path, meta) in list().unwrap_or_default() {
        total += meta.len();
        if total > MAX_TOTAL_BYTES || disk::is_older(&meta, KEPT_FOR) {
            fs::remove_file(path).ok();
        }
    }
    for path in folder().and_then(|folder| disk::list(&folder)).unwrap_or_default() {
        let is_abandoned = path
            .symlink_metadata()
            .is_ok_and(|meta| disk::is_older(&meta, DRAFT_LIFE));
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_abandoned && name.starts_with(DRAFT_PREFIX) {
            fs::remove_file(path).ok();
        }
    }
}
