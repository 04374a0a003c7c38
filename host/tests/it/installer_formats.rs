//! `init` and `uninstall` where an agent's hooks are not in the usual JSON: Kimi's TOML, Droid's files, and plugins.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::*;

const KIMI: &str = "../../../.kimi-code/config.toml";
const OTHER_HOOK: &str = r#""Stop": [{"hooks": [{"type": "command", "command": "other"}]}]"#;

#[test]
fn kimis_file_gets_the_users_entries_and_comes_back_as_it_was() {
    let original = "\u{feff}# mine\r\ndefault_model = \"größte\"\r\n\r\n[[hooks]]\r\nevent = \"Stop\" # kept\r\n\
        command = \"other\"\r\n\r\n[providers.a]\r\napi_key = \"k\"\r\n";
    let machine = Machine::new();
    machine.write(KIMI, original);
    machine
        .cli(&["init", "--agent", "kimi", "--require"])
        .exits(0)
        .says("kimi has no project settings")
        .says("--require does not reach kimi");
    machine
        .cli(&["init", "--agent", "kimi", "--dir", "elsewhere"])
        .says("kimi will not run");
    let once = machine.read(KIMI);
    assert_eq!(once.matches("WASMHOOK_FIND_PROJECT=1").count(), 9);
    // With the user's empty directory, the project's `--require` would refuse every tool everywhere.
    assert!(!once.contains("WASMHOOK_REQUIRE") && !once.contains("node_modules"));
    assert!(!machine.project.join(".kimi-code").exists());

    for flags in [&["--agent", "kimi"][..], &["--agent", "kimi", "--user"]] {
        machine.cli(&[&["init"], flags].concat()).says("already registered");
    }
    // The entries guard other projects too.
    machine.cli(&["uninstall"]).exits(0).says("no longer trusted");
    assert_eq!(machine.read(KIMI), once);
    machine.cli(&["uninstall", "--user"]).exits(0);
    assert_eq!(machine.read(KIMI), original);
}

#[test]
fn kimis_hooks_may_be_written_in_any_way_that_toml_allows() {
    for (original, others) in [
        ("# none yet\nhooks = [] # keep\n", 0),
        (
            "# mine\nhooks = [\n  # why\n  { event = 'Stop', command = 'a' },\n]\n[b]\n",
            1,
        ),
    ] {
        let machine = Machine::new();
        machine.write(KIMI, original).sh("wasmhook init --agent kimi");
        let settings: toml::Table = machine.read(KIMI).parse().unwrap();
        assert_eq!(settings["hooks"].as_array().unwrap().len(), 9 + others);
        machine
            .cli(&["init", "--user", "--agent", "kimi"])
            .says("already registered");
        machine.cli(&["uninstall", "--agent", "kimi"]).says("in any project");
        assert_eq!(machine.read(KIMI), original);
    }
    for (original, problem) in [
        ("hooks = 5", "not a list of tables"),
        ("a = 1\n[[hooks", "line 2: not valid TOML"),
    ] {
        let machine = Machine::new();
        machine.write(KIMI, original);
        machine.cli(&["init", "--agent", "kimi"]).exits(1).says(problem);
        assert_eq!((machine.read(KIMI), files(&machine.dir).len()), (original.into(), 0));
    }
}

#[test]
fn a_new_file_for_kimis_keys_is_private() {
    let machine = Machine::new();
    machine.sh("wasmhook init --agent kimi");
    let mode = machine.dir.join(KIMI).metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn droids_entries_go_where_they_hide_no_other_hook() {
    for (file, original) in [
        ("settings.json", format!("{{\"hooks\": {{{OTHER_HOOK}}}}}")),
        ("hooks/hooks.json", format!("{{{OTHER_HOOK}}}")),
        ("hooks.json", format!("{{{OTHER_HOOK}}}")),
    ] {
        let (machine, path) = (Machine::new(), format!("../.factory/{file}"));
        machine.write(&path, &original).sh("wasmhook init --agent droid");
        assert_eq!(files(&machine.project.join(".factory")).len(), 1, "{file}");
        machine.cli(&["doctor", "--agent", "droid"]).exits(0);
        machine.cli(&["uninstall"]).exits(0);
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
        assert_eq!(parse(&machine.read(&path)), parse(&original));
    }

    for (folder, flags) in [("..", &[][..]), ("../../..", &["--user"])] {
        let machine = Machine::new();
        machine.write(&format!("{folder}/.factory/hooks.json"), "{}").write(
            &format!("{folder}/.factory/settings.json"),
            format!("{{\"hooks\": {{{OTHER_HOOK}}}}}"),
        );
        machine
            .cli(&[&["init", "--agent", "droid"], flags].concat())
            .exits(1)
            .says("would switch off the Stop hooks");
        assert_eq!(machine.read(&format!("{folder}/.factory/hooks.json")), "{}");
    }
}

#[test]
fn a_plugin_can_be_committed_and_replaces_only_its_own_kind() {
    let (machine, plugin) = (Machine::new(), "../.pi/extensions/wasmhook.js");
    machine.write(plugin, "// mine");
    machine.cli(&["init", "--agent", "pi"]).exits(1).says("rename it");
    machine.cli(&["uninstall"]).exits(0);
    assert_eq!(machine.read(plugin), "// mine");

    machine.remove(plugin).sh("wasmhook init --agent pi --require");
    let written = machine.read(plugin);
    assert!(!written.contains(machine.root.to_str().unwrap()));
    machine.write(plugin, format!("\u{feff}{}", written.replace('\n', "\r\n")));
    machine.cli(&["init", "--agent", "pi"]).says("already registered");
    machine
        .write(plugin, written.clone() + "// changed")
        .sh("wasmhook init --agent pi");
    assert_eq!(machine.read(plugin), written, "--require stays");

    machine.cli(&["uninstall", "--dry-run"]).says("pi: would remove");
    assert_eq!(machine.read(plugin), written);
    machine.cli(&["uninstall"]).says("pi: removed");
    assert!(!machine.dir.join(plugin).exists());
}

#[test]
fn two_projects_in_one_repository_are_told_that_they_share_a_file() {
    let machine = Machine::new();
    std::fs::remove_dir(&machine.dir).unwrap();
    let agents = "--agent cline --agent copilot";
    machine.sh(&format!("git init -q; mkdir a b; cd a; wasmhook init --bare {agents}"));
    let second = machine.sh(&format!("cd b; wasmhook init --bare {agents}"));
    assert_eq!(second.stdout.matches("no longer run").count(), 2, "{second:?}");

    machine.sh("cd a; wasmhook uninstall").says("belongs to");
    for file in [".cline/plugins/wasmhook.js", ".github/hooks/wasmhook.json"] {
        assert_has(&machine.sh(&format!("cat {file}")).stdout, "b/.wasmhook");
    }
    machine.sh("cd b; wasmhook uninstall").says("cline: removed");
}
