//! A call's time: waiting for a first compile is not failing, and a call that is cut off says so.

use std::io::Write;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::hot_swap::hold_compiler;
use crate::support::entries::{Entry, NO_NPM, hinted};
use crate::support::*;

/// A policy that has never been compiled, under a deadline of a second.
fn with_new_policy() -> Machine {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("wasmhook.toml", "deadline = '1s'\non_failure = 'block'")
        .probe("p", "", "{ deny_if = 'rm' }")
        .write("p.wasm", variant(guest("probe"), 1));
    machine
}

#[test]
fn a_call_waits_past_its_deadline_and_is_judged() {
    let machine = with_new_policy();
    let queue = hold_compiler(&machine);
    let calls = [(Entry::Project, "ls"), (Entry::User, "ls -a"), (Entry::User, "rm x")];
    let replies = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_secs(3));
            drop(queue);
        });
        in_parallel(calls.len(), |index| machine.fire(calls[index].0, &bash(calls[index].1)))
    });
    assert_eq!(
        Vec::from_iter(replies.iter().map(|ran| ran.code)),
        [0, 0, 2],
        "{replies:?}"
    );
    assert_has(&replies[2].stderr, "no rm here");
}

#[test]
fn an_entry_of_release_0_1_cannot_wait_and_says_to_run_init_again() {
    let machine = with_new_policy();
    let _queue = hold_compiler(&machine);
    let old: serde_json::Value = serde_json::from_str(&data("release-0.1/entries/project/claude.json")).unwrap();
    let entry = old["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    machine
        .fire_text(entry, &machine.project, &bash("ls"))
        .exits(2)
        .says("Run `wasmhook init` again");
    assert_fields(
        &machine.last("decision"),
        json!({ "cause": "compile", "timedOut": true }),
    );
}

#[test]
fn the_wait_ends_before_the_agent_gives_up() {
    let machine = with_new_policy();
    let _queue = hold_compiler(&machine);
    let entry = machine.entry_text(Entry::Project, "PreToolUse").replace("=900", "=4");
    let ran = machine
        .fire_text(&entry, &machine.project, &bash("ls"))
        .exits(2)
        .says("still being compiled");
    assert!(!ran.stderr.contains("init"), "{ran:?}");
}

#[test]
fn a_policy_with_a_last_good_version_is_not_waited_for() {
    let machine = with_new_policy();
    machine
        .write("p.wasm", guest("probe"))
        .fire(Entry::Project, &bash("ls"))
        .exits(0);
    let _queue = hold_compiler(&machine);
    machine.write("p.wasm", variant(guest("probe"), 1));
    machine
        .fire(Entry::Project, &bash("rm x"))
        .exits(2)
        .says("no rm here")
        .says("last good version");
}

#[test]
fn a_call_that_hangs_for_another_reason_still_ends_at_its_deadline() {
    let machine = with_new_policy();
    machine.probe("p", "limits.timeout = '1h'", "{ sleep = 3600000 }");
    machine.fire(Entry::Project, &bash("ls")).exits(2);
    assert_fields(&machine.last("decision"), json!({ "cause": "timeout" }));
}

#[test]
fn the_built_in_policies_do_not_queue_behind_another_compile() {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("team.toml", NO_NPM);
    fs::remove_dir_all(machine.cache.join("code")).unwrap();
    let _queue = hold_compiler(&machine);
    machine.fire(Entry::Project, &bash("npm ci")).exits(2).says("Use pnpm.");
}

#[test]
fn a_call_that_crashes_says_that_it_is_not_recorded_and_names_a_way_out_that_works() {
    let machine = Machine::new();
    machine.write("wasmhook.toml", "deadline = '60s'\non_failure = 'block'");
    let steps = "{ add = ['session', 'started'] }, { sleep = 3600000 }";
    machine.probe("p", "grants.state = true\nlimits.timeout = '1h'", steps);
    let crash = || {
        machine.sh("rm -f ~/.local/state/wasmhook/state.db*");
        let hook = start_until_it_counts(&machine);
        machine.sh(&format!("kill -ABRT {}", hook.id()));
        Ran::wait(hook)
    };
    let told = crash().exits(2).message();
    assert_has(&told, "not in the audit log");
    machine.sh(&hinted(&told, "wasmhook pause"));
    assert_has(&crash().exits(0).message(), "could not check");
}

/// Starts a call, and waits until its policy has used its state.
fn start_until_it_counts(machine: &Machine) -> std::process::Child {
    let mut hook = spawn(&mut machine.hook());
    hook.stdin
        .take()
        .unwrap()
        .write_all(bash("ls").to_string().as_bytes())
        .unwrap();
    eventually(|| machine.home.join(".local/state/wasmhook/state.db").exists());
    hook
}

#[test]
fn a_call_that_is_stopped_past_its_deadline_is_recorded_or_says_that_it_is_not() {
    let machine = Machine::new();
    machine.write("wasmhook.toml", "deadline = '2s'\non_failure = 'block'");
    let steps = "{ add = ['session', 'started'] }, { sleep = 3600000 }";
    machine.probe("p", "grants.state = true\nlimits.timeout = '1h'", steps);
    machine.cli(&["check"]).exits(0);
    let hook = start_until_it_counts(&machine);
    machine.sh(&format!("kill -STOP {0}; sleep 4; kill -CONT {0}", hook.id()));

    let ran = Ran::wait(hook).exits(2);
    match machine.records("call").pop() {
        Some(call) => assert_has(&ran.stderr, call["call"].as_str().unwrap()),
        None => assert_has(&ran.message(), "audit log"),
    }
}
