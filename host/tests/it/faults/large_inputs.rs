//! Ten times the usual size of what a call reads. It is checked to its end, or the call says why not.

use std::io::Write;

use serde_json::{Value, json};

use super::{PATIENT, SLOW};
use crate::redaction::{PLACEHOLDER, token};
use crate::support::rules::after;
use crate::support::web::{Web, path_of, respond};
use crate::support::*;

const MIB: usize = 1 << 20;
const ORDINARY_LINE: &str = "2026-12-25 09:00:00 INFO served /api/cart/items in 12 ms to 10.0.0.7 with status 200\n";

fn after_printing(stdout: &str) -> Value {
    let output = json!({ "stdout": stdout, "stderr": "", "interrupted": false });
    after(with(bash("./show"), json!({ "tool_response": output })))
}

fn shown_output(ran: &Ran) -> String {
    let output = &ran.json()["hookSpecificOutput"]["updatedToolOutput"]["stdout"];
    output.as_str().unwrap_or_else(|| panic!("{}", ran.message())).into()
}

fn with_file_guard() -> Machine {
    let machine = Machine::new();
    machine.copy(&["file-guard.toml"]).write("wasmhook.toml", PATIENT);
    machine.write("file-guard.toml", machine.read("file-guard.toml") + SLOW);
    machine
}

#[test]
fn every_one_of_many_secrets_in_a_long_output_is_hidden() {
    let (machine, count) = (with_file_guard(), scale(500, 5000));
    let (mut printed, mut expected) = (String::new(), String::new());
    for number in 0..count {
        let filler = ORDINARY_LINE.repeat(7);
        printed += &format!("{filler}key {}{number:04}\n", &token()[..40]);
        expected += &format!("{filler}key {PLACEHOLDER}\n");
    }
    let ran = machine.run(&after_printing(&printed)).exits(0);
    assert!(shown_output(&ran) == expected);
}

#[test]
fn a_rule_hides_every_one_of_many_matches() {
    let (machine, count) = (Machine::new(), scale(2000, 20_000));
    machine.write("wasmhook.toml", PATIENT);
    machine.rules("grants.redact = true", &["output = 'ACME-\\d+;'\nredact = true"]);
    let printed: String = (0..count).map(|number| format!("order ACME-{number};\n")).collect();
    let ran = machine.run(&after_printing(&printed)).exits(0);
    assert!(shown_output(&ran) == format!("order {PLACEHOLDER}\n").repeat(count));
}

#[test]
fn a_secret_at_the_end_of_a_huge_output_is_hidden_or_the_person_is_told() {
    let machine = with_file_guard();
    let output_of = |bytes: usize| after_printing(&(ORDINARY_LINE.repeat(bytes / ORDINARY_LINE.len()) + &token()));
    let ran = machine.run(&output_of(scale(1, 15) * MIB)).exits(0);
    assert!(shown_output(&ran).ends_with(PLACEHOLDER));

    let ran = machine.run_raw(
        &["--agent", "claude", "--event", "PostToolUse"],
        output_of(17 * MIB).to_string(),
    );
    assert_has(&ran.exits(0).message(), "16 MiB");
}

#[test]
fn a_program_that_floods_both_streams_with_any_bytes_still_gives_its_verdict() {
    let machine = Machine::new();
    let bytes = scale(5, 500) * MIB;
    let script = format!(
        "head -c {bytes} /dev/zero | tr '\\0' '\\377' >&2 & head -c {bytes} /dev/zero; wait; echo 3 failed >&2; exit 1"
    );
    machine.write("wasmhook.toml", PATIENT).write("../flood", script);
    machine.rules(
        "grants.run.tests = 'env LC_ALL=C sh flood'",
        &["command = 'git commit'\nrun = 'tests'\ndeny = 'The tests fail: {output}'"],
    );
    machine.run_long(&bash("git commit")).exits(2).says("3 failed");
}

#[test]
fn a_response_far_past_the_limit_is_a_failure_with_its_cause() {
    let web = Web::start(|request, stream| {
        let huge = "a".repeat(40 * MIB);
        match path_of(request) {
            "/api/body" => respond(stream, 200, &huge),
            _ => drop(write!(stream, "HTTP/1.1 200 OK\r\nX-Huge: {huge}\r\n\r\n")),
        }
    });
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", format!("{PATIENT}{}", web.endpoint()))
        .write(".env", "TRACKER_TOKEN=not-a-real-one");
    let toml = format!("on_failure = 'block'\ngrants.http.tracker.get = ['*']\n{SLOW}");
    for (path, cause) in [("body", "larger than 4 MiB"), ("header", "too large")] {
        let steps = format!("{{ http = ['GET', 'tracker', '{path}'] }}");
        machine.probe("p", &toml, &steps).trust();
        machine.run_long(&bash("ls")).exits(2).says(cause);
    }
}
