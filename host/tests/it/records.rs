//! Reading what is stored: by time, while it grows, and from a later version.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::support::*;

/// A policy that has judged one call, with recording on.
fn recorded() -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "audit.record = true")
        .probe("p", "", "")
        .run(&bash("ls"))
        .is_silent();
    machine
}

fn record(time: &str, call: &str) -> Value {
    json!({ "v": 1, "time": time, "call": call, "kind": "call" })
}

#[test]
fn a_time_may_have_an_offset() {
    let machine = recorded();
    let (early, late) = (
        record("2001-01-01T06:59:59.000Z", "early"),
        record("2001-01-01T07:00:01.000Z", "late"),
    );
    fs::write(
        machine.audit_dir().join("2001-01-01.jsonl"),
        format!("{early}\n{late}\n"),
    )
    .unwrap();
    let log = |flags: &[&str]| json_lines(&machine.cli(&[&["log", "--json"], flags].concat()).exits(0).stdout);
    assert_eq!(log(&["--until", "2001-01-01T09:00:00.5+02:00"]), [early]);
    assert_eq!(
        log(&["--since", "2000-12-31T23:00-08:00", "--until", "2002-01-01"]),
        [late]
    );
    machine
        .cli(&["replay", "p", "--since", "2001-01-01T09:00:00+02:00"])
        .says("1 calls");
}

#[test]
fn a_cases_time_may_have_an_offset() {
    let machine = Machine::new();
    machine.write("p.wasm", guest("plain"));
    for time in ["2026-12-25T09:00:00+02:00", "'2026-12-25T02:00:00-05:00'"] {
        let case = format!("[[case]]\nbash = 'ls'\ntime = {time}\nexpect = 'deny'");
        // The guest logs the event's time in milliseconds. This is 07:00 UTC.
        machine
            .write("tests/p.toml", case)
            .cli(&["test", "--json"])
            .exits(0)
            .says("1798182000000");
    }
}

#[test]
fn each_reader_warns_of_a_later_format() {
    let machine = recorded();
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();
    for file in files(&machine.audit_dir()) {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(file, text.replace(r#""v":1"#, r#""v":2"#)).unwrap();
    }
    let log = machine.cli(&["log"]).exits(0).says("2 line(s) in a later format");
    assert_eq!(log.stdout, "");
    let stats = machine.cli(&["stats", "--json"]).says("2 line(s) in a later format");
    assert_eq!(stats.json(), json!({ "policies": [], "skippedLines": 2 }));
    let replay = machine
        .cli(&["replay", "p", "--json"])
        .says("1 line(s) in a later format");
    assert_fields(&replay.json()["totals"], json!({ "calls": 0, "skippedLines": 1 }));
    machine.cli(&["explain", &call]).exits(1).says("later format");
    machine
        .cli(&["replay", "p", "--save", &call])
        .exits(1)
        .says("later format");
}

#[test]
fn follow_shows_a_call_that_began_before_midnight_and_ended_after_it() {
    let machine = recorded();
    let yesterday = machine.sh("date -u -d yesterday +%F").stdout.trim().to_owned();
    let output = machine.root.join("followed");
    let mut follower = machine
        .command(BINARY)
        .args(["log", "--follow"])
        .stdout(fs::File::create(&output).unwrap())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let times_shown = |text: &str| fs::read_to_string(&output).unwrap().matches(text).count();
    eventually(|| times_shown("claude") == 1);

    let path = machine.audit_dir().join(format!("{yesterday}.jsonl"));
    let mut file = fs::File::options().create(true).append(true).open(path).unwrap();
    for call in ["late", "slowest"] {
        writeln!(file, "{}", record(&format!("{yesterday}T23:59:59.000Z"), call)).unwrap();
        eventually(|| times_shown(call) > 0);
    }
    machine.run(&bash("ls"));
    eventually(|| times_shown("claude") > 1);
    follower.kill().and_then(|()| follower.wait()).unwrap();
    assert_eq!(["claude", "late", "slowest"].map(times_shown), [2, 1, 1]);
}

#[test]
fn allow_does_not_guess_at_a_blocked_call_in_a_later_format() {
    let machine = Machine::new();
    machine.probe("p", "", "{ deny = 'no' }").run(&bash("ls")).exits(2);
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();
    machine.sh(r#"sed -i 's/"v":1/"v":2/' ~/.local/state/wasmhook/blocked/*.jsonl"#);
    machine
        .cli(&["allow", &call, "--reason", "r"])
        .exits(1)
        .says("later format");
}
