//! Starts a script, feeds it the payload, and collects what it prints until it ends or its time is up.

use std::ffi::OsStr;
use std::io;
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::{Either, join3, select};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStdin, Command};

use super::{Printed, Script};
use crate::agents::wire::PAYLOAD_LIMIT;
use crate::model::{Cause, Failure};
use crate::os;

/// How long to go on reading after the script has exited. A filter such as `tee` may still be passing its reply on.
const LINGER: Duration = Duration::from_millis(500);
/// As a shell reports it.
const NOT_FOUND: i32 = 127;

/// Gives the exit code, or minus the signal, and the output.
pub async fn run(script: &Script, payload: &str, call_deadline: Instant) -> Result<(i32, Printed), Failure> {
    let Some((program, arguments)) = script.command.split_first() else {
        return Err(Failure::new(Cause::Load, "no command is given"));
    };
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    os::process::start_in_new_group(command.as_std_mut());
    let mut child = command.spawn().map_err(|error| cannot_start(program, &error))?;
    let started = Instant::now();
    let deadline = match script.timeout {
        Some(timeout) => call_deadline.min(started + timeout),
        None => call_deadline,
    };

    let group_leader = child.id();
    os::watchdog::watch_child(group_leader);
    let ended = tokio::time::timeout_at(deadline.into(), communicate(&mut child, payload, deadline)).await;
    os::watchdog::watch_child(None);

    let Ok(ended) = ended else {
        if let Some(leader) = group_leader {
            os::process::kill_group(leader);
        }
        return Err(Failure::new(
            Cause::Timeout,
            format!("timed out after {} ms", started.elapsed().as_millis()),
        ));
    };
    let (status, printed) = ended.map_err(|error| cannot_start(program, &error))?;
    Ok((os::process::exit_code(status), printed))
}

async fn communicate(child: &mut Child, payload: &str, deadline: Instant) -> io::Result<(ExitStatus, Printed)> {
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let mut is_whole = false;
    let stdout_stream = child.stdout.take();
    let read_reply = async {
        collect(stdout_stream, &mut stdout).await;
        is_whole = true;
    };
    let streams = join3(
        feed(child.stdin.take(), payload),
        read_reply,
        collect(child.stderr.take(), &mut stderr),
    );
    let status = wait_for_both(child, streams, deadline).await?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let printed = Printed {
        stdout: text(&stdout),
        stderr: text(&stderr),
        may_be_incomplete: !is_whole,
    };
    Ok((status, printed))
}

/// Waits for the script to exit and its streams to close, but only briefly for the streams once it has exited.
async fn wait_for_both(child: &mut Child, streams: impl Future, deadline: Instant) -> io::Result<ExitStatus> {
    match select(pin!(child.wait()), pin!(streams)).await {
        Either::Left((status, open_streams)) => {
            let until = deadline.min(Instant::now() + LINGER);
            tokio::time::timeout_at(until.into(), open_streams).await.ok();
            status
        }
        Either::Right((_, running)) => running.await,
    }
}

async fn feed(stdin: Option<ChildStdin>, payload: &str) {
    if let Some(mut stdin) = stdin {
        // A script need not read its input.
        stdin.write_all(format!("{payload}\n").as_bytes()).await.ok();
    }
}

async fn collect(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut stream) = stream else { return };
    while kept.len() < PAYLOAD_LIMIT {
        if let Ok(0) | Err(_) = stream.read_buf(kept).await {
            return;
        }
    }
    // Reads on past the limit, so that the script is not left waiting to write.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.ok();
}

fn cannot_start(program: &OsStr, error: &io::Error) -> Failure {
    let mut failure = Failure::new(Cause::Load, format!("cannot start {}: {error}", program.display()));
    if error.kind() == io::ErrorKind::NotFound {
        failure.exit_code = NOT_FOUND;
    }
    failure
}
