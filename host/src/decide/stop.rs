//! What is particular to Stop, where an objection keeps the agent working and a policy has only so many tries.

use super::participant::Participant;
use super::quoting::quote;
use super::{Situation, Waivers};
use crate::model::{Answer, Decision, Moment, Notice, Run};
use crate::util::text::cut_chars;

/// How much of a reason the person is shown when the agent stops in spite of it.
const MAX_SHOWN_CHARS: usize = 2000;

/// The policies that would keep the agent working, and so each need a try.
pub fn sending_back(situation: Situation<'_>, runs: &[Run], waivers: &Waivers) -> Vec<String> {
    if situation.event.moment() != Moment::Stop {
        return Vec::new();
    }
    let mut participants = Participant::all(situation, runs, waivers);
    participants.retain(|participant| sends_back(situation, participant));
    participants
        .iter()
        .map(|participant| participant.run.name.clone())
        .collect()
}

/// Tells the person what still fails when the agent stops, and notes where the agent allows fewer tries.
pub fn add_remarks(situation: Situation<'_>, participants: &[Participant<'_>], answer: &mut Answer) {
    if situation.event.moment() != Moment::Stop {
        return;
    }
    let agent_stops = !answer.sends_back();
    for participant in participants.iter().filter(|participant| participant.counts()) {
        let run = participant.run;
        let Some(reason) = objection(participant) else { continue };
        answer.degraded.extend(lower_limit(situation, run));
        if agent_stops && situation.has_no_try_left(run) {
            let reason = quote(&run.name, cut_chars(reason, MAX_SHOWN_CHARS));
            let text = format!("wasmhook: [{}] has no try left, and still objects: {reason}", run.name);
            answer.notices.push(Notice::always(text));
        }
    }
}

fn sends_back(situation: Situation<'_>, participant: &Participant<'_>) -> bool {
    if !participant.counts() || situation.has_no_try_left(participant.run) {
        return false;
    }
    let adds_context = participant
        .run
        .output()
        .is_some_and(|output| !output.context.is_empty());
    objection(participant).is_some() || (adds_context && situation.abilities.context)
}

/// A wrapped script has none: it speaks to the agent itself, and minds its own repeats.
fn objection<'a>(participant: &Participant<'a>) -> Option<&'a str> {
    let verdict = &participant.run.output()?.verdict;
    let is_policy = participant.run.script_exit_code.is_none();
    let objects = is_policy && verdict.decision() >= Decision::Asked && !participant.verdict_is_paused;
    verdict.reason().filter(|_| objects)
}

fn lower_limit(situation: Situation<'_>, run: &Run) -> Option<String> {
    let (limit, condition) = match (situation.abilities.stop_limit, situation.abilities.idle_stop_limit) {
        (Some(limit), _) => (limit, ""),
        (None, Some(limit)) => (limit, " with no tool call between"),
        (None, None) => return None,
    };
    let (agent, name, tries) = (situation.event.agent, &run.name, run.stop_tries);
    (tries > limit)
        .then(|| format!("{agent} is sent back at most {limit} times{condition}, and {name} has {tries} tries"))
}
