//! What each run of the binary starts with.

use std::io;

pub fn new_call_id() -> String {
    format!(
        "{:012x}",
        (fastrand::u64(..) ^ u64::from(std::process::id()) << 16) >> 16
    )
}

/// Keeps large blocks on the heap, where the next allocation reuses pages that are already faulted in.
pub fn reuse_freed_memory() {
    #[cfg(target_env = "gnu")]
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it only sets a number in the allocator, under the allocator's own lock.
        unsafe { libc::mallopt(setting, 1 << 20) };
    }
}

/// One thread: the policies take turns on it, and only SQLite and name lookups get others.
pub fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(4 << 20)
        .build()
}
