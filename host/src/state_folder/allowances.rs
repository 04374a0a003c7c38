//! `wasmhook allow`: a blocked call's exact input passes once.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::blocked_calls::{BlockedCall, input_digest};
use super::{Waiver, subfolder};
use crate::agents::Event;
use crate::util::{digest, disk};

const LIFE: Duration = Duration::from_secs(600);

pub fn grant(blocked: &BlockedCall, reason: &str) -> io::Result<Waiver> {
    disk::sweep(&subfolder("allowed")?, LIFE);
    let allowance = Waiver::starting_now(Some(blocked.policies.clone()), LIFE, reason);
    for policy in &blocked.policies {
        allowance.write(&file(&blocked.input, policy)?)?;
    }
    Ok(allowance)
}

/// Uses up the allowance for this input, if it covers all of `policies`. Of two calls at once, one gets it.
pub fn claim(dir: &Path, event: &Event, policies: &[String]) -> bool {
    let input = input_digest(dir, event);
    let mut paths = Vec::new();
    for policy in policies {
        match file(&input, policy) {
            Ok(path) if Waiver::read_if_active(&path).is_some() => paths.push(path),
            _ => return false,
        }
    }
    paths.iter().all(|path| fs::remove_file(path).is_ok())
}

/// One for each policy, since two hook entries may block the same input.
fn file(input_digest: &str, policy: &str) -> io::Result<PathBuf> {
    Ok(subfolder("allowed")?.join(digest::key(&[input_digest.as_bytes(), policy.as_bytes()])))
}
