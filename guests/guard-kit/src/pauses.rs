//! The rules of a policy that the person has paused.

use std::collections::BTreeSet;

use serde::Deserialize;
use wasmhook_sdk::{Error, Result};

/// The setting `paused_rules`, which the host adds for `wasmhook pause NAME --rule R`.
///
/// A paused rule gives its verdict only where no other rule objects. The host then records it, and does not enforce it.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct PausedRules {
    names: BTreeSet<String>,
}

impl PausedRules {
    pub fn contains(&self, rule: &str) -> bool {
        self.names.contains(rule)
    }

    /// Fails if one of them is not among the policy's rules.
    pub fn check_names(&self, known: &[&str]) -> Result<()> {
        let mut unknown = self.names.clone();
        for name in known {
            unknown.remove(*name);
        }
        unknown.first().map_or(Ok(()), |name| check_rule_name(name, known))
    }
}

pub fn check_rule_name(name: &str, known: &[&str]) -> Result<()> {
    if known.contains(&name) {
        return Ok(());
    }
    let known = known.join(", ");
    Err(Error::new(format!("there is no rule `{name}`; the rules are {known}")))
}
