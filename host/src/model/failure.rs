//! A run that leaves no verdict, and what that means for the call.

use serde::{Deserialize, Serialize};

use crate::util::mistake::Mistake;

/// The cache stores a cause by its position, so a new one goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Cause {
    /// The policy itself returned an error.
    Error,
    /// It crashed, or passed a cap.
    Trap,
    Memory,
    Fuel,
    Timeout,
    /// Its module is still being compiled.
    Compile,
    Load,
    /// The payload could not be read.
    Input,
    /// There is a mistake in its configuration.
    Config,
}

impl Cause {
    pub fn timed_out(self) -> bool {
        matches!(self, Self::Fuel | Self::Timeout | Self::Compile)
    }

    /// The code that a script would have ended with, for the audit log and the failure gate.
    fn exit_code(self) -> i32 {
        match self {
            Self::Error => 1,
            Self::Input => 65,
            Self::Config => 78,
            Self::Fuel | Self::Timeout | Self::Compile => 124,
            Self::Load => 126,
            Self::Trap => 134,
            Self::Memory => 137,
        }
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

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            exit_code: cause.exit_code(),
            message: message.into(),
        }
    }
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        Self::new(Cause::Config, mistake.to_string())
    }
}

/// What the operator wants to happen when a policy fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Continue,
    Block,
}

/// The ruling of the failure gate, the guest that says whether a failed run blocks the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Branch {
    /// The configuration, or the gate's input, is malformed.
    Schema,
    /// `on_failure` is `continue`.
    NotBlockMode,
    TimeoutBlock,
    /// A wrapped script under `on_failure = "block"` exited 0.
    Allow,
    Block,
}

impl Branch {
    pub fn blocks(self) -> bool {
        !matches!(self, Self::NotBlockMode | Self::Allow)
    }
}
