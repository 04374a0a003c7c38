//! What each run of the binary starts with.

use std::io;

pub fn new_call_id() -> String {
    format!("{:012x}", (fastrand::u64(..) ^ u64::from(std::process::id()) << 16) >> 16)
}

/// One thread: the policies take turns on it, and only SQLite and name lookups get others.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(4 << 20).build()
}
