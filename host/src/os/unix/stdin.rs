//! Reading standard input with a deadline.

use std::io;
use std::time::Instant;

use rustix::buffer::spare_capacity;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// Reads what has come into the spare capacity of `buffer`, and gives its length: 0 at the end of the input.
/// If nothing has come by `deadline`, the error's kind is `TimedOut`.
pub fn read(buffer: &mut Vec<u8>, deadline: Option<Instant>) -> io::Result<usize> {
    loop {
        match wait_and_read(buffer, deadline) {
            Ok(Some(count)) => return Ok(count),
            Ok(None) => return Err(io::ErrorKind::TimedOut.into()),
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
}

fn wait_and_read(buffer: &mut Vec<u8>, deadline: Option<Instant>) -> Result<Option<usize>, Errno> {
    let stdin = rustix::stdio::stdin();
    let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = time_left.and_then(|time| Timespec::try_from(time).ok());
    let ready = poll(&mut [PollFd::new(&stdin, PollFlags::IN)], timeout.as_ref())?;
    if ready == 0 {
        return Ok(None);
    }
    rustix::io::read(stdin, spare_capacity(buffer)).map(Some)
}
