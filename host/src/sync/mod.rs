//! Fetching a directory's sources. Nothing here runs inside a hook call: the start of a session leaves it to a worker.
//!
//! 1. `git` fetches the repository, and `choice` picks the commit.
//! 2. `signature` checks who has signed it.
//! 3. `checkout` writes out its files where no call looks, and loads them whole.
//! 4. [`Update::take_into_use`] gives that folder its name, and has the status and then the lock file name the revision.
//!
//! A call goes by those two files, so it finds the old revision or the new one, however these steps end.

mod background;
pub mod checkout;
mod choice;
mod error;
mod git;
mod signature;
mod update;

pub use background::{SYNC_COMMAND, is_due, run_sync_worker, start_worker};
pub use choice::Goal;
pub use error::SyncError;
pub use git::Attendance;
pub use update::{Candidate, Update};
