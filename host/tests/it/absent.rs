//! Policies that have gone, or never loaded, are never off in silence, and leave a way back.

use serde_json::json;

use crate::support::entries::{Entry, NO_NPM, event, hinted};
use crate::support::*;

/// On a branch from before `init`, in a session that began on `main`. Gives the entry that the session still has.
fn on_old_branch(prepare: &str) -> (Machine, String) {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("team.toml", NO_NPM)
        .sh("git branch old; git add -A; git commit -qm policies");
    machine.sh(prepare);
    machine.fire(Entry::Project, &event("SessionStart")).is_silent();
    let entry = machine.entry_text(Entry::Project, "PreToolUse");
    machine.sh("git checkout -q old");
    (machine, entry)
}

#[test]
fn a_directory_that_only_its_env_file_keeps_is_reported_and_the_file_stays_ignored() {
    // As a teammate's clone, in which `init` has not run.
    let (machine, entry) =
        on_old_branch("echo KEY=secret >.wasmhook/.env; rm .git/info/exclude; wasmhook trust --revoke");
    assert_eq!(machine.sh("git status --porcelain").stdout, "");
    let call = |session| {
        machine.fire_text(
            &entry,
            &machine.project,
            &with(bash("npm ci"), json!({ "session_id": session })),
        )
    };
    assert_has(&call("s1").exits(0).message(), "policies have gone");
    assert_eq!(call("s1").message(), "");
    assert_has(&call("s2").message(), "holds no policies");
}

#[test]
fn init_keeps_the_env_file_out_of_git_on_every_branch() {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write(".env", "KEY=secret")
        .remove(".gitignore")
        .sh("git check-ignore -q .wasmhook/.env");
}

#[test]
fn a_directory_that_has_gone_blocks_all_but_the_ways_back_that_it_names() {
    let (machine, entry) = on_old_branch("true");
    let call = |command: &str| machine.fire_text(&entry, &machine.project, &bash(command));
    let told = call("ls").exits(2).message();
    call(&hinted(&told, "git checkout")).exits(0);
    call("git checkout - && ls").exits(2);

    machine.sh(&hinted(&told, "wasmhook allow"));
    call("ls").exits(0);
    call("ls").exits(2);
    machine.sh(&hinted(&told, "wasmhook pause"));
    call("ls").exits(0);
    machine.sh("wasmhook pause --end");
    call("ls").exits(2);
    machine.sh(&hinted(&told, "git checkout"));
    call("npm ci").exits(2).says("Use pnpm.");
}

#[test]
fn pause_takes_the_directory_that_blocked_though_it_has_gone() {
    for prepare in ["true", "wasmhook trust --revoke"] {
        let (machine, entry) = on_old_branch(prepare);
        let call = || machine.fire_text(&entry, &machine.project, &bash("ls"));
        call().exits(2);
        let paused = machine.cli(&["pause", "--reason", "x"]).exits(0);
        assert_has(&paused.stdout, machine.dir.to_str().unwrap());
        call().exits(0);
    }
}

#[test]
fn the_users_entry_tells_of_a_trusted_directory_that_has_gone() {
    let (machine, _) = on_old_branch("true");
    let call = |session| machine.fire(Entry::User, &with(bash("ls"), json!({ "session_id": session })));
    let told = call("s1").exits(0).message();
    assert_has(&told, "policies have gone");
    machine.sh(&hinted(&told, "wasmhook trust --revoke"));
    call("s2").is_silent();
}

#[test]
fn an_empty_directory_is_refused_under_require_and_else_reported() {
    for (flags, code) in [("", 0), ("--require", 2)] {
        let machine = Machine::new();
        machine.sh(&format!("wasmhook init --bare --agent claude {flags}"));
        machine.fire(Entry::Project, &bash("ls")).is_silent();
        machine.sh("rm -r .wasmhook ~/.local/state; mkdir .wasmhook");
        assert_has(
            &machine.fire(Entry::Project, &bash("ls")).exits(code).message(),
            "holds no policies",
        );
        machine.fire(Entry::Project, &event("UserPromptSubmit")).exits(0);
    }
}

#[test]
fn a_policy_that_has_never_loaded_is_reported_and_recorded_at_every_event() {
    let machine = Machine::new();
    let toml = format!("sha256 = '{}'\non_failure = 'block'", "0".repeat(64));
    machine.probe_with("p", &toml, "on = ['UserPromptSubmit']\nsteps = []");
    for name in ["SessionStart", "UserPromptSubmit", "PermissionRequest", "Stop"] {
        let ran = machine.run(&with(bash("ls"), event(name))).exits(0);
        assert_has(&ran.message(), "breaks its pin");
        assert_eq!(ran.json().as_object().unwrap().len(), 1, "it only tells: {ran:?}");
        assert_fields(
            &machine.last("decision"),
            json!({ "event": name, "cause": "load", "enforced": false }),
        );
    }
    machine.run(&bash("ls")).exits(2);
}
