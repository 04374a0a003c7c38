//! What release 0.1 left on people's machines still works. `data/release-0.1/README.md` describes the files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::dialects::{refuses, shell_call};
use crate::support::upgrades::{DIR, HOME, PROJECT};
use crate::support::*;

const USER_DIR: &str = "/srv/home/.config/wasmhook";

// Calls in the pinned audit log.
const BLOCKED_CALL: &str = "7c5b6ec67a69";
const LOOKUPS_CALL: &str = "3ab3cde644da";

fn pinned(path: &str) -> PathBuf {
    repo("host/tests/data/release-0.1").join(path)
}

fn read_json(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn copy_file(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::copy(from, to).unwrap();
}

fn copy_folder(from: &Path, to: &Path) {
    for file in files(from) {
        copy_file(&file, &to.join(file.strip_prefix(from).unwrap()));
    }
}

/// A scratch machine on which 0.1 has been replaced by the binary under test. Its commands see it at `/srv`.
struct Upgraded {
    machine: Machine,
}

impl Upgraded {
    fn empty() -> Self {
        Self {
            machine: Machine::new(),
        }
    }

    /// With the pinned policies and the state folder that 0.1 filled by running them.
    fn with_state() -> Self {
        let upgraded = Self::empty();
        copy_folder(&pinned("policies"), &upgraded.machine.dir);
        copy_folder(&pinned("state"), &upgraded.state());
        upgraded.cli(&["check"]).exits(0);
        upgraded
    }

    /// With the policy directory and all five agents' entries, as one form of `init` wrote them.
    fn with_entries(init: Init) -> Self {
        let upgraded = Self::empty();
        copy_folder(&pinned("init"), &upgraded.policy_dir(init));
        if init == Init::User {
            fs::remove_dir(&upgraded.machine.dir).unwrap();
        }
        for agent in AGENTS {
            let entries = pinned(&format!("entries/{}/{}.json", init.folder(), agent.name));
            copy_file(&entries, &upgraded.settings_file(init, agent));
        }
        upgraded.cli(&["check"]).exits(0);
        upgraded
    }

    fn state(&self) -> PathBuf {
        self.machine.home.join(".local/state/wasmhook")
    }

    fn policy_dir(&self, init: Init) -> PathBuf {
        match init {
            Init::Project | Init::Require => self.machine.dir.clone(),
            Init::User => self.machine.home.join(".config/wasmhook"),
        }
    }

    fn settings_file(&self, init: Init, agent: &Agent) -> PathBuf {
        match init {
            Init::Project | Init::Require => self.machine.project.join(agent.project_file),
            Init::User => self.machine.home.join(agent.user_file),
        }
    }

    fn cli(&self, arguments: &[&str]) -> Ran {
        self.machine.cli_at_srv(arguments)
    }

    fn run(&self, payload: &Value) -> Ran {
        self.machine.run_at_srv(DIR, payload)
    }

    /// Starts an entry's command as its agent would, with this `PATH`.
    fn start_entry(&self, agent: &Agent, command: &str, path: &str, payload: &Value) -> Ran {
        let mut shell = self.machine.command_at_srv("env");
        shell.arg(format!("PATH={path}"));
        shell.arg(format!("{}_PROJECT_DIR={PROJECT}", agent.name.to_uppercase()));
        shell.args(["/bin/sh", "-c", command]);
        Ran::start(&mut shell, payload.to_string().as_bytes())
    }

    /// Starts the entry that the agent's settings now have for the moment before a tool.
    fn start_tool_entry(&self, init: Init, agent: &Agent, path: &str) -> Ran {
        let settings = read_json(&self.settings_file(init, agent));
        let commands = our_commands(&settings["hooks"][agent.before_tool]);
        self.start_entry(agent, &commands[0], path, &discarding_call(agent))
    }

    /// What the probe has shown since the upgrade.
    fn newly_shown(&self) -> Value {
        let pinned_records = pinned_records();
        let mut shown = Vec::new();
        for record in self.machine.records("event") {
            if record["name"] == "shown" && !pinned_records.contains(&record) {
                shown.push(record["data"].clone());
            }
        }
        shown.into()
    }

    /// The findings of `doctor` that are of one kind.
    fn findings(&self, flags: &[&str], kind: &str) -> Vec<Value> {
        let report = self.cli(&[&["doctor", "--json"], flags].concat()).json();
        let findings = report["findings"].as_array().unwrap();
        findings
            .iter()
            .filter(|finding| finding["kind"] == kind)
            .cloned()
            .collect()
    }
}

fn pinned_records() -> Vec<Value> {
    json_lines(&data("release-0.1/state/audit/2026-12-26.jsonl"))
}

/// The three ways in which `init` was run.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Init {
    Project,
    User,
    Require,
}

