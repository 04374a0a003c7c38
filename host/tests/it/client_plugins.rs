//! The plugins of OpenCode, Cline and Pi under the real clients, when wasmhook is missing, crashes or is late.

use serde_json::json;

use crate::support::clients::{result, shell};
use crate::support::*;
use crate::test_clients;

/// Gives whether a harmless command ran, and all that the model and the person were told.
fn try_command(machine: &Machine, agent: &str, stand_in: Option<&str>) -> (bool, String) {
    let folder = machine.home.join("stand-in");
    if let Some(script) = stand_in {
        machine.write("../../../stand-in/wasmhook", format!("#!/bin/sh\n{script}\n"));
        machine.sh("chmod +x ~/stand-in/wasmhook");
    }
    // The real binary's folder comes first in the usual PATH.
    let usual_path = machine.path();
    let (_, others) = usual_path.split_once(':').unwrap();
    let job = json!({ "path": format!("{}:{others}", folder.display()), "calls": [shell("touch ran")] });
    let run = machine.drive(agent, &machine.project, job).exits(0).json();
    let ran = std::fs::remove_file(machine.project.join("ran")).is_ok();
    (ran, format!("{} {}", result(&run, 0), run["printed"]))
}

fn after_init(agent: &str, flags: &str) -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "install_hint = 'npm install'")
        .sh(&format!("git init -q; wasmhook init --agent {agent} {flags}"));
    machine
}

fn a_missing_binary_refuses_only_where_it_is_required(agent: &str) {
    for (flags, should_run) in [("", true), ("--require", false)] {
        let (ran, told) = try_command(&after_init(agent, flags), agent, None);
        assert_eq!(ran, should_run, "{flags}");
        assert_has(&told, "Install it with: npm install");
    }
}

test_clients!(a_missing_binary_refuses_only_where_it_is_required: opencode, cline, pi);

/// The guards block on failure, and `--bare` leaves them out.
fn a_crash_refuses_only_where_a_policy_blocks_on_failure(agent: &str) {
    for (flags, should_run) in [("", false), ("--bare", true)] {
        let (ran, told) = try_command(&after_init(agent, flags), agent, Some("kill -9 $$"));
        assert_eq!(ran, should_run, "{flags}");
        assert_has(&told, "wasmhook could not check this call: it ended with SIGKILL");
    }
}

test_clients!(a_crash_refuses_only_where_a_policy_blocks_on_failure: opencode, cline, pi);

#[test]
fn cline_gets_a_refusal_before_it_would_give_up_on_a_hung_binary() {
    let hangs_before_tool = "case \"$*\" in *PreToolUse) exec sleep 60 ;; esac";
    let (ran, told) = try_command(&after_init("cline", ""), "cline", Some(hangs_before_tool));
    assert!(!ran);
    assert_has(&told, "it timed out");
}

#[test]
fn a_slow_policy_times_out_within_clines_limit() {
    for (on_failure, should_run) in [("block", false), ("continue", true)] {
        let machine = Machine::new();
        let toml = format!("on_failure = '{on_failure}'\n[limits]\ntimeout = '30s'");
        machine
            .write("wasmhook.toml", "deadline = '60s'")
            .probe("p", &toml, "{ sleep = 20000 }")
            .sh("git init -q; wasmhook init --bare --agent cline");
        machine.session("cline", json!([shell("touch ran")]));
        assert_eq!(machine.project.join("ran").exists(), should_run);
        assert_eq!(machine.last("decision")["timedOut"], true);
    }
}
