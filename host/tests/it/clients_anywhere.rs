//! The real clients, started where they skip a project's own entries, and where they run both.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const RULE: &str =
    "module = 'builtin:rules'\n[[settings.rule]]\nname = 'r'\ncommand = 'touch forbidden'\ndeny = 'Not that one.'\n";

fn session_in(machine: &Machine, agent: &str, folder: &Path, calls: Value) -> Value {
    let executable = repo(".tools/node_modules/.bin").join(agent);
    let job = json!({ "agent": agent, "executable": executable, "path": machine.path(), "env": {}, "home": machine.home, "calls": calls });
    let mut driver = machine.command("python");
    driver
        .arg("-B")
        .arg(repo("host/tests/clients/drive.py"))
        .current_dir(folder);
    Ran::start(&mut driver, job.to_string().as_bytes()).exits(0).json()
}

fn is_judged_once_from_anywhere(agent: &str) {
    let machine = Machine::new().with_both_entries(agent);
    machine.write("team.toml", RULE);
    let folders = [
        machine.project.join("web"),
        machine.worktree("new"),
        machine.project.clone(),
    ];
    for (round, folder) in folders.iter().enumerate() {
        let calls = ["touch forbidden", "touch harmless"].map(|command| json!(["Bash", { "command": command }]));
        // Codex runs a project's entries only if that file trusts its folder. The driver writes it anew.
        machine.sh("rm -f ~/.codex/config.toml");
        let run = session_in(&machine, agent, folder, calls.into());
        assert_has(run["results"][0].as_str().unwrap(), "Not that one.");
        assert_eq!(
            ["forbidden", "harmless"].map(|file| folder.join(file).exists()),
            [false, true],
            "{folder:?}"
        );
        assert_eq!(machine.records("call").len(), 2 * (round + 1), "{folder:?}");
    }
    // From the top, both entries have indeed fired.
    let judgements = files(&machine.home.join(".local/state/wasmhook/judged"));
    let seen_by_both = |path: &&std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        text.contains(&format!("user {agent}")) && text.contains(&format!("project {agent}"))
    };
    assert!(judgements.iter().filter(seen_by_both).count() >= 2);
}

#[test]
fn claude_code() {
    is_judged_once_from_anywhere("claude");
}

#[test]
fn gemini() {
    is_judged_once_from_anywhere("gemini");
}

#[test]
fn codex() {
    is_judged_once_from_anywhere("codex");
}

#[test]
fn copilot() {
    is_judged_once_from_anywhere("copilot");
}

#[test]
fn a_codex_command_in_another_folder_keeps_its_sessions_project() {
    let machine = Machine::new().with_both_entries("codex");
    machine.probe("p", "grants.files.read = []", "'folders'");
    machine.sh("mv .wasmhook/p.* ~/.config/wasmhook; mkdir ~/documents");
    let elsewhere = machine.home.join("documents");
    let calls = json!([["exec_command", { "cmd": "true", "workdir": elsewhere }]]);
    session_in(&machine, "codex", &machine.project, calls);
    assert_eq!(machine.last("call")["cwd"], json!(elsewhere));
    assert_eq!(machine.shown()[0][2], json!(machine.project));
}
