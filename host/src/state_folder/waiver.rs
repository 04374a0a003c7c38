//! The file behind a pause or an allowance.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use crate::util::{clock, disk};

const CLOCK_TOLERANCE_MS: u64 = 60_000;

/// A person's permission to pass some policies, for a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiver {
    v: u32,
    /// `None` means every policy.
    pub policies: Option<Vec<String>>,
    from: u64,
    pub until: u64,
    pub reason: String,
}

impl Waiver {
    pub(super) fn starting_now(policies: Option<Vec<String>>, length: Duration, reason: &str) -> Self {
        let from = clock::now();
        Self {
            v: FORMAT_VERSION,
            policies,
            from,
            until: from + clock::millis(length),
            reason: reason.into(),
        }
    }

    /// `None` unless the file holds a waiver that is in force now.
    pub(super) fn read_if_active(path: &Path) -> Option<Self> {
        let waiver: Self = serde_json::from_str(&disk::read_text(path).ok()?).ok()?;
        // The start counts too, or a clock that is set back would stretch it.
        let period = waiver.from.saturating_sub(CLOCK_TOLERANCE_MS)..waiver.until;
        (waiver.v == FORMAT_VERSION && period.contains(&clock::now())).then_some(waiver)
    }

    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        disk::publish_private(path, &serde_json::to_vec(self)?)
    }

    pub fn covers(&self, policy: &str) -> bool {
        self.policies
            .as_ref()
            .is_none_or(|policies| policies.iter().any(|name| name == policy))
    }
}
