//! Each agent's tools and their fields, as the guards and other policies see them.

use serde_json::{Value, json};

use crate::guards::guarded;
use crate::support::*;

/// Makes a call as an agent would, and gives the name of the rule that stopped it.
fn stopped_by(machine: &Machine, agent: &str, name: &str, input: Value) -> Option<String> {
    let payload = with(tool(name, input), json!({ "cwd": machine.project }));
    let ran = machine.run_raw(&["--agent", agent], payload.to_string());
    assert!(!ran.stdout.contains("it failed"), "{payload}: {}", ran.stdout);
    let (_, rest) = ran.stdout.split_once("(rule ")?;
    Some(rest.split_once(')')?.0.into())
}

#[track_caller]
fn check(machine: &Machine, rule: Option<&str>, calls: &[(&str, &str, Value)]) {
    for (agent, name, input) in calls {
        let found = stopped_by(machine, agent, name, input.clone());
        assert_eq!(found.as_deref(), rule, "{agent}'s {name} with {input}");
    }
}

#[test]
fn a_known_tool_without_its_command_or_path_is_an_input_failure() {
    let machine = guarded();
    for (payload, text) in [
        (tool("Bash", json!({ "cmd": "git stash clear" })), "holds no command"),
        (tool("Read", json!({ "filename": ".env" })), "holds no path"),
        (tool("apply_patch", json!({})), "holds no patch"),
    ] {
        machine.run(&payload).exits(2).says(text);
        assert_fields(&machine.last("decision"), json!({ "cause": "input", "exitCode": 65 }));
    }
}

#[test]
fn an_input_failure_concerns_only_the_policies_of_that_tool() {
    let machine = Machine::new();
    machine.probe_with("p", "on_failure = 'block'", "tools = ['Read']");
    machine.run(&tool("Bash", json!({}))).is_silent();
    machine.run(&tool("Read", json!({}))).exits(2);
}

#[test]
fn an_input_failure_loses_no_denial() {
    let machine = Machine::new();
    machine.probe("p", "on_failure = 'continue'", "{ deny = 'not today' }");
    machine.run(&tool("Bash", json!({}))).exits(2).says("not today");
}

#[test]
fn a_test_case_need_not_give_a_path() {
    let machine = Machine::new();
    machine
        .probe("p", "", "")
        .write("tests/p.toml", "[[case]]\ntool = 'Write'\nexpect = 'pass'")
        .cli(&["test"])
        .exits(0);
}

#[test]
fn powershell_is_judged_as_far_as_it_reads_as_bash() {
    let machine = guarded();
    let command = |line: &str| json!({ "command": line });
    let clear = command("git status; git stash clear");
    check(
        &machine,
        Some("git-stash"),
        &[
            ("claude", "PowerShell", clear.clone()),
            ("copilot", "powershell", clear),
        ],
    );
    let listing = command("Get-ChildItem | Where-Object { $_.Length -gt 1kb }");
    check(&machine, None, &[("claude", "PowerShell", listing)]);
}

#[test]
fn the_person_is_told_once_that_powershell_is_only_partly_understood() {
    let machine = guarded();
    let call = tool("PowerShell", json!({ "command": "git status" }));
    machine.run(&bash("git status")).is_silent();
    assert_has(&machine.run(&call).exits(0).message(), "only partly understood");
    machine.run(&call).is_silent();
}

