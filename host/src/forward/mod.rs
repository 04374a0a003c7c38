//! Copying a directory's audit records to the team's database. Nothing here runs inside a hook call, which at most
//! starts a worker. Recordings and snapshots are other files, and are never read.

mod background;
pub mod batches;
mod sender;

pub use background::{FORWARD_COMMAND, last_failure, run_forward_worker, start_if_due};
pub use sender::{ForwardError, Forwarder, Sent};
