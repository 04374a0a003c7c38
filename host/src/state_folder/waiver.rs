//! The file behind a pause or an allowance.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use crate::util::{clock, disk};

const CLOCK_TOLERANCE_MS: u64 = 60_000;
/// Format 2 is format 1 with a rule. A reader of format 1 would pause the whole policy, so it must skip the file.
const VERSION_WITH_RULE: u32 = 2;

/// A person's permission to pass some policies, for a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Waiver {
    v: u32,
    /// `None` means every policy.
    pub policies: Option<Vec<String>>,
    /// It covers only the verdicts of this rule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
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
            rule: None,
            from,
            until: from + clock::millis(length),
            reason: reason.into(),
        }
    }

    pub(super) fn only_for_rule(self, rule: Option<&str>) -> Self {
        let Some(rule) = rule else { return self };
        Self {
            v: VERSION_WITH_RULE,
            rule: Some(rule.into()),
            ..self
        }
    }

    /// `None` unless the file holds a waiver that is in force now.
    pub(super) fn read_if_active(path: &Path) -> Option<Self> {
        let waiver: Self = serde_json::from_str(&disk::read_text(path).ok()?).ok()?;
        // The start counts too, or a clock that is set back would stretch it.
        let period = waiver.from.saturating_sub(CLOCK_TOLERANCE_MS)..waiver.until;
        let is_known = matches!(waiver.v, FORMAT_VERSION | VERSION_WITH_RULE);
        (is_known && period.contains(&clock::now())).then_some(waiver)
    }

    pub(super) fn write(&self, path: &Path) -> io::Result<()> {
        disk::publish_private(path, &serde_json::to_vec(self)?).map_err(|error| disk::naming(path, &error))
    }

    pub fn covers(&self, policy: &str) -> bool {
        self.policies
            .as_ref()
            .is_none_or(|policies| policies.iter().any(|name| name == policy))
    }
}
