//! `stop_tries`: how often in a row a policy may keep the agent working.
//!
//! The host counts, since Gemini forgets that a Stop is a repeat as soon as a tool has run.

use std::io;
use std::path::Path;

use crate::agents::Event;
use crate::decide::{Situation, Waivers, sending_back};
use crate::model::{Moment, Run};
use crate::state_folder::tries::{self, Tries};

/// The tries of one directory, as they stand at a Stop.
pub struct StopCount<'a> {
    dir: &'a Path,
    situation: Situation<'a>,
    /// `None` if no policy has used one since the agent last stopped.
    tries: Option<Tries>,
}

impl<'a> StopCount<'a> {
    pub fn read(dir: &'a Path, situation: Situation<'a>) -> Self {
        let event = situation.event;
        let stored = (event.moment() == Moment::Stop).then(|| tries::read(dir, event));
        Self {
            dir,
            situation,
            tries: stored.flatten().filter(|tries| !has_stopped_since(tries, event)),
        }
    }

    /// The policies that have no try left.
    pub fn spent(&self, runs: &[Run]) -> Vec<String> {
        if self.situation.event.moment() != Moment::Stop {
            return Vec::new();
        }
        let spent = runs.iter().filter(|run| self.is_spent(run));
        spent.map(|run| run.name.clone()).collect()
    }

    /// Uses a try for each policy that has one and would send the agent back.
    pub fn claim(self, runs: &[Run], waivers: &Waivers) -> io::Result<()> {
        let spent = self.spent(runs);
        let situation = Situation {
            spent: &spent,
            ..self.situation
        };
        let claimants = sending_back(situation, runs, waivers);
        // Only a payload that is written by hand has no session. One try needs no count there: it says if it is a repeat.
        let needs_count = situation.event.session.is_some() || runs.iter().any(|run| run.stop_tries > 1);
        if claimants.is_empty() || !needs_count {
            return Ok(());
        }
        let mut tries = self.tries.unwrap_or_default();
        for policy in claimants {
            let used = tries.used.entry(policy).or_default();
            if used.call != situation.call_id {
                used.count += 1;
                used.call = situation.call_id.into();
            }
        }
        tries.turn = situation.event.turn.clone();
        tries.was_let_stop = false;
        tries::write(self.dir, situation.event, &mut tries)
    }

    /// Lets the count start again at the agent's next first Stop.
    pub fn note_let_stop(self) {
        if let Some(mut tries) = self.tries
            && !tries.was_let_stop
        {
            tries.was_let_stop = true;
            // If this is lost, the policies only have fewer tries.
            tries::write(self.dir, self.situation.event, &mut tries).ok();
        }
    }

    fn is_spent(&self, run: &Run) -> bool {
        let Some(tries) = &self.tries else {
            // Another hook has sent the agent back. As in release 0.1, a policy with one try then stands aside.
            return self.situation.event.stop_hook_active && run.stop_tries == 1;
        };
        let allowed = run
            .stop_tries
            .min(self.situation.abilities.stop_limit.unwrap_or(u32::MAX));
        let used = tries.used.get(&run.name);
        used.is_some_and(|used| used.count >= allowed && used.call != self.situation.call_id)
    }
}

/// Whether the count is an old one: we let the agent stop, or a new turn has begun. If the payload says that this Stop is
/// a repeat, another hook has kept the agent working, and the count goes on.
fn has_stopped_since(tries: &Tries, event: &Event) -> bool {
    !event.stop_hook_active && (tries.was_let_stop || tries.turn != event.turn)
}
