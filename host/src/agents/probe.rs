//! The call that `doctor` sends through an agent's entry, to see that it arrives.

use std::path::Path;

use super::Event;
use crate::util::digest;

pub const SESSION: &str = "wasmhook-doctor-probe";

pub fn is_probe(event: &Event) -> bool {
    event.session.as_deref() == Some(SESSION)
}

/// What the hook replies, which shows that this policy directory was reached.
pub fn receipt(dir: &Path) -> String {
    format!("the probe reached {}", digest::of_path(dir))
}
