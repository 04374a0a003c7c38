//! What the person has set aside.

use std::collections::BTreeMap;

use crate::model::{Mode, Run, Verdict};

/// No pause has any effect on a locked policy, and an allowance can only answer its question.
#[derive(Clone, Debug, Default)]
pub struct Waivers {
    /// `wasmhook pause` with no name.
    pub all_paused: bool,
    pub paused: Vec<String>,
    /// By the name of their policy.
    pub paused_rules: BTreeMap<String, Vec<String>>,
    /// The policies that `wasmhook allow` has let this very call past.
    pub allowed: Vec<String>,
}

impl Waivers {
    pub fn pauses(&self, policy: &str) -> bool {
        self.all_paused || self.paused.iter().any(|name| name == policy)
    }

    pub fn paused_rules_of(&self, policy: &str, locked: bool) -> &[String] {
        match self.paused_rules.get(policy) {
            Some(rules) if !locked => rules,
            _ => &[],
        }
    }

    /// Whether the rule behind the run's verdict is paused. What else the run said still counts.
    pub fn pauses_verdict(&self, run: &Run) -> bool {
        let has_verdict = run.output().is_some_and(|output| output.verdict != Verdict::Pass);
        let paused = self.paused_rules_of(&run.name, run.locked);
        has_verdict && paused.iter().any(|rule| Some(rule.as_str()) == run.rule())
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
