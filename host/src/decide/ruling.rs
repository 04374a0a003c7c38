//! The result of [`decide`](super::decide).

use serde::Serialize;

use crate::model::{Answer, Decision, Mode};

pub struct Ruling {
    /// What the agent is told. It asks for nothing that the agent cannot do.
    pub answer: Answer,
    /// Who stopped the call, if it is one that a person could let through and have tried again.
    pub refusal: Option<Refusal>,
    /// What came of each run, in the order of the runs.
    pub enforcement: Vec<Enforcement>,
    /// For the call's audit record: what happened or, unless `enforced`, what would have.
    pub decision: Decision,
    pub enforced: bool,
    /// The strictest of all the runs, whether or not they count.
    pub strictest: Decision,
}

/// What came of one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Enforcement {
    /// The mode that it ran in.
    pub mode: Mode,
    pub exemption: Option<Exemption>,
    /// Its outcome acted on the call.
    pub enforced: bool,
}

impl Enforcement {
    /// Whether the run had a say, though its outcome may mean nothing at this event.
    pub fn counts(self) -> bool {
        self.mode == Mode::Enforce && self.exemption.is_none()
    }
}

/// Why a policy that is configured to enforce had no say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Exemption {
    Pause,
    Allow,
    /// The agent takes no notice of a wrapped script's exit 2 at this event.
    Ignored,
}

/// The policies that stop a call, by name.
#[derive(Debug, Default, PartialEq)]
pub struct Refusal {
    pub liftable: Vec<String>,
    pub locked: Vec<String>,
}

impl Refusal {
    pub(super) fn add(&mut self, policy: &str, is_locked: bool) {
        let names = if is_locked {
            &mut self.locked
        } else {
            &mut self.liftable
        };
        names.push(policy.into());
    }

    /// Whether `wasmhook allow` can let the call through.
    pub fn is_liftable(&self) -> bool {
        self.locked.is_empty() && !self.liftable.is_empty()
    }
}
