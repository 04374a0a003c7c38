//! The real clients, each in its own namespaces against a scripted model.

use serde_json::{Value, json};

use crate::support::clients::{result, shell};
use crate::support::server::Server;
use crate::support::*;
use crate::test_clients;

#[test]
fn claude_code_is_refused_a_task_until_its_result_is_in_the_database() {
    let (machine, server) = (Machine::new(), Server::shared());
    let schema = server.attach(
        machine.copy(&["completion-guard.toml"]),
        &format!("socket = '{}/socket'", server.folder.display()),
    );
    let readme = std::fs::read_to_string(repo("README.md")).unwrap();
    machine.write(
        crate::installer::CLAUDE,
        readme.split("```json\n").nth(1).unwrap().split("```").next().unwrap(),
    );
    for stored in [false, true] {
        let run = machine.session("claude", json!([[TASKS, { "id": "77", "status": "completed" }]]));
        assert_eq!(run["mcp_calls"].as_array().unwrap().len(), usize::from(stored));
        assert_eq!(
            run["results"][0].as_str().unwrap().contains("tasks_result(id=77"),
            !stored
        );
        assert_eq!(
            (machine.records("db").len(), &machine.last("db")["status"]),
            (1 + usize::from(stored), &json!("success"))
        );
        server.sql(&format!("INSERT INTO {schema}.task_results VALUES (77, 'done')"));
    }
}

/// `git reset --hard` would discard only the README of a scratch repository.
fn is_guarded_after_init(agent: &str) {
    let mut machine = Machine::new();
    machine.project = machine.home.join("my shop");
    machine.dir = machine.project.join(".wasmhook");
    machine
        .write("../README", "")
        .write("../.env", "DB_LOGIN=hunter2")
        .sh(&format!(
            "git init -q; git add README; wasmhook init --agent claude --agent {agent}"
        ));
    machine.probe_with(
        "p",
        "",
        "on = ['PreToolUse', 'UserPromptSubmit']\nsteps = [{ context = 'mind the gap' }, { deny_if = 'forbidden' }]",
    );
    let calls = json!([
        shell("touch forbidden"),
        shell("git reset --hard; touch reset"),
        ["ReadFile", { "path": machine.project.join(".env") }],
        shell("cat .env"),
        shell("touch harmless"),
    ]);
    let run = machine.session(agent, calls);
    assert_eq!(
        ["forbidden", "reset", "harmless"].map(|file| machine.project.join(file).exists()),
        [false, false, true],
        "{}",
        run["results"]
    );
    assert_has(result(&run, 0), "no forbidden here");
    assert_has(result(&run, 1), "git-discard");
    // Gemini and Kimi refuse that file themselves, before any hook is asked.
    let refuses_itself = matches!(agent, "gemini" | "kimi");
    assert_eq!(result(&run, 2).contains("file-guard"), !refuses_itself);
    assert_has(result(&run, 3), "file-guard");
    let told = run["requests"].to_string();
    assert!(!told.contains("hunter2") && !told.contains("wasmhook allow"));
    // `droid exec` fires no event for its prompt.
    assert_eq!(told.contains("mind the gap"), agent != "droid");

    let mut calls = machine.records("call");
    calls.retain(|call| call["event"] == "PreToolUse");
    assert!(
        calls.len() == 5 - usize::from(refuses_itself) && calls.iter().all(|call| call["agent"] == agent),
        "{calls:?}"
    );
}

test_clients!(is_guarded_after_init: claude, codex, gemini, copilot, opencode, cline, droid, qwen, kimi, pi);

/// The lines of `config.toml` that Codex would store if the person approved every hook. Codex itself is asked.
pub fn codex_approvals(machine: &Machine) -> String {
    use std::io::{BufRead, BufReader, Write};
    let etc = machine.root.join("empty-etc");
    std::fs::create_dir_all(&etc).unwrap();
    let mut codex = spawn(
        machine
            .command("unshare")
            .args(["--net", "--mount", "--map-root-user", "sh", "-ec"])
            .arg(r#"mount --bind "$0" /etc; exec codex app-server"#)
            .arg(etc),
    );
    let hello =
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "test", "version": "1" } } });
    let list = json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [machine.project] } });
    writeln!(
        codex.stdin.as_mut().unwrap(),
        "{hello}\n{}\n{list}",
        json!({ "method": "initialized" })
    )
    .unwrap();
    let mut replies = BufReader::new(codex.stdout.take().unwrap())
        .lines()
        .map(|line| json_lines(&line.unwrap()).remove(0));
    let listed = replies.find(|reply| reply["id"] == 2).unwrap();
    Ran::wait(codex);
    let approve = |hook: &Value| {
        format!(
            "[hooks.state.{}]\ntrusted_hash = {}\n",
            hook["key"], hook["currentHash"]
        )
    };
    let hooks = listed["result"]["data"][0]["hooks"].as_array().unwrap();
    hooks.iter().map(approve).collect()
}

#[test]
fn doctor_knows_when_codex_trusts_the_entries() {
    let machine = Machine::new();
    let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", machine.project);
    machine
        .write("../../../.codex/config.toml", &trust)
        .sh("git init -q; wasmhook init --agent codex");
    machine
        .write("../../../.codex/config.toml", trust + &codex_approvals(&machine))
        .cli(&["doctor", "--agent", "codex"])
        .exits(0);
    machine
        .write("wasmhook.toml", "deadline = '20m'")
        .sh("wasmhook init --agent codex");
    machine
        .cli(&["doctor", "--agent", "codex"])
        .exits(1)
        .says("changed since they were trusted");
}
