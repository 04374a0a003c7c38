use serde_json::{Value, json};

use crate::support::*;

/// Each captured payload, with its agent and Claude Code's name for its event, both taken from its path.
pub fn captured() -> Vec<(String, String, String, Value)> {
    let names = [
        ("BeforeTool", "PreToolUse"),
        ("AfterTool", "PostToolUse"),
        ("BeforeAgent", "UserPromptSubmit"),
        ("AfterAgent", "Stop"),
        ("AgentStop", "Stop"),
        ("UserPromptSubmitted", "UserPromptSubmit"),
    ];
    let read = |path: std::path::PathBuf| {
        let (agent, name) = (
            path.parent().unwrap().file_name().unwrap().to_str().unwrap(),
            path.file_stem().unwrap().to_str().unwrap(),
        );
        let (native, case) = name.trim_start_matches("claudecompat-").split_once('-').unwrap();
        let native = native[..1].to_uppercase() + &native[1..];
        let event = names
            .iter()
            .find(|pair| pair.0 == native)
            .map_or(native.as_str(), |pair| pair.1);
        (
            agent.into(),
            event.into(),
            case.into(),
            serde_json::Deserializer::from_str(
                &std::fs::read_to_string(&path)
                    .unwrap()
                    .replace(&"[".repeat(200), "[")
                    .replace(&"]".repeat(200), "]"),
            )
            .into_iter()
            .next()
            .unwrap()
            .unwrap(),
        )
    };
    files(&repo("host/tests/data/payloads")).into_iter().map(read).collect()
}

/// Whether the agent would take this reply as a refusal with its reason, by what each was seen to do.
pub fn refuses(agent: &str, event: &str, ran: &Ran, reason: &str) -> bool {
    let (reply, has) = (ran.json(), |text: &Value| {
        text.as_str().is_some_and(|text| text.contains(reason))
    });
    let specific = &reply["hookSpecificOutput"];
    match (agent, event) {
        ("claude" | "codex", "PreToolUse" | "PreSkillShellCommand") => {
            specific["permissionDecision"] == "deny"
                && has(&specific["permissionDecisionReason"])
                && specific["hookEventName"] == event
                && (ran.code == 2) == (agent == "claude")
        }
        ("claude" | "codex", "PermissionRequest") => {
            ran.code == 0 && specific["decision"]["behavior"] == "deny" && has(&specific["decision"]["message"])
        }
        ("gemini", "PreToolUse") => reply["decision"] == "deny" && has(&reply["reason"]),
        ("copilot", "PreToolUse") => {
            ran.code == 0 && reply["permissionDecision"] == "deny" && has(&reply["permissionDecisionReason"])
        }
        ("copilot", "PermissionRequest") => reply["behavior"] == "deny" && has(&reply["message"]),
        ("cursor", "PreToolUse") => reply["permission"] == "deny" && has(&reply["user_message"]),
        _ => reply["decision"] == "block" && has(&reply["reason"]),
    }
}

