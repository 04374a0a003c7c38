//! The `count` condition: more than so many matches within a sliding time.

use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use wasmhook_sdk::Result;
use wasmhook_sdk::state::{self, Scope};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Count {
    pub more_than: u16,
    #[serde(deserialize_with = "duration")]
    within: Duration,
    scope: Option<Scope>,
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(from)?;
    humantime::parse_duration(&text).map_err(|error| D::Error::custom(format!("`within`: {error}")))
}

impl Count {
    /// Counts this call, unless it is one too many.
    ///
    /// Each call takes the next of `more_than` slots in a ring, and a slot is free again after `within`.
    /// So the window slides, and calls at the same time cannot share a slot.
    pub fn is_exceeded(&self, rule: &str) -> Result<bool> {
        let scope = self.scope.unwrap_or(Scope::Project);
        let turn = state::add(scope, rule, 1, None)?;
        let slot = turn.rem_euclid(self.more_than.into());
        let claims = state::add(scope, &format!("{rule} {slot}"), 1, Some(self.within))?;
        let was_taken = claims > 1;
        if was_taken {
            // The next call tries the same slot, which is the first to come free.
            state::add(scope, rule, -1, None)?;
        }
        Ok(was_taken)
    }
}
