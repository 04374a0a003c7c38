use std::time::{Duration, Instant};

use crate::catalog::CompileWait;

const RESERVE: Duration = Duration::from_millis(500);

/// How a call's deadline is shared out: the policies first, then the gate, then the databases' goodbyes.
#[derive(Clone, Copy)]
pub struct Timetable {
    pub started: Instant,
    pub deadline: Duration,
}

impl Timetable {
    pub fn from_now(deadline: Duration) -> Self {
        Self {
            started: Instant::now(),
            deadline,
        }
    }

    pub fn with_room_for(self, timeout: Option<Duration>) -> Self {
        Self {
            deadline: timeout.map_or(self.deadline, |timeout| self.deadline.max(timeout + RESERVE)),
            ..self
        }
    }

    /// The end of the call, less this many tenths of the time that is kept back from the policies.
    fn before_end(self, tenths: u32) -> Instant {
        let reserve = (self.deadline / 4).min(RESERVE);
        self.started + self.deadline - reserve * tenths / 10
    }

    pub fn policies(self) -> Instant {
        self.before_end(10)
    }

    pub fn patience(self) -> CompileWait {
        CompileWait {
            with_fallback: self.started + self.deadline / 2,
            without_fallback: self.policies(),
        }
    }

    /// For the rewriting policy, which the others wait for.
    pub fn first_half(self) -> CompileWait {
        CompileWait {
            with_fallback: self.started + self.deadline / 4,
            without_fallback: self.started + self.deadline / 2,
        }
    }

    pub fn gate(self) -> Instant {
        self.before_end(4)
    }

    pub fn cleanup(self) -> Instant {
        self.before_end(2).min(Instant::now() + Duration::from_millis(300))
    }
}
