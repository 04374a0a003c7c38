//! Where the user's entry and a project's both fire, the project's directory judges the call once.

use serde_json::{Value, json};

use crate::support::entries::{Entry, NO_NPM, hinted};
use crate::support::*;

const BOTH: [Entry; 2] = [Entry::User, Entry::Project];
const COUNT: &str = "{ add = ['session', 'calls'] }";

fn shop() -> Machine {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("wasmhook.toml", "deadline = '60s'");
    machine
}

/// As Claude Code, Codex and Gemini start them.
fn side_by_side(machine: &Machine, payload: &Value) -> Vec<Ran> {
    in_parallel(2, |index| machine.fire(BOTH[index], payload))
}

fn codes(replies: &[Ran]) -> Vec<i32> {
    replies.iter().map(|ran| ran.code).collect()
}

#[test]
fn equal_calls_are_each_judged_and_counted_once_in_any_order() {
    let machine = shop();
    machine.probe(
        "p",
        "grants.state = true",
        &format!("{COUNT}, {{ context = 'mind the gap' }}"),
    );
    let payload = bash("ls");
    for round in 1..=12 {
        let replies = match round % 3 {
            0 => side_by_side(&machine, &payload),
            1 => BOTH.iter().map(|entry| machine.fire(*entry, &payload)).collect(),
            _ => BOTH.iter().rev().map(|entry| machine.fire(*entry, &payload)).collect(),
        };
        let told = replies.iter().filter(|ran| ran.stdout.contains("mind the gap"));
        assert_eq!((told.count(), machine.records("call").len()), (1, round));
        assert_eq!(machine.shown(), json!([round]));
    }
}

#[test]
fn one_entry_alone_judges_every_call() {
    for entry in BOTH {
        let machine = shop();
        machine.probe("p", "grants.state = true", COUNT);
        for round in 1..=3 {
            machine.fire(entry, &bash("ls")).exits(0);
            assert_eq!(machine.shown(), json!([round]), "{entry:?}");
        }
    }
}

#[test]
fn both_refuse_under_one_id_and_one_allowance_lets_both_pass() {
    let machine = shop();
    machine.write("team.toml", NO_NPM);
    std::fs::write(machine.users_dir().join("mine.toml"), NO_NPM).unwrap();
    let payload = bash("npm ci");
    let refused = [Entry::Project, Entry::User].map(|entry| machine.fire(entry, &payload));
    assert_eq!(codes(&refused), [2, 2]);
    let calls = machine.records("call");
    assert_eq!(
        (calls.len(), &calls[0]["call"]),
        (2, &calls[1]["call"]),
        "one for each directory"
    );

    machine.sh(&hinted(&refused[0].message(), "wasmhook allow"));
    assert_eq!(codes(&side_by_side(&machine, &payload)), [0, 0]);
    assert_eq!(codes(&side_by_side(&machine, &payload)), [2, 2]);
}

#[test]
fn a_second_judgement_for_a_withheld_grant_shares_the_count_and_the_allowance() {
    let machine = shop();
    let grants = "grants = { state = true, approve = true }";
    machine.probe(
        "p",
        grants,
        &format!("{COUNT}, {{ deny_if = 'rm' }}, {{ approve = 'fine' }}"),
    );
    let in_turn = |command| BOTH.map(|entry| machine.fire(entry, &bash(command)));
    assert_eq!(in_turn("ls").map(|ran| ran.decision()), ["pass", "allow"]);
    assert_eq!(machine.shown(), json!([1, 1]));

    assert_eq!(codes(&in_turn("rm x")), [2, 2]);
    machine.cli(&["allow", "--last", "--reason", "x"]).exits(0);
    assert_eq!(codes(&in_turn("rm x")), [0, 0]);
    assert_eq!(machine.shown(), json!([3, 3]));
    assert_eq!(codes(&in_turn("rm x")), [2, 2]);
}

#[test]
fn an_entry_that_is_killed_leaves_the_call_to_the_other() {
    use std::io::Write;

    let machine = shop();
    let steps = format!("{COUNT}, {{ sleep = 1500 }}, {{ deny = 'no' }}");
    machine.probe("p", "grants.state = true\nlimits.timeout = '30s'", &steps);
    let payload = with(json!({ "cwd": machine.project }), bash("ls"));
    let mut first = spawn(&mut machine.entry_shell(&machine.entry_text(Entry::User, "PreToolUse"), &machine.project));
    first
        .stdin
        .take()
        .unwrap()
        .write_all(payload.to_string().as_bytes())
        .unwrap();
    eventually(|| machine.home.join(".local/state/wasmhook/state.db").exists());
    first.kill().and_then(|()| first.wait()).unwrap();
    machine.fire(Entry::Project, &payload).exits(2).says("[p] no");
}

#[test]
fn a_damaged_or_unwritable_judgement_only_means_judging_twice() {
    let machine = shop();
    machine.write("team.toml", NO_NPM);
    let folder = machine.home.join(".local/state/wasmhook/judged");
    machine.fire(Entry::User, &bash("npm ci")).exits(2);
    for file in files(&folder) {
        std::fs::write(file, "{\"v\":").unwrap();
    }
    machine.fire(Entry::Project, &bash("npm ci")).exits(2);
    assert_eq!(machine.records("call").len(), 2);

    std::fs::remove_dir_all(&folder)
        .and_then(|()| std::fs::write(&folder, ""))
        .unwrap();
    assert_eq!(codes(&side_by_side(&machine, &bash("npm ci"))), [2, 2]);
    assert_eq!(machine.records("call").len(), 4);
}
