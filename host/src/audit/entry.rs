//! Reading audit records.

use std::borrow::Cow;

use serde::Deserialize;

use super::Versioned;
use crate::model::{Decision, Mode};

/// The fields of a record that `log` and `stats` go by. A later version's values pass through as text.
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
    /// Only the first record of a call has it.
    pub dir: Option<String>,
    pub hook_name: Option<String>,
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
    pub fn was_observed(&self) -> bool {
        self.mode.as_deref() == Some(Mode::Observe.into_str())
    }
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
    #[strum(default)]
    Unknown(String),
}

impl From<String> for Kind {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}
