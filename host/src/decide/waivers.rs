//! What the person has set aside.

use crate::model::Mode;

/// Neither a pause nor an allowance has any effect on a locked policy.
#[derive(Clone, Debug, Default)]
pub struct Waivers {
    /// `wasmhook pause` with no name.
    pub all_paused: bool,
    pub paused: Vec<String>,
    /// The policies that `wasmhook allow` has let this very call past.
    pub allowed: Vec<String>,
}

impl Waivers {
    pub fn pauses(&self, policy: &str) -> bool {
        self.all_paused || self.paused.iter().any(|name| name == policy)
    }

    /// The mode that a policy runs in: a paused one only observes.
    pub fn effective_mode(&self, policy: &str, configured: Mode, locked: bool) -> Mode {
        if configured == Mode::Enforce && !locked && self.pauses(policy) {
            Mode::Observe
        } else {
            configured
        }
    }
}
