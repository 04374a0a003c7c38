use serde_json::{Value, json};

use crate::installer::CLAUDE;
use crate::support::*;

const FIRST_COMMIT: &str = "git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first";
const GUARDED: &str = "You are guarded.";

/// The person has Claude Code, and no other agent.
fn initialised() -> Machine {
    let machine = Machine::new();
    machine.sh("mkdir ~/.claude; wasmhook init --agent claude");
    machine
}

/// With no agent's program on the PATH. The person has an agent once their home holds its folder.
fn doctor_in(machine: &Machine, folder: &str, flags: &[&str]) -> Ran {
    machine.sh(&format!("mkdir -p ~/bin; ln -sf {BINARY} /usr/bin/git ~/bin"));
    let mut doctor = machine.command(BINARY);
    doctor.arg("doctor").args(flags).env("PATH", machine.home.join("bin"));
    Ran::start(doctor.current_dir(machine.project.join(folder)), b"")
}

fn doctor(machine: &Machine, flags: &[&str]) -> Ran {
    doctor_in(machine, ".", flags)
}

fn findings(ran: &Ran, kind: &str) -> Vec<Value> {
    let mut findings = ran.json()["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["kind"] == kind);
    findings
}

#[track_caller]
fn assert_ends(ran: Ran, code: i32, last_line: &str) -> Ran {
    assert_eq!(
        (ran.code, ran.stdout.lines().last()),
        (code, Some(last_line)),
        "{}",
        ran.stdout
    );
    ran
}

#[track_caller]
fn assert_finds(machine: &Machine, flags: &[&str], kind: &str, text: &str) {
    let ran = doctor(machine, &[&["--json"], flags].concat()).exits(1);
    let has_text = |finding: &Value| finding["message"].as_str().unwrap().contains(text) && finding["fix"].is_string();
    assert!(
        findings(&ran, kind).iter().any(has_text),
        "no {kind} with {text:?} in {:#}",
        ran.json()
    );
}

#[test]
fn after_init_the_probe_comes_back_from_each_entry() {
    let machine = initialised();
    assert_ends(doctor(&machine, &[]), 0, GUARDED);
    machine.sh("wasmhook init --agent gemini --agent copilot --agent cursor; mkdir ~/.gemini");
    let ran = doctor(&machine, &[]).exits(0).says("only in the agents that trust");
    assert_eq!(ran.stdout.matches("its refusal comes back").count(), 4);
    assert!(machine.records("call").is_empty() && !ran.stdout.contains('\u{1b}'));

    let without_path = || Ran::start(machine.command(BINARY).arg("doctor").env("PATH", "/nowhere"), b"");
    without_path().exits(1).says("not found");
    machine.sh(&format!("mkdir -p ~/.cargo/bin; ln -s {BINARY} ~/.cargo/bin"));
    without_path().exits(0);
}

#[test]
fn the_answer_is_about_the_agents_that_the_person_has() {
    let machine = initialised();
    machine.sh("wasmhook init --agent codex");
    let ran = assert_ends(doctor(&machine, &[]), 0, GUARDED);
    ran.says("Agents that you do not have:").says("codex skips");
    let report = doctor(&machine, &["--json"]);
    assert_fields(&report.json(), json!({ "guarded": true, "dir": machine.dir }));
    assert_fields(
        &findings(&report, "untrusted")[0],
        json!({ "level": "problem", "section": "absent_agent" }),
    );

    doctor(&machine, &["--agent", "codex"]).exits(1);
    machine.sh("mkdir ~/.codex; ln -s /usr/bin/true ~/bin/gemini");
    let last_line = "You are not guarded in codex, gemini until the problems above are mended.";
    assert_ends(doctor(&machine, &[]), 1, last_line).says("wasmhook init --agent gemini");
    assert_ends(doctor(&machine, &["--agent", "claude"]), 0, GUARDED);

    // With no agent at all, one that would be guarded is enough.
    machine.sh("rm -r ~/.codex ~/.claude ~/bin/gemini");
    assert_ends(doctor(&machine, &[]), 0, GUARDED).says("no agent was found");
    assert_finds(machine.remove(CLAUDE), &[], "untrusted", "codex skips");
}

#[test]
fn other_tools_hooks_are_listed_apart_and_fail_only_their_own_file() {
    let machine = initialised();
    let mut settings: Value = serde_json::from_str(&machine.read(CLAUDE)).unwrap();
    let groups = settings["hooks"]["PreToolUse"].as_array_mut().unwrap();
    let group = |matcher: &str, command: &str| json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] });
    groups.extend([group("Bash", "lint"), group("Write", "lint")]);
    groups.extend((2..35).map(|number| group("Bash", &format!("check-{number}"))));
    machine.write(CLAUDE, settings.to_string());
    let one_file = ["--settings", ".claude/settings.json"];
    let ran = doctor(&machine, &[&one_file[..], &["--json"]].concat()).exits(0);
    assert_eq!(findings(&ran, "duplicate"), [Value::Null; 0]);
    let [fail_open] = &findings(&ran, "not_block_mode")[..] else {
        panic!("{ran:?}")
    };
    assert_has(fail_open["message"].as_str().unwrap(), "34 more");

    settings["hooks"]["PreToolUse"][1]["matcher"] = "Bash(git:*)".into();
    machine.write(CLAUDE, settings.to_string());
    let ran = assert_ends(doctor(&machine, &[]), 0, GUARDED);
    let (apart, guard) = ran.stdout.split_once("Your guard:").unwrap();
    assert!(
        apart.contains("`Bash(git:*)` fits no tool") && !guard.contains("problem"),
        "{}",
        ran.stdout
    );
    let last_line = "A denial would reach the agent through this file, but there are problems above.";
    assert_ends(doctor(&machine, &one_file), 1, last_line);
}