#[test]
fn every_captured_payload_gives_its_event_and_its_reply() {
    let (machine, payloads) = (Machine::new(), captured());
    assert_eq!(payloads.len(), 114);
    let blockable = "PreToolUse PreSkillShellCommand PermissionRequest PostToolUse UserPromptSubmit Stop SubagentStop";
    let in_claude = "PostToolUseFailure PostToolBatch UserPromptExpansion ConfigChange PreCompact WorktreeCreate";
    for (agent, event, case, payload) in payloads {
        let flags: &[&str] = if agent == "codex" && event.starts_with("Session") {
            &["--agent", "codex"]
        } else {
            &[]
        };
        let at = format!("{agent} {event} {case}");
        machine
            .probe_with("p", "", &format!("on = ['{event}']\nsteps = ['echo']"))
            .run_raw(flags, payload.to_string())
            .is_silent();
        let (seen, tool) = (machine.shown()[0].clone(), machine.last("call")["tool"].clone());
        assert_eq!((&seen["agent"], &seen["name"]), (&json!(agent), &json!(event)), "{at}");
        assert!(
            seen["session"].is_string() && seen["cwd"].as_str().unwrap().starts_with("/home/dev/project"),
            "{at}"
        );
        assert_eq!(seen["output"], event == "PostToolUse", "{at}");
        let file = |name: &str, access: &str| json!([format!("/home/dev/project{name}"), access]);
        let first = json!([seen["files"][0]["path"], seen["files"][0]["access"]]);
        match case.to_lowercase().as_str() {
            _ if event == "PostToolBatch" || event == "PostToolUseFailure" => {
                assert_eq!(tool.is_null(), event == "PostToolBatch")
            }
            "shell" | "bash" | "shell-wrapping-patch" => {
                assert!(
                    tool == "Bash" && seen["command"].is_string() && seen["files"] == json!([]),
                    "{at}"
                )
            }
            "monitor" => assert_eq!(seen["command"], "touch mon"),
            "read" => assert_eq!((tool, first), (json!("Read"), file("/notes.txt", "read")), "{at}"),
            "grep" => assert_eq!((tool, first), (json!("Grep"), file("", "read")), "{at}"),
            "write" | "edit" | "patch" | "patch-from-shell" => assert!(
                first[1] == "write"
                    && seen["files"][0]["new_text"]
                        .as_str()
                        .is_some_and(|text| !text.is_empty())
                    && seen["command"].is_null(),
                "{at}"
            ),
            "mcp" => {
                assert_eq!(
                    tool.as_str().unwrap().replace("my_demo", "my-demo"),
                    "mcp__my-demo__echo_text",
                    "{at}"
                )
            }
            _ => assert_eq!(seen["prompt"].as_str(), payload["prompt"].as_str(), "{at}"),
        }
        let tools = if case == "mcp" {
            "tools = ['mcp__my-demo__echo_text']"
        } else {
            ""
        };
        let ran = machine
            .probe_with(
                "p",
                tools,
                &format!("on = ['{event}']\nsteps = [{{ deny = 'not now' }}]"),
            )
            .run_raw(flags, payload.to_string());
        let blocks = blockable
            .split(' ')
            .chain(in_claude.split(' ').filter(|_| agent == "claude"))
            .any(|name| name == event);
        assert_eq!(refuses(&agent, &event, &ran, "not now"), blocks, "{at}: {ran:?}");
        assert_eq!(
            ran.says("not now").code != 2 && !blocks,
            machine.last("decision")["enforced"] == false,
            "{at}"
        );
    }
}

#[test]
fn the_payloads_of_droid_qwen_and_kimi_are_known_without_a_flag() {
    let machine = Machine::new();
    let paths = files(&repo("host/tests/data/more-payloads"));
    assert_eq!(paths.len(), 28);
    for path in paths {
        let agent = path.parent().unwrap().file_name().unwrap().to_str().unwrap();
        let (event, case) = path.file_stem().unwrap().to_str().unwrap().split_once('-').unwrap();
        machine
            .probe_with("p", "", &format!("on = ['{event}']\nsteps = ['echo']"))
            .run_raw(&[], std::fs::read(&path).unwrap())
            .is_silent();
        let seen = machine.shown()[0].clone();
        assert_fields(
            &seen,
            json!({ "agent": agent, "name": event, "output": event == "PostToolUse" }),
        );
        let is_read = match case.split('-').next().unwrap() {
            "shell" => seen["command"].is_string(),
            "read" => seen["files"][0]["access"] == "read",
            "write" => seen["files"][0]["new_text"] == "new\n",
            "edit" => seen["files"][0]["new_text"] == "bye",
            "prompt" => seen["prompt"] == "Run the scripted shell commands.",
            _ => seen["session"].is_string(),
        };
        assert!(is_read, "{}: {seen}", path.display());
    }
}

pub fn shell_call(agent: &str) -> Value {
    let cursor = json!({ "cursor_version": "2", "hook_event_name": "preToolUse", "conversation_id": "c", "workspace_roots": ["/w"], "tool_name": "Shell", "tool_input": { "command": "ls", "cwd": "" } });
    captured()
        .into_iter()
        .find(|found| found.0 == agent && found.1 == "PreToolUse" && ["shell", "Bash"].contains(&&*found.2))
        .map_or(cursor, |found| found.3)
}

