//! A team's own `failure-gate.wasm`, exported with [`export_gate!`](crate::export_gate).

/// What a failed hook means for the tool call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Branch {
    /// The callback result is malformed: blocked.
    Schema,
    /// The policy fails open: the call goes on.
    NotBlockMode,
    /// It ran out of time or fuel: blocked.
    TimeoutBlock,
    /// It exited 0: the call goes on.
    Allow,
    /// It failed: blocked.
    Block,
}

/// Classifies failures. A gate may tighten `on_failure`, but never lifts `block`.
pub trait Gate {
    /// Takes JSON text that should hold `hookName`, `onFailure`, `exitCode` and `timedOut`.
    fn classify(callback_result: &str) -> Branch;
}