#[test]
fn a_locked_policy_that_is_not_enforced_is_a_problem() {
    for mode in ["off", "observe"] {
        let machine = initialised();
        let guard = format!("module = 'builtin:shell-guard'\nmode = '{mode}'\n");
        let old = machine.read("shell-guard.toml");
        let grants = &old[old.find("[grants]").unwrap()..];
        doctor(machine.write("shell-guard.toml", format!("{guard}{grants}")), &[]).exits(0);
        machine.write("shell-guard.toml", format!("locked = true\n{guard}{grants}"));
        assert_finds(&machine, &[], "locked", "shell-guard is locked");
    }
}

#[test]
fn a_damaged_state_db_is_found_and_the_fix_works() {
    let machine = initialised();
    let rules = "module = 'builtin:rules'\ngrants.state = true\n\
        [[settings.rule]]\nname = 'once'\ncommand = 'deploy'\ncount = { more_than = 1, within = '1h' }\ndeny = 'Once is enough.'";
    machine.write("counted.toml", rules);
    let decisions = || [0; 2].map(|_| machine.run(&bash("deploy")).decision());
    let state_db = machine.home.join(".local/state/wasmhook/state.db");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.fill(0),
        |bytes| bytes[4096..].fill(0),
        |bytes| bytes.truncate(5000),
    ];
    assert_eq!(decisions(), ["pass", "deny"]);
    for damage in damages {
        doctor(&machine, &[]).exits(0);
        let mut bytes = std::fs::read(&state_db).unwrap();
        damage(&mut bytes);
        std::fs::write(&state_db, bytes).unwrap();
        let found = findings(&doctor(&machine, &["--json"]).exits(1), "state");
        machine.sh(found[0]["fix"].as_str().unwrap().split('`').nth(1).unwrap());
        assert_eq!(decisions(), ["pass", "deny"]);
    }
    std::fs::write(&state_db, [0; 4096]).unwrap();
    doctor(machine.remove("counted.toml"), &[]).exits(0).says("state.db");
}

#[test]
fn claudes_entry_judges_for_cursor_when_cursor_drops_its_own_file() {
    let machine = initialised();
    machine.sh("wasmhook init --agent cursor");
    let payload = json!({
        "cursor_version": "2", "hook_event_name": "preToolUse", "cwd": machine.project,
        "tool_name": "Shell", "tool_input": { "command": "git stash clear" },
    });
    let is_denied = || machine.run_raw(&["--agent", "claude"], payload.to_string()).json()["permission"] == "deny";
    assert!(!is_denied(), "it stands aside for Cursor's own entry");
    let own = machine.read("../.cursor/hooks.json");
    for (good, bad) in [
        ("\"sessionStart\":", "\"sessionStrat\":"),
        ("\"stop\":", "\"Notification\":"),
        (": 900", ": \"900\""),
    ] {
        machine.write("../.cursor/hooks.json", own.replace(good, bad));
        assert!(is_denied(), "{bad}");
        assert_finds(&machine, &["--agent", "cursor"], "schema", "hooks.json");
    }
}

