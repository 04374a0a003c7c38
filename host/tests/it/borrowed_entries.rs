//! VS Code and Devin, which run other agents' entries. Their payloads follow their source and documentation.

use serde_json::{Value, json};

use crate::support::entries::{Entry, NO_NPM};
use crate::support::*;

const COPILOT_FILE: &str = "../.github/hooks/wasmhook.json";
const CHAT_STORAGE: &str = if cfg!(target_os = "macos") {
    "Library/Application Support/Code/User/globalStorage/github.copilot-chat"
} else {
    ".config/Code/User/globalStorage/github.copilot-chat"
};

fn from_vscode(machine: &Machine, tool: &str, input: Value) -> Value {
    json!({
        "timestamp": "2026-12-29T10:00:00.000Z",
        "hook_event_name": "PreToolUse",
        "session_id": "s1",
        "tool_name": tool,
        "tool_input": input,
        "tool_use_id": "call_1__vscode-1798571840466",
        "cwd": machine.project,
    })
}

fn in_terminal(machine: &Machine, command: &str) -> Value {
    from_vscode(machine, "run_in_terminal", json!({ "command": command }))
}

/// Both start the entry at the top of the project, with no variable that names it.
fn fire(machine: &Machine, entry: &str, payload: &Value) -> Ran {
    let mut shell = machine.command("/bin/sh");
    Ran::start(shell.args(["-c", entry]), payload.to_string().as_bytes())
}

fn copilots_entry(file: &str) -> String {
    let settings: Value = serde_json::from_str(file).unwrap();
    settings["hooks"]["preToolUse"][0]["bash"].as_str().unwrap().into()
}

#[test]
fn vscode_is_guarded_through_each_entry_that_it_runs() {
    let machine = Machine::new();
    machine.sh("git init -q; wasmhook init --agent claude");
    let claudes = machine.entry_text(Entry::Project, "PreToolUse");
    let old_claudes: Value = serde_json::from_str(&data("release-0.1/entries/project/claude.json")).unwrap();
    let old_claudes = old_claudes["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let is_guarded_by = |entry: &str| {
        let denied = fire(&machine, entry, &in_terminal(&machine, "rm -rf ~")).exits(0);
        assert_eq!(denied.decision(), "deny", "{entry}");
        assert_eq!(denied.json()["hookSpecificOutput"]["hookEventName"], "PreToolUse");
        let secret = from_vscode(
            &machine,
            "read_file",
            json!({ "filePath": machine.project.join(".env") }),
        );
        assert_eq!(fire(&machine, entry, &secret).decision(), "deny");
        fire(&machine, entry, &in_terminal(&machine, "ls")).is_silent();
        assert_fields(&machine.last("call"), json!({ "agent": "vscode", "tool": "Bash" }));
    };
    is_guarded_by(&claudes);
    is_guarded_by(old_claudes);

    machine.cli(&["init", "--agent", "vscode"]).says("copilot: wrote");
    is_guarded_by(&copilots_entry(&machine.read(COPILOT_FILE)));
    is_guarded_by(&copilots_entry(&data("release-0.1/entries/project/copilot.json")));
    // Claude Code's entry now stands aside.
    fire(&machine, &claudes, &in_terminal(&machine, "rm -rf ~")).is_silent();
}

#[test]
fn doctor_counts_vscode_once_its_agent_has_been_used_and_knows_its_switches() {
    let machine = Machine::new();
    let doctor = || {
        Ran::start(
            machine.command(BINARY).arg("doctor").env("PATH", binary_only_path()),
            b"",
        )
    };
    machine.sh("git init -q; wasmhook init --agent claude");
    assert!(!doctor().exits(0).stdout.contains("vscode"));

    std::fs::create_dir_all(machine.home.join(CHAT_STORAGE)).unwrap();
    doctor().exits(1).says("wasmhook init --agent vscode");
    machine.sh("wasmhook init --agent vscode");
    doctor().exits(0).says("vscode's entry reaches wasmhook");
    for (setting, value) in [
        ("chat.useHooks", json!(false)),
        ("chat.hookFilesLocations", json!({ ".github/hooks": false })),
    ] {
        // Its settings may have comments and trailing commas.
        machine.write(
            "../.vscode/settings.json",
            format!("// ours\n{{\"{setting}\": {value},}}"),
        );
        doctor().exits(1).says(setting);
    }
}

fn binary_only_path() -> String {
    format!(
        "{}:/usr/bin:/bin",
        std::path::Path::new(BINARY).parent().unwrap().display()
    )
}

#[test]
fn devins_exec_is_a_shell_and_is_never_just_asked_about() {
    let machine = Machine::new();
    machine.sh("git init -q; wasmhook init --agent claude");
    machine.write("team.toml", NO_NPM);
    let entry = machine.entry_text(Entry::Project, "PreToolUse");
    let exec = |command: &str| fire(&machine, &entry, &tool("exec", json!({ "command": command })));
    exec("npm install").exits(2).says("Use pnpm.");
    exec("echo {} > .claude/settings.json").exits(2).says("consent");
    exec("rm -rf build; ls").is_silent();

    // As a policy of release 0.1 had to ask for it.
    machine.probe("old", "tools = ['exec']", "{ deny = 'by its own name' }");
    exec("ls").exits(2).says("by its own name");
}
