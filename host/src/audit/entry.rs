//! Reading audit records.

use std::borrow::Cow;

use serde::Deserialize;

use super::Versioned;
use crate::model::{Decision, Mode};
use crate::util::clock;

/// The fields of a record that its readers go by. A later version's values pass through as text.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(default)]
    v: u64,
    #[serde(borrow)]
    pub time: Cow<'a, str>,
    #[serde(borrow)]
    pub call: Cow<'a, str>,
    pub kind: Kind,
    /// Only the first record of a call has it, and the user and the host.
    pub dir: Option<String>,
    pub user: Option<String>,
    pub host: Option<String>,
    pub agent: Option<String>,
    pub version: Option<String>,
    pub event: Option<String>,
    pub tool: Option<String>,
    pub subject: Option<String>,
    pub hook_name: Option<String>,
    pub rule: Option<String>,
    pub message: Option<String>,
    exemption: Option<String>,
    pub decision: Option<Decision>,
    pub enforced: Option<bool>,
    mode: Option<String>,
    pub gate: Option<String>,
    pub cause: Option<String>,
    pub duration_ms: Option<f64>,
    pub fuel: Option<u64>,
    pub fuel_limit: Option<u64>,
}

impl Versioned for Entry<'_> {
    fn version(&self) -> u64 {
        self.v
    }
}

impl Entry<'_> {
    /// Zero if it cannot be read.
    pub fn time_in_ms(&self) -> u64 {
        humantime::parse_rfc3339_weak(&self.time).map_or(0, clock::of)
    }

    /// `None` unless it is about a run that objected, and that had or could have had an effect.
    pub fn objection(&self) -> Option<Objection> {
        let (if_enforced, if_observed) = match self.decision? {
            Decision::Blocked => (Objection::Refused, Objection::WouldRefuse),
            Decision::Asked => (Objection::Asked, Objection::WouldAsk),
            Decision::Allowed | Decision::Approved => return None,
        };
        if matches!(self.exemption.as_deref(), Some("allow" | "pause")) {
            Some(Objection::Overridden)
        } else if self.was_observed() {
            Some(if_observed)
        } else {
            (self.enforced != Some(false)).then_some(if_enforced)
        }
    }

    pub fn was_observed(&self) -> bool {
        self.mode.as_deref() == Some(Mode::Observe.into_str())
    }
}

/// What came of a policy's denial or question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objection {
    Refused,
    Asked,
    /// Its policy is in observe mode.
    WouldRefuse,
    WouldAsk,
    /// `allow` or `pause` set it aside.
    Overridden,
}

#[derive(PartialEq, Deserialize, strum::Display, strum::EnumString)]
#[serde(from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Call,
    Decision,
    Db,
    Run,
    Http,
    Write,
    Event,
    Action,
    Session,
    Change,
    #[strum(default)]
    Unknown(String),
}

impl From<String> for Kind {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}
