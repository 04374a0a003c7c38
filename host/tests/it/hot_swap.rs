use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::*;

const DENY: &str = "{ deny = 'old' }";

fn settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

#[test]
fn the_next_call_follows_a_drop_a_replacement_and_a_removal() {
    let machine = Machine::new();
    machine
        .write(".hidden.wasm", "x")
        .write("sub/a.wasm", "x")
        .write("notes.txt", "x")
        .run(&bash("ls"))
        .is_silent();
    machine.write("p.wasm", guest("plain")).run(&bash("ls")).exits(2);
    machine.write("p.wasm", guest("probe")).run(&bash("ls")).is_silent();
    machine.probe("p", "", DENY).run(&bash("ls")).exits(2);
    machine.probe("p", "mode = 'off'", DENY).run(&bash("ls")).is_silent();
    machine.probe("p", "", DENY).run(&bash("ls")).exits(2);
    machine.remove("p.wasm").remove("p.toml").run(&bash("ls")).is_silent();
    machine
        .write("p.wasm", "junk")
        .run(&bash("ls"))
        .exits(0)
        .says("not a WebAssembly file");
    assert_fields(&machine.last("decision"), json!({ "cause": "load", "exitCode": 126 }));
}

#[test]
fn the_last_good_version_stands_in_and_check_goes_on_failing() {
    let breakages: [fn(&Machine) -> &Machine; 8] = [
        |machine| machine.write("p.wasm", &guest("probe")[..50_000]),
        |machine| machine.write("p.wasm", guest("lax-gate")),
        |machine| machine.write("p.wasm", b"\0asm\x01\0\0\0"),
        |machine| machine.remove("p.wasm"),
        |machine| machine.write("p.toml", "[settings"),
        |machine| machine.write("p.toml", ""),
        |machine| machine.remove("p.toml"),
        |machine| machine.write("wasmhook.toml", "deadline = 4"),
    ];
    for breakage in breakages {
        let machine = Machine::new();
        machine
            .write("wasmhook.toml", "deadline = '20s'")
            .probe("p", "", DENY)
            .run(&bash("ls"));
        assert_has(
            &breakage(&machine).run(&bash("ls")).exits(2).says("[p] old").message(),
            "last good",
        );
        machine.cli(&["check"]).exits(1);
        machine.run(&bash("ls")).exits(2).says("[p] old");
        fs::remove_dir_all(machine.cache.join("index")).unwrap();
        assert!(
            !machine.run(&bash("ls")).stderr.contains("[p] old"),
            "losing the cache loses it"
        );
    }
}

#[test]
fn the_last_good_version_obeys_the_present_pin_and_grants() {
    let machine = Machine::new();
    let pinned = |module: &[u8]| format!("sha256 = '{}'", sha256(module).to_uppercase());
    machine
        .probe("p", &pinned(&guest("probe")), DENY)
        .run(&bash("ls"))
        .exits(2);
    machine
        .write("p.wasm", guest("plain"))
        .run(&bash("ls"))
        .says("[p] old")
        .says("breaks its pin");
    machine
        .probe("p", &pinned(b"other"), DENY)
        .run(&bash("ls"))
        .exits(0)
        .says("breaks its pin");
    assert_eq!(machine.last("decision")["cause"], "load");

    assert_eq!(
        machine
            .probe("p", "[grants]\napprove = true", "{ approve = 'fine' }")
            .run(&bash("ls"))
            .decision(),
        "allow"
    );
    assert_eq!(
        machine
            .probe("p", "", "")
            .write("p.wasm", "junk")
            .run(&bash("ls"))
            .says("`approve` grant")
            .decision(),
        "pass"
    );
}

