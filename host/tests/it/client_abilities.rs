//! What the manual says that OpenCode, Cline, Droid, Qwen, Kimi and Pi can do with an answer, under the real clients.

use serde_json::{Value, json};

use crate::redaction::PLACEHOLDER;
use crate::support::clients::{result, shell};
use crate::support::*;
use crate::test_clients;

const RULES: &str = r#"module = "builtin:rules"
[[settings.rule]]
name = "question"
command = "touch asked"
ask = "Is that wise?"

[[settings.rule]]
name = "once-more"
event = "Stop"
deny = "Look again."
"#;

fn is_degraded(machine: &Machine, what: &str) -> bool {
    let calls = machine.records("call");
    calls.iter().any(|call| call["degraded"].to_string().contains(what))
}

/// Each thing either happens, or the audit log says that the agent cannot do it.
fn does_it_or_says_that_it_cannot(agent: &str) {
    let machine = Machine::new();
    machine.sh(&format!(
        "git init -q; wasmhook init --agent {agent}; wasmhook init --user --bare --agent {agent}"
    ));
    machine
        .write("team.toml", RULES)
        .write("../build.txt", "before hunter2 after")
        .probe_with(
            "hide",
            "grants.redact = true",
            "on = ['PostToolUse']\nsteps = [{ hide = ['hunter2'] }]",
        )
        .probe_with(
            "start",
            "",
            "on = ['SessionStart']\nsteps = [{ context = 'good morning' }]",
        )
        .probe_with("after", "", "on = ['PostToolUse']\nsteps = [{ deny_if = 'untidy' }]");
    let calls = json!([shell("touch asked"), ["ReadFile", { "path": machine.project.join("build.txt") }], shell("echo untidy"), null]);
    let run = machine.session(agent, calls);
    let last_request = run["requests"].as_array().unwrap().last().unwrap().to_string();
    let told = run["requests"].to_string();

    assert!(!machine.project.join("asked").exists(), "a question has become a pass");
    // Headless, only Qwen takes a question, and declines it itself.
    assert_eq!(is_degraded(&machine, "cannot ask"), agent != "qwen");

    let hides_output = !matches!(agent, "droid" | "kimi");
    assert_eq!(!told.contains("hunter2"), hides_output, "{}", result(&run, 1));
    assert_eq!(
        result(&run, 1).contains(&format!("before {PLACEHOLDER} after")),
        hides_output,
        "{}",
        run["results"]
    );
    assert_eq!(is_degraded(&machine, "cannot replace the output"), !hides_output);

    let hears_after_tool = agent != "kimi";
    let objections = last_request.matches("no untidy here").count();
    assert_eq!(
        objections,
        usize::from(hears_after_tool),
        "though both entries have run"
    );

    assert_eq!(told.contains("good morning"), agent != "kimi");
    assert_eq!(
        is_degraded(&machine, "cannot add context at SessionStart"),
        agent == "kimi"
    );

    let goes_back_to_work = !matches!(agent, "opencode" | "cline");
    let tries = last_request.matches("Look again.").count();
    assert_eq!(tries, usize::from(goes_back_to_work), "though both entries have run");
    if agent == "cline" {
        assert!(is_degraded(&machine, "cannot block at Stop"));
    }
}

test_clients!(does_it_or_says_that_it_cannot: opencode, cline, droid, qwen, kimi, pi);

fn runs_a_rewritten_command(agent: &str) {
    let machine = Machine::new();
    machine.sh(&format!("git init -q; wasmhook init --bare --agent {agent}"));
    let steps = "{ rewrite = { command = 'touch new', description = 'new' } }";
    machine.probe("p", "grants.rewrite = true", steps).trust();
    machine.session(agent, json!([shell("touch old")]));
    assert_eq!(
        ["old", "new"].map(|file| machine.project.join(file).exists()),
        [false, true]
    );
}

test_clients!(runs_a_rewritten_command: opencode, cline, droid, pi);

fn keeps_a_prompt_from_the_model(agent: &str) {
    let machine = Machine::new();
    machine.sh(&format!("git init -q; wasmhook init --bare --agent {agent}"));
    machine.probe_with(
        "p",
        "",
        "on = ['UserPromptSubmit']\nsteps = ['echo', { deny = 'Not today.' }]",
    );
    // Some of them then end with an error.
    let ran = machine.drive(agent, &machine.project, json!({ "calls": [shell("touch ran")] }));
    // Headless, Qwen prints no reason.
    assert_eq!(format!("{ran:?}").contains("Not today."), agent != "qwen");
    assert!(!machine.project.join("ran").exists());
    // `opencode run` puts its argument in quotes.
    let shown = machine.shown();
    assert_eq!(
        shown[0]["prompt"].as_str().unwrap().trim_matches('"'),
        "Run the scripted tool calls."
    );
}

test_clients!(keeps_a_prompt_from_the_model: opencode, cline, qwen, kimi, pi);

#[test]
fn cline_has_each_of_its_commands_and_files_judged_in_any_form() {
    let machine = Machine::new();
    machine.write("../.env", "DB_LOGIN=hunter2");
    machine.sh("git init -q; wasmhook init --agent cline");
    let run_commands = |input: Value| json!(["run_commands", input]);
    let calls = json!([
        run_commands(json!({ "commands": ["echo '", "cat .env", "echo '"] })),
        run_commands(json!({ "commands": 5, "cmd": "cat .env" })),
        run_commands(json!({ "command": "cat", "args": [".env"] })),
        ["read_files", { "paths": ".env" }],
        run_commands(json!({ "commands": ["touch a # first", "touch b"] })),
    ]);
    let run = machine.session("cline", calls);
    for refused in 0..4 {
        assert_has(result(&run, refused), "-guard]");
    }
    assert!(!run["requests"].to_string().contains("hunter2"));
    assert!(machine.project.join("a").exists() && machine.project.join("b").exists());
}
