//! A call that hangs where no deadline reaches it.
//!
//! The root certificates are read on the call's only thread, so a `SSL_CERT_FILE` that is a pipe stops every timer, as
//! a network folder that hangs would.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use super::{PATIENT, SLOW, take_turn};
use crate::support::web::{Web, endpoint};
use crate::support::*;

const STARTS_A_GROUP: &str = "sh -c 'sleep 600 & echo $! $$ >pids; wait'";
const AWAITS_THE_GROUP: &str = "sh -c 'until [ -s pids ]; do sleep 0.1; done'";

fn grant_to_run(command: &str) -> String {
    format!("grants.run.job = {{ command = '''{command} ''', timeout = '5s' }}\n")
}

/// The policy `a` takes `first_steps`, `b` starts a program that never ends, and then `c` hangs the call.
fn hang(on_failure: &str, first_steps: &str) -> Ran {
    let (machine, web) = (Machine::new(), Web::tracker());
    let tracker = endpoint(&format!("https://127.0.0.1:{}/", web.port));
    let (run, request) = ("{ run = ['job', [], ''] }", "{ http = ['GET', 'tracker', 'a'] }");
    let grants_of_c = grant_to_run(AWAITS_THE_GROUP) + "grants.http.tracker.get = ['a']\n";
    machine
        .write(
            "wasmhook.toml",
            format!("deadline = '5s'\non_failure = '{on_failure}'\n{tracker}"),
        )
        .write(".env", "TRACKER_TOKEN=not-a-real-one")
        .probe("a", SLOW, first_steps)
        .probe("b", &(grant_to_run(STARTS_A_GROUP) + SLOW), run)
        .probe("c", &(grants_of_c + SLOW), &format!("{run}, {request}"))
        .trust()
        .sh("wasmhook check; mkfifo roots.pem");

    let pipe = machine.project.join("roots.pem");
    let mut command = machine.hook();
    let mut hook = spawn(command.env("WASMHOOK_ENTRY_TIMEOUT", "900").env("SSL_CERT_FILE", &pipe));
    write!(hook.stdin.take().unwrap(), "{}", bash("ls")).unwrap();
    // This end opens only once the call has opened the other. While it is held, the call's read goes on.
    let mut writer = None;
    eventually(|| {
        let mut options = OpenOptions::new();
        writer = options.write(true).custom_flags(libc::O_NONBLOCK).open(&pipe).ok();
        writer.is_some()
    });
    let pids = fs::read_to_string(machine.project.join("pids")).unwrap();
    let running = || pids.split_whitespace().filter(|pid| machine.is_running(pid)).count();
    assert_eq!(running(), 2);

    eventually(|| hook.try_wait().unwrap().is_some());
    eventually(|| running() == 0);
    assert!(machine.records("call").is_empty(), "a deadline has reached the call");
    Ran::wait(hook)
}

#[test]
fn a_call_that_hangs_gets_the_last_resort_and_leaves_no_program() {
    let _turn = take_turn();
    let overran = "could not check this call: it crashed, or overran its deadline";
    let cases = [
        ("block", "", 2, overran),
        ("continue", "", 0, overran),
        ("block", "{ deny = 'found early' }", 2, "[a] found early"),
        ("continue", "{ deny = 'found early' }", 2, "[a] found early"),
    ];
    in_parallel(cases.len(), |index| {
        let (on_failure, first_steps, code, said) = cases[index];
        let ran = hang(on_failure, first_steps).exits(code).says(said);
        assert_has(&ran.message(), "in the audit log");
    });
}

#[test]
fn a_denial_that_nobody_reads_still_ends_in_a_refusal() {
    let machine = Machine::new();
    // The reply is longer than a pipe holds.
    machine
        .write("wasmhook.toml", PATIENT)
        .probe("p", SLOW, "{ deny_long = 40000 }");
    let mut hook = spawn(&mut machine.hook());
    write!(hook.stdin.take().unwrap(), "{}", bash("ls")).unwrap();
    eventually(|| hook.try_wait().unwrap().is_some());
    assert_eq!(hook.wait().unwrap().code(), Some(2));
    assert_eq!(machine.last("decision")["reason"], "policy_denied");
}
