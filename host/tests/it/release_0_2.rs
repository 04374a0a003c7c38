//! What release 0.2 left on people's machines still works. `data/release-0.2/README.md` describes the files.

use std::fs;

use serde_json::{Value, json};

use crate::support::entries::{Entry, event};
use crate::support::upgrades::{DIR, PROJECT, call_in_project};
use crate::support::*;

/// The agents that 0.2's `init` has written entries for.
const AGENTS: [&str; 11] = [
    "claude", "codex", "gemini", "copilot", "opencode", "cline", "droid", "qwen", "kimi", "pi", "cursor",
];

/// A scratch machine on which 0.2 has been replaced by the binary under test.
fn upgraded() -> Machine {
    let machine = Machine::new();
    let archive = repo("host/tests/data/release-0.2/home.tar.gz");
    let mut tar = machine.command("tar");
    tar.args(["--no-same-owner", "-xzf"]).arg(archive);
    Ran::start(tar.current_dir(&machine.root), b"").exits(0);
    machine.cli_at_srv(&["check"]).exits(0);
    machine
}

/// A call through one of Claude Code's entries, as 0.2 wrote it.
fn fire(machine: &Machine, entry: Entry, payload: &Value) -> Ran {
    let command = machine.entry_text(entry, payload["hook_event_name"].as_str().unwrap());
    let mut shell = machine.command_at_srv("sh");
    shell.args(["-c", &command]);
    shell.env("CLAUDE_PROJECT_DIR", PROJECT).env("SHIFT", "night");
    call_in_project(&mut shell, payload)
}

#[test]
fn doctor_finds_that_every_agent_is_guarded() {
    let machine = upgraded();
    for agent in AGENTS {
        machine
            .cli_at_srv(&["doctor", "--agent", agent])
            .says(&format!("{agent}'s entry reaches wasmhook"));
    }
}

#[test]
fn uninstall_removes_every_entry() {
    let machine = upgraded();
    machine.cli_at_srv(&["uninstall"]).exits(0);
    machine.cli_at_srv(&["uninstall", "--user"]).exits(0);
    for agent in AGENTS {
        let doctor = machine.cli_at_srv(&["doctor", "--agent", agent]);
        doctor.exits(1).says("no agent has a working entry");
    }
}

#[test]
fn the_managed_entry_and_its_guards_refuse_a_denied_call() {
    let machine = upgraded();
    let settings = machine.read("../../../stage/etc/claude-code/managed-settings.d/wasmhook.json");
    let settings: Value = serde_json::from_str(&settings).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str();
    // The entry names the real `/etc`.
    let staged = command
        .unwrap()
        .replace("/etc/wasmhook", "/srv/home/stage/etc/wasmhook");
    let ran = call_in_project(machine.command_at_srv("sh").args(["-c", &staged]), &bash("rm -rf ~"));
    assert_eq!(ran.says("[shell-guard]").decision(), "deny");
}

/// The user's entry runs a project only if it is trusted.
#[test]
fn the_project_is_still_trusted_and_runs_its_fetched_revision() {
    let machine = upgraded();
    fs::remove_dir_all(machine.home.join("company")).unwrap();
    fire(&machine, Entry::User, &bash("npm install")).says("[company/pnpm] First revision.");
}

#[test]
fn sync_keeps_to_the_lock_file_until_it_is_updated() {
    let machine = upgraded();
    let lock = machine.read("wasmhook.lock");
    machine.cli_at_srv(&["sync"]).exits(0);
    assert_eq!(machine.read("wasmhook.lock"), lock);
    machine.run_at_srv(DIR, &bash("npm install")).says("First revision.");

    machine.cli_at_srv(&["sync", "--update"]).exits(0);
    machine.run_at_srv(DIR, &bash("npm install")).says("Second revision.");
}

/// Its grants need the consent that 0.2 has recorded.
#[test]
fn the_guest_of_wit_1_2_0_uses_the_services() {
    let machine = upgraded();
    fire(&machine, Entry::Project, &tool("mcp__shop__look", json!({}))).says("all looked up");
    let shown = machine.shown();
    assert_fields(&shown[0], json!({ "exit": 0, "end": "hello\n" }));
    assert_eq!([&shown[1], &shown[3]], ["night", "tea"]);
    assert_eq!(shown[6][0]["subject"], "Open the shop");
}

#[test]
fn undo_restores_the_snapshot() {
    let machine = upgraded();
    assert_eq!(machine.read("../cart.py"), "total = 1\n");
    // A snapshot is kept for two weeks, by its file's time.
    machine.sh("touch ~/.local/state/wasmhook/snapshots/*");
    machine.cli_at_srv(&["undo"]).exits(0);
    assert_eq!(machine.read("../cart.py"), "total = 2\n");
}

#[test]
fn the_pause_of_one_rule_leaves_the_others() {
    let machine = upgraded();
    machine.restart_waivers("paused");
    machine.run_at_srv(DIR, &bash("make deploy")).is_silent();
    machine.run_at_srv(DIR, &bash("make migrate")).exits(2);
}

#[test]
fn a_try_that_was_used_at_stop_still_counts() {
    let machine = upgraded();
    let stop_again = with(event("Stop"), json!({ "stop_hook_active": true }));
    machine.run_at_srv(DIR, &stop_again).exits(2).says("Keep going.");
    machine.run_at_srv(DIR, &stop_again).exits(0);
}

#[test]
fn the_policies_are_known_as_they_were_last_seen() {
    let machine = upgraded();
    let before = machine.records("change").len();
    machine.remove("hider.toml").run_at_srv(DIR, &bash("ls")).exits(0);
    let changes = machine.records("change").split_off(before);
    assert!(
        changes.iter().any(|change| change["hookName"] == "hider"),
        "{changes:?}"
    );
}

#[test]
fn forward_sends_only_what_was_left_and_the_table_is_read() {
    let machine = upgraded();
    // The last call's own record, and the decisions of its four policies.
    machine.cli_at_srv(&["forward"]).exits(0).says("Sent 5 record(s)");
    let blocked = machine.cli_at_srv(&["log", "--from", "ops", "--decision", "blocked"]);
    blocked.exits(0).says("all looked up").says("First revision.");
}

#[test]
fn log_and_report_read_the_audit_log() {
    let machine = upgraded();
    let stored = json_lines(&fs::read_to_string(&files(&machine.audit_dir())[0]).unwrap());
    let logged = machine.cli_at_srv(&["log", "--all", "--json"]).exits(0);
    assert_eq!(json_lines(&logged.stdout), stored);

    let report = machine.cli_at_srv(&["report", "--since", "100y", "-o", "-"]);
    report.exits(0).says("workstation").says("no-npm");
}

/// The tracker has gone, and the edit to `cart.py` too, so the answers can only come from the recordings.
#[test]
fn the_recordings_replay_unchanged() {
    let machine = upgraded();
    for (policy, calls) in [("lookups", 1), ("tracker", 1), ("hider", 1), ("shell-guard", 2)] {
        let report = machine.cli_at_srv(&["replay", policy, "--json"]).exits(0).json();
        assert_fields(
            &report["totals"],
            json!({ "calls": calls, "unchanged": calls, "skippedLines": 0 }),
        );
    }
}

#[test]
fn the_saved_cases_pass() {
    upgraded().cli_at_srv(&["test"]).exits(0).says("4 passed");
}
