//! Where the user's entry and a project's both fire, the project's directory judges the call once.
//!
//! In doubt it judges twice, and the second time on the first one's allowance and counts.

use std::thread;
use std::time::{Duration, Instant};

use super::{Call, Directory};
use crate::catalog::FIRST_COMPILE_WAIT;
use crate::model::{Answer, Cause, Moment, PROJECT_DIR, Run, Verdict};
use crate::pipeline::{Evaluation, Timetable};
use crate::project::Withheld;
use crate::services::Lookup;
use crate::state_folder::judged::{Judgement, Slot};

const POLL_INTERVAL: Duration = Duration::from_micros(250);
const SLOW_POLL_INTERVAL: Duration = Duration::from_millis(10);
/// An entry that lacks some grants lets one that may have them go first.
const HEAD_START: Duration = Duration::from_millis(100);
/// The other entry's watchdog ends it within this time after its deadline.
const OVERRUN: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Turn {
    /// Held until this entry has left its judgement. `None` if no other entry can learn of it.
    slot: Option<Slot>,
    /// What another entry has made of this same call.
    pub earlier: Option<Judgement>,
}

/// What this entry has made of the call.
pub struct Judged<'a> {
    pub evaluation: &'a Evaluation,
    pub answer: &'a Answer,
    pub withheld: &'a [Withheld],
    /// The policies whose allowance it has used up.
    pub allowed: &'a [String],
}

impl Turn {
    /// Waits while another entry is judging the call.
    pub fn take(call: &Call, directory: &Directory, lacks_grants: bool, may_run_programs: bool) -> Self {
        let dir = &directory.catalog.dir;
        let may_be_shared = directory.found_in.is_some() || dir.ends_with(PROJECT_DIR);
        if !may_be_shared || call.event.session.is_none() || call.event.fault.is_some() {
            return Self::default();
        }
        let Some(slot) = Slot::open(dir, &call.event) else {
            return Self::default();
        };
        let longest = if may_run_programs {
            Duration::MAX
        } else {
            FIRST_COMPILE_WAIT + directory.deadline + OVERRUN
        };
        // An entry that has no time to spare keeps half of its deadline for judging by itself.
        let half_time = Timetable::new(&call.clock, directory.deadline).half_time();
        let is_locked = call.clock.excuse(longest, |until| {
            if lacks_grants {
                thread::sleep(HEAD_START);
            }
            wait_for_lock(&slot, until.max(half_time))
        });
        if !is_locked {
            return Self::default();
        }
        let earlier = slot
            .take()
            .filter(|earlier| !earlier.seen_by.contains(&entry_name(call)));
        Self {
            slot: Some(slot),
            earlier,
        }
    }

    pub fn is_shared(&self) -> bool {
        self.slot.is_some()
    }

    /// Accepts the earlier judgement, and gives the verdict to repeat. Saying no twice does no harm, and holds if the
    /// other entry's reply is lost.
    pub fn follow(self, call: &Call) -> Verdict {
        let (Some(slot), Some(mut earlier)) = (self.slot, self.earlier) else {
            return Verdict::Pass;
        };
        earlier.seen_by.push(entry_name(call));
        slot.leave(&earlier).ok();
        match (earlier.denial, earlier.question) {
            (Some(reason), _) => Verdict::Deny(reason),
            (None, Some(reason)) => Verdict::Ask(reason),
            (None, None) => Verdict::Pass,
        }
    }

    /// Leaves this entry's judgement for the other, and lets that go on.
    pub fn leave(self, call: &Call, judged: &Judged<'_>) {
        let Some(slot) = self.slot else { return };
        let mut judgement = judged.to_judgement(call);
        judgement.seen_by = self.earlier.map(|earlier| earlier.seen_by).unwrap_or_default();
        judgement.seen_by.push(entry_name(call));
        slot.leave(&judgement).ok();
    }
}

impl Judged<'_> {
    fn to_judgement(&self, call: &Call) -> Judgement {
        let mut judgement = Judgement {
            call: call.id.clone(),
            is_whole: !self.evaluation.runs.iter().any(|run| self.lacked_something(run)),
            sends_back: self.answer.sends_back(),
            allowed: self.allowed.to_vec(),
            ..Judgement::default()
        };
        if !judgement.is_whole {
            for (policy, services) in &self.evaluation.services {
                let lookups = services.lookups.iter();
                let done = lookups.filter(|lookup| lookup.has_effect() && !lookup.was_cut_short());
                judgement.lookups.insert(policy.clone(), done.cloned().collect());
            }
        }
        // After a tool or at Stop, a second denial would only have the model read it twice.
        if call.event.moment().precedes_tool() || call.event.moment() == Moment::Prompt {
            match &self.answer.verdict {
                Verdict::Deny(reason) => judgement.denial = Some(reason.clone()),
                // Repeated without its new input, a question would be about the old one.
                Verdict::Ask(reason) if self.answer.rewrite.is_none() => judgement.question = Some(reason.clone()),
                _ => {}
            }
        }
        judgement
    }

    /// Whether another entry could do better by this policy.
    fn lacked_something(&self, run: &Run) -> bool {
        let was_not_compiled = run.failure().is_some_and(|failure| failure.cause == Cause::Compile);
        let lacked_grant = self.withheld.iter().any(|withheld| withheld.policy == run.name);
        let services = self.evaluation.services.get(&run.name);
        let lacked_time = services.is_some_and(|services| services.lookups.iter().any(Lookup::was_cut_short));
        was_not_compiled || lacked_grant || lacked_time
    }
}

fn wait_for_lock(slot: &Slot, until: Instant) -> bool {
    let began = Instant::now();
    loop {
        match slot.try_lock() {
            Ok(true) => return true,
            Ok(false) if Instant::now() < until => {}
            Ok(false) | Err(_) => return false,
        }
        let is_slow = began.elapsed() > SLOW_POLL_INTERVAL * 10;
        thread::sleep(if is_slow { SLOW_POLL_INTERVAL } else { POLL_INTERVAL });
    }
}

fn entry_name(call: &Call) -> String {
    let owner = if call.terms.finds_project { "user" } else { "project" };
    let agent = call.entry_agent.map_or("any", |agent| agent.name());
    format!("{owner} {agent}")
}
