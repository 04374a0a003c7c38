//! The only writer of audit records and recordings, and their streaming readers.

mod entry;
mod expiry;
mod journal;
mod lines;
mod mask;
mod record;
mod recording;

pub use entry::{Entry, Kind};
pub use journal::Journal;
pub use lines::Lines;
pub use record::{Action, ActionBody, Batch, new_call_id};
pub use recording::{RecordedRun, Recording, Rewrite};