#[test]
fn a_subfolder_or_a_new_worktree_needs_the_users_entry_and_trust() {
    let machine = initialised();
    machine.sh(&format!("mkdir web; {FIRST_COMMIT}; git worktree add -q ../tree"));
    let elsewhere = ["web", "../tree"];
    assert_ends(doctor(&machine, &[]), 0, GUARDED).says("not guarded when it starts in a subfolder");
    for folder in elsewhere {
        doctor_in(&machine, folder, &[])
            .exits(1)
            .says("Run `wasmhook init --user --agent claude`");
    }

    machine.sh("wasmhook init --user --bare --agent claude");
    for folder in [".", "web", "../tree"] {
        let ran = assert_ends(doctor_in(&machine, folder, &[]), 0, GUARDED);
        assert!(
            !ran.stdout.contains("note") && !ran.stdout.contains("problem"),
            "{}",
            ran.stdout
        );
    }

    machine.probe("p", "grants.approve = true", "");
    doctor_in(&machine, "web", &[]).exits(0).says("[p] may not yet");
    machine.sh("wasmhook trust --revoke");
    assert_ends(doctor(&machine, &[]), 0, GUARDED);
    for folder in elsewhere {
        doctor_in(&machine, folder, &[]).exits(1).says("run `wasmhook trust`");
    }
}

fn with_both_entries() -> Machine {
    let machine = initialised();
    machine.sh("mkdir web; wasmhook init --user --bare --agent claude");
    machine
}

/// Runs the first wasmhook command that a finding's fix names.
fn follow_fix(machine: &Machine, folder: &str, finding: &Value) {
    let fix = finding["fix"].as_str().unwrap();
    let command = fix.split('`').find(|part| part.starts_with("wasmhook ")).unwrap();
    machine.sh(&format!("cd {folder}; {command}"));
}

#[test]
fn a_withheld_lookup_is_a_problem_where_only_the_users_entry_runs() {
    let machine = with_both_entries();
    machine.with_completion_guard();
    assert_ends(doctor(&machine, &[]), 0, GUARDED).says("may not yet read");
    let ran = doctor_in(&machine, "web", &["--json"]).exits(1);
    follow_fix(&machine, "web", &findings(&ran, "withheld")[0]);
    assert_ends(doctor_in(&machine, "web", &[]), 0, GUARDED);
}

#[test]
fn the_users_own_directory_counts_in_a_project_too() {
    let own = "~/.config/wasmhook";
    for (breakage, kind, text) in [
        (format!("echo junk >{own}/corp.wasm"), "load", "in your own directory"),
        (format!("echo 'bogus = 1' >{own}/corp.toml"), "config", "bogus"),
        (format!("rm -r {own}"), "gone", "refuse every tool"),
    ] {
        let machine = with_both_entries();
        machine.sh(&breakage);
        assert_finds(&machine, &[], kind, text);
        machine.sh("wasmhook uninstall --user");
        doctor(&machine, &[]).exits(0);
    }

    let machine = with_both_entries();
    machine.sh(&format!(
        "cp .wasmhook/shell-guard.toml {own}/team.toml; wasmhook pause team --reason test"
    ));
    assert_finds(&machine, &[], "paused", "team is paused");
    machine.sh("wasmhook pause --end");
    doctor(&machine, &[]).exits(0);
}

#[test]
fn a_project_whose_policies_have_gone_is_not_guarded_by_the_users_own() {
    let machine = initialised();
    machine.sh("wasmhook init --user --agent claude; rm -r .wasmhook");
    assert_finds(&machine, &[], "gone", "refuse every tool");
    machine.sh("rm -r .claude");
    let ran = doctor(&machine, &["--json"]).exits(1);
    follow_fix(&machine, ".", &findings(&ran, "gone")[0]);
    assert_ends(doctor(&machine, &[]), 0, GUARDED);
}

#[test]
fn the_fix_in_a_new_worktree_does_not_hide_the_main_ones_policies() {
    let machine = with_both_entries();
    machine.sh(&format!("{FIRST_COMMIT}; git worktree add -q ../tree; mkdir ~/.gemini"));
    let ran = doctor_in(&machine, "../tree", &["--json"]).exits(1);
    follow_fix(&machine, "../tree", &findings(&ran, "unregistered")[0]);
    let ran = doctor_in(&machine, "../tree", &["--json"]).exits(0);
    assert_fields(&ran.json(), json!({ "dir": machine.dir }));

    let hides = format!("hides {}", machine.dir.display());
    machine.sh("cd ../tree; wasmhook init --agent claude").says(&hides);
}

