//! `once`: a rule that speaks once in a session, or once for each state of the files that have changed.

use serde::Deserialize;
use wasmhook_sdk::Result;
use wasmhook_sdk::state::{self, Scope};

use crate::call::Call;
use crate::project;
use crate::rule::Rule;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Once {
    Session,
    Change,
}

/// A rule's right to act in this call.
pub enum Claim {
    Always,
    Session { key: String },
    Change { key: String, fingerprint: String },
}

impl Claim {
    /// `None` if the rule has acted already.
    pub fn make(rule: &Rule, call: &Call<'_>) -> Result<Option<Self>> {
        let key = format!("once\n{}", rule.name);
        Ok(match rule.once {
            None => Some(Self::Always),
            // Claimed first, so that of two calls at the same time only one speaks.
            Some(Once::Session) => (state::add(Scope::Session, &key, 1, None)? == 1).then_some(Self::Session { key }),
            Some(Once::Change) => {
                let fingerprint = project::fingerprint(&project::changed_files(call, &rule.when.changed)?)?;
                let is_new = state::get(Scope::Project, &key)?.as_ref() != Some(&fingerprint);
                is_new.then_some(Self::Change { key, fingerprint })
            }
        })
    }

    /// The rule has spoken, or its program has passed.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::Change { key, fingerprint } => state::set(Scope::Project, &key, &fingerprint, None),
            Self::Always | Self::Session { .. } => Ok(()),
        }
    }

    /// Its program could not run, so that the next call tries again.
    pub fn give_back(self) -> Result<()> {
        match self {
            Self::Session { key } => state::remove(Scope::Session, &key),
            Self::Always | Self::Change { .. } => Ok(()),
        }
    }
}
