//! From the policies' outcomes to one answer. Pure.

mod fit;
use crate::agents::Event;
use crate::model::{Answer, Branch, Cause, Decision, Failure, Moment, Notice, OnFailure, Run, Verdict};
pub use fit::{carries_rewrite, fit};

/// What `on_failure` means with no gate to ask.
pub fn direct_branch(on_failure: OnFailure, failure: &Failure) -> Branch {
    match on_failure {
        _ if failure.cause == Cause::Config => Branch::Schema,
        OnFailure::Continue => Branch::NotBlockMode,
        OnFailure::Block if failure.cause.timed_out() => Branch::TimeoutBlock,
        OnFailure::Block => Branch::Block,
    }
}

/// A gate may tighten `on_failure`, but never lifts `block`.
pub fn gated_branch(on_failure: OnFailure, failure: &Failure, gate: Option<Branch>) -> Branch {
    let direct = direct_branch(on_failure, failure);
    gate.filter(|branch| branch.blocks() || !direct.blocks())
        .unwrap_or(direct)
}

/// Whether a run's outcome acts on this event.
pub fn takes_effect(event: &Event, run: &Run) -> bool {
    let moment = event.moment();
    run.counts()
        && match &run.outcome {
            // Objecting again would keep the agent going for ever.
            Ok(_) if moment == Moment::Stop && event.stop_hook_active => run.decision() == Decision::Allowed,
            Err(failure) if run.decision() == Decision::Blocked => {
                // A blocked prompt would keep the person from asking for help with a mistake.
                moment.precedes_tool() || moment == Moment::Prompt && failure.cause != Cause::Config
            }
            _ => true,
        }
}

/// `runs` are in order of name.
pub fn decide(event: &Event, runs: &[Run], call: &str) -> Answer {
    let mut answer = Answer::default();
    let mut reasons: Vec<(Decision, String)> = Vec::new();
    for run in runs.iter().filter(|run| run.counts()) {
        let (name, effective) = (&run.name, takes_effect(event, run));
        match &run.outcome {
            Ok(output) => {
                let reason = output.verdict.reason().filter(|_| effective);
                reasons.extend(reason.map(|reason| (run.decision(), format!("[{name}] {reason}"))));
                if !(event.moment() == Moment::Stop && event.stop_hook_active) {
                    answer.context.extend(output.context.iter().cloned());
                }
                answer.notices.extend(
                    output
                        .notices
                        .iter()
                        .map(|text| Notice::always(format!("[{name}] {text}"))),
                );
                answer.rewrite = answer.rewrite.or_else(|| output.rewrite.clone());
            }
            Err(failure) if effective && run.decision() == Decision::Blocked => {
                let text = format!("[{name}] blocks this because {}", explain(failure));
                answer.notices.push(Notice::always(format!("wasmhook: {text}")));
                reasons.push((Decision::Blocked, text));
            }
            Err(failure) => {
                let text = format!("wasmhook: [{name}] did not check this because {}", explain(failure));
                answer.warn(Notice::once(format!("{name} {}", failure.cause), text));
            }
        }
        if let Some(fault) = &run.gate_fault {
            let text = format!("wasmhook: on_failure was applied directly, since the failure gate failed: {fault}");
            answer.notices.push(Notice::once("gate", text));
        }
    }
    let failed = runs.iter().any(|run| run.counts() && run.outcome.is_err());
    let strictest = reasons.iter().map(|reason| reason.0).max().unwrap_or(Decision::Allowed);
    let mut lines: Vec<_> = reasons
        .into_iter()
        .filter(|reason| reason.0 == strictest)
        .map(|reason| reason.1)
        .collect();
    lines.push(format!("(wasmhook call {call})"));
    answer.verdict = match strictest {
        Decision::Blocked => Verdict::Deny(lines.join("\n")),
        Decision::Asked => Verdict::Ask(lines.join("\n")),
        Decision::Approved if !failed => Verdict::Approve(lines.join("\n")),
        Decision::Approved | Decision::Allowed => Verdict::Pass,
    };
    answer.rewrite.take_if(|_| strictest == Decision::Blocked);
    answer
}

fn explain(failure: &Failure) -> String {
    match failure.cause {
        Cause::Config => format!(
            "of a mistake in its configuration: {failure}\nA person must mend that, and can confirm it with `wasmhook check`."
        ),
        cause => format!("it failed ({}): {failure}", cause.into_str()),
    }
}