#[test]
fn a_matcher_that_keeps_a_kind_of_tool_from_a_policy_is_a_problem() {
    let machine = initialised();
    let settings = machine.read(CLAUDE);
    let with_matcher = |matcher| {
        let group = format!("\"matcher\": \"{matcher}\", \"hooks\": [");
        machine.write(CLAUDE, settings.replace("\"hooks\": [", &group))
    };
    assert_finds(
        with_matcher("Bash"),
        &[],
        "event",
        "keeps changes to files from file-guard",
    );
    assert_finds(with_matcher("Bash|Write|Edit"), &[], "event", "keeps reads of files");
    doctor(with_matcher("Bash|Read|Write|Edit"), &[])
        .exits(0)
        .says("may keep calls");
}

#[test]
fn a_paused_rule_is_named() {
    let machine = initialised();
    machine.sh("wasmhook pause shell-guard --rule git-stash --reason test");
    assert_finds(&machine, &[], "paused", "the rule git-stash of shell-guard is paused");
}

#[test]
fn entries_from_0_1_get_one_note_for_each_file() {
    let machine = initialised();
    machine.write(CLAUDE, data("release-0.1/entries/project/claude.json"));
    assert_eq!(findings(&doctor(&machine, &["--json"]).exits(0), "outdated").len(), 1);
    machine.sh("wasmhook init --agent claude");
    assert_eq!(findings(&doctor(&machine, &["--json"]).exits(0), "outdated").len(), 0);
}

#[test]
fn a_problem_that_loses_no_denial_is_listed_apart() {
    type Breakage = fn(&Machine) -> &Machine;
    let breakages: [(Breakage, &str, &str); 6] = [
        (
            |machine| machine.write("wasmhook.toml", "[databases.a]\nurl = 'sqlite:gone.db'"),
            "database",
            "gone.db",
        ),
        (
            |machine| machine.write("wasmhook.toml", "audit.dir = '.gitignore/x'"),
            "log",
            "cannot be written",
        ),
        (
            |machine| machine.write("trial.toml", "mode = 'observe'\nmodule = 'builtin:gone'"),
            "config",
            "trial",
        ),
        (
            |machine| {
                machine.sh("chmod 777 ~/.cache/wasmhook; cp -r ~/.cache/wasmhook $TMPDIR/wasmhook-$(id -u); chmod 700 $TMPDIR/*");
                machine
            },
            "cache",
            "not private",
        ),
        (
            |machine| {
                machine
                    .remove("shell-guard.toml")
                    .remove("file-guard.toml")
                    .probe("p", "on_failure = 'continue'", "")
            },
            "fail_closed",
            "fails closed",
        ),
        (
            |machine| {
                machine
                    .probe("p", "mode = 'observe'", "")
                    .sh("wasmhook pause p --for 5m --reason test");
                machine
            },
            "paused",
            "p is paused",
        ),
    ];
    for (breakage, kind, text) in breakages {
        let machine = initialised();
        let ran = doctor(breakage(&machine), &["--json"]).exits(0);
        let found = findings(&ran, kind)
            .pop()
            .unwrap_or_else(|| panic!("no {kind} in {ran:?}"));
        assert_fields(&found, json!({ "level": "problem", "section": "upkeep" }));
        assert_has(found["message"].as_str().unwrap(), text);
        assert_eq!(machine.run(&bash("ls")).code, 0);
    }
}

