use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Branch, Decision, Failure, Note, OnFailure, PolicyOutput};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Mode {
    #[default]
    Enforce,
    Observe,
    Off,
}

/// What a guest used, and what it wrote for its author.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub fuel: u64,
    pub memory: u64,
    pub log: String,
}

/// Why an enforced policy had no effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Exemption {
    Pause,
    Allow,
    /// The agent takes no notice of a wrapped script's exit 2 at this event.
    Ignored,
}

/// One policy's part in a call.
#[derive(Clone, Debug)]
pub struct Run {
    pub name: String,
    pub mode: Mode,
    pub on_failure: OnFailure,
    pub locked: bool,
    pub outcome: Result<PolicyOutput, Failure>,
    pub gate: Option<Branch>,
    pub exemption: Option<Exemption>,
    pub duration: Duration,
    /// `None` if no guest was started.
    pub usage: Option<Usage>,
    pub fuel_limit: Option<u64>,
    pub notes: Vec<Note>,
    /// What the gate emitted about this run, or why it could not judge it.
    pub gate_notes: Vec<Note>,
    pub gate_fault: Option<String>,
    pub sha256: Option<String>,
    pub config_sha256: Option<String>,
    /// Why the last good version ran.
    pub stale: Option<String>,
}

impl Run {
    pub fn new(name: &str, mode: Mode, on_failure: OnFailure, outcome: Result<PolicyOutput, Failure>) -> Self {
        Self {
            name: name.into(),
            mode,
            on_failure,
            locked: false,
            outcome,
            gate: None,
            exemption: None,
            duration: Duration::ZERO,
            usage: None,
            fuel_limit: None,
            notes: Vec::new(),
            gate_notes: Vec::new(),
            gate_fault: None,
            sha256: None,
            config_sha256: None,
            stale: None,
        }
    }

    /// Whether the outcome may change what the agent does.
    pub fn counts(&self) -> bool {
        self.mode == Mode::Enforce && self.exemption.is_none()
    }

    /// What this run alone would decide.
    pub fn decision(&self) -> Decision {
        match &self.outcome {
            Ok(output) => output.verdict.decision(),
            Err(_) if self.gate.is_some_and(Branch::blocks) => Decision::Blocked,
            Err(_) => Decision::Allowed,
        }
    }

    /// The verdict or the cause of failure, in one word.
    pub fn word(&self) -> &'static str {
        self.outcome
            .as_ref()
            .map_or_else(|failure| failure.cause.into_str(), |output| output.verdict.into_str())
    }

    /// The reason for the verdict, or the failure's message.
    pub fn message(&self) -> Option<&str> {
        self.outcome.as_ref().map_or_else(
            |failure| Some(failure.message.as_str()),
            |output| output.verdict.reason(),
        )
    }

    pub fn rule(&self) -> Option<&str> {
        self.outcome.as_ref().ok()?.rule.as_deref()
    }
}