#[test]
fn ask_approve_rewrite_and_context_go_out_in_each_agents_form() {
    let (machine, grants) = (Machine::new(), "[grants]\napprove = true\nrewrite = true");
    let nested = [
        "/hookSpecificOutput/permissionDecision",
        "/hookSpecificOutput/updatedInput",
        "/hookSpecificOutput/additionalContext",
    ];
    for (agent, asks, [decision, input, context]) in [
        ("claude", true, nested),
        ("codex", false, nested),
        ("gemini", false, ["/decision", "/hookSpecificOutput/tool_input", ""]),
        (
            "copilot",
            true,
            ["/permissionDecision", "/modifiedArgs", "/additionalContext"],
        ),
        (
            "cursor",
            false,
            ["/permission", "/updated_input", "/additional_context"],
        ),
    ] {
        let reply = |steps: &str, pointer: &str| {
            let found = machine
                .probe("p", grants, steps)
                .run(&shell_call(agent))
                .json()
                .pointer(pointer)
                .filter(|_| !pointer.is_empty())
                .cloned();
            (
                found,
                machine.last("call")["degraded"]
                    .as_str()
                    .is_some_and(|text| text.contains("ask") || text.contains("approve") || text.contains("context")),
            )
        };
        assert_eq!(
            reply("{ ask = 'sure?' }", decision),
            (Some(json!(if asks { "ask" } else { "deny" })), !asks),
            "{agent}"
        );
        assert_eq!(
            reply("{ approve = 'fine' }", decision),
            (asks.then(|| json!("allow")), !asks),
            "{agent}"
        );
        assert_eq!(
            reply("{ rewrite = { command = 'pwd' } }", input),
            (Some(json!({ "command": "pwd" })), false),
            "{agent}"
        );
        assert_eq!(
            reply("{ context = 'mind' }", context),
            ((!context.is_empty()).then(|| json!("mind")), context.is_empty()),
            "{agent}"
        );
        machine
            .probe("p", "", "{ notify = 'hello' }")
            .run(&shell_call(agent))
            .exits(0)
            .says("hello");
    }
}

#[test]
fn cursors_own_events_are_read_and_answered() {
    let machine = Machine::new();
    let run = |fields| machine.run(&with(json!({ "cursor_version": "2" }), fields)).json();
    machine.with_completion_guard();
    let input = complete(9)["tool_input"].clone();
    assert_eq!(
        run(json!({ "hook_event_name": "preToolUse", "tool_name": "MCP:tasks_status", "tool_input": input }))["permission"],
        "deny"
    );
    let mcp = |server| json!({ "hook_event_name": "beforeMCPExecution", "mcp_server_name": server, "tool_name": "tasks_status", "tool_input": input.to_string() });
    assert_eq!(
        (run(mcp("mcp-tasks"))["permission"].clone(), run(mcp("other"))),
        (json!("deny"), json!({}))
    );
    machine.probe_with(
        "p",
        "",
        "on = ['PreToolUse', 'UserPromptSubmit', 'Stop']\nsteps = [{ deny_if = 'rm' }, { ask = 'sure?' }]",
    );
    assert_eq!(
        run(json!({ "hook_event_name": "beforeShellExecution", "command": "rm x" }))["permission"],
        "deny"
    );
    assert_eq!(
        run(json!({ "hook_event_name": "beforeShellExecution", "command": "ls" }))["permission"],
        "ask"
    );
    assert_eq!(
        run(json!({ "hook_event_name": "beforeSubmitPrompt", "prompt": "hi" }))["continue"],
        false
    );
    assert!(run(json!({ "hook_event_name": "stop", "loop_count": 0 }))["followup_message"].is_string());
    assert_eq!(run(json!({ "hook_event_name": "stop", "loop_count": 1 })), Value::Null);
}

#[test]
fn claudes_entry_stands_aside_only_for_the_agents_own() {
    for agent in ["copilot", "cursor"] {
        let (machine, payload) = (Machine::new(), shell_call(agent).to_string());
        let refused = |flag| {
            refuses(
                agent,
                "PreToolUse",
                &machine.run_raw(&["--agent", flag], &payload),
                "plain",
            )
        };
        machine
            .write("p.wasm", guest("plain"))
            .cli(&["init", "--bare", "--agent", "claude"])
            .exits(0);
        machine
            .cli(&["init", "--bare", "--agent", agent, "--dir", "other"])
            .exits(0);
        assert!(refused("claude") && refused("claude"));
        machine.cli(&["init", "--agent", agent]).exits(0);
        assert!(!refused("claude") && refused(agent));
    }
}
