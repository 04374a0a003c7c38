//! The administrator's directory and entries, below a scratch root.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::entries::NO_NPM;
use crate::support::upstream::Upstream;
use crate::support::*;

const CLAUDE: &str = "claude-code/managed-settings.d/wasmhook.json";

/// Where the administrator's settings of a program are. Some lie elsewhere on macOS.
fn managed_path(machine: &Machine, path: &str) -> PathBuf {
    let on_macos = [
        ("claude-code", "ClaudeCode"),
        ("gemini-cli", "GeminiCli"),
        ("wasmhook", "wasmhook"),
    ];
    match on_macos
        .iter()
        .find(|(name, _)| cfg!(target_os = "macos") && path.starts_with(name))
    {
        Some((name, other)) => machine
            .root
            .join("Library/Application Support")
            .join(path.replacen(name, other, 1)),
        None => machine.root.join("etc").join(path),
    }
}

fn settings(machine: &Machine, path: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(managed_path(machine, path)).unwrap()).unwrap()
}

fn write_managed(machine: &Machine, path: &str, text: &str) {
    machine.write(managed_path(machine, path).to_str().unwrap(), text);
}

/// Its only policy directory is the managed one, which refuses `npm`.
fn managed_machine() -> Machine {
    let mut machine = Machine::new();
    machine.sh("rmdir .wasmhook");
    machine.dir = managed_path(&machine, "wasmhook");
    machine.write("tools.toml", NO_NPM);
    let bin_dir = std::path::Path::new(BINARY).parent().unwrap().to_str().unwrap();
    machine
        .cli(&["init", "--managed", "--bare", "--bin-dir", bin_dir])
        .exits(0);
    machine
}

fn fire(machine: &Machine, prelude: &str, payload: &Value) -> Ran {
    let hooks = &settings(machine, CLAUDE)["hooks"];
    let entry = hooks[payload["hook_event_name"].as_str().unwrap()][0]["hooks"][0]["command"].as_str();
    machine.fire_text(&format!("{prelude}\n{}", entry.unwrap()), &machine.project, payload)
}

#[test]
fn a_staged_install_is_for_another_machine_and_everyone_can_read_it() {
    let machine = Machine::new();
    let init = "umask 077; wasmhook init --managed --root $WASMHOOK_SYSTEM_ROOT";
    machine.sh(&format!("{init} --dry-run")).says("would write");
    assert!(!machine.root.join("etc").exists());

    machine
        .sh(init)
        .says("shell-guard loads")
        .says("usr/local/bin/wasmhook");
    let written = [files(&machine.root.join("etc")), files(&machine.root.join("Library"))].concat();
    assert_eq!(written.len(), 8, "{written:?}");
    for file in &written {
        assert!(
            !fs::read_to_string(file)
                .unwrap()
                .contains(machine.root.to_str().unwrap()),
            "{file:?}"
        );
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(file), 0o644, "{file:?}");
        for folder in file.ancestors().skip(1).take_while(|folder| *folder != machine.root) {
            assert_eq!(mode(folder), 0o755, "{folder:?}");
        }
    }
    assert_eq!(machine.sh(init).stdout.matches("already registered").count(), 5);
    assert_eq!(files(&machine.home.join(".claude")), [] as [PathBuf; 0]);
}

#[test]
fn the_administrators_other_settings_stay_through_init_and_uninstall() {
    let machine = Machine::new();
    write_managed(
        &machine,
        "gemini-cli/settings.json",
        "{\n  // Ours.\n  \"general\": {}\n}\n",
    );
    write_managed(
        &machine,
        "codex/requirements.toml",
        "# Ours.\nallowed_sandbox_modes = []\n",
    );
    write_managed(
        &machine,
        "claude-code/managed-settings.json",
        r#"{"env":{"CLAUDE_CODE_SHELL_PREFIX":"/bin/log"}}"#,
    );
    machine.cli(&["init", "--managed", "--bare"]).exits(0);
    assert_eq!(settings(&machine, CLAUDE)["env"], Value::Null);

    machine.cli(&["uninstall", "--managed"]).exits(0);
    let text = |path| fs::read_to_string(managed_path(&machine, path)).unwrap();
    assert_has(&text("gemini-cli/settings.json"), "// Ours.");
    assert_has(&text("codex/requirements.toml"), "# Ours.\nallowed_sandbox_modes");
    assert!(!(text("gemini-cli/settings.json") + &text("codex/hooks.json")).contains("wasmhook"));
    assert!(!managed_path(&machine, CLAUDE).exists() && managed_path(&machine, "wasmhook").exists());
    assert_fields(&machine.last("action"), json!({ "name": "uninstall" }));
}

