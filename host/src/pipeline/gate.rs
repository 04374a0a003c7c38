//! Hands failures to the `failure-gate` guest.

use std::time::Instant;

use futures_util::future::join_all;
use serde_json::json;

use crate::catalog::Catalog;
use crate::decide::gated_branch;
use crate::model::{Branch, Cause, Failure, Note, OnFailure, Run};

/// The gate's branch for one callback result, and the records that it emitted.
pub async fn classify(
    catalog: &Catalog,
    callback_result: &str,
    until: Instant,
) -> Result<(Branch, Vec<Note>), Failure> {
    let finished = catalog
        .loader
        .guest(&catalog.gate()?, until)
        .await?
        .classify(callback_result, until)
        .await;
    Ok((finished.result?, finished.services.notes))
}

/// Gives each failed run its branch. So too a wrapped script that exited 0 under `block`, which comes marked `allow`.
pub async fn gate_failures(catalog: &Catalog, runs: impl Iterator<Item = &mut Run>, until: Instant) {
    let gate = async |run: &mut Run| {
        let failure = run.outcome.as_ref().err();
        let mut branch = None;
        if failure.is_none_or(|failure| failure.cause != Cause::Config) {
            match classify(catalog, &callback_result(&run.name, run.on_failure, failure), until).await {
                Ok((given, notes)) => (branch, run.gate_notes) = (Some(given), notes),
                // Not being compiled yet is no fault of the gate's, and nothing for a person to mend.
                Err(fault) => run.gate_fault = (fault.cause != Cause::Compile).then_some(fault.message),
            }
        }
        run.gate = failure
            .map(|failure| gated_branch(run.on_failure, failure, branch))
            .or(run.gate);
    };
    join_all(runs.filter(|run| run.outcome.is_err() || run.gate.is_some()).map(&gate)).await;
}

fn callback_result(name: &str, on_failure: OnFailure, failure: Option<&Failure>) -> String {
    let (exit_code, timed_out) = failure.map_or((0, false), |failure| (failure.exit_code, failure.cause.timed_out()));
    json!({ "hookName": name, "onFailure": on_failure, "exitCode": exit_code, "timedOut": timed_out }).to_string()
}
