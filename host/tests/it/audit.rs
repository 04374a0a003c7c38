use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::*;

#[test]
fn a_call_leaves_its_records_in_a_private_file() {
    let machine = Machine::new();
    machine
        .with_completion_guard()
        .run(&with(complete(9), json!({ "tool_use_id": "t1" })));
    let (call, decision) = (machine.last("call"), machine.last("decision"));
    let file = machine
        .audit_dir()
        .join(format!("{}.jsonl", &call["time"].as_str().unwrap()[..10]));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_fields(
        &call,
        json!({
            "v": 1, "hookName": null, "version": env!("CARGO_PKG_VERSION"), "dir": machine.dir, "agent": "claude", "event": "PreToolUse",
            "decision": "blocked", "enforced": true, "session": "s1", "cwd": machine.project, "tool": TASKS, "agentTool": TASKS,
            "toolUseId": "t1", "subject": r#"{"id":9,"status":"completed"}"#,
        }),
    );
    assert_fields(
        &decision,
        json!({
            "call": call["call"], "hookName": "completion-guard", "mode": "enforce", "onFailure": "continue", "exitCode": 2, "timedOut": false,
            "reason": "policy_denied", "rule": "no-result", "gate": null, "fuelLimit": 1_000_000_000, "sha256": sha256(&guest("completion-guard")),
            "configSha256": sha256(machine.read("completion-guard.toml").as_bytes()),
        }),
    );
    assert_fields(
        &machine.last("db"),
        json!({ "call": call["call"], "database": "ki_dev", "status": "success", "error": null }),
    );
    machine.run(&complete(425));
    assert_fields(&machine.last("call"), json!({ "decision": "allowed", "subject": null }));
    machine.run(&bash("ls"));
    assert_eq!(
        machine.records("call").len(),
        2,
        "a call that no policy asks for leaves no record"
    );
}

#[test]
fn forged_fields_stay_inside_data() {
    let machine = Machine::new();
    machine
        .probe(
            "p",
            "",
            "{ emit = { kind = 'decision', hookName = 'other', call = \"x\\n{}\", v = 9 } }",
        )
        .run(&bash("ls"));
    let forged = json!({ "kind": "decision", "hookName": "other", "call": "x\n{}", "v": 9 });
    assert_fields(
        &machine.last("event"),
        json!({ "v": 1, "hookName": "p", "call": machine.last("call")["call"], "data": forged }),
    );
    machine
        .remove("p.wasm")
        .remove("p.toml")
        .copy(&["wasmhook.toml", "tasks.sql"])
        .write("q.wasm", guest("plain"));
    machine
        .write("q.toml", "[grants.db.ki_dev]\nread = ['*']\n[settings]\ntasks = 1")
        .run_raw(&[], format!("{:#}", bash("ls")));
    assert_eq!(
        machine.last("event")["data"],
        bash("ls"),
        "a guest's line breaks do not split its record"
    );
}

#[test]
fn credentials_are_masked_and_the_subject_is_cut() {
    let machine = Machine::new();
    machine.write("p.wasm", guest("plain"));
    for command in [
        "curl -H 'Authorization: Bearer hunter2hunter2' x",
        "psql postgres://app:hunter2@db/shop",
        "API_TOKEN=hunter2 make",
        "deploy --password hunter2",
        "mysql -uroot -phunter2 shop",
        "mysql -u root \\\n  -phunter2 shop",
        "curl -u me:hunter2 x",
        "echo '{\"client_secret\": \"a hunter2\"}'",
        "echo ghp_hunter2hunter2hunter2",
    ] {
        machine.run(&bash(command));
        assert!(
            !format!("{}{}", machine.last("call"), machine.last("decision")).contains("hunter2"),
            "{command}"
        );
    }
    machine.run(&bash(&"é".repeat(600)));
    assert_eq!(machine.last("call")["subject"], "é".repeat(500));
}

#[test]
fn a_torn_line_does_not_swallow_the_next_record_and_old_days_expire() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "[audit]\ndir = 'log'\nkeep_days = 2")
        .probe("p", "", "")
        .run(&bash("ls"));
    let today = files(&machine.dir.join("log")).remove(0);
    fs::write(&today, "{\"torn").unwrap();
    machine
        .write("log/2001-01-01.jsonl", "")
        .write("log/recordings/2001-01-01.jsonl", "")
        .write("log/notes.jsonl", "")
        .run(&bash("ls"));
    assert_eq!(
        json_lines(fs::read_to_string(&today).unwrap().strip_prefix("{\"torn\n").unwrap()).len(),
        2
    );
    let kept = [today, machine.dir.join("log/notes.jsonl")];
    eventually(|| files(&machine.dir.join("log")) == kept);
}

#[test]
fn keep_days_leaves_other_directories_records_in_the_shared_folder() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "audit.record = true")
        .probe("p", "", "{ emit = 1 }")
        .run(&bash("ls"));
    let old = |path: &std::path::Path, year| path.with_file_name(format!("{year}-01-01.jsonl"));
    let mut expected = Vec::new();
    for today in files(&machine.audit_dir()) {
        let (own, call) = (
            fs::read_to_string(&today).unwrap(),
            machine.last("call")["call"].to_string(),
        );
        let others = own.replace("work/shop", "work/blog").replace(&call, "\"other\"");
        fs::write(old(&today, 2001), &own).unwrap();
        fs::write(old(&today, 2002), format!("{own}{others}{own}")).unwrap();
        expected.push((today, others));
    }
    assert_eq!(expected.len(), 2);
    machine.write("wasmhook.toml", "audit.keep_days = 2");
    machine.run(&bash("ls")).is_silent();
    for (today, others) in expected {
        eventually(|| fs::read_to_string(old(&today, 2002)).unwrap() == others);
        assert!(today.exists() && !old(&today, 2001).exists());
    }
}

#[test]
fn an_unwritable_log_changes_no_verdict_and_is_told() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "[audit]\ndir = 'p.wasm/log'")
        .probe("p", "", "{ deny_if = 'rm' }");
    assert_has(&machine.run(&bash("rm x")).exits(2).message(), "not in the audit log");
    assert_has(&machine.run(&bash("ls")).exits(0).message(), "not in the audit log");
}

#[test]
fn a_writer_that_is_stopped_holds_up_no_record() {
    let machine = Machine::new();
    machine.probe("p", "", "").run(&bash("ls"));
    let today = fs::File::open(&files(&machine.audit_dir())[0]).unwrap();
    today.lock().unwrap();
    machine.run(&bash("ls")).is_silent();
    assert_eq!(machine.records("call").len(), 2);
}

#[test]
fn a_credential_that_a_mistake_quotes_is_masked() {
    let machine = Machine::new();
    machine.probe("p", "", "").run(&bash("ls")).is_silent();
    machine.probe("p", "grants.db = 'postgres://me:hunter2@127.0.0.1/x'", "");
    machine.run(&bash("ls")).exits(0);
    let stale = machine.last("decision")["stale"].to_string();
    assert!(stale.contains("postgres://") && !stale.contains("hunter2"), "{stale}");
}
