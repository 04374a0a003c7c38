use serde_json::json;

use crate::support::*;

const APPROVE: &str = "[grants]\napprove = true";
const REWRITE: &str = "[grants]\nrewrite = true";

#[test]
fn with_no_objection_there_is_no_output_at_all() {
    Machine::new().probe("p", "", "").run(&bash("make publish")).is_silent();
}

#[test]
fn every_denial_is_shown_in_order_of_name() {
    let machine = Machine::new();
    let ran = machine
        .probe("b", "", "{ deny = 'two' }")
        .probe("a", "", "{ deny = \"one\\u001b[2J\" }")
        .probe("c", "", "{ ask = 'hm' }")
        .run(&bash("ls"))
        .exits(2);
    assert_eq!(
        ran.stderr,
        format!(
            "[a] one\\u{{1b}}[2J\n[b] two\n(wasmhook call {})\n",
            machine.last("call")["call"].as_str().unwrap()
        )
    );
}

#[test]
fn nothing_is_approved_when_an_enforced_policy_fails() {
    let machine = Machine::new();
    machine.probe("a", APPROVE, "{ approve = 'fine' }");
    assert_eq!(
        machine
            .probe("b", "mode = 'observe'", "{ fail = 'x' }")
            .run(&bash("ls"))
            .decision(),
        "allow"
    );
    assert_eq!(
        machine.probe("b", "", "{ fail = 'x' }").run(&bash("ls")).decision(),
        "pass"
    );
}

#[test]
fn the_others_judge_the_rewritten_input() {
    let machine = Machine::new();
    machine
        .probe("z", REWRITE, "{ rewrite = { command = 'pnpm i' } }")
        .probe("a", "", "{ deny_if = 'yarn' }");
    assert_eq!(
        machine.run(&bash("yarn")).exits(0).json()["hookSpecificOutput"]["updatedInput"],
        json!({ "command": "pnpm i" })
    );
    machine
        .run(&with(
            bash("yarn"),
            json!({ "hook_event_name": "PreSkillShellCommand" }),
        ))
        .exits(2);
    machine
        .probe("z", REWRITE, "{ rewrite = { command = 'yarn' } }")
        .run(&bash("ls"))
        .exits(2)
        .says("no yarn here");
    machine
        .probe("z", "", "{ rewrite = { command = 'x' } }")
        .run(&bash("ls"))
        .exits(0)
        .says("`rewrite` grant");
    Machine::new()
        .probe("z", REWRITE, "")
        .probe("b", REWRITE, "")
        .run(&bash("ls"))
        .exits(2)
        .says("only one enforced policy");
}

#[test]
fn observe_mode_changes_nothing_and_says_nothing() {
    for steps in ["{ deny = 'no' }", "{ panic = 'x' }"] {
        let machine = Machine::new();
        machine
            .probe(
                "p",
                "mode = 'observe'\non_failure = 'block'",
                &format!("{{ notify = 'hi' }}, {steps}"),
            )
            .run(&bash("ls"))
            .is_silent();
        assert_fields(
            &machine.last("decision"),
            json!({ "mode": "observe", "decision": "blocked", "enforced": false }),
        );
    }
}

#[test]
fn a_failure_is_told_once_a_session_unless_it_blocks() {
    let machine = Machine::new();
    let told = |session: &str| {
        !machine
            .run(&with(bash("ls"), json!({ "session_id": session })))
            .says("no luck")
            .message()
            .is_empty()
    };
    machine.probe("p", "", "{ fail = 'no luck' }");
    assert_eq!([told("a"), told("a"), told("b")], [true, false, true]);
    machine.probe("p", "on_failure = 'block'", "{ fail = 'no luck' }");
    assert_eq!([told("a"), told("a")], [true, true]);
}

#[test]
fn a_failure_under_block_stops_only_tools_and_prompts() {
    let machine = Machine::new();
    for (event, exit, refuses) in [
        ("PermissionRequest", 0, true),
        ("UserPromptSubmit", 2, true),
        ("PostToolUse", 0, false),
        ("Stop", 0, false),
        ("PreCompact", 0, false),
    ] {
        machine.probe_with(
            "p",
            "on_failure = 'block'",
            &format!("on = ['{event}']\nsteps = [{{ fail = 'no luck' }}]"),
        );
        let ran = machine
            .run(&with(
                bash("ls"),
                json!({ "hook_event_name": event, "session_id": event }),
            ))
            .exits(exit);
        assert_has(&ran.message(), "no luck");
        assert_eq!(ran.stdout.contains("\"decision\""), refuses, "{event}");
        assert_eq!(machine.last("decision")["enforced"], refuses);
    }
}

#[test]
fn a_second_stop_drops_denial_and_context() {
    let machine = Machine::new();
    machine.probe_with(
        "p",
        "",
        "on = ['Stop']\nsteps = [{ context = 'more' }, { deny = 'go on' }]",
    );
    machine
        .run(&json!({ "hook_event_name": "Stop", "stop_hook_active": false }))
        .exits(2)
        .says("more");
    machine
        .run(&json!({ "hook_event_name": "Stop", "stop_hook_active": true }))
        .exits(0)
        .says("still objects: go on");
    assert_fields(
        &machine.last("call"),
        json!({ "decision": "blocked", "enforced": false }),
    );
}

#[test]
fn tools_narrow_a_policys_own_triggers() {
    let machine = Machine::new();
    machine.probe("p", "tools = ['Bash', 'mcp__db__*']", "{ deny = 'no' }");
    for (name, exit) in [
        ("Bash", 2),
        ("Monitor", 2),
        ("mcp__db__drop", 2),
        ("Read", 0),
        ("BashOutput", 0),
    ] {
        machine.run(&tool(name, json!({}))).exits(exit);
    }
}

#[test]
fn at_a_permission_request_only_the_input_that_was_judged_goes_on() {
    let (machine, grants) = (Machine::new(), "grants = { approve = true, rewrite = true }");
    let install =
        |name, toml, steps| machine.probe_with(name, toml, &format!("on = ['PermissionRequest']\nsteps = [{steps}]"));
    let decision = || {
        machine
            .run(&with(bash("ls"), json!({ "hook_event_name": "PermissionRequest" })))
            .json()["hookSpecificOutput"]["decision"]
            .clone()
    };
    install("a", grants, "{ rewrite = { command = 'pwd' } }");
    install("b", APPROVE, "{ approve = 'fine' }");
    assert_eq!(decision(), json!({ "behavior": "allow" }));
    install("a", grants, "{ rewrite = { command = 'pwd' } }, { approve = 'fine' }");
    assert_eq!(
        decision(),
        json!({ "behavior": "allow", "updatedInput": { "command": "pwd" } })
    );
    install("b", "", "{ fail = 'x' }");
    assert_eq!(decision()["behavior"], "deny");
}
