//! Which policies a directory has, for the audit log: all of them at the start of a session, and each change.

mod changes;
mod session;

pub use changes::{compare, note_changes, note_changes_at_call, policy_states};
pub use session::session_of;
