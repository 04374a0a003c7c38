//! Runs a program to its end or its timeout, and keeps the end of what it prints.

use std::io;
use std::pin::pin;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{Either, join, select};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::os;
use crate::os::group::ProcessGroup;

pub const KEPT_BYTES: usize = 64 << 10;
/// How long a process that has left the group may hold the output open.
const LINGER: Duration = Duration::from_millis(100);

pub struct Ended {
    /// `None` if its time ran out.
    pub exit_code: Option<i32>,
    pub output: Vec<u8>,
    pub stdout: Vec<u8>,
}

/// Whatever the program has started in its group ends with it.
pub async fn run(mut command: Command, timeout: Duration) -> io::Result<Ended> {
    let mut group = ProcessGroup::start()?;
    group.admit(&mut command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
    if let Some(program) = child.id() {
        group.follow(program);
    }

    let (output, stdout) = (Tail::default(), Tail::default());
    let (for_stdout, for_stderr) = ([&output, &stdout], [&output]);
    let reading = join(
        collect(child.stdout.take(), &for_stdout),
        collect(child.stderr.take(), &for_stderr),
    );
    let waiting = tokio::time::timeout(timeout, child.wait());
    let status = match select(pin!(waiting), pin!(reading)).await {
        Either::Left((status, still_reading)) => {
            group.kill();
            tokio::time::timeout(LINGER, still_reading).await.ok();
            status
        }
        Either::Right((_, still_waiting)) => still_waiting.await,
    };
    Ok(Ended {
        exit_code: status.ok().transpose()?.map(os::process::exit_code),
        output: output.take(),
        stdout: stdout.take(),
    })
}

async fn collect(stream: Option<impl AsyncRead + Unpin>, tails: &[&Tail]) {
    let Some(mut stream) = stream else { return };
    let mut buffer = vec![0; KEPT_BYTES];
    while let Ok(count @ 1..) = stream.read(&mut buffer).await {
        for tail in tails {
            tail.push(&buffer[..count]);
        }
    }
}

/// At least twice the last [`KEPT_BYTES`], so that a secret is masked before a cut can split it.
#[derive(Default)]
struct Tail {
    bytes: Mutex<Vec<u8>>,
}

impl Tail {
    fn push(&self, more: &[u8]) {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.extend_from_slice(more);
        if bytes.len() > 4 * KEPT_BYTES {
            let excess = bytes.len() - 2 * KEPT_BYTES;
            bytes.drain(..excess);
        }
    }

    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.bytes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
