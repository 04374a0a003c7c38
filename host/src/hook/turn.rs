//! Where the user's entry and a project's both fire, the project's directory judges the call once.
//!
//! In doubt it judges twice, and the second time on the first one's allowance and counts.

use std::thread;
use std::time::{Duration, Instant};

use super::{Call, Directory, FIRST_COMPILE_WAIT};
use crate::model::PROJECT_DIR;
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

impl Turn {
    /// Waits while another entry is judging the call.
    pub fn take(call: &Call, directory: &Directory, lacks_grants: bool) -> Self {
        let dir = &directory.catalog.dir;
        let may_be_shared = directory.found_in.is_some() || dir.ends_with(PROJECT_DIR);
        if !may_be_shared || call.event.session.is_none() || call.event.fault.is_some() {
            return Self::default();
        }
        let Some(slot) = Slot::open(dir, &call.event) else {
            return Self::default();
        };
        let longest = FIRST_COMPILE_WAIT + directory.deadline + OVERRUN;
        // An entry that has no time to spare keeps half of its deadline for judging by itself.
        let half_time = call.clock.timetable(directory.deadline).compile_wait().with_fallback;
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

    /// Leaves a judgement for the other entry, and lets that go on.
    pub fn end(self, call: &Call, mut judgement: Judgement) {
        let Some(slot) = self.slot else { return };
        judgement
            .seen_by
            .extend(self.earlier.into_iter().flat_map(|earlier| earlier.seen_by));
        judgement.seen_by.push(entry_name(call));
        slot.leave(&judgement).ok();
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
