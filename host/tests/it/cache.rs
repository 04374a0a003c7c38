//! The cache on mounts that do not allow all that it wants.

use std::fs;

use crate::support::entries::{Entry, NO_NPM};
use crate::support::*;

const RUN: &str = "wasmhook run --dir .wasmhook";

/// Runs `command` with these folders mounted again under `option`, such as `ro`.
fn with_mounts(machine: &Machine, option: &str, folders: &str, command: &str, input: &str) -> Ran {
    let script = format!(
        "for folder in {folders}; do mount --bind $folder $folder; mount -o remount,bind,{option} $folder; done
         cd $PWD; exec {command}"
    );
    let mut unshare = machine.command("unshare");
    unshare.args(["--mount", "--map-root-user", "sh", "-ec", &script]);
    Ran::start(&mut unshare, input.as_bytes())
}

#[track_caller]
fn assert_judges(machine: &Machine, option: &str, folders: &str) {
    let call = |command| with_mounts(machine, option, folders, RUN, &bash(command).to_string());
    call("ls").exits(0);
    call("rm x").exits(2).says("[p] no rm here");
}

/// Any failure blocks, so a call that passes has been judged.
fn refusing_rm(machine: Machine) -> Machine {
    machine
        .write("wasmhook.toml", "deadline = '120s'\non_failure = 'block'")
        .probe("p", "limits.timeout = '100s'", "{ deny_if = 'rm' }");
    machine
}

#[test]
fn code_on_a_noexec_mount_is_loaded_from_memory() {
    let machine = refusing_rm(Machine::cold());
    assert_judges(&machine, "noexec", "$HOME $TMPDIR");
    assert!(!files(&machine.cache.join("code")).is_empty());
    with_mounts(&machine, "noexec", "$HOME $TMPDIR", "wasmhook check", "").exits(0);
}

#[test]
fn a_warm_cache_that_is_read_only_is_used() {
    let machine = refusing_rm(Machine::new());
    machine.cli(&["check"]).exits(0);
    assert_judges(&machine, "ro", "$HOME $TMPDIR");

    // With no module left to compile, only the cache's code can give these verdicts.
    machine.write("p.wasm", "half copied");
    fs::remove_dir_all(machine.cache.join("sources")).unwrap();
    assert_judges(&machine, "ro", "$HOME $TMPDIR");
}

#[test]
fn only_what_a_read_only_cache_lacks_is_compiled_into_the_temp_folder() {
    let machine = refusing_rm(Machine::new());
    machine.cli(&["check"]).exits(0);
    let new_module = variant(guest("plain"), 7);
    machine.write("q.wasm", &new_module);
    with_mounts(&machine, "ro", "$HOME", RUN, &bash("rm x").to_string())
        .exits(2)
        .says("[p] no rm here")
        .says("[q] plain refuses");
    let compiled = machine.sh("ls $TMPDIR/wasmhook-*/code").stdout;
    assert_eq!(compiled.lines().count(), 1, "{compiled}");
    assert_has(&compiled, &sha256(&new_module));
}

#[test]
fn a_read_only_cache_that_is_open_to_others_is_not_used() {
    let machine = refusing_rm(Machine::new());
    machine.cli(&["check"]).exits(0);
    machine.write("p.wasm", "half copied").sh("chmod 777 ~/.cache/wasmhook");
    with_mounts(&machine, "ro", "$HOME $TMPDIR", RUN, &bash("ls").to_string())
        .exits(2)
        .says("not a WebAssembly file");
}

#[test]
fn with_a_cold_cache_and_nowhere_to_write_a_call_is_still_judged() {
    let machine = refusing_rm(Machine::cold());
    machine.probe("same-module", "limits.timeout = '100s'", "");
    assert_judges(&machine, "ro", "$HOME $TMPDIR");
    assert!(!machine.cache.exists());
}

#[test]
fn with_nowhere_to_write_an_entry_waits_past_the_deadline_for_the_compile() {
    let machine = Machine::cold().with_both_entries("claude");
    machine
        .write("wasmhook.toml", "deadline = '2s'\non_failure = 'block'")
        .copy(&["shell-guard.toml", "file-guard.toml"])
        .write("npm.toml", NO_NPM)
        .write("../entry.sh", machine.entry_text(Entry::Project, "PreToolUse"));
    // One thread, so that compiling is slow on a large machine too.
    let entry = "env RAYON_NUM_THREADS=1 CLAUDE_PROJECT_DIR=$PWD sh entry.sh";
    let call = |command| with_mounts(&machine, "ro", "$HOME $TMPDIR", entry, &bash(command).to_string());
    call("ls").exits(0);
    let refused = call("npm install").exits(2).says("[npm]");
    assert!(!refused.stderr.contains("failed"), "{refused:?}");
}

#[test]
fn a_compile_that_ends_with_its_call_is_not_said_to_go_on() {
    let machine = refusing_rm(Machine::new());
    machine.cli(&["check"]).exits(0);
    machine
        .write("wasmhook.toml", "deadline = '10s'")
        .write("p.wasm", variant(guest("shell-guard"), 8));
    // The payload comes once the half of the deadline that a replacement is given has gone.
    let late = format!("sh -c '(sleep 6; cat) | {RUN}'");
    with_mounts(&machine, "ro", "$HOME $TMPDIR", &late, &bash("rm x").to_string())
        .exits(2)
        .says("[p] no rm here")
        .says("cannot write to its cache");
}