impl Init {
    const ALL: [Self; 3] = [Self::Project, Self::User, Self::Require];

    fn folder(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::User => "user",
            Self::Require => "require",
        }
    }

    /// `init` or `uninstall` for one agent's entries. `--require` is never repeated, since it has to stay by itself.
    fn arguments<'a>(self, command: &'a str, agent: &Agent) -> Vec<&'a str> {
        let mut arguments = vec![command, "--agent", agent.name];
        if self == Self::User {
            arguments.push("--user");
        }
        arguments
    }
}

struct Agent {
    name: &'static str,
    project_file: &'static str,
    user_file: &'static str,
    /// Its own name for PreToolUse.
    before_tool: &'static str,
}

const AGENTS: &[Agent] = &[
    Agent {
        name: "claude",
        project_file: ".claude/settings.json",
        user_file: ".claude/settings.json",
        before_tool: "PreToolUse",
    },
    Agent {
        name: "codex",
        project_file: ".codex/hooks.json",
        user_file: ".codex/hooks.json",
        before_tool: "PreToolUse",
    },
    Agent {
        name: "gemini",
        project_file: ".gemini/settings.json",
        user_file: ".gemini/settings.json",
        before_tool: "BeforeTool",
    },
    Agent {
        name: "copilot",
        project_file: ".github/hooks/wasmhook.json",
        user_file: ".copilot/hooks/wasmhook.json",
        before_tool: "preToolUse",
    },
    Agent {
        name: "cursor",
        project_file: ".cursor/hooks.json",
        user_file: ".cursor/hooks.json",
        before_tool: "preToolUse",
    },
];

/// Every command that names wasmhook in a part of a settings file, however the agent nests its entries.
fn our_commands(settings: &Value) -> Vec<String> {
    match settings {
        Value::Array(items) => items.iter().flat_map(our_commands).collect(),
        Value::Object(fields) => match settings["bash"].as_str().or(settings["command"].as_str()) {
            Some(command) if command.contains("wasmhook") => vec![command.to_owned()],
            _ => fields.values().flat_map(our_commands).collect(),
        },
        _ => Vec::new(),
    }
}

/// The agent's own payload for a command that shell-guard refuses.
fn discarding_call(agent: &Agent) -> Value {
    let input = json!({ "command": "git reset --hard" });
    match agent.name {
        "copilot" => json!({ "sessionId": "s1", "cwd": PROJECT, "toolName": "bash", "toolArgs": input }),
        name => with(shell_call(name), json!({ "tool_input": input })),
    }
}

#[track_caller]
fn assert_guards(upgraded: &Upgraded, init: Init, agent: &Agent) {
    let ran = upgraded.start_tool_entry(init, agent, &upgraded.machine.path());
    assert!(
        refuses(agent.name, "PreToolUse", &ran, "git-discard"),
        "{init:?} {}: {ran:?}",
        agent.name
    );
}

#[test]
fn the_entries_and_guards_from_init_refuse_a_denied_call() {
    for init in Init::ALL {
        let upgraded = Upgraded::with_entries(init);
        for agent in AGENTS {
            assert_guards(&upgraded, init, agent);
        }
    }
}

#[test]
fn the_entry_for_every_event_brings_back_a_denial() {
    let events = "'PreToolUse', 'PreSkillShellCommand', 'PermissionRequest', 'PostToolUse', 'UserPromptSubmit', \
        'Stop', 'SubagentStop', 'SessionStart'";
    let payload = json!({ "tool_name": "Bash", "tool_input": { "command": "ls" }, "prompt": "hello" });
    for init in Init::ALL {
        let upgraded = Upgraded::with_entries(init);
        let dir = upgraded.policy_dir(init);
        fs::write(dir.join("p.wasm"), guest("probe")).unwrap();
        let settings = format!("[settings]\non = [{events}]\nsteps = [{{ deny = 'not today' }}]");
        fs::write(dir.join("p.toml"), settings).unwrap();
        let mut started = 0;
        for agent in AGENTS {
            for command in our_commands(&read_json(&upgraded.settings_file(init, agent))) {
                upgraded
                    .start_entry(agent, &command, &upgraded.machine.path(), &payload)
                    .says("[p] not today");
                started += 1;
            }
        }
        assert_eq!(started, 33);
    }
}

