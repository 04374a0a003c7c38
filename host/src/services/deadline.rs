//! When one policy's run must end. A wait that is no failure, as for a granted program, puts that off.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::util::call_clock::{CallClock, Wait};

/// Left to a guest after a wait that has used up its time, so that it can still say what happened.
const TIME_TO_ANSWER: Duration = Duration::from_millis(250);

/// Its copies all move together.
#[derive(Clone)]
pub struct Deadline {
    ends: Arc<Mutex<Ends>>,
}

struct Ends {
    /// By the policy's own `timeout`.
    own: Instant,
    /// By its share of the call's deadline.
    share: Instant,
    /// In the place of both, during a pause.
    paused: Option<Instant>,
}

/// Stops the policy's time until it is dropped.
pub struct Pause {
    deadline: Deadline,
    wait: Wait,
    began: Instant,
    /// How long the wait may take. It is less than was asked for if the hook entry allows no more.
    pub allowed: Duration,
}

impl Deadline {
    pub fn at(end: Instant) -> Self {
        Self::new(end, end)
    }

    pub fn new(own: Instant, share: Instant) -> Self {
        let ends = Ends {
            own,
            share,
            paused: None,
        };
        Self {
            ends: Arc::new(Mutex::new(ends)),
        }
    }

    pub fn get(&self) -> Instant {
        let ends = self.ends();
        ends.paused.unwrap_or(ends.own.min(ends.share))
    }

    /// How long a lookup can take and still leave the guest time to handle its failure.
    pub fn time_for_lookup(&self) -> Duration {
        let left = self.get().saturating_duration_since(Instant::now());
        left - TIME_TO_ANSWER.min(left / 8)
    }

    /// What the call's clock cannot excuse comes out of the policy's share of the deadline.
    pub fn pause(&self, clock: &CallClock, longest: Duration) -> Pause {
        let wait = clock.begin_wait(longest);
        let began = Instant::now();
        let mut ends = self.ends();
        let spare = wait.excused_until.saturating_duration_since(began);
        let from_share = ends.share.saturating_duration_since(began + TIME_TO_ANSWER);
        let allowed = longest.min(spare + from_share);
        ends.paused = Some(began + allowed + TIME_TO_ANSWER);
        Pause {
            deadline: self.clone(),
            wait,
            began,
            allowed,
        }
    }

    fn ends(&self) -> MutexGuard<'_, Ends> {
        self.ends.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        let waited = self.began.elapsed();
        let mut ends = self.deadline.ends();
        ends.paused = None;
        ends.own += waited;
        ends.share += waited.min(self.wait.excused_until.saturating_duration_since(self.began));
    }
}
