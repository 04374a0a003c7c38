use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::server::Server;
use crate::support::*;

fn replay(machine: &Machine, rest: &[&str]) -> Vec<serde_json::Value> {
    json_lines(&machine.cli(&[&["replay", "--json"], rest].concat()).exits(0).stdout)
}

#[test]
fn calls_recorded_on_a_server_replay_with_it_stopped() {
    let (machine, mut server) = (Machine::new(), Server::start());
    server.attach(machine.copy(&["completion-guard.toml"]), "");
    machine.run(&complete(1));
    machine
        .cli(&["replay", "completion-guard"])
        .exits(1)
        .says("record = true");
    machine.write(
        "wasmhook.toml",
        machine.read("wasmhook.toml") + "[audit]\nrecord = true",
    );
    [
        complete(425),
        tool(TASKS, json!({ "id": 5, "status": "done" })),
        complete(9),
    ]
    .iter()
    .for_each(|payload| _ = machine.run(payload));
    server.stop();
    let (denied, recording) = (
        machine.last("call")["call"].as_str().unwrap().to_owned(),
        files(&machine.audit_dir().join("recordings")).remove(0),
    );
    assert_eq!(
        std::fs::metadata(recording).unwrap().permissions().mode() & 0o777,
        0o600
    );
    let same = replay(&machine, &["completion-guard"]);
    assert_fields(
        &same[0]["totals"],
        json!({ "calls": 3, "unchanged": 3, "fuelAfter": same[0]["totals"]["fuelBefore"] }),
    );
    machine
        .cli(&["explain", "-v", &denied])
        .says("Reply: deny")
        .says("[[0]]");
    machine.cli(&["replay", "completion-guard", "--save", &denied]).exits(0);
    machine.cli(&["test"]).exits(0).says("1 passed");

    let changed = replay(
        machine.write("../new.toml", machine.read("completion-guard.toml") + "status = 'done'"),
        &["completion-guard", "--with", "new.toml"],
    );
    assert_fields(&changed[0], json!({ "before": "pass", "after": "unknown" }));
    assert_fields(
        &changed[1],
        json!({ "call": denied, "before": "deny", "after": "pass" }),
    );
    assert_fields(
        &changed[2]["totals"],
        json!({ "unchanged": 1, "changed": 1, "unknown": 1 }),
    );
    assert_eq!(
        replay(&machine, &["completion-guard", "--since", "2999-01-01"])[0]["totals"]["calls"],
        0
    );
}

#[test]
fn files_git_and_state_replay_from_the_recording() {
    let machine = Machine::new();
    let steps = "'folders', { read = 'a' }, { git = '.' }, { add = ['project', 'n'] }, { deny_if = 'rm' }";
    machine
        .write("wasmhook.toml", "audit.record = true")
        .write("../a", "x")
        .probe(
            "p",
            "grants = { git = true, state = true, files.read = ['project'] }",
            steps,
        );
    ["ls", "rm a"]
        .iter()
        .for_each(|command| _ = machine.run(&bash(command)));
    assert_eq!(replay(machine.remove("../a"), &["p"])[0]["totals"]["unchanged"], 2);
    machine
        .write("../plain.wasm", guest("plain"))
        .cli(&["replay", "p", "--with", "plain.wasm"])
        .says("pass -> deny ls")
        .says("1 changed");
}

#[test]
fn a_lookup_that_was_not_granted_then_is_unknown_now() {
    let (machine, steps) = (Machine::new(), "{ git = '.' }");
    machine
        .write("wasmhook.toml", "audit.record = true")
        .probe("p", "", steps)
        .run(&bash("ls"));
    assert_eq!(replay(&machine, &["p"])[0]["totals"]["unchanged"], 1);
    assert_eq!(
        replay(machine.probe("p", "grants.git = true", steps), &["p"])[0]["after"],
        "unknown"
    );
}

/// One call is recorded, in which the policy `old` made these lookups with every grant.
fn recorded_by_another(steps: &str) -> Machine {
    let machine = Machine::new();
    let grants = "grants = { git = true, state = true, files.read = ['project'] }";
    machine
        .write("wasmhook.toml", "audit.record = true")
        .write("../docs/a", "public")
        .write("../b", "private")
        .probe("old", grants, steps)
        .run(&bash("ls"))
        .is_silent();
    machine
}

#[test]
fn a_new_policy_gets_anothers_answers_as_far_as_its_grants_go() {
    let machine = recorded_by_another(
        "'folders', { git = '.' }, { read = 'docs/a' }, { read = 'b' }, { exists = 'b' }, { get = ['project', 'n'] }",
    );
    machine.remove("../docs/a");
    let docs = "grants.files.read = ['project/docs']";
    for (grants, step, expected) in [
        ("grants.files = {}", "'folders'", "deny"),
        ("", "'folders'", "error"),
        ("grants.git = true", "{ git = '.' }", "deny"),
        ("grants.git = true", "{ git = 'docs' }", "unknown"),
        (docs, "{ read = 'docs/a' }", "deny"),
        (docs, "{ read = 'b' }", "unknown"),
        (docs, "{ exists = 'b' }", "unknown"),
        ("grants.state = true", "{ get = ['project', 'n'] }", "unknown"),
    ] {
        machine.probe("new", grants, &format!("{step}, {{ deny = 'answered' }}"));
        assert_eq!(replay(&machine, &["new"])[0]["after"], expected, "{step} with {grants}");
    }
}

#[test]
fn a_saved_case_holds_the_answers_that_were_borrowed_and_no_others() {
    let machine = recorded_by_another("'folders', { read = 'b' }");
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();
    machine
        .probe("new", "grants.files = {}", "'folders'")
        .cli(&["replay", "new", "--save", &call])
        .exits(0);
    machine.cli(&["test", "new"]).exits(0).says("1 passed");
    let case = machine.read(&format!("tests/new.{call}.toml"));
    assert!(!case.contains(&hex::encode("private")), "{case}");
}

/// These files are format 1, as the first release wrote it. Never regenerate them.
#[test]
fn stored_formats_of_the_first_release_still_open() {
    let machine = Machine::new();
    machine.with_completion_guard().write(
        "wasmhook.toml",
        format!(
            "audit.dir = {:?}\n{}",
            repo("host/tests/data/format-1"),
            machine.read("wasmhook.toml")
        ),
    );
    assert_fields(
        &replay(&machine, &["completion-guard"])[0]["totals"],
        json!({ "calls": 2, "unchanged": 2, "skippedLines": 0 }),
    );
    assert_fields(
        &machine.cli(&["stats", "--json"]).json()["policies"][0],
        json!({ "hookName": "completion-guard", "runs": 2 }),
    );
}