#[test]
fn doctor_recognises_the_entries_until_uninstall_removes_them() {
    for init in Init::ALL {
        let upgraded = Upgraded::with_entries(init);
        for agent in AGENTS {
            let file = upgraded.settings_file(init, agent);
            let inside = Path::new("/srv").join(file.strip_prefix(&upgraded.machine.root).unwrap());
            let only_this_file = ["--agent", agent.name, "--settings", inside.to_str().unwrap()];
            let unregistered = upgraded.findings(&only_this_file, "unregistered");
            assert!(unregistered.is_empty(), "{init:?} {}: {unregistered:?}", agent.name);
        }
        let those_of_0_1: Vec<&str> = AGENTS.iter().flat_map(|agent| ["--agent", agent.name]).collect();
        assert!(upgraded.findings(&those_of_0_1, "unregistered").is_empty(), "{init:?}");

        for agent in AGENTS {
            upgraded.cli(&init.arguments("uninstall", agent)).exits(0);
            let left = fs::read_to_string(upgraded.settings_file(init, agent)).unwrap_or_default();
            assert!(!left.contains("wasmhook"), "{init:?} {}: {left}", agent.name);
        }
        assert_eq!(upgraded.findings(&[], "unregistered").len(), 1, "{init:?}");
    }
}

#[test]
fn init_over_the_entries_keeps_one_for_each_event() {
    for init in Init::ALL {
        let upgraded = Upgraded::with_entries(init);
        for agent in AGENTS {
            upgraded.cli(&init.arguments("init", agent)).exits(0);
            let settings = read_json(&upgraded.settings_file(init, agent));
            for (event, entries) in settings["hooks"].as_object().unwrap() {
                assert_eq!(our_commands(entries).len(), 1, "{init:?} {} {event}", agent.name);
            }
            assert_guards(&upgraded, init, agent);

            let without_the_binary = upgraded.start_tool_entry(init, agent, "/nowhere");
            without_the_binary.exits(if init == Init::Require { 2 } else { 0 });
        }
    }
}

#[test]
fn the_counters_go_on_from_their_values() {
    let upgraded = Upgraded::with_state();
    upgraded.run(&tool("mcp__shop__count", json!({}))).is_silent();
    // The project's counter stood at 2, and the session's at 42.
    assert_eq!(upgraded.newly_shown(), json!([3, 43]));
}

#[test]
fn the_pause_of_one_policy_holds_until_it_is_ended() {
    let upgraded = Upgraded::with_state();
    upgraded.machine.restart_waivers("paused");
    upgraded.run(&bash("echo deploy")).is_silent();
    upgraded.run(&bash("echo forbidden")).exits(2).says("[strict]");
    upgraded.cli(&["pause", "freeze", "--end"]).exits(0);
    upgraded.run(&bash("echo deploy")).exits(2).says("[freeze]");
}

#[test]
fn the_pause_of_a_whole_directory_holds_until_it_is_ended() {
    let upgraded = Upgraded::with_state();
    copy_folder(&pinned("init"), &upgraded.policy_dir(Init::User));
    upgraded.cli(&["check", "--dir", USER_DIR]).exits(0);
    upgraded.machine.restart_waivers("paused");
    upgraded
        .machine
        .run_at_srv(USER_DIR, &bash("git reset --hard"))
        .is_silent();
    upgraded.cli(&["pause", "--end", "--dir", USER_DIR]).exits(0);
    upgraded
        .machine
        .run_at_srv(USER_DIR, &bash("git reset --hard"))
        .exits(2)
        .says("git-discard");
}

/// The blocked call and the allowed one differ only in this field.
fn forbidden_call(description: &str) -> Value {
    tool(
        "Bash",
        json!({ "description": description, "command": "echo forbidden" }),
    )
}

#[test]
fn allow_finds_the_blocked_call_and_its_input_passes_once() {
    let upgraded = Upgraded::with_state();
    // A blocked call is kept for a day, in a file that is named for its date.
    let today = upgraded.machine.sh("date -u +%F").stdout;
    let blocked = upgraded.state().join("blocked");
    fs::rename(&files(&blocked)[0], blocked.join(format!("{}.jsonl", today.trim()))).unwrap();

    upgraded.cli(&["allow", BLOCKED_CALL, "--reason", "checked"]).exits(0);
    upgraded.run(&forbidden_call("another")).exits(2);
    upgraded
        .run(&forbidden_call("blocked"))
        .exits(0)
        .says("let past strict once");
    upgraded.run(&forbidden_call("blocked")).exits(2);
}

