//! A call's time. Waiting is not failing, so some waits count against no deadline. The watchdog is kept in step.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::os;

/// How long before the agent would give up on us we answer, at the latest.
const MARGIN: Duration = Duration::from_secs(1);

/// Its copies all tell the same time.
#[derive(Clone)]
pub struct CallClock {
    started: Instant,
    /// All the time that we have. `None` if the entry does not say, and may allow little more than the deadline.
    limit: Option<Duration>,
    has_watchdog: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The longest deadline of the call's directories.
    deadline: Duration,
    /// By the waits that are over.
    excused: Duration,
    stretch: Option<Stretch>,
}

/// Waits that overlap, and so are excused only once.
struct Stretch {
    since: Instant,
    until: Instant,
    waits: usize,
}

/// A wait that goes on until this is dropped.
pub struct Wait {
    clock: CallClock,
    /// Up to then, it counts against no deadline.
    pub excused_until: Instant,
}

/// For a command that a person has typed, which has no watchdog and no time to spare.
impl Default for CallClock {
    fn default() -> Self {
        Self {
            started: Instant::now(),
            limit: None,
            has_watchdog: false,
            state: Arc::default(),
        }
    }
}

impl CallClock {
    /// `entry_limit` is how long the agent waits for the hook.
    pub fn for_hook(entry_limit: Option<Duration>) -> Self {
        Self {
            limit: entry_limit.map(|limit| limit - MARGIN.min(limit / 4)),
            has_watchdog: true,
            ..Self::default()
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn knows_its_limit(&self) -> bool {
        self.limit.is_some()
    }

    /// When the call would have started, had it waited for nothing so far. Deadlines count from then.
    pub fn start_without_waits(&self) -> Instant {
        self.started + self.state().excused_so_far()
    }

    /// Lets the call last for a directory's deadline.
    pub fn make_room_for(&self, deadline: Duration) {
        let mut state = self.state();
        state.deadline = state.deadline.max(self.within_limit(deadline));
        self.set_watchdog(&state);
    }

    pub fn within_limit(&self, deadline: Duration) -> Duration {
        deadline.min(self.limit.unwrap_or(deadline))
    }

    /// How much of a wait of `longest` fits into the entry's limit, beside the deadline.
    pub fn spare(&self, longest: Duration) -> Duration {
        let state = self.state();
        let taken = state.deadline + state.excused_so_far();
        longest.min(self.limit.unwrap_or_default().saturating_sub(taken))
    }

    pub fn begin_wait(&self, longest: Duration) -> Wait {
        let now = Instant::now();
        let excused_until = now + self.spare(longest);
        let mut state = self.state();
        let stretch = state.stretch.get_or_insert(Stretch {
            since: now,
            until: now,
            waits: 0,
        });
        stretch.until = stretch.until.max(excused_until);
        stretch.waits += 1;
        self.set_watchdog(&state);
        Wait {
            clock: self.clone(),
            excused_until,
        }
    }

    /// Runs `wait`, which is told when its spare time is over.
    pub fn excuse<T>(&self, longest: Duration, wait: impl FnOnce(Instant) -> T) -> T {
        let begun = self.begin_wait(longest);
        wait(begun.excused_until)
    }

    fn end_wait(&self) {
        let mut state = self.state();
        let Some(stretch) = &mut state.stretch else { return };
        stretch.waits -= 1;
        if stretch.waits == 0 {
            state.excused = state.excused_so_far();
            state.stretch = None;
            self.set_watchdog(&state);
        }
    }

    fn set_watchdog(&self, state: &State) {
        if !self.has_watchdog {
            return;
        }
        let longest_wait = state.stretch.as_ref().map(|stretch| stretch.until - stretch.since);
        let length = state.deadline + state.excused + longest_wait.unwrap_or_default();
        os::watchdog::set_deadline(length.saturating_sub(self.elapsed()));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn excused_so_far(&self) -> Duration {
        match &self.stretch {
            Some(stretch) => self.excused + (stretch.until.min(Instant::now()) - stretch.since),
            None => self.excused,
        }
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        self.clock.end_wait();
    }
}
