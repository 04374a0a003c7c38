//! Where blocked calls, allowances and pauses are kept. A way out must not depend on the thing that is broken, so
//! while the state folder is read-only or full, they go to a spare folder in the cache or the temp folder.

use std::io;
use std::path::{Path, PathBuf};

use crate::os::{self, folders};
use crate::util::disk;

pub(super) const BLOCKED: &str = "blocked";
pub(super) const ALLOWED: &str = "allowed";
pub(super) const PAUSED: &str = "paused";
const SPARE: &str = "spare-state";

/// Why the state folder cannot take them, if it cannot.
pub fn fault() -> Option<io::Error> {
    let check = || {
        let state = folders::state()?;
        [BLOCKED, ALLOWED, PAUSED]
            .iter()
            .try_for_each(|name| disk::check_writable(&state.join(name)))
    };
    check().err()
}

/// The state folder, and the spare folders that have been used.
pub(super) fn existing() -> Vec<PathBuf> {
    let mut places = Vec::from_iter(folders::state());
    places.extend(spares().filter(|spare| spare.is_dir() && has_private_parent(spare)));
    places
}

/// The waivers that `read` finds in each place.
///
/// An agent's sandbox often lets it write to the temp folder, so a spare counts only while it is needed.
pub(super) fn gather<T>(read: impl Fn(&Path) -> Vec<T>) -> Vec<T> {
    let mut gathered = Vec::new();
    for place in existing() {
        let found = read(&place);
        if !found.is_empty() && (!is_spare(&place) || fault().is_some()) {
            gathered.extend(found);
        }
    }
    gathered
}

/// Writes to the first place that takes it. If none does, the error is the state folder's.
pub(super) fn write_to_first(write: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let Err(error) = folders::state().and_then(|state| write(&state)) else {
        return Ok(());
    };
    for spare in spares() {
        if os::files::create_private_dir(&spare).is_ok() && has_private_parent(&spare) && write(&spare).is_ok() {
            return Ok(());
        }
    }
    Err(error)
}

pub(super) fn is_spare(place: &Path) -> bool {
    place.ends_with(SPARE)
}

fn spares() -> impl Iterator<Item = PathBuf> {
    let parents = folders::cache().into_iter().chain([folders::fallback_cache()]);
    parents.map(|parent| parent.join(SPARE))
}

/// Anyone can plant a folder or a symlink in the temp folder.
fn has_private_parent(spare: &Path) -> bool {
    let Some(parent) = spare.parent() else { return false };
    let meta = parent.symlink_metadata();
    meta.is_ok_and(|meta| os::files::is_private_dir(&meta))
}
