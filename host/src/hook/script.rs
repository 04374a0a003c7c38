//! `wasmhook wrap`: a team's own script under the timeout, the gate and the audit log.

use std::ffi::OsString;
use std::io;

use std::process::Stdio;

use std::time::{Duration, Instant};

use crate::os;
use futures_util::future::{Either, join3, select};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{Call, block_on, last_resort};
use crate::agents::wire::{self, PAYLOAD_LIMIT, printed_verdict};
use crate::config::HOST;
use crate::desk::Leave;
use crate::model::{Answer, Branch, Cause, Exemption, Failure, Mode, OnFailure, PolicyOutput, Reply, Run, Verdict};
use crate::pipeline::gate_failures;
use crate::util::text::{TEXT_LIMIT, cut_bytes, printable};

/// How long a child that the script left behind may hold its output open.
const LINGER: Duration = Duration::from_millis(50);

pub struct Script {
    pub name: String,
    pub command: Vec<OsString>,
    pub on_failure: Option<OnFailure>,
    pub timeout: Option<Duration>,
    pub observe: bool,
}

#[derive(Default)]
struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub fn wrap(call: &Call, script: &Script) -> io::Result<Reply> {
    let Call {
        catalog,
        event,
        timetable,
        ..
    } = call;
    let on_failure = script.on_failure.unwrap_or(catalog.host.on_failure);
    let pauses = call.desk().pauses();
    let paused = !script.observe && Leave::any_covers(&pauses, &script.name);
    let mode = if script.observe || paused {
        Mode::Observe
    } else {
        Mode::Enforce
    };
    last_resort::prepare(event, on_failure == OnFailure::Block && mode == Mode::Enforce);
    let (mut output, started) = (Output::default(), Instant::now());

    let ended = match &event.fault {
        Some(fault) => Err(Failure::new(Cause::Input, fault)),
        None => block_on(execute(script, &event.raw, timetable.policies(), &mut output))?,
    };
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let reason = cut_bytes(stderr.trim(), TEXT_LIMIT);
    let exit_code = ended.as_ref().ok().copied();
    let outcome = ended.and_then(|exit_code| match (exit_code, on_failure) {
        (0, _) => Ok(PolicyOutput {
            verdict: printed_verdict(&stdout),
            ..PolicyOutput::default()
        }),
        // An agent honours a denial that is printed before a failing exit.
        (1.., OnFailure::Continue) if matches!(printed_verdict(&stdout), Verdict::Deny(_)) => Ok(PolicyOutput {
            verdict: printed_verdict(&stdout),
            ..PolicyOutput::default()
        }),
        (2, OnFailure::Continue) => Ok(PolicyOutput {
            verdict: Verdict::Deny(reason.into()),
            ..PolicyOutput::default()
        }),
        _ => {
            let cause = if exit_code < 0 { Cause::Trap } else { Cause::Error };
            Err(Failure {
                exit_code,
                ..Failure::new(
                    cause,
                    format!("exit code {exit_code}: {reason}").trim_end_matches([':', ' ']),
                )
            })
        }
    });
    let at_permission = event.abilities().ignores_exit_2;
    let ignored = exit_code == Some(2) && at_permission && mode == Mode::Enforce;
    let mut runs = vec![Run {
        gate: (exit_code == Some(0) && on_failure == OnFailure::Block).then_some(Branch::Allow),
        exemption: paused
            .then_some(Exemption::Pause)
            .or(ignored.then_some(Exemption::Ignored)),
        duration: started.elapsed(),
        ..Run::new(&script.name, mode, on_failure, outcome)
    }];
    runs.extend(catalog.host_mistake.clone().map(|mistake| Run {
        exemption: (paused || Leave::any_covers(&pauses, HOST)).then_some(Exemption::Pause),
        ..Run::new(HOST, mode, on_failure, Err(mistake.into()))
    }));
    block_on(gate_failures(catalog, runs.iter_mut(), timetable.gate()))?;
    let answer = call.without_repeats(call.conclude(&mut runs, Vec::new()));
    let ours = wire::render(event, &answer);
    catalog.save_index();
    let own = Reply {
        exit_code: if exit_code == Some(2) { 2 } else { 0 },
        refuses: exit_code == Some(2),
        stdout,
        stderr,
    };
    Ok(match exit_code {
        _ if !runs[0].counts() && (!ignored || ours.refuses) => ours,
        Some(2) => with_notices(own, event.abilities(), &answer),
        Some(0) if runs.len() == 1 || !ours.refuses => with_notices(own, event.abilities(), &answer),
        _ => ours,
    })
}

/// Gives the exit code, or minus the signal.
async fn execute(script: &Script, payload: &str, deadline: Instant, output: &mut Output) -> Result<i32, Failure> {
    let (program, arguments) = script
        .command
        .split_first()
        .ok_or_else(|| Failure::new(Cause::Load, "no command is given"))?;
    let unstarted = |error: io::Error| Failure {
        exit_code: if error.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        },
        ..Failure::new(Cause::Load, format!("cannot start {}: {error}", program.display()))
    };
    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    os::process::start_in_new_group(command.as_std_mut());
    let (mut child, started) = (command.spawn().map_err(unstarted)?, Instant::now());
    let group = child.id();
    os::watchdog::watch_child(group);
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    // A script need not read its input.
    let feed = async { _ = async { stdin?.write_all(format!("{payload}\n").as_bytes()).await.ok() }.await };
    let streams = Box::pin(join3(
        feed,
        collect(stdout, &mut output.stdout),
        collect(stderr, &mut output.stderr),
    ));
    let ending = async {
        match select(Box::pin(child.wait()), streams).await {
            Either::Left((status, streams)) => {
                _ = tokio::time::timeout(LINGER, streams).await;
                status
            }
            Either::Right((_, status)) => status.await,
        }
    };
    let until = script
        .timeout
        .map_or(deadline, |timeout| deadline.min(started + timeout));
    let ended = tokio::time::timeout_at(until.into(), ending).await;
    os::watchdog::watch_child(None);
    let Ok(status) = ended else {
        _ = group.map(os::process::kill_group);
        return Err(Failure::new(
            Cause::Timeout,
            format!("timed out after {} ms", started.elapsed().as_millis()),
        ));
    };
    status.map(os::process::exit_code).map_err(unstarted)
}

/// Reads on past the limit, so that the script is not left waiting to write.
async fn collect(stream: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut stream) = stream else { return };
    while kept.len() < PAYLOAD_LIMIT && stream.read_buf(kept).await.is_ok_and(|count| count > 0) {}
    _ = tokio::io::copy(&mut stream, &mut tokio::io::sink()).await;
}

/// The script's own reply. Our messages for the person go with it only where they cannot change its meaning.
fn with_notices(mut own: Reply, can: crate::model::Abilities, answer: &Answer) -> Reply {
    if own.exit_code == 0 {
        own.stderr.extend(answer.warnings().map(|line| printable(line) + "\n"));
    }
    // Other agents take any JSON as the whole answer, even beside exit 2.
    let harmless = can.message_beside_exit_2 || own.exit_code == 0 && can.message;
    if let Some(message) = answer.message().filter(|_| harmless && own.stdout.trim().is_empty()) {
        own.stdout = json!({ "systemMessage": message }).to_string() + "\n";
    }
    own
}
