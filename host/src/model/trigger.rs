//! When a policy runs.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::EventName;

/// An event that a policy asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub event: EventName,
    /// Tool patterns. Empty means every tool.
    pub tools: Vec<String>,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.event)?;
        if !self.tools.is_empty() {
            write!(f, "({})", self.tools.join(", "))?;
        }
        Ok(())
    }
}
