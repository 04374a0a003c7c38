//! The hook's own variables. Needs each name in the `env` grant.

use crate::Result;
use crate::error::from_host;
use crate::host::env;

/// `None` if it is not set. wasmhook's `.env` is not read.
#[track_caller]
pub fn get(name: &str) -> Result<Option<String>> {
    from_host(env::get(name))
}
