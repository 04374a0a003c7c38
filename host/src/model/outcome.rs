use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Decision;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    #[default]
    Pass,
    Approve(String),
    Ask(String),
    Deny(String),
}

impl Verdict {
    pub fn decision(&self) -> Decision {
        match self {
            Self::Pass => Decision::Allowed,
            Self::Approve(_) => Decision::Approved,
            Self::Ask(_) => Decision::Asked,
            Self::Deny(_) => Decision::Blocked,
        }
    }

    pub fn word(&self) -> &'static str {
        ["pass", "approve", "ask", "deny"][self.decision() as usize]
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Pass => None,
            Self::Approve(reason) | Self::Ask(reason) | Self::Deny(reason) => Some(reason),
        }
    }
}

/// A policy's verdict, and what it said beside it.
#[derive(Clone, Debug, Default)]
pub struct PolicyOutput {
    pub verdict: Verdict,
    pub rule: Option<String>,
    pub context: Vec<String>,
    pub notices: Vec<String>,
    pub rewrite: Option<Box<RawValue>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Error,
    Trap,
    Memory,
    Fuel,
    Timeout,
    Compile,
    Load,
    Input,
    Config,
}

impl Cause {
    pub fn word(self) -> &'static str {
        [
            "error", "trap", "memory", "fuel", "timeout", "compile", "load", "input", "config",
        ][self as usize]
    }

    pub fn timed_out(self) -> bool {
        matches!(self, Self::Fuel | Self::Timeout | Self::Compile)
    }
}

/// Anything that leaves no verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub exit_code: i32,
    pub message: String,
}

impl From<crate::util::mistake::Mistake> for Failure {
    fn from(mistake: crate::util::mistake::Mistake) -> Self {
        Self::new(Cause::Config, mistake.to_string())
    }
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        let exit_code = match cause {
            Cause::Error => 1,
            Cause::Input => 65,
            Cause::Config => 78,
            Cause::Fuel | Cause::Timeout | Cause::Compile => 124,
            Cause::Load => 126,
            Cause::Trap => 134,
            Cause::Memory => 137,
        };
        Self {
            cause,
            exit_code,
            message: message.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    Observe,
    Off,
}

impl Mode {
    pub fn word(self) -> &'static str {
        ["enforce", "observe", "off"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Continue,
    Block,
}

/// What the failure gate made of a callback result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Branch {
    Schema,
    NotBlockMode,
    TimeoutBlock,
    Allow,
    Block,
}

impl Branch {
    pub fn word(self) -> &'static str {
        ["schema", "not_block_mode", "timeout_block", "allow", "block"][self as usize]
    }

    pub fn blocks(self) -> bool {
        !matches!(self, Self::NotBlockMode | Self::Allow)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    Error,
    Denied,
}

impl Status {
    pub fn word(self) -> &'static str {
        ["success", "error", "denied"][self as usize]
    }
}

/// Something that a run leaves for the audit log, even if it then fails.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Note {
    Db {
        database: String,
        request: String,
        status: Status,
        duration_ms: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<String>,
    },
    Event {
        name: String,
        data: Box<RawValue>,
    },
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
            .map_or_else(|failure| failure.cause.word(), |output| output.verdict.word())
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