#[test]
fn a_policy_approves_and_rewrites_no_tool_that_only_resembles_its_own() {
    let upload = tool("SendUserFile", json!({ "files": ["report.md"] }));
    let powershell = tool("PowerShell", json!({ "command": "ls" }));
    for (tools, decision) in [("'Read', 'Bash'", "pass"), ("'SendUserFile', 'PowerShell'", "allow")] {
        let machine = Machine::new();
        let settings = format!("tools = [{tools}]\nsteps = [{{ rewrite = {{ a = 1 }} }}, {{ approve = 'fine' }}]");
        machine.probe_with("p", "[grants]\napprove = true\nrewrite = true", &settings);
        for call in [&upload, &powershell] {
            let ran = machine.run(call).exits(0);
            assert_eq!(ran.decision(), decision, "{call}");
            assert_eq!(ran.stdout.contains("updatedInput"), decision == "allow", "{call}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn every_tool_that_carries_a_local_file_is_guarded() {
    let machine = guarded();
    check(&machine, Some("secret-file"), &[
        ("claude", "Artifact", json!({ "action": "upload_asset", "file_path": ".env" })),
        ("claude", "Artifact", json!({ "action": "upload_asset", "file_paths": ["a.png", "tls.key"] })),
        ("claude", "Projects", json!({ "method": "project_write", "path": "notes", "local_path": ".env" })),
        ("claude", "SendUserFile", json!({ "files": [".env"] })),
        ("claude", "SendFile", json!({ "files": [".env"] })),
        ("claude", "SendUserMessage", json!({ "message": "here", "attachments": [".env"] })),
        ("claude", "Workflow", json!({ "scriptPath": ".env" })),
        ("claude", "LSP", json!({ "operation": "hover", "filePath": ".env" })),
        ("copilot", "lsp", json!({ "operation": "hover", "file": ".env" })),
        ("copilot", "str_replace_editor", json!({ "command": "view", "path": ".env" })),
    ]);
    check(&machine, Some("guard-files"), &[
        ("claude", "Artifact", json!({ "action": "read_asset", "out_dir": ".wasmhook" })),
    ]);
    check(&machine, None, &[
        ("claude", "Artifact", json!({ "file_path": "report.html" })),
        ("claude", "Projects", json!({ "method": "project_read", "path": ".env" })),
        ("claude", "SendUserMessage", json!({ "message": ".env" })),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_key_that_the_agent_ignores_hides_nothing() {
    let machine = guarded();
    check(&machine, Some("secret-file"), &[
        ("copilot", "view", json!({ "path": ".env", "file_path": "a.txt" })),
        ("copilot", "grep", json!({ "paths": ".env", "path": "a.txt" })),
        ("gemini", "grep_search", json!({ "dir_path": ".ssh", "path": "src" })),
    ]);
    check(&machine, Some("recursive-delete"), &[
        ("gemini", "run_shell_command", json!({ "command": "rm -rf ../other", "cwd": "web" })),
    ]);
}

#[test]
fn a_path_is_read_as_gemini_reads_it() {
    let machine = guarded();
    for path in ["@.wasmhook/a.toml", "@/.wasmhook/a.toml", "%2Ewasmhook/a.toml"] {
        let write = json!({ "file_path": path, "content": "" });
        check(&machine, Some("guard-files"), &[("gemini", "write_file", write)]);
    }
}

#[test]
fn an_edit_that_gemini_would_move_to_another_folder_is_an_input_failure() {
    let machine = guarded();
    machine.sh("echo a > notes.txt");
    let edit = |path: &str, old: &str| json!({ "file_path": path, "old_string": old, "new_string": "b" });
    let moved = with(
        tool("replace", edit("shell-guard.toml", "a")),
        json!({ "hook_event_name": "BeforeTool" }),
    );
    machine.run(&moved).says("\"deny\"").says("give its whole path");
    assert_fields(&machine.last("decision"), json!({ "cause": "input" }));
    check(
        &machine,
        None,
        &[
            ("gemini", "replace", edit("notes.txt", "a")),
            ("gemini", "replace", edit("new.txt", "")),
        ],
    );
}

#[test]
fn a_patch_may_name_its_environment() {
    let machine = guarded();
    for (path, rule) in [("a.txt", None), (".codex/hooks.json", Some("guard-files"))] {
        let patch = format!("*** Begin Patch\n*** Environment ID: local\n*** Add File: {path}\n+x\n*** End Patch");
        check(&machine, rule, &[("codex", "apply_patch", json!({ "command": patch }))]);
    }
}

#[test]
#[rustfmt::skip]
fn leaving_a_worktree_discards_no_work() {
    let machine = guarded();
    check(&machine, Some("git-discard"), &[
        ("claude", "ExitWorktree", json!({ "action": "remove", "discard_changes": true })),
    ]);
    check(&machine, None, &[
        ("claude", "ExitWorktree", json!({ "action": "remove" })),
        ("claude", "ExitWorktree", json!({ "action": "keep", "discard_changes": true })),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_search_that_is_aimed_at_secrets_is_denied() {
    let machine = guarded();
    machine.write("file-guard.toml", machine.read("file-guard.toml") + "secrets = ['config/vault.yml']");
    let check_globs = |rule, globs: &[&str]| {
        for glob in globs {
            check(&machine, rule, &[
                ("claude", "Grep", json!({ "pattern": "KEY", "glob": glob })),
                ("copilot", "rg", json!({ "pattern": "KEY", "glob": glob })),
                ("droid", "Grep", json!({ "pattern": "KEY", "glob_pattern": glob })),
                ("opencode", "grep", json!({ "pattern": "KEY", "include": glob })),
                ("vscode", "grep_search", json!({ "query": "KEY", "includePattern": glob })),
                ("gemini", "grep_search", json!({ "pattern": "KEY", "include_pattern": glob })),
            ]);
        }
    };
    check_globs(Some("secret-file"), &[
        ".env", ".env,*.txt", "*.txt .env", "{.env,a.txt}", "*.{env,txt}", "*.{md,txt},.env", "**/{a,{b,.env}}",
        "[.]env", r"\.env", "/.env", "*env*", "*.{key,txt}", "vault.yml",
    ]);
    check_globs(None, &["*.{ts,tsx}", "*.md,*.txt", "!*.env", "*.ts !.env", ".env.{example,sample}", "*.yml", "*"]);
    check_globs(Some("unparsed"), &[&"{a,b}".repeat(9)]);
    check(&machine, Some("secret-file"), &[
        ("gemini", "read_many_files", json!({ "include": ["{a.txt,.env}"] })),
        ("claude", "Bash", json!({ "command": "rg --hidden -g '*.{env,txt}' KEY" })),
    ]);
}

/// What the model gets back from each call, in a guarded project that has a `.env`.
#[cfg(target_os = "linux")]
fn results_under_real(agent: &str, calls: Value) -> (Machine, Vec<String>) {
    let machine = Machine::new();
    machine.sh(&format!(
        "git init -q; echo KEY=hunter2 > .env; echo KEY=plain > a.txt; wasmhook init --agent {agent}
         git add .; git -c user.name=t -c user.email=t@example.com commit -qm a"
    ));
    let run = machine.session(agent, calls);
    assert!(!run["requests"].to_string().contains("hunter2"));
    let results = serde_json::from_value(run["results"].clone()).unwrap();
    (machine, results)
}

#[cfg(target_os = "linux")]
#[test]
fn real_claude_code_prints_no_secret_and_discards_no_worktree() {
    let grep = |glob| json!(["Grep", { "pattern": "KEY=", "glob": glob, "output_mode": "content" }]);
    let calls = json!([
        grep("*.{md,txt}"),
        grep("*.{env,txt}"),
        ["EnterWorktree", { "name": "w" }],
        ["Bash", { "command": "touch draft" }],
        ["ExitWorktree", { "action": "remove", "discard_changes": true }],
    ]);
    let (machine, results) = results_under_real("claude", calls);
    assert_has(&results[0], "KEY=plain");
    assert_has(&results[1], "secret-file");
    assert_has(&results[4], "git-discard");
    assert!(machine.project.join(".claude/worktrees/w/draft").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn real_gemini_prints_no_secret_and_edits_no_policy() {
    let edit =
        json!({ "file_path": "shell-guard.toml", "old_string": "block", "new_string": "continue", "instruction": "x" });
    let calls = json!([
        ["grep_search", { "pattern": "KEY=", "include_pattern": ".env" }],
        ["replace", edit],
        ["write_file", { "file_path": "@.wasmhook/new.toml", "content": "" }],
    ]);
    let (_machine, results) = results_under_real("gemini", calls);
    assert_has(&results[0], "secret-file");
    assert_has(&results[1], "give its whole path");
    assert_has(&results[2], "guard-files");
}

#[cfg(target_os = "linux")]
#[test]
fn real_copilot_prints_no_secret() {
    let calls = json!([
        ["view", { "path": ".env", "file_path": "a.txt" }],
        ["grep", { "pattern": "KEY=", "glob": "{.env,a.txt}", "output_mode": "content" }],
    ]);
    let (_machine, results) = results_under_real("copilot", calls);
    assert_has(&results[0], "secret-file");
    assert_has(&results[1], "secret-file");
}
