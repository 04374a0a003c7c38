//! Merges the runs that count into one answer, in which the strictest verdict wins.

use serde_json::value::RawValue;

use super::participant::Participant;
use super::quoting::quote;
use super::{Exemption, Situation, carries_rewrite};
use crate::model::{Answer, Cause, Decision, Failure, Notice, PolicyOutput, Verdict};

/// One run's line in the reason that the model is given.
struct Reason {
    decision: Decision,
    text: String,
}

struct Merger<'a> {
    situation: Situation<'a>,
    answer: Answer,
    reasons: Vec<Reason>,
    any_failed: bool,
}

pub fn merge(situation: Situation<'_>, participants: &[Participant<'_>]) -> Answer {
    let mut merger = Merger {
        situation,
        answer: Answer::default(),
        reasons: Vec::new(),
        any_failed: false,
    };
    for participant in participants.iter().filter(|participant| participant.counts()) {
        match &participant.run.outcome {
            Ok(output) => merger.add_output(participant, output),
            Err(failure) => merger.add_failure(participant, failure),
        }
        if let Some(fault) = &participant.run.gate_fault {
            let text = format!("wasmhook: on_failure was applied directly, since the failure gate failed: {fault}");
            merger.answer.notices.push(Notice::once("gate", text));
        }
    }
    let verdict = merger.verdict();
    let rewrite = if verdict.is_denial() {
        None
    } else {
        find_rewrite(situation, participants)
    };
    Answer {
        verdict,
        rewrite,
        ..merger.answer
    }
}

impl Merger<'_> {
    fn add_output(&mut self, participant: &Participant<'_>, output: &PolicyOutput) {
        let name = &participant.run.name;
        if participant.takes_effect()
            && let Some(reason) = output.verdict.reason()
        {
            self.reasons.push(Reason {
                decision: output.verdict.decision(),
                text: format!("[{name}] {}", quote(name, reason)),
            });
        }
        // At Stop, context keeps the agent working just as a denial does.
        if !self.situation.is_repeated_stop() {
            self.answer.context.extend_from_slice(&output.context);
        }
        for text in &output.notices {
            self.answer
                .notices
                .push(Notice::always(format!("[{name}] {}", quote(name, text))));
        }
    }

    fn add_failure(&mut self, participant: &Participant<'_>, failure: &Failure) {
        self.any_failed = true;
        let name = &participant.run.name;
        if participant.takes_effect() && participant.run.decision() == Decision::Blocked {
            let text = format!("[{name}] blocks this because {}", explain(name, failure));
            self.answer.notices.push(Notice::always(format!("wasmhook: {text}")));
            self.reasons.push(Reason {
                decision: Decision::Blocked,
                text,
            });
        } else {
            let text = format!(
                "wasmhook: [{name}] did not check this because {}",
                explain(name, failure)
            );
            self.answer
                .warn(Notice::once(format!("{name} {}", failure.cause), text));
        }
    }

    fn verdict(&self) -> Verdict {
        let strictest = self
            .reasons
            .iter()
            .map(|reason| reason.decision)
            .max()
            .unwrap_or(Decision::Allowed);
        let mut text = String::new();
        for reason in self.reasons.iter().filter(|reason| reason.decision == strictest) {
            text += &reason.text;
            text += "\n";
        }
        text += &format!("(wasmhook call {})", self.situation.call_id);
        match strictest {
            Decision::Blocked => Verdict::Deny(text),
            Decision::Asked => Verdict::Ask(text),
            // A policy that failed might have objected, so the agent's own prompt must stay.
            Decision::Approved if self.any_failed => Verdict::Pass,
            Decision::Approved => Verdict::Approve(text),
            Decision::Allowed => Verdict::Pass,
        }
    }
}

fn find_rewrite(situation: Situation<'_>, participants: &[Participant<'_>]) -> Option<Box<RawValue>> {
    for participant in participants {
        // An allowance lifts a policy's objection, but not its rewrite: that is the input which the others judged.
        let may_rewrite = participant.counts() || participant.exemption == Some(Exemption::Allow);
        if may_rewrite
            && let Some(output) = participant.run.output()
            && let Some(input) = &output.rewrite
        {
            // Where the policy's own verdict cannot carry its rewrite, the others judged the old input. Their
            // approval must not carry one that they have not seen.
            let abilities = situation.abilities;
            let is_unjudged =
                abilities.rewrite && !carries_rewrite(situation.event.moment(), abilities, &output.verdict);
            return if is_unjudged { None } else { Some(input.clone()) };
        }
    }
    None
}

fn explain(policy: &str, failure: &Failure) -> String {
    let message = quote(policy, &failure.message);
    match failure.cause {
        Cause::Config => format!(
            "of a mistake in its configuration: {message}\nA person must mend that, and can confirm it with `wasmhook check`."
        ),
        cause => format!("it failed ({cause}): {message}"),
    }
}