#[test]
fn of_two_spellings_the_newer_runs_and_a_file_beats_a_builtin() {
    let machine = Machine::new();
    machine
        .with_completion_guard()
        .write("completion-guard.wasm", "junk")
        .write("completion_guard.wasm", guest("plain"));
    fs::File::open(machine.dir.join("completion-guard.wasm"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    assert_has(
        &machine
            .run(&bash("ls"))
            .exits(2)
            .says("[completion-guard] plain")
            .message(),
        "ignores",
    );
}

#[test]
fn a_rewrite_with_the_same_size_and_mtime_is_seen() {
    let (machine, time) = (Machine::new(), SystemTime::UNIX_EPOCH);
    let install = |tool: &str| {
        machine.write("p.toml", format!("[settings]\ntools = ['{tool}']\nsteps = [{DENY}]"));
        fs::File::open(machine.dir.join("p.toml"))
            .unwrap()
            .set_modified(time)
            .unwrap();
    };
    machine.write("p.wasm", guest("probe"));
    install("Read");
    settle();
    machine.run(&bash("ls")).is_silent();
    install("Bash");
    machine.run(&bash("ls")).exits(2);
}

#[test]
fn a_warm_call_that_no_policy_asks_for_needs_no_compiled_code() {
    let machine = Machine::new();
    machine.with_completion_guard().cli(&["check"]).exits(0);
    fs::remove_dir_all(machine.cache.join("code")).unwrap();
    machine.run(&bash("ls")).is_silent();
    assert!(!machine.cache.join("code").exists());
    machine.run(&json!({ "hook_event_name": "SessionStart" })).is_silent();
    eventually(|| files(&machine.cache.join("code")).len() == 2);
}

/// Holds the compiler's queue, as a long compilation would.
pub fn hold_compiler(machine: &Machine) -> fs::File {
    fs::create_dir_all(machine.cache.join("locks")).unwrap();
    let lane = fs::File::create(machine.cache.join("locks/small")).unwrap();
    lane.lock().unwrap();
    lane
}

#[test]
fn compiling_outlasts_the_call_and_finishes_in_the_background() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "deadline = '1s'")
        .probe("p", "", DENY)
        .run(&bash("ls"));
    let (lane, compiled) = (hold_compiler(&machine), files(&machine.cache.join("code")).len());
    machine
        .write("p.wasm", variant(guest("plain"), 1))
        .run(&bash("ls"))
        .exits(2)
        .says("[p] old")
        .says("still being compiled");
    machine.write("q.wasm", variant(guest("plain"), 2)).run(&bash("ls"));
    assert_fields(
        &machine.last("decision"),
        json!({ "hookName": "q", "cause": "compile", "exitCode": 124, "timedOut": true }),
    );
    drop(lane);
    eventually(|| {
        files(&machine.cache.join("code"))
            .iter()
            .filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with('.'))
            .count()
            == compiled + 2
    });
    machine.run(&bash("ls")).exits(2).says("[p] plain").says("[q] plain");
}

#[test]
fn the_cache_is_capped_and_private() {
    let machine = Machine::new();
    let filler = machine.cache.join("code/filler");
    fs::File::create(&filler)
        .and_then(|file| {
            file.set_len(1 << 30).and_then(|()| {
                file.set_times(
                    fs::FileTimes::new()
                        .set_accessed(SystemTime::UNIX_EPOCH)
                        .set_modified(SystemTime::UNIX_EPOCH),
                )
            })
        })
        .unwrap();
    machine
        .write("p.wasm", variant(guest("plain"), 3))
        .cli(&["check"])
        .exits(0);
    eventually(|| !filler.exists());

    machine.sh("chmod 777 ~/.cache/wasmhook").is_silent();
    machine.cli(&["check"]).exits(0);
    assert!(
        !files(&machine.root.join("tmp")).is_empty(),
        "a cache that others can write to is passed over"
    );
    assert_eq!(files(&machine.dir).len(), 1);
}

#[test]
fn a_typo_on_the_way_from_observe_to_enforce_is_told() {
    let machine = Machine::new();
    machine
        .probe("p", "mode = 'observe'", DENY)
        .run(&bash("ls"))
        .is_silent();
    assert_has(
        &machine
            .probe("p", "mode = 'enforce'\nx = 1", DENY)
            .run(&bash("ls"))
            .message(),
        "last good",
    );
}