#[test]
fn an_install_that_would_not_work_writes_nothing() {
    let machine = Machine::new();
    machine
        .cli(&["init", "--managed", "--agent", "pi"])
        .exits(1)
        .says("claude, codex, gemini, copilot");
    machine
        .cli(&["init", "--managed", "--bin-dir", "bin"])
        .exits(1)
        .says("absolute");
    machine.cli(&["init", "--managed", "--user"]).exits(2);
    machine.cli(&["init", "--root", "x"]).exits(2);
    write_managed(&machine, "codex/requirements.toml", "[features]\nhooks = false\n");
    machine
        .cli(&["init", "--managed"])
        .exits(1)
        .says("unless `features.hooks` is true");
    assert!(!managed_path(&machine, CLAUDE).exists() && !managed_path(&machine, "wasmhook").exists());
}

#[test]
fn nothing_of_the_users_lifts_a_managed_denial() {
    let machine = managed_machine();
    fire(&machine, "", &bash("npm ci")).exits(2).says("which is locked");
    machine
        .cli(&["allow", "--last", "--reason", "why"])
        .exits(1)
        .says("locked");
    machine
        .cli(&["pause", "tools", "--reason", "why"])
        .exits(1)
        .says("locked");
    machine
        .cli(&["pause", "--reason", "why"])
        .exits(0)
        .says("tools is locked, and stays on");
    machine.cli(&["trust", "--revoke"]).exits(0).says("administrator");
    machine.sh("wasmhook init --agent claude");
    machine
        .cli(&["pause", "--reason", "why"])
        .exits(0)
        .says("your administrator's policies");
    machine
        .cli(&["uninstall"])
        .exits(0)
        .says("your administrator's policies");
    machine.sh("mkdir ~/bin; printf '#!/bin/sh\\n' >~/bin/wasmhook; chmod +x ~/bin/wasmhook");
    for prelude in [
        "",
        "PATH=~/bin:$PATH",
        "export WASMHOOK_DIR=~/bin",
        "export XDG_STATE_HOME=~/moved",
    ] {
        fire(&machine, prelude, &bash("npm ci")).exits(2).says("Use pnpm.");
    }
}

#[test]
fn only_roots_sync_fetches_a_managed_source_and_its_grants_need_no_trust() {
    let (upstream, machine) = (Upstream::at_v1(), managed_machine());
    upstream.machine.probe("c", "grants.env = ['HOME']", "{ env = 'HOME' }");
    upstream.commit();
    machine.write("wasmhook.toml", upstream.table("main") + "refresh = '1ms'\n");
    assert_has(&machine.start_session("s1").message(), "sudo wasmhook sync --managed");

    machine.sh("umask 077; HOME=$TMPDIR wasmhook sync --managed --root $WASMHOOK_SYSTEM_ROOT");
    for file in files(&machine.dir.join("sources/company/revisions")) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o644, "{file:?}");
    }
    upstream.release("v2");
    machine.start_session("s2");
    assert_eq!(machine.running_version(), "v1");
    assert_has(&machine.shown().to_string(), machine.home.to_str().unwrap());
    let listed = machine.cli(&["list", "--json"]).json();
    assert!(
        listed.as_array().unwrap().iter().all(|policy| policy["locked"] == true),
        "{listed}"
    );
}

#[test]
fn a_managed_source_that_root_no_longer_syncs_is_stale() {
    let (upstream, machine) = (Upstream::at_v1(), managed_machine());
    machine.write("wasmhook.toml", upstream.table("main") + "refresh = '1h'\n");
    machine.cli(&["sync", "--managed"]).exits(0);
    assert_eq!(machine.start_session("s1").message(), "");

    let file = files(&machine.dir.join("sources/company/status")).remove(0);
    let status = json_lines(&fs::read_to_string(&file).unwrap()).remove(0);
    fs::write(file, with(status, json!({ "tried_at": 0 })).to_string()).unwrap();
    assert_has(
        &machine.start_session("s2").message(),
        "root has not synced it since 1970-01-01",
    );
}

#[test]
fn doctor_examines_the_managed_entries() {
    let machine = managed_machine();
    machine.write("trial.toml", format!("mode = 'observe'\n{NO_NPM}"));
    let agents = ["doctor", "--agent", "claude", "--agent", "codex", "--agent", "copilot"];
    machine.cli(&agents).exits(0).says("copilot's entry reaches wasmhook");

    machine.sh("wasmhook init --bare --agent claude");
    machine
        .cli(&agents)
        .exits(0)
        .says("has no policies, so the answer is about");

    machine.sh("chmod g+w $WASMHOOK_SYSTEM_ROOT/etc/github-copilot/policy.d/wasmhook.json");
    machine
        .cli(&agents)
        .exits(1)
        .says("somebody other than root can change it");

    machine.write("tools.toml", "module = 7").sh("wasmhook add shell-guard");
    machine.cli(&agents[..3]).exits(1).says("in the managed directory");
}
