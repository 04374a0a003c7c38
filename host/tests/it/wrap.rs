use serde_json::{Value, json};

use crate::support::entries::event;
use crate::support::*;

fn wrap(machine: &Machine, flags: &[&str], script: &str, payload: &Value) -> Ran {
    let mut command = machine.write("../pre-bash.sh", script).command(BINARY);
    Ran::start(
        command
            .args(["wrap", "--dir", ".wasmhook"])
            .args(flags)
            .args(["--", "sh", "./pre-bash.sh"]),
        payload.to_string().as_bytes(),
    )
}

#[test]
fn each_exit_is_recorded_with_its_code_and_branch() {
    let machine = Machine::new();
    let failed = Some("hook_callback_failed");
    for (on_failure, script, exit, code, gate, reason) in [
        ("block", "exit 0", 0, 0, Some("allow"), None),
        ("block", "echo why >&2; exit 2", 2, 2, Some("block"), failed),
        ("block", "exit 1", 2, 1, Some("block"), failed),
        ("block", "kill -9 $$", 2, -9, Some("block"), failed),
        ("continue", "exit 0", 0, 0, None, None),
        ("continue", "echo why >&2; exit 2", 2, 2, None, Some("policy_denied")),
        ("continue", "exit 127", 0, 127, Some("not_block_mode"), None),
    ] {
        let ran = wrap(&machine, &["--on-failure", on_failure], script, &bash("ls")).exits(exit);
        assert!(code != 2 || ran.stderr == "why\n");
        let decision = if exit == 2 { "blocked" } else { "allowed" };
        let record = json!({ "tool": "Bash", "decision": decision, "reason": reason, "hookName": "pre-bash.sh", "onFailure": on_failure, "exitCode": code, "gate": gate });
        assert_fields(&machine.last("decision"), record);
    }
}

#[test]
fn the_payload_and_the_reply_pass_unchanged() {
    let (machine, payload) = (
        Machine::new(),
        json!({ "hook_event_name": "Stop", "stop_hook_active": true, "é": 1.50 }),
    );
    assert_eq!(
        wrap(&machine, &[], "cat", &payload).exits(0).stdout,
        format!("{payload}\n")
    );
    wrap(&machine, &["--on-failure", "block"], "exit 2", &payload).exits(2);
    wrap(&machine, &["--observe"], "echo x; exit 2", &bash("ls")).is_silent();
    wrap(
        &machine,
        &[],
        r#"echo '{"decision":"block","reason":"no"}'"#,
        &bash(&"x".repeat(1 << 20)),
    )
    .exits(0)
    .says("block");
    assert_eq!(machine.last("decision")["decision"], "blocked");
    machine.cli(&["pause", "pre-bash.sh", "--reason", "x"]).exits(0);
    wrap(&machine, &[], "exit 2", &bash("ls")).is_silent();
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let machine = Machine::new();
    wrap(
        &machine,
        &["--on-failure", "block", "--timeout", "1s"],
        "sleep 600 & echo $! >pid; wait",
        &bash("ls"),
    )
    .exits(2)
    .says("timed out");
    assert_fields(
        &machine.last("decision"),
        json!({ "timedOut": true, "exitCode": 124, "gate": "timeout_block" }),
    );
    eventually(|| !machine.is_running(machine.read("../pid").trim()));
}

#[test]
fn the_record_says_what_the_agent_does() {
    let machine = Machine::new();
    wrap(
        &machine,
        &[],
        r#"echo '{"decision":"block","reason":"no"}'; exit 1"#,
        &bash("ls"),
    )
    .exits(2)
    .says("no");
    assert_eq!(machine.last("decision")["reason"], "policy_denied");
    wrap(
        &machine,
        &["--on-failure", "block"],
        "exit 2",
        &with(bash("ls"), json!({ "hook_event_name": "PermissionRequest" })),
    )
    .exits(2);
    assert_fields(
        &machine.last("decision"),
        json!({ "enforced": false, "exemption": "ignored" }),
    );
}

#[test]
fn the_ways_out_work_beside_policies_and_a_broken_configuration() {
    let machine = Machine::new();
    let both = || {
        [
            wrap(&machine, &[], "exit 2", &bash("ls")).code,
            machine.run(&bash("ls")).code,
        ]
    };
    machine.write("p.wasm", guest("plain"));
    assert_eq!(both(), [2, 2]);
    machine.records("call").iter().for_each(|call| {
        _ = machine
            .cli(&["allow", call["call"].as_str().unwrap(), "--reason", "x"])
            .exits(0)
    });
    assert_eq!(both(), [0, 0]);
    wrap(machine.write("wasmhook.toml", "x"), &[], "", &bash("ls")).exits(2);
    machine.cli(&["pause", "wasmhook", "--reason", "x"]).exits(0);
    wrap(&machine, &[], "", &bash("ls")).exits(0);
}

#[test]
fn init_gives_a_wrapped_script_a_long_entry() {
    let machine = Machine::new();
    let entry = |command: &str| json!({ "type": "command", "command": command, "timeout": 5 });
    let commands = [
        "wasmhook wrap --timeout 10m -- ./tests.sh",
        "wasmhook wrap --timeout=20m -- ./slow.sh --timeout 1s",
        "./other.sh -- wasmhook wrap",
    ];
    let settings = json!({ "hooks": { "Stop": [{ "hooks": commands.map(entry) }] } });
    machine
        .write("../.claude/settings.json", settings.to_string())
        .cli(&["init", "--bare", "--agent", "claude"])
        .exits(0);
    let written: serde_json::Value = serde_json::from_str(&machine.read("../.claude/settings.json")).unwrap();
    for (index, seconds) in [900, 1202, 5].into_iter().enumerate() {
        let expected = json!({ "command": commands[index], "timeout": seconds });
        assert_fields(&written["hooks"]["Stop"][0]["hooks"][index], expected);
    }
    assert_eq!(written["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"], 60);
    assert_eq!(written["hooks"]["Notification"][0]["hooks"][0]["timeout"], 900);
}

const PRINT_DENIAL: &str = r#"echo '{"decision":"block","reason":"no"}'"#;

#[test]
fn a_reply_that_comes_after_the_scripts_exit_is_read_or_said_to_be_missed() {
    let machine = Machine::new();
    wrap(&machine, &[], &format!("(sleep 0.1; {PRINT_DENIAL}) &"), &bash("ls")).says("block");
    assert_eq!(machine.last("decision")["decision"], "blocked");

    wrap(&machine, &[], "sleep 5 &", &bash("ls"))
        .exits(0)
        .says("holds its output open");
    wrap(&machine, &[], "sleep 5 >/dev/null 2>&1 &", &bash("ls")).is_silent();
}

#[test]
fn a_printed_denial_holds_at_stop_whatever_a_failure_means() {
    for on_failure in ["continue", "block"] {
        let script = format!("{PRINT_DENIAL}; exit 1");
        wrap(&Machine::new(), &["--on-failure", on_failure], &script, &event("Stop")).exits(2);
    }
}

#[test]
fn an_interrupt_or_a_hangup_gets_a_reply_and_ends_the_script() {
    for signal in ["INT", "HUP", "TERM"] {
        let machine = Machine::new();
        let script = format!("sleep 600 & echo $! >pid; sleep 0.2; kill -{signal} $PPID; wait");
        wrap(&machine, &["--on-failure", "block"], &script, &bash("ls"))
            .exits(2)
            .says("could not check this call");
        eventually(|| !machine.is_running(machine.read("../pid").trim()));
    }
}
