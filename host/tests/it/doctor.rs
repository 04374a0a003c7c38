use serde_json::{Value, json};

use crate::installer::CLAUDE;
use crate::support::*;

fn initialised() -> Machine {
    let machine = Machine::new();
    machine.cli(&["init", "--agent", "claude"]).exits(0);
    machine
}

#[track_caller]
fn assert_finds(machine: &Machine, flags: &[&str], kind: &str, text: &str) {
    let report = machine.cli(&[&["doctor", "--json"], flags].concat()).exits(1).json();
    let found = |finding: &Value| {
        finding["kind"] == kind && finding["message"].as_str().unwrap().contains(text) && finding["fix"].is_string()
    };
    assert!(
        report["findings"].as_array().unwrap().iter().any(found),
        "no {kind} with {text:?} in {report:#}"
    );
}

#[test]
fn after_init_the_probe_comes_back_from_each_entry() {
    let machine = initialised();
    machine.cli(&["doctor"]).exits(0).says("You are guarded.");
    machine
        .cli(&["init", "--agent", "gemini", "--agent", "copilot", "--agent", "cursor"])
        .exits(0);
    let ran = machine.cli(&["doctor"]).exits(0).says("only in the agents that trust");
    assert_eq!(ran.stdout.matches("its refusal comes back").count(), 4);
    assert!(machine.records("call").is_empty() && !ran.stdout.contains('\u{1b}'));
    Ran::start(machine.command(BINARY).arg("doctor").env("PATH", "/nowhere"), b"")
        .exits(1)
        .says("not found");
    machine.cli(&["init", "--agent", "codex"]).exits(0);
    assert_finds(&machine, &[], "untrusted", "codex skips");
}

#[test]
fn each_mistake_in_a_settings_file() {
    let (machine, entry) = (initialised(), |fields| {
        with(json!({ "type": "command", "command": "other" }), fields)
    });
    let at = |event: &str, group| json!({ "hooks": { event: [group] } }).to_string();
    let one = |event, fields| at(event, json!({ "hooks": [entry(fields)] }));
    let (file, lost, open) = ("ignores this entire file", "drops this entry", "so the hook fails open");
    let values = [json!("warn"), json!("blok"), json!("Block"), json!(true), json!(null)];
    let bad_values = values.map(|value| (one("PreToolUse", json!({ "onFailure": value })), "schema", file));
    let others = [
        (one("PermissionRequest", json!({ "onFailure": "warn" })), "schema", file),
        (one("PreToolUse", json!({ "timeout": 0 })), "schema", file),
        (one("PreToolUse", json!({ "timeout": "5" })), "schema", file),
        (one("PreToolUse", json!({ "type": "shell" })), "schema", file),
        (at("PreToolUse", entry(json!({}))), "schema", "no `hooks` list"),
        ("{\n,".into(), "schema", "line 2"),
        (json!({ "model": 5 }).to_string(), "schema", file),
        (one("PostToolUse", json!({ "onFailure": "warn" })), "schema", lost),
        (one("Stop", json!({ "timeout": "5" })), "schema", lost),
        (one("PreToolUs", json!({})), "schema", lost),
        (
            at("PreToolUse", json!({ "matcher": "(", "hooks": [] })),
            "schema",
            "not a valid regex",
        ),
        (
            at("PreToolUse", json!({ "matcher": "mcp__mcp-tasks", "hooks": [] })),
            "schema",
            "fits no tool",
        ),
        (one("PreToolUse", json!({ "onfailure": "block" })), "schema", open),
        (
            at("PreToolUse", json!({ "onFailure": "block", "hooks": [] })),
            "schema",
            open,
        ),
        (
            at(
                "PreToolUse",
                json!({ "hooks": [entry(json!({ "onFailure": "block" })), entry(json!({}))] }),
            ),
            "duplicate",
            "later entry",
        ),
        (one("PreToolUse", json!({})), "not_block_mode", "the tool runs"),
    ];
    for (text, kind, effect) in bad_values.into_iter().chain(others) {
        assert_finds(
            machine.write("../other.json", text),
            &["--settings", "other.json"],
            kind,
            effect,
        );
    }
    assert_finds(
        machine.write("../.claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        &[],
        "disabled",
        "settings.local.json",
    );
}

#[test]
fn each_way_of_not_being_guarded() {
    type Breakage = fn(&Machine) -> &Machine;
    fn edit<'a>(machine: &'a Machine, from: &str, to: &str) -> &'a Machine {
        machine.write(CLAUDE, machine.read(CLAUDE).replace(from, to))
    }
    let breakages: [(Breakage, &str, &str); 11] = [
        (
            |machine| edit(machine, "\"hooks\": [", "\"matcher\": \"mcp__a__b|Task\", \"hooks\": ["),
            "event",
            "keeps all calls",
        ),
        (|machine| machine.remove(CLAUDE), "unregistered", "no agent"),
        (
            |machine| edit(machine, "\"PreToolUse\":", "\"Setup\":"),
            "event",
            "PreToolUse",
        ),
        (
            |machine| edit(machine, "\"block\"", "\"continue\""),
            "fail_closed",
            "fails open",
        ),
        (
            |machine| machine.remove("shell-guard.toml").remove("file-guard.toml"),
            "fail_closed",
            "fails closed",
        ),
        (
            |machine| machine.write("wasmhook.toml", "deadline = '6s'"),
            "timeout",
            "not above",
        ),
        (
            |machine| machine.write("wasmhook.toml", "[databases.a]\nurl = 'sqlite:gone.db'"),
            "database",
            "gone.db",
        ),
        (
            |machine| machine.with_completion_guard().write("tasks.sql", ""),
            "table",
            "task_results",
        ),
        (
            |machine| machine.write("wasmhook.toml", "audit.dir = '.gitignore/x'"),
            "log",
            "cannot be written",
        ),
        (
            |machine| machine.write("file-guard.toml", "x = 1"),
            "config",
            "last good",
        ),
        (
            |machine| {
                (machine.sh("chmod 777 ~/.cache/wasmhook; cp -r ~/.cache/wasmhook $TMPDIR/wasmhook-$(id -u); chmod 700 $TMPDIR/*"), machine).1
            },
            "cache",
            "not private",
        ),
    ];
    for (breakage, kind, text) in breakages {
        assert_finds(breakage(&initialised()), &[], kind, text);
    }
}

#[test]
fn an_entry_written_by_hand_gets_a_fix_that_works_and_outlives_uninstall() {
    let machine = initialised();
    let entries = ["run --dir \"$CLAUDE_PROJECT_DIR/.wasmhook\"", "wrap -- ./pre-bash.sh"]
        .map(|rest| json!({ "type": "command", "command": format!("wasmhook {rest}") }));
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": entries }] } });
    machine.write("../.claude/settings.local.json", settings.to_string());
    machine
        .cli(&["doctor"])
        .exits(1)
        .says("written by hand. Mend it, or remove it");
    let ran = machine
        .cli(&["uninstall"])
        .exits(0)
        .says("by hand: wasmhook wrap -- ./pre-bash.sh");
    assert_eq!(ran.stderr.matches("written by hand").count(), 2);
}
