//! `wasmhook allow`: a blocked call's input passes once.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::blocked_calls::BlockedCall;
use super::{Waiver, input, places};
use crate::agents::Event;
use crate::util::{digest, disk};

const LIFE: Duration = Duration::from_secs(600);

pub fn grant(blocked: &BlockedCall, reason: &str) -> io::Result<Waiver> {
    let allowance = Waiver::starting_now(Some(blocked.policies.clone()), LIFE, reason);
    let write = |place: &Path| {
        disk::sweep(&place.join(places::ALLOWED), LIFE);
        let mut files = blocked
            .policies
            .iter()
            .map(|policy| file(place, &blocked.input, policy));
        files.try_for_each(|path| allowance.write(&path))
    };
    // The hook must be able to remove it, and may see less of the machine than the person does.
    if places::is_spare(&blocked.place) {
        write(&blocked.place)?;
    } else {
        places::write_to_first(write)?;
    }
    Ok(allowance)
}

/// Uses up the allowance for this input, if it covers all of `policies`. Of two calls at once, one gets it.
pub fn claim(dir: &Path, event: &Event, policies: &[String]) -> bool {
    let inputs = [input::digest(dir, event), input::digest_of_all_fields(dir, event)];
    let allowances = places::gather(|place| {
        let covering = inputs.iter().filter_map(|input| active_files(place, input, policies));
        covering.collect()
    });
    let use_up = |paths: &Vec<PathBuf>| paths.iter().all(|path| fs::remove_file(path).is_ok());
    allowances.iter().any(use_up)
}

/// `None` unless each of the policies has one.
fn active_files(place: &Path, input_digest: &str, policies: &[String]) -> Option<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for policy in policies {
        let path = file(place, input_digest, policy);
        Waiver::read_if_active(&path)?;
        paths.push(path);
    }
    Some(paths)
}

/// One for each policy, since two hook entries may block the same input.
fn file(place: &Path, input_digest: &str, policy: &str) -> PathBuf {
    let name = digest::key(&[input_digest.as_bytes(), policy.as_bytes()]);
    place.join(places::ALLOWED).join(name)
}
