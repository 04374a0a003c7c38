//! A policy's own keys, kept between calls. Needs the `state` grant.

use std::time::Duration;

use crate::Result;
use crate::error::from_host;
use crate::host::state;

/// Which calls share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Those of one session of the agent.
    Session,
    /// All those in one project.
    Project,
}

impl Scope {
    fn to_host(self) -> state::Scope {
        match self {
            Self::Session => state::Scope::Session,
            Self::Project => state::Scope::Project,
        }
    }
}

/// The key's value, unless it is missing or has expired.
#[track_caller]
pub fn get(scope: Scope, key: &str) -> Result<Option<String>> {
    from_host(state::get(scope.to_host(), key))
}

/// Stores a value, which expires after `ttl`.
#[track_caller]
pub fn set(scope: Scope, key: &str, value: &str, ttl: Option<Duration>) -> Result<()> {
    from_host(state::set(scope.to_host(), key, value, ttl.map(millis)))
}

/// Adds atomically and gives the sum. A missing key counts as 0, and only then does `ttl` apply.
#[track_caller]
pub fn add(scope: Scope, key: &str, amount: i64, ttl: Option<Duration>) -> Result<i64> {
    from_host(state::add(scope.to_host(), key, amount, ttl.map(millis)))
}

/// Forgets a key.
#[track_caller]
pub fn remove(scope: Scope, key: &str) -> Result<()> {
    from_host(state::remove(scope.to_host(), key))
}

/// The keys that start so, in order, each with its value.
#[track_caller]
pub fn entries(scope: Scope, prefix: &str) -> Result<Vec<(String, String)>> {
    from_host(state::entries(scope.to_host(), prefix))
}

/// Forgets all the keys that start so.
#[track_caller]
pub fn clear(scope: Scope, prefix: &str) -> Result<()> {
    from_host(state::clear(scope.to_host(), prefix))
}

fn millis(ttl: Duration) -> u64 {
    ttl.as_millis().try_into().unwrap_or(u64::MAX)
}
