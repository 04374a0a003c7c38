use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Verdict;
use crate::util::text::printable;

/// In order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allowed,
    Approved,
    Asked,
    Blocked,
}

impl Decision {
    pub fn word(self) -> &'static str {
        ["allowed", "approved", "asked", "blocked"][self as usize]
    }
}

/// Text for the person.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    /// Notices with the same key are shown once in a session.
    pub once: Option<String>,
}

impl Notice {
    pub fn always(text: String) -> Self {
        Self { text, once: None }
    }

    pub fn once(key: String, text: String) -> Self {
        Self { text, once: Some(key) }
    }
}

/// What all the policies together tell the agent.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub verdict: Verdict,
    pub context: Vec<String>,
    pub notices: Vec<Notice>,
    pub rewrite: Option<Box<RawValue>>,
    /// Lines for standard error.
    pub warnings: Vec<String>,
    /// What the agent could not do.
    pub degraded: Vec<String>,
}

impl Answer {
    /// All that the person is told, safe for a terminal.
    pub fn message(&self) -> Option<String> {
        let notices: Vec<&str> = self.notices.iter().map(|notice| notice.text.as_str()).collect();
        (!notices.is_empty()).then(|| printable(&notices.join("\n")))
    }
}

/// An answer in an agent's dialect.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
    /// The reply refuses something, whatever its exit code.
    #[serde(skip)]
    pub refuses: bool,
}
