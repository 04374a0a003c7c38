//! A call's time. Waiting is not failing, so some waits count against no deadline. The watchdog is kept in step.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::os;
use crate::pipeline::Timetable;

/// How long before the agent would give up on us we answer, at the latest.
const MARGIN: Duration = Duration::from_secs(1);

pub struct Clock {
    started: Instant,
    /// The longest deadline of the call's directories.
    deadline: Cell<Duration>,
    excused: Cell<Duration>,
    /// All the time that we have. `None` if the entry does not say, and may allow little more than the deadline.
    limit: Option<Duration>,
}

impl Clock {
    /// `entry_limit` is how long the agent waits for the hook.
    pub fn start(entry_limit: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            deadline: Cell::default(),
            excused: Cell::default(),
            limit: entry_limit.map(|limit| limit - MARGIN.min(limit / 4)),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Lets the call last for a directory's deadline.
    pub fn make_room_for(&self, deadline: Duration) {
        self.deadline.set(self.deadline.get().max(self.within_limit(deadline)));
        self.set_watchdog(Duration::ZERO);
    }

    pub fn timetable(&self, deadline: Duration) -> Timetable {
        Timetable {
            started: self.started + self.excused.get(),
            deadline: self.within_limit(deadline),
        }
    }

    /// How much of a wait of `longest` fits into the entry's limit, beside the deadline.
    pub fn spare(&self, longest: Duration) -> Duration {
        let taken = self.deadline.get() + self.excused.get();
        longest.min(self.limit.unwrap_or_default().saturating_sub(taken))
    }

    /// Runs `wait`, which is told when its spare time is over. Up to then, it counts against no deadline.
    pub fn excuse<T>(&self, longest: Duration, wait: impl FnOnce(Instant) -> T) -> T {
        let spare = self.spare(longest);
        self.set_watchdog(spare);
        let began = Instant::now();
        let result = wait(began + spare);
        self.excused.set(self.excused.get() + began.elapsed().min(spare));
        self.set_watchdog(Duration::ZERO);
        result
    }

    fn within_limit(&self, deadline: Duration) -> Duration {
        deadline.min(self.limit.unwrap_or(deadline))
    }

    fn set_watchdog(&self, extra: Duration) {
        let length = self.deadline.get() + self.excused.get() + extra;
        os::watchdog::set_deadline(length.saturating_sub(self.elapsed()));
    }
}
