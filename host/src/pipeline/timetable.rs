//! How a call's deadline is shared out: the policies first, then the failure gate, then the services' clean-up.

use std::time::{Duration, Instant};

use crate::catalog::CompileWait;
use crate::util::call_clock::CallClock;

/// The most that is kept back from the policies for the later stages.
const MAX_RESERVE: Duration = Duration::from_millis(500);
const MAX_CLEANUP: Duration = Duration::from_millis(300);

/// Its times move later while the call's clock excuses a wait.
#[derive(Clone)]
pub struct Timetable {
    pub clock: CallClock,
    /// The length of the whole call.
    deadline: Duration,
}

impl Timetable {
    pub fn new(clock: &CallClock, deadline: Duration) -> Self {
        Self {
            clock: clock.clone(),
            deadline: clock.within_limit(deadline),
        }
    }

    pub fn from_now(deadline: Duration) -> Self {
        Self::new(&CallClock::default(), deadline)
    }

    /// The deadline under which a script gets all of its own timeout.
    pub fn deadline_for(timeout: Duration) -> Duration {
        timeout + MAX_RESERVE
    }

    pub fn end_of_policies(&self) -> Instant {
        self.end() - self.reserve()
    }

    pub fn end_of_gate(&self) -> Instant {
        self.end() - self.reserve() * 2 / 5
    }

    /// For a clean-up that starts now. What is left after it is for writing the reply.
    pub fn end_of_cleanup(&self) -> Instant {
        let latest = self.end() - self.reserve() / 5;
        latest.min(Instant::now() + MAX_CLEANUP)
    }

    pub fn half_time(&self) -> Instant {
        self.clock.start_without_waits() + self.deadline / 2
    }

    pub fn compile_wait(&self) -> CompileWait {
        CompileWait {
            with_fallback: self.half_time(),
            without_fallback: self.end_of_policies(),
        }
    }

    /// The rewriting policy has half the time, since the others wait for it.
    pub fn rewriter_compile_wait(&self) -> CompileWait {
        CompileWait {
            with_fallback: self.clock.start_without_waits() + self.deadline / 4,
            without_fallback: self.half_time(),
        }
    }

    fn end(&self) -> Instant {
        self.clock.start_without_waits() + self.deadline
    }

    fn reserve(&self) -> Duration {
        MAX_RESERVE.min(self.deadline / 4)
    }
}
