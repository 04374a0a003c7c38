//! Nothing is switched off without a record: sessions, changes, and what people do by a command.

use serde_json::{Value, json};

use crate::support::entries::{Entry, NO_NPM, event};
use crate::support::*;

fn changes(machine: &Machine) -> Vec<String> {
    let describe = |record: Value| format!("{} {}", record["hookName"], record["change"]).replace('"', "");
    machine.records("change").into_iter().map(describe).collect()
}

#[test]
fn a_session_record_says_what_guards_it() {
    let machine = Machine::new();
    machine.probe("on", "locked = true", "").probe("paused", "", "");
    machine
        .probe("watching", "mode = 'observe'", "")
        .probe("off", "mode = 'off'", "");
    machine.write("broken.wasm", "garbage");
    machine.cli(&["pause", "paused", "--reason", "why"]).exits(0);
    machine.start_session("s7");

    let record = machine.last("session");
    let version = env!("CARGO_PKG_VERSION");
    assert_fields(
        &record,
        json!({ "v": 1, "version": version, "agent": "claude", "session": "s7", "dir": machine.dir }),
    );
    let [broken, off, on, paused, watching] = record["policies"].as_array().unwrap().as_slice() else {
        panic!("{record}")
    };
    assert_has(broken["problem"].as_str().unwrap(), "broken.wasm");
    assert_fields(off, json!({ "name": "off", "mode": "off" }));
    assert_fields(
        on,
        json!({ "mode": "enforce", "locked": true, "sha256": sha256(&guest("probe")) }),
    );
    assert_eq!(paused["pausedUntil"], machine.last("action")["data"]["until"]);
    assert_eq!(watching["mode"], "observe");
    machine
        .cli(&["log"])
        .says("broken, off (off), on, paused (paused), watching (observe)");
}

#[test]
fn two_entries_write_one_session_record_for_each_directory() {
    let machine = Machine::new().with_both_entries("claude");
    for entry in [Entry::User, Entry::Project] {
        machine.fire(entry, &event("SessionStart")).exits(0);
    }
    let dirs: Vec<Value> = machine
        .records("session")
        .iter()
        .map(|record| record["dir"].clone())
        .collect();
    assert_eq!(dirs, [json!(machine.users_dir()), json!(machine.dir)]);
}

#[test]
fn each_change_to_a_policy_is_recorded_once_by_the_next_call() {
    let machine = Machine::new();
    // No policy asks for this call.
    let call = || in_parallel(3, |_| machine.run(&event("Notification")).is_silent());
    machine.probe("p", "", "");
    call();
    assert_eq!(
        changes(&machine),
        [""; 0],
        "the first sight of a directory is no change"
    );

    machine.write("q.toml", NO_NPM);
    call();
    machine.probe("p", "grants.git = true", "");
    call();
    assert_eq!(machine.last("change")["after"]["grants"], json!(["git"]));
    machine
        .write("p.wasm", variant(guest("probe"), 15))
        .cli(&["check"])
        .exits(0);
    call();
    assert_eq!(
        machine.last("change")["after"]["sha256"],
        sha256(&variant(guest("probe"), 15))
    );
    machine.write("q.toml", format!("mode = 'off'\n{NO_NPM}"));
    call();
    machine.remove("q.toml");
    call();
    call();
    assert_eq!(
        changes(&machine),
        ["q added", "p changed", "p changed", "q changed", "q removed"]
    );
    machine.cli(&["log"]).says("q  changed  mode enforce -> off");
}

#[test]
fn what_a_person_does_is_recorded_with_their_name() {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("tools.toml", NO_NPM).run(&bash("npm ci")).exits(2);
    machine.sh("export USER=ana
        wasmhook allow --last --reason 'just once'; wasmhook pause --reason 'a hurry'
        wasmhook trust; wasmhook trust --revoke; wasmhook uninstall --dry-run; wasmhook uninstall; wasmhook uninstall");
    let actions = machine.records("action");
    let names: Vec<&Value> = actions.iter().map(|record| &record["name"]).collect();
    assert_eq!(names, ["allow", "pause", "trust", "trust_revoke", "uninstall"]);
    for record in &actions {
        assert_fields(
            record,
            json!({ "user": "ana", "host": machine.last("call")["host"], "dir": machine.dir }),
        );
    }
    assert_eq!(actions[4]["data"], json!({ "agents": ["claude"], "all": true }));
    machine
        .cli(&["log"])
        .says("ana  tools  allow")
        .says("ana  wasmhook  pause");
}
