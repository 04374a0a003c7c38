//! From the runs of one call to what comes of them. Pure: the reply and the audit records only read the result.

mod combine;
mod fit;
mod merge;
mod participant;
mod quoting;
mod ruling;
mod shares;
mod stop;
#[cfg(test)]
mod tests;
mod waivers;

pub use combine::combine;
pub use fit::carries_rewrite;
pub use ruling::{Enforcement, Exemption, Refusal, Ruling};
pub use stop::sending_back;
pub use waivers::Waivers;

use crate::agents::Event;
use crate::model::{Abilities, Decision, Moment, Notice, Run, Verdict};
use participant::Participant;

/// What the decision depends on besides the runs and the waivers.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// The reason that the model is given ends with this, so that a person can find the call.
    pub call_id: &'a str,
    pub event: &'a Event,
    pub abilities: Abilities,
    /// The runs of another policy directory, whose texts go into the same reply.
    pub other_runs: &'a [Run],
    /// At Stop, the policies that may not keep the agent working any more.
    pub spent: &'a [String],
}

impl<'a> Situation<'a> {
    pub fn new(call_id: &'a str, event: &'a Event) -> Self {
        Self {
            call_id,
            event,
            abilities: event.abilities(),
            other_runs: &[],
            spent: &[],
        }
    }

    /// The last line of a reason.
    fn signature(self) -> String {
        format!("(wasmhook call {})", self.call_id)
    }

    /// A denial here refuses something that a person can ask the agent to try again.
    fn can_be_retried(self) -> bool {
        let moment = self.event.moment();
        self.abilities.block && (moment.precedes_tool() || moment == Moment::Prompt)
    }

    fn has_no_try_left(self, run: &Run) -> bool {
        self.spent.contains(&run.name)
    }
}

/// `runs` are in the order that their reasons are to be given in.
pub fn decide(situation: Situation<'_>, runs: &[Run], waivers: &Waivers) -> Ruling {
    // Set aside the runs that only observe, are paused, or that the person has allowed this call past.
    let mut participants = Participant::all(situation, runs, waivers);
    let refusal = find_refusal(situation, &participants);
    let has_allowance = refusal.is_liftable() && refusal.liftable.iter().all(|name| waivers.allowed.contains(name));
    if has_allowance {
        for participant in participants.iter_mut().filter(|participant| participant.refuses()) {
            participant.exemption = Some(Exemption::Allow);
        }
    }

    // The strictest of the others wins, within what the agent can do.
    let mut merged = merge::merge(situation, &participants);
    let stranded_by = stranded_rewriter(situation, &participants);
    if has_allowance && stranded_by.is_some() {
        // The person has allowed the input as it came.
        merged.rewrite = None;
    } else if let Some(rewriter) = stranded_by.filter(|_| !merged.verdict.is_denial()) {
        merged = fit::refuse_stranded_rewrite(situation, &rewriter.name, merged);
    }
    let mut answer = fit::fit(situation.event, situation.abilities, merged);
    stop::add_remarks(situation, &participants, &mut answer);
    if has_allowance {
        let names = refusal.liftable.join(", ");
        answer.notices.push(Notice::always(format!(
            "wasmhook: let past {names} once, as you allowed."
        )));
    }
    let is_refused = answer.verdict.is_denial() && situation.can_be_retried() && !has_allowance;

    // Where no run had an effect, the log says what would have happened.
    let enforcement: Vec<Enforcement> = participants.iter().map(Participant::enforcement).collect();
    let strictest = runs.iter().map(Run::decision).max().unwrap_or(Decision::Allowed);
    let answer_acts = answer.verdict != Verdict::Pass;
    let any_run_acted = enforcement.iter().any(|of_run| of_run.enforced);
    let enforced = answer_acts || any_run_acted;
    Ruling {
        decision: if enforced { answer.verdict.decision() } else { strictest },
        enforced,
        strictest,
        refusal: is_refused.then_some(refusal),
        enforcement,
        answer,
    }
}

/// The policies that an allowance has to cover to let this call through. `None` if none could, or none is needed.
///
/// An allowance is good for one call, so the caller claims it first and passes it to [`decide`] among the waivers.
pub fn allowance_needed(situation: Situation<'_>, runs: &[Run], waivers: &Waivers) -> Option<Vec<String>> {
    let refusal = find_refusal(situation, &Participant::all(situation, runs, waivers));
    refusal.is_liftable().then_some(refusal.liftable)
}

fn find_refusal<'a>(situation: Situation<'a>, participants: &[Participant<'a>]) -> Refusal {
    let mut refusal = Refusal::default();
    if !situation.can_be_retried() {
        return refusal;
    }
    for participant in participants.iter().filter(|participant| participant.refuses()) {
        let run = participant.run;
        // A lock forbids lifting a denial. It does not forbid answering a question.
        refusal.add(&run.name, run.locked && run.decision() == Decision::Blocked);
    }
    if let Some(rewriter) = stranded_rewriter(situation, participants) {
        refusal.add(&rewriter.name, rewriter.locked);
    }
    refusal
}

/// The run whose new input can only travel inside an approval, which the others withhold without refusing the call.
fn stranded_rewriter<'a>(situation: Situation<'a>, participants: &[Participant<'a>]) -> Option<&'a Run> {
    let rewriter = merge::rewriter(situation, participants).filter(|_| situation.abilities.rewrite)?;
    let mut others = participants.to_vec();
    others.retain(|participant| !participant.refuses());
    let verdict = merge::merge(situation, &others).verdict;
    let is_carried = carries_rewrite(situation.event.moment(), situation.abilities, &verdict);
    (!is_carried).then_some(rewriter)
}
