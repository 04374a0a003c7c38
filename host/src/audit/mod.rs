//! The only writer of audit records and recordings, and their streaming readers.

mod caller;
mod calls;
mod change;
mod entry;
mod expiry;
mod format;
mod journal;
mod lines;
mod mask;
mod progress;
mod record;
mod recording;
mod session;
mod token_forms;

pub use caller::{Caller, is_same_host, short_host_name};
pub use calls::{CallReader, Counts, JudgedCall, JudgedRun};
pub use change::{Change, ChangeKind, PolicyState};
pub use entry::{Entry, Kind, Objection};
pub use expiry::{EXPIRY_COMMAND, run_expiry_worker};
pub use format::{UnreadLines, Unreadable, Versioned, parse_line};
pub use journal::Journal;
pub use lines::{Lines, may_still_grow, trim};
pub use mask::mask;
pub use progress::{Mark, Progress};
pub use record::{Action, ActionBody, Batch, append_by_person, new_call_id, subject};
pub use recording::{RecordedRun, Recording, Rewrite};
pub use session::{Session, SessionPolicy, SessionSource};
