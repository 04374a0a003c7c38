//! The async runtime.

use std::io;
use std::mem::ManuallyDrop;

/// Runs `work` to its end on this thread. The policies take turns on it, and only blocking work gets others.
pub fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(4 << 20)
        .build()?;
    // Never dropped, since that would wait for a name lookup that is stuck.
    Ok(ManuallyDrop::new(runtime).block_on(work))
}
