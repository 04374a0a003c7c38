//! The calls that some policy did not simply allow.

use serde::Serialize;

use super::newest::{Listed, size_of};
use super::{shown, shown_if_some};
use crate::audit::{Counts, JudgedCall, JudgedRun, Objection};
use crate::util::clock;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Refused,
    Asked,
    Failed,
    Observed,
    Overridden,
}

#[derive(Serialize)]
pub struct ListedCall {
    time: String,
    call: String,
    user: Option<String>,
    host: Option<String>,
    agent: Option<String>,
    dir: Option<String>,
    event: Option<String>,
    tool: Option<String>,
    subject: Option<String>,
    outcomes: Vec<Outcome>,
    verdicts: Vec<ListedVerdict>,
}

#[derive(Serialize)]
struct ListedVerdict {
    policy: String,
    rule: Option<String>,
    outcome: Outcome,
    message: Option<String>,
    cause: Option<String>,
}

impl ListedCall {
    pub fn of(call: &JudgedCall, counts: Counts) -> Option<Self> {
        let verdicts: Vec<ListedVerdict> = call.runs.iter().filter_map(ListedVerdict::of).collect();
        if verdicts.is_empty() {
            return None;
        }
        let mut outcomes = Vec::new();
        for (outcome, count) in [
            (Outcome::Refused, counts.refused),
            (Outcome::Asked, counts.asked),
            (Outcome::Failed, counts.failed),
            (Outcome::Observed, counts.observed()),
            (Outcome::Overridden, counts.overridden),
        ] {
            if count > 0 {
                outcomes.push(outcome);
            }
        }
        let caller = call.caller();
        Some(Self {
            time: clock::rfc3339(call.time),
            call: shown(&caller.call),
            user: shown_if_some(&caller.user),
            host: shown_if_some(&caller.host),
            agent: shown_if_some(&caller.agent),
            dir: shown_if_some(&caller.dir),
            event: shown_if_some(&caller.event),
            tool: shown_if_some(&caller.tool),
            subject: shown_if_some(&caller.subject),
            outcomes,
            verdicts,
        })
    }
}

impl ListedVerdict {
    fn of(run: &JudgedRun) -> Option<Self> {
        let outcome = match run.objection {
            _ if run.cause.is_some() => Outcome::Failed,
            Some(Objection::Refused) => Outcome::Refused,
            Some(Objection::Asked) => Outcome::Asked,
            Some(Objection::WouldRefuse | Objection::WouldAsk) => Outcome::Observed,
            Some(Objection::Overridden) => Outcome::Overridden,
            None => return None,
        };
        Some(Self {
            policy: shown(&run.policy),
            rule: shown_if_some(&run.rule),
            outcome,
            message: shown_if_some(&run.message),
            cause: shown_if_some(&run.cause),
        })
    }
}

impl Listed for ListedCall {
    fn time(&self) -> &str {
        &self.time
    }

    fn size(&self) -> usize {
        let of_verdict = |one: &ListedVerdict| 100 + one.policy.len() + size_of(&[&one.rule, &one.message]);
        size_of(&[&self.dir, &self.tool, &self.subject]) + self.verdicts.iter().map(of_verdict).sum::<usize>()
    }
}