#[test]
fn the_waiting_allowance_passes_its_input_once() {
    let upgraded = Upgraded::with_state();
    upgraded.machine.restart_waivers("allowed");
    upgraded.run(&forbidden_call("another")).exits(2);
    upgraded
        .run(&forbidden_call("allowed"))
        .exits(0)
        .says("let past strict once");
    upgraded.run(&forbidden_call("allowed")).exits(2);
}

#[test]
fn a_session_is_not_told_again_what_it_was_told_before() {
    let upgraded = Upgraded::with_state();
    let failing = tool("mcp__shop__flake", json!({}));
    assert_eq!(upgraded.run(&failing).exits(0).says("out of order").message(), "");
    let in_another_session = with(failing, json!({ "session_id": "s2" }));
    assert_has(&upgraded.run(&in_another_session).message(), "out of order");
}

#[test]
fn a_directory_that_was_in_use_may_still_reach_its_database() {
    let upgraded = Upgraded::with_state();
    assert_eq!(upgraded.findings(&[], "database")[0]["message"], "shop answers");
    fs::remove_dir_all(upgraded.state().join("used")).unwrap();
    assert_eq!(upgraded.findings(&[], "database")[0]["message"], "shop was not tried");
}

#[test]
fn log_and_stats_read_the_audit_log() {
    let upgraded = Upgraded::with_state();
    let logged = upgraded.cli(&["log", "--all", "--json"]).exits(0);
    assert_eq!(json_lines(&logged.stdout), pinned_records());
    upgraded.cli(&["log"]).exits(0).says("all looked up").says("a hotfix");

    let stats = upgraded.cli(&["stats", "--json", "--policy", "strict"]).exits(0).json();
    assert_eq!(stats["skippedLines"], 0);
    assert_fields(&stats["policies"][0]["verdicts"], json!({ "allowed": 1, "blocked": 7 }));
}

/// This machine has no repository and no `notes.txt`, so the answers can only come from the recordings.
#[test]
fn the_recordings_replay_unchanged() {
    let upgraded = Upgraded::with_state();
    for (policy, calls) in [
        ("counter", 2),
        ("flaky", 1),
        ("freeze", 8),
        ("lookups", 1),
        ("missing", 1),
        ("rewriter", 1),
        ("strict", 8),
        ("ungranted", 1),
    ] {
        let report = upgraded.cli(&["replay", policy, "--json"]).exits(0).json();
        assert_fields(
            &report["totals"],
            json!({ "calls": calls, "unchanged": calls, "skippedLines": 0 }),
        );
    }
}

/// What the `lookups` policy showed under 0.1: one item for each request that has an answer.
fn lookups_answers(deleted_rows: u64) -> Value {
    let folders = [
        HOME,
        "/srv/tmp",
        PROJECT,
        "/srv/home/work/shop/.wasmhook",
        "/srv/home/.cache/wasmhook",
        "/srv/home/.local/state/wasmhook",
    ];
    let rows = json!([[7, "tea", 2.5, null, [0xca, 0xfe]]]);
    let notes = format!("{PROJECT}/notes.txt");
    json!([
        rows,
        deleted_rows,
        folders,
        notes,
        true,
        "buy tea\n",
        [PROJECT, "trunk"],
        6,
        "6"
    ])
}

#[test]
fn a_recording_gives_the_guest_every_kind_of_answer() {
    let report = Upgraded::with_state()
        .cli(&["explain", LOOKUPS_CALL, "--json"])
        .exits(0)
        .json();
    let policies = report["policies"].as_array().unwrap();
    let lookups = policies.iter().find(|policy| policy["name"] == "lookups").unwrap();
    let mut shown = Vec::new();
    for record in lookups["records"].as_array().unwrap() {
        if record["name"] == "shown" {
            shown.push(record["data"].clone());
        }
    }
    // Outside a live call, a statement to execute always answers 0 rows.
    assert_eq!(json!(shown), lookups_answers(0));
}

#[test]
fn the_saved_case_passes() {
    let upgraded = Upgraded::with_state();
    copy_folder(&pinned("saved-case"), &upgraded.machine.dir.join("tests"));
    upgraded.cli(&["test"]).exits(0).says("1 passed");
}

#[test]
fn the_guest_of_wit_1_1_0_uses_every_service() {
    let upgraded = Upgraded::with_state();
    upgraded
        .machine
        .write("../notes.txt", "buy tea\n")
        .sh("git init -qb trunk");
    upgraded
        .run(&tool("mcp__shop__look", json!({})))
        .exits(2)
        .says("all looked up");
    assert_eq!(upgraded.newly_shown(), lookups_answers(1));
}
