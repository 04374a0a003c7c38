use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::dialects::{refuses, shell_call};
use crate::support::*;

pub const CLAUDE: &str = "../.claude/settings.json";

fn settings(machine: &Machine, path: &str) -> Value {
    serde_json::from_str(&machine.read(path)).unwrap()
}

#[test]
fn init_twice_then_uninstall_leaves_the_file_as_it_was() {
    let claude = "{\r\n\t\"model\": \"größte\",\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"other\" }] }\r\n\t\t],\r\n\t\t\"Setup\": []\r\n\t},\r\n\t\"a\": 1.0\r\n}\r\n";
    let gemini = "\u{feff}// mine\n{\n    \"theme\": \"x\" // kept\n}\n";
    for (agent, original, entries) in [("claude", claude, 11), ("gemini", gemini, 7)] {
        let (machine, link) = (Machine::new(), format!("../.{agent}/settings.json"));
        machine.write("../real.json", original).sh(&format!(
            "chmod 640 real.json; mkdir .{agent}; ln -s ../real.json .{agent}/settings.json"
        ));
        machine
            .cli(&["init", "--dry-run", "--agent", agent])
            .exits(0)
            .says("would become");
        assert_eq!((machine.read(&link), files(&machine.dir).len()), (original.into(), 0));
        machine.cli(&["init", "--agent", agent]).exits(0);
        let once = machine.read("../real.json");
        machine
            .cli(&["init", "--agent", agent])
            .exits(0)
            .says("already registered");
        assert_eq!(
            (
                once.matches("export WASMHOOK_ENTRY_TIMEOUT").count(),
                machine.read(&link)
            ),
            (entries, once.clone())
        );
        assert!(once.contains("größte") || once.contains("// kept"));
        machine.cli(&["uninstall"]).exits(0);
        machine.cli(&["uninstall"]).exits(0).says("no entries");
        assert_eq!(machine.read(&link), original);
        assert!(machine.dir.join(&link).is_symlink());
        assert_eq!(
            fs::metadata(machine.dir.join(&link)).unwrap().permissions().mode() & 0o777,
            0o640
        );
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_untouched() {
    for broken in ["{\n\"a\": 1,\n}", "{\n\n\"hooks\": []}"] {
        let machine = Machine::new();
        machine
            .write(CLAUDE, broken)
            .cli(&["init", "--agent", "codex", "--agent", "claude"])
            .exits(1)
            .says("settings.json, line ");
        machine.cli(&["uninstall"]);
        assert_eq!(
            (machine.read(CLAUDE), files(&machine.project).len()),
            (broken.into(), 1)
        );
    }
}

#[test]
fn the_fail_closed_switch_follows_the_policies() {
    let machine = Machine::new();
    let closed = || {
        let hooks = settings(&machine, CLAUDE)["hooks"].as_object().unwrap().clone();
        hooks
            .into_iter()
            .filter(|(_, groups)| groups[0]["hooks"][0]["onFailure"] == "block")
            .map(|(event, _)| event)
            .collect::<Vec<_>>()
    };
    machine.cli(&["init", "--bare", "--agent", "claude"]).exits(0);
    assert!(
        closed().is_empty() && machine.read(".gitignore") == ".env\n" && !machine.dir.join("shell-guard.toml").exists()
    );
    machine
        .probe("p", "on_failure = 'block'", "")
        .cli(&["init", "--agent", "claude", "--agent", "cursor"])
        .exits(0);
    assert_eq!(closed(), ["PreToolUse", "PreSkillShellCommand", "PermissionRequest"]);
    assert_eq!(
        settings(&machine, "../.cursor/hooks.json")["hooks"]["preToolUse"][0]["failClosed"],
        true
    );
}

#[test]
fn each_entry_works_from_a_subfolder_of_a_path_with_spaces_and_without_the_binary() {
    let mut machine = Machine::new();
    machine.project = machine.home.join("my shöp");
    machine.dir = machine.project.join(".wasmhook");
    machine.write("../web/assets/a", "").sh("git init -q");
    for (agent, file, pointer) in [
        ("claude", CLAUDE, "/PreToolUse/0/hooks/0/command"),
        ("codex", "../.codex/hooks.json", "/PreToolUse/0/hooks/0/command"),
        ("gemini", "../.gemini/settings.json", "/BeforeTool/0/hooks/0/command"),
        ("copilot", "../.github/hooks/wasmhook.json", "/preToolUse/0/bash"),
        ("cursor", "../.cursor/hooks.json", "/preToolUse/0/command"),
    ] {
        let start = |flags: &[&str], path: &str| {
            machine
                .write("p.wasm", guest("plain"))
                .cli(&[&["init", "--agent", agent], flags].concat())
                .exits(0);
            assert!(!machine.read(file).contains("shöp"), "the entry can be committed");
            let mut shell = machine.command("/bin/sh");
            shell
                .arg("-c")
                .arg(
                    settings(&machine, file)["hooks"]
                        .pointer(pointer)
                        .unwrap()
                        .as_str()
                        .unwrap(),
                )
                .env("PATH", path);
            shell
                .current_dir(machine.project.join("web/assets"))
                .env(format!("{}_PROJECT_DIR", agent.to_uppercase()), &machine.project);
            Ran::start(&mut shell, shell_call(agent).to_string().as_bytes())
        };
        assert!(
            refuses(agent, "PreToolUse", &start(&[], &machine.path()), "plain refuses"),
            "{agent}"
        );
        start(&[], "/nowhere").exits(0).says("cargo install").json();
        start(&["--require"], "/nowhere").exits(2).says("cargo install");
        start(&[], "/nowhere").exits(2);
    }
}

#[test]
fn init_finds_agents_and_can_set_up_the_user() {
    let machine = Machine::new();
    let init = |flags: &[&str]| {
        Ran::start(
            machine.command(BINARY).arg("init").args(flags).env("PATH", "/nowhere"),
            b"",
        )
    };
    init(&[]).exits(1).says("no agent was found");
    machine.sh("mkdir ~/.codex");
    init(&["--user"]).exits(0).says("/hooks").says("PATH");
    assert!(machine.home.join(".config/wasmhook/shell-guard.toml").exists() && files(&machine.project).is_empty());
    machine.cli(&["uninstall", "--user"]).exits(0);
    assert_eq!(settings(&machine, "../../../.codex/hooks.json"), json!({ "hooks": {} }));
}

#[test]
fn the_home_folder_is_no_project() {
    let mut machine = Machine::new();
    machine.project = machine.home.clone();
    machine.cli(&["init", "--user", "--bare", "--agent", "claude"]).exits(0);
    let users_settings = || fs::read(machine.home.join(".claude/settings.json")).unwrap();
    let before = users_settings();

    machine.cli(&["init", "--agent", "claude"]).exits(1).says("init --user");
    assert_eq!(users_settings(), before);
    assert!(!machine.home.join(".wasmhook").exists());
}
