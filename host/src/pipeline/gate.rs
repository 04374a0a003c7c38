//! The failure gate: a guest that is told of each failed run, and says whether it blocks the call.

use std::time::Instant;

use futures_util::future::join_all;
use serde_json::json;

use crate::catalog::Catalog;
use crate::model::{Branch, Cause, Failure, Note, OnFailure, Run};

pub struct Classified {
    pub branch: Branch,
    /// The records that the gate emitted.
    pub notes: Vec<Note>,
}

/// Asks the gate about one callback result: the JSON that says how a hook ended.
pub async fn classify(catalog: &Catalog, callback_result: &str, deadline: Instant) -> Result<Classified, Failure> {
    let gate = catalog.loader.guest(&catalog.gate()?, deadline).await?;
    let finished = gate.classify(callback_result, deadline).await;
    Ok(Classified {
        branch: finished.result?,
        notes: finished.services.notes,
    })
}

/// Gives a branch to each run that needs one.
pub async fn apply(catalog: &Catalog, runs: &mut [Run], deadline: Instant) {
    join_all(runs.iter_mut().map(|run| apply_to(catalog, run, deadline))).await;
}

async fn apply_to(catalog: &Catalog, run: &mut Run, deadline: Instant) {
    match run.failure().map(|failure| failure.cause) {
        // A mistake always blocks, and no gate is asked.
        Some(Cause::Config) => run.gate = Some(Branch::Schema),
        Some(cause) => {
            let given = ask(catalog, run, deadline).await;
            run.gate = Some(branch_for(run.on_failure, cause, given));
        }
        // The gate hears of such a script too, for its records, but cannot block it.
        None if run.script_exit_code == Some(0) && run.on_failure == OnFailure::Block => {
            ask(catalog, run, deadline).await;
            run.gate = Some(Branch::Allow);
        }
        None => {}
    }
}

/// Gives the gate's branch, and leaves its records or its fault in the run.
async fn ask(catalog: &Catalog, run: &mut Run, deadline: Instant) -> Option<Branch> {
    let callback_result = json!({
        "hookName": run.name,
        "onFailure": run.on_failure,
        "exitCode": run.failure().map_or(0, |failure| failure.exit_code),
        "timedOut": run.failure().is_some_and(|failure| failure.cause.timed_out()),
    });
    // A source's own gate is for that source's policies alone.
    let home = catalog.home_of(&run.name);
    let with_gate = if home.has_own_gate() { home } else { catalog };
    match classify(with_gate, &callback_result.to_string(), deadline).await {
        Ok(classified) => {
            run.gate_notes = classified.notes;
            Some(classified.branch)
        }
        // Not being compiled yet is no fault of the gate's, and nothing for a person to mend.
        Err(fault) if fault.cause == Cause::Compile => None,
        Err(fault) => {
            run.gate_fault = Some(fault.message);
            None
        }
    }
}

/// A gate may tighten `on_failure`, but never lifts `block`. If it has given no branch, `on_failure` applies directly.
fn branch_for(on_failure: OnFailure, cause: Cause, given: Option<Branch>) -> Branch {
    let direct = match on_failure {
        OnFailure::Continue => Branch::NotBlockMode,
        OnFailure::Block if cause.timed_out() => Branch::TimeoutBlock,
        OnFailure::Block => Branch::Block,
    };
    match given {
        Some(given) if given.blocks() || !direct.blocks() => given,
        _ => direct,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gate_can_only_tighten() {
        for (on_failure, cause, given, expected) in [
            (OnFailure::Continue, Cause::Trap, None, Branch::NotBlockMode),
            (OnFailure::Continue, Cause::Trap, Some(Branch::Allow), Branch::Allow),
            (OnFailure::Continue, Cause::Trap, Some(Branch::Block), Branch::Block),
            (OnFailure::Block, Cause::Trap, None, Branch::Block),
            (OnFailure::Block, Cause::Trap, Some(Branch::Allow), Branch::Block),
            (OnFailure::Block, Cause::Trap, Some(Branch::Schema), Branch::Schema),
            (
                OnFailure::Block,
                Cause::Fuel,
                Some(Branch::NotBlockMode),
                Branch::TimeoutBlock,
            ),
        ] {
            assert_eq!(
                branch_for(on_failure, cause, given),
                expected,
                "{on_failure:?} {cause} {given:?}"
            );
        }
    }
}
