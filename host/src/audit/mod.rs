//! The only writer of audit records and recordings, and their streaming readers.

mod expiry;
mod journal;
mod mask;
mod record;
mod recording;

pub use journal::{Journal, Lines};
pub use record::{Action, Caller, Entry, by_person, call, new_call_id};
pub use recording::{Recorded, RecordedRun};