#[test]
fn each_mistake_in_a_settings_file() {
    let (machine, entry) = (initialised(), |fields| {
        with(json!({ "type": "command", "command": "other" }), fields)
    });
    let at = |event: &str, group| json!({ "hooks": { event: [group] } }).to_string();
    let one = |event, fields| at(event, json!({ "hooks": [entry(fields)] }));
    let (file, lost, open) = ("ignores this entire file", "drops this entry", "so the hook fails open");
    let values = [json!("warn"), json!("blok"), json!("Block"), json!(true), json!(null)];
    let bad_values = values.map(|value| (one("PreToolUse", json!({ "onFailure": value })), "schema", file));
    let others = [
        (one("PermissionRequest", json!({ "onFailure": "warn" })), "schema", file),
        (one("PreToolUse", json!({ "timeout": 0 })), "schema", file),
        (one("PreToolUse", json!({ "timeout": "5" })), "schema", file),
        (one("PreToolUse", json!({ "type": "shell" })), "schema", file),
        (at("PreToolUse", entry(json!({}))), "schema", "no `hooks` list"),
        ("{\n,".into(), "schema", "line 2"),
        (json!({ "model": 5 }).to_string(), "schema", file),
        (one("PostToolUse", json!({ "onFailure": "warn" })), "schema", lost),
        (one("Stop", json!({ "timeout": "5" })), "schema", lost),
        (one("PreToolUs", json!({})), "schema", lost),
        (
            at("PreToolUse", json!({ "matcher": "(", "hooks": [] })),
            "schema",
            "not a valid regex",
        ),
        (
            at("PreToolUse", json!({ "matcher": "mcp__mcp-tasks", "hooks": [] })),
            "schema",
            "fits no tool",
        ),
        (one("PreToolUse", json!({ "onfailure": "block" })), "schema", open),
        (
            at("PreToolUse", json!({ "onFailure": "block", "hooks": [] })),
            "schema",
            open,
        ),
        (
            at(
                "PreToolUse",
                json!({ "hooks": [entry(json!({ "onFailure": "block" })), entry(json!({}))] }),
            ),
            "duplicate",
            "later entry",
        ),
        (one("PreToolUse", json!({})), "not_block_mode", "the tool runs"),
    ];
    for (text, kind, effect) in bad_values.into_iter().chain(others) {
        assert_finds(
            machine.write("../other.json", text),
            &["--settings", "other.json"],
            kind,
            effect,
        );
    }
    assert_finds(
        machine.write("../.claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        &[],
        "disabled",
        "settings.local.json",
    );
}

#[test]
fn each_way_of_not_being_guarded() {
    type Breakage = fn(&Machine) -> &Machine;
    fn edit<'a>(machine: &'a Machine, from: &str, to: &str) -> &'a Machine {
        machine.write(CLAUDE, machine.read(CLAUDE).replace(from, to))
    }
    let breakages: [(Breakage, &str, &str); 10] = [
        (
            |machine| edit(machine, "\"hooks\": [", "\"matcher\": \"mcp__a__b|Task\", \"hooks\": ["),
            "event",
            "keeps all calls",
        ),
        (|machine| machine.remove(CLAUDE), "unregistered", "no agent"),
        (
            |machine| edit(machine, "\"PreToolUse\":", "\"Setup\":"),
            "event",
            "PreToolUse",
        ),
        (
            |machine| edit(machine, "\"block\"", "\"continue\""),
            "fail_closed",
            "fails open",
        ),
        (
            |machine| machine.remove("shell-guard.toml").remove("file-guard.toml"),
            "fail_closed",
            "fails closed",
        ),
        (
            |machine| machine.write("wasmhook.toml", "deadline = '20m'"),
            "timeout",
            "not above",
        ),
        (
            |machine| edit(machine, "\"timeout\": 900", "\"timeout\": 10"),
            "timeout",
            "tells wasmhook that it has 900 s",
        ),
        (
            |machine| {
                machine
                    .write("wasmhook.toml", "[databases.a]\nurl = 'sqlite:gone.db'")
                    .probe("p", "grants.db.a.read = ['t']", "")
            },
            "database",
            "gone.db",
        ),
        (
            |machine| machine.with_completion_guard().write("tasks.sql", ""),
            "table",
            "task_results",
        ),
        (
            |machine| machine.write("file-guard.toml", "x = 1"),
            "config",
            "last good",
        ),
    ];
    for (breakage, kind, text) in breakages {
        assert_finds(breakage(&initialised()), &[], kind, text);
    }
}

#[test]
fn an_entry_written_by_hand_gets_a_fix_that_works_and_outlives_uninstall() {
    let machine = initialised();
    let entries = ["run --dir \"$CLAUDE_PROJECT_DIR/.wasmhook\"", "wrap -- ./pre-bash.sh"]
        .map(|rest| json!({ "type": "command", "command": format!("wasmhook {rest}") }));
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": entries }] } });
    machine.write("../.claude/settings.local.json", settings.to_string());
    doctor(&machine, &[]).says("written by hand. Mend it, or remove it");
    let ran = machine
        .cli(&["uninstall"])
        .exits(0)
        .says("by hand: wasmhook wrap -- ./pre-bash.sh");
    assert_eq!(ran.stderr.matches("written by hand").count(), 2);
}

#[test]
fn a_short_timeout_is_found_under_an_agent_that_caps_timeouts() {
    let machine = Machine::new();
    machine.sh("git init -q; wasmhook init --agent kimi; sed -i 's/^timeout = 600/timeout = 1/' ~/.kimi*/config.toml");
    assert_finds(&machine, &["--agent", "kimi"], "timeout", "not above");
}
