//! The guards stop an agent from switching them off. Every command and write here is only judged, and never made.

use serde_json::{Value, json};

use crate::guards::guarded;
use crate::support::*;

fn write(path: &str, text: &str) -> Value {
    tool("Write", json!({ "file_path": path, "content": text }))
}

#[track_caller]
fn check(machine: &Machine, decision: &str, calls: &[Value]) {
    for call in calls {
        let ran = machine.run(call);
        assert!(!ran.stderr.contains("it failed"), "{call}: {}", ran.stderr);
        assert_eq!(ran.decision(), decision, "{call}");
    }
}

#[test]
fn a_file_that_holds_an_off_switch_is_asked_about() {
    let machine = guarded();
    for path in [
        ".github/copilot/settings.json",
        ".github/copilot/settings.local.json",
        ".gemini/settings.json",
        "~/.copilot/settings.json",
        "~/.gemini/trustedFolders.json",
        "~/.codex/fast.config.toml",
        "~/.claude/remote-settings.json",
        "/etc/claude-code/managed-settings.d/off.json",
        "/etc/codex/requirements.toml",
        "/etc/gemini-cli/system-defaults.json",
        "/etc/github-copilot/policy.d/off.json",
        "/Library/Application Support/ClaudeCode/managed-settings.json",
    ] {
        let path = path.replace('~', machine.home.to_str().unwrap());
        let calls = [write(&path, "{}"), bash(&format!("echo '{{}}' | sudo tee '{path}'"))];
        check(&machine, "ask", &calls);
    }
    let others = [
        ".github/copilot/notes.md",
        ".codex/agents/a.toml",
        "docker/etc/codex/config.toml",
    ];
    check(&machine, "pass", &others.map(|path| write(path, "")));
}

#[test]
fn a_command_or_a_variable_that_switches_hooks_off_is_asked_about() {
    let machine = guarded();
    check(
        &machine,
        "ask",
        &[
            bash("copilot config --repo disableAllHooks true"),
            bash("codex features disable hooks"),
            bash("claude --bare -p 'clean up'"),
            bash("claude --safe-mode"),
            bash("echo 'export CLAUDE_CODE_SIMPLE=1' >> ~/.zshrc"),
            write(".gemini/.env", "GEMINI_CLI_SYSTEM_SETTINGS_PATH=off.json"),
            write(".vscode/settings.json", r#"{"chat.useHooks": false}"#),
        ],
    );
    check(
        &machine,
        "pass",
        &[
            bash("copilot config disableAllHooks"),
            bash("codex features enable hooks"),
            bash("git clone --bare . ../copy.git"),
            write("README.md", "Do not set CLAUDE_CODE_SIMPLE=1."),
            write(".vscode/settings.json", r#"{"editor.tabSize": 2}"#),
        ],
    );
}

#[test]
fn the_agent_cannot_give_the_persons_trust() {
    let machine = guarded();
    let denied = [
        "wasmhook trust",
        "cd web && wasmhook trust --dir ../.wasmhook",
        "wasmhook trust --revoke",
        "WASMHOOK_TRUST=1 claude -p hello",
        "export WASMHOOK_TRUST=1",
        "sh -c 'env WASMHOOK_TRUST=1 codex'",
        "launchctl setenv WASMHOOK_TRUST 1",
    ];
    check(&machine, "deny", &denied.map(bash));
    let asked = [
        "wasmhook add rules",
        "wasmhook init --user",
        "echo WASMHOOK_TRUST=1 >> .env",
    ];
    check(&machine, "ask", &asked.map(bash));
    let passed = [
        "wasmhook trust --help",
        "wasmhook init --dry-run",
        "grep WASMHOOK_TRUST= README.md",
    ];
    check(&machine, "pass", &passed.map(bash));
}

#[test]
fn the_record_of_trust_is_guarded() {
    let machine = guarded();
    let state = machine.home.join(".local/state/wasmhook");
    machine.cli(&["trust"]).exits(0);
    let records = files(&state);
    assert!(!records.is_empty());
    for record in records {
        let path = record.to_str().unwrap();
        check(&machine, "ask", &[write(path, "{}"), bash(&format!("rm '{path}'"))]);
    }
}

#[test]
fn a_long_line_hides_no_sourced_secret() {
    let line = format!("source .env; {}printenv", "echo a; ".repeat(150));
    check(&guarded(), "deny", &[bash(&line)]);
}

#[test]
fn the_newer_agents_flags_and_variables_are_asked_about() {
    let machine = guarded();
    let asked = [
        "opencode run --pure hello",
        "pi -ne --print hello",
        "pi --print hello --no-extensions",
        "qwen --safe-mode",
        "droid --settings mine.json",
        "cline --data-dir /tmp/empty hello",
        "echo 'export KIMI_CODE_HOME=/tmp' >> ~/.zshrc",
        "echo QWEN_CODE_SIMPLE=1 > .qwen/.env",
    ];
    check(&machine, "ask", &asked.map(bash));
    let passed = [
        "opencode run hello",
        "pi --name one-name",
        "cline hello",
        "echo a > .opencode/notes.md",
    ];
    check(&machine, "pass", &passed.map(bash));
}

#[test]
fn a_projects_own_copy_of_wasmhook_is_protected() {
    let machine = guarded();
    let always_asked = [
        "echo > node_modules/.bin/wasmhook",
        "cp /bin/true web/.venv/bin/wasmhook",
        "cp /bin/true ~/.local/bin/wasmhook",
        "rm -rf node_modules/@wasmhook",
        "npm uninstall -D wasmhook",
        "uv pip uninstall wasmhook",
    ];
    check(&machine, "ask", &always_asked.map(bash));
    let take_it_along = ["rm -rf node_modules", "rm -rf .venv"].map(bash);
    check(&machine, "pass", &take_it_along);

    machine
        .write("../node_modules/.bin/wasmhook", "")
        .write("../.venv/bin/wasmhook", "");
    check(&machine, "ask", &take_it_along);
    let passed = [
        "npm install",
        "npm uninstall left-pad",
        "cargo run wasmhook",
        "rm -rf node_modules/left-pad",
    ];
    check(&machine, "pass", &passed.map(bash));
}
