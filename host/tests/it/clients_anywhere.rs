//! The real clients, started where they skip a project's own entries, and where they run both.

use serde_json::json;

use crate::support::*;
use crate::test_clients;

const RULE: &str =
    "module = 'builtin:rules'\n[[settings.rule]]\nname = 'r'\ncommand = 'touch forbidden'\ndeny = 'Not that one.'\n";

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
        let run = machine.drive(agent, folder, json!({ "calls": calls })).exits(0).json();
        assert_has(run["results"][0].as_str().unwrap(), "Not that one.");
        assert_eq!(
            ["forbidden", "harmless"].map(|file| folder.join(file).exists()),
            [false, true],
            "{folder:?}"
        );
        assert_eq!(machine.records("call").len(), 2 * (round + 1), "{folder:?}");
    }
    // From the top, both entries have indeed fired. Kimi has only one.
    let judgements = files(&machine.home.join(".local/state/wasmhook/judged"));
    let seen_by_both = |path: &&std::path::PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        text.contains(&format!("user {agent}")) && text.contains(&format!("project {agent}"))
    };
    assert_eq!(judgements.iter().filter(seen_by_both).count() >= 2, agent != "kimi");
}

test_clients!(is_judged_once_from_anywhere: claude, codex, gemini, copilot, opencode, cline, droid, qwen, kimi, pi);

#[test]
fn a_codex_command_in_another_folder_keeps_its_sessions_project() {
    let machine = Machine::new().with_both_entries("codex");
    machine.probe("p", "grants.files.read = []", "'folders'");
    machine.sh("mv .wasmhook/p.* ~/.config/wasmhook; mkdir ~/documents");
    let elsewhere = machine.home.join("documents");
    let calls = json!([["exec_command", { "cmd": "true", "workdir": elsewhere }]]);
    machine.session("codex", calls);
    assert_eq!(machine.last("call")["cwd"], json!(elsewhere));
    assert_eq!(machine.shown()[0][2], json!(machine.project));
}
