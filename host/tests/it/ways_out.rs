use serde_json::json;

use crate::support::*;

fn allow_last(machine: &Machine) -> Ran {
    machine.cli(&[
        "allow",
        machine.last("call")["call"].as_str().unwrap(),
        "--reason",
        "checked",
    ])
}

/// Moves every stored allowance and pause by this many minutes.
fn shift(machine: &Machine, minutes: i64) {
    for path in ["allowed", "paused"]
        .iter()
        .flat_map(|drawer| files(&machine.home.join(".local/state/wasmhook").join(drawer)))
    {
        let mut leave = json_lines(&std::fs::read_to_string(&path).unwrap()).remove(0);
        ["from", "until"]
            .iter()
            .for_each(|key| leave[key] = json!(leave[key].as_i64().unwrap() + minutes * 60_000));
        std::fs::write(path, leave.to_string()).unwrap();
    }
}

#[test]
fn allow_lets_the_exact_input_through_once_within_ten_minutes() {
    let machine = Machine::new();
    let ran = machine.write("p.wasm", guest("plain")).run(&bash("ls")).exits(2);
    assert_has(&ran.message(), "wasmhook allow");
    assert!(
        !format!("{}{}", ran.stderr, ran.json()["hookSpecificOutput"]).contains("allow"),
        "the model is not told"
    );
    allow_last(&machine).exits(0);
    assert_fields(&machine.last("action"), json!({ "name": "allow", "hookName": "p" }));
    machine.run(&bash("ls -a")).exits(2);
    let mut codes = in_parallel(3, |_| machine.run(&bash("ls")).code);
    codes.sort();
    assert_eq!(codes, [0, 2, 2]);
    machine.run(&bash("ls"));
    allow_last(&machine).exits(0);
    shift(&machine, -10);
    machine.run(&bash("ls")).exits(2);
    machine.cli(&["allow", "nope", "--reason", "x"]).exits(1);
}

#[test]
fn pause_observes_until_it_ends_and_a_clock_set_back_does_not_stretch_it() {
    let machine = Machine::new();
    machine
        .write("p.wasm", guest("plain"))
        .cli(&["pause", "q", "--reason", "x"])
        .exits(1);
    for minutes in [-15, 60, 0] {
        machine
            .cli(&["pause", "p", "--for", "15m", "--reason", "migration"])
            .exits(0);
        machine.run(&bash("ls")).is_silent();
        assert_fields(
            &machine.last("decision"),
            json!({ "mode": "observe", "enforced": false, "exemption": "pause" }),
        );
        if minutes == 0 {
            _ = machine.cli(&["pause", "--end"]).exits(0)
        } else {
            shift(&machine, minutes)
        }
        machine.run(&bash("ls")).exits(2);
    }
    assert_eq!(machine.records("action").len(), 4);
}

#[test]
fn both_work_with_a_broken_configuration() {
    for (file, text) in [("wasmhook.toml", "[[["), ("p.toml", "[[[")] {
        let machine = Machine::new();
        machine
            .write("p.wasm", guest("plain"))
            .write(file, text)
            .run(&bash("ls"))
            .exits(2);
        allow_last(&machine).exits(0);
        machine.run(&bash("ls")).exits(0);
        machine.cli(&["pause", "--reason", "x"]).exits(0);
        machine.run(&bash("ls")).exits(0);
    }
}

#[test]
fn neither_lifts_a_locked_policy() {
    let machine = Machine::new();
    machine
        .write("p.wasm", guest("plain"))
        .write("p.toml", "locked = true")
        .run(&bash("ls"))
        .exits(2);
    allow_last(&machine).exits(1).says("locked");
    machine.cli(&["pause", "p", "--reason", "x"]).exits(1).says("locked");
    machine.cli(&["pause", "--reason", "x"]).exits(0).says("stays on");
    machine.write("p.toml", "[[[").run(&bash("ls")).exits(2);
}

#[test]
fn a_locked_question_stays_when_another_policys_denial_is_allowed() {
    let machine = Machine::new();
    machine
        .probe("a", "locked = true", "{ ask = 'sure?' }")
        .write("b.wasm", guest("plain"))
        .run(&bash("ls"))
        .exits(2);
    allow_last(&machine).exits(0);
    assert_eq!(machine.run(&bash("ls")).decision(), "ask");
}

#[test]
fn only_a_pause_that_has_ended_is_said_and_recorded_to_have() {
    let machine = Machine::guarded();
    machine.sh("wasmhook pause shell-guard --reason why");
    machine.cli(&["pause", "shel-guard", "--end"]).says("no such pause");
    machine.sh("wasmhook pause --reason why");
    machine
        .cli(&["pause", "file-guard", "--end"])
        .exits(1)
        .says("still paused");
    assert!(!machine.cli(&["log", "--json"]).stdout.contains("pause_end"));

    machine.cli(&["pause", "--end"]).exits(0).says("Enforcing again.");
    machine.cli(&["log", "--json"]).says("pause_end");
}

#[test]
fn pause_and_explain_point_to_the_users_own_copy_of_a_guard() {
    let machine = Machine::new();
    let pause = ["pause", "shell-guard", "--reason", "why", "--dir", ".wasmhook"];
    machine.sh("git init -q; wasmhook init --agent claude");
    assert_eq!(machine.cli(&pause).exits(0).stderr, "");

    machine.sh("wasmhook init --user --agent claude");
    let hint = format!("--dir {}", machine.users_dir().display());
    machine.cli(&pause).exits(0).says(&hint);
    machine.cli(&["explain", "--bash", "ls"]).exits(0).says(&hint);
}
