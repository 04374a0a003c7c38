//! Formatting after an edit and checking before a stop: the same TOML under each real client, with the real ruff.

use serde_json::{Value, json};

use crate::support::clients::shell;
use crate::support::*;

const UNFORMATTED: &str = "def total( a,b ) :\n  return a-b\n";
const FORMATTED: &str = "def total(a, b):\n    return a - b\n";
const TEST: &str = "import unittest\nimport cart\nclass Cart(unittest.TestCase):
  def test_total(self): self.assertEqual(cart.total(2, 1), 3, 'the total is wrong')\n";
/// The test takes longer than the deadline of a whole call.
const CHECKS: &str = r#"module = "builtin:rules"
stop_tries = 3
[grants]
git = true
files.read = ["project"]
run.format = "ruff format --no-cache {paths}"
run.tests = "sh -c 'test -e .git/slept || sleep 5; touch .git/slept; python -B -m unittest -q'"

[[settings.rule]]
name = "format"
edited = "*.py"
run = "format"

[[settings.rule]]
name = "tests"
event = "Stop"
changed = "*.py"
run = "tests"
"#;

fn project_for(agent: &str) -> Machine {
    let machine = Machine::new();
    machine.sh(&format!("git init -q; wasmhook init --bare --agent {agent}"));
    machine.write("checks.toml", CHECKS).trust();
    machine
}

/// The calls with which the agent writes the code and its test.
fn writes(machine: &Machine, agent: &str) -> Vec<Value> {
    let files = [("cart.py", UNFORMATTED), ("test_cart.py", TEST)];
    if agent == "codex" {
        let added =
            files.map(|(name, text)| format!("*** Add File: {name}\n+{}", text.trim_end().replace('\n', "\n+")));
        let patch = format!("*** Begin Patch\n{}\n*** End Patch\n", added.join("\n"));
        return vec![json!(["apply_patch", { "patch": patch }])];
    }
    let write = |(name, text)| {
        let path = machine.project.join(name);
        match agent {
            "claude" => json!(["Write", { "file_path": path, "content": text }]),
            "gemini" => json!(["write_file", { "file_path": path, "content": text }]),
            _ => json!(["create", { "path": path, "file_text": text }]),
        }
    };
    files.map(write).into()
}

/// The exit code of each run of the tests.
fn test_results(machine: &Machine) -> Vec<i64> {
    let runs = machine.records("run").into_iter().filter(|run| run["name"] == "tests");
    runs.map(|run| run["exitCode"].as_i64().unwrap()).collect()
}

fn formats_and_stops_once_the_test_passes(agent: &str) {
    let machine = project_for(agent);
    let mut calls = writes(&machine, agent);
    calls.extend([
        Value::Null,
        shell("cp cart.py formatted; sed -i 's/a - b/a  +  b/' cart.py"),
    ]);
    let run = machine.session(agent, calls.into());
    assert_eq!(machine.read("../formatted"), FORMATTED, "{}", run["results"]);
    assert_eq!(machine.read("../cart.py"), FORMATTED.replace('-', "+"));
    assert_has(&machine.read("../test_cart.py"), "    def test_total(self):\n");
    assert_has(&run["requests"].to_string(), "1 != 3 : the total is wrong");
    assert_eq!((test_results(&machine), &run["stops"]), (vec![1, 0], &json!(2)));
}

/// A tool call between two stops makes Gemini forget that the second is a repeat.
fn stops_once_the_tries_are_spent(agent: &str) {
    let machine = project_for(agent);
    let mut calls = writes(&machine, agent);
    for _ in 0..6 {
        calls.extend([Value::Null, shell("true")]);
    }
    let run = machine.session(agent, calls.into());
    assert_eq!((test_results(&machine), &run["stops"]), (vec![1; 4], &json!(4)));
    assert_fields(
        &machine.last("decision"),
        json!({ "decision": "blocked", "enforced": false }),
    );
}

#[test]
fn claude_code() {
    formats_and_stops_once_the_test_passes("claude");
    stops_once_the_tries_are_spent("claude");
}

#[test]
fn codex() {
    formats_and_stops_once_the_test_passes("codex");
    stops_once_the_tries_are_spent("codex");
}

#[test]
fn gemini() {
    formats_and_stops_once_the_test_passes("gemini");
    stops_once_the_tries_are_spent("gemini");
}

#[test]
fn copilot() {
    formats_and_stops_once_the_test_passes("copilot");
    stops_once_the_tries_are_spent("copilot");
}
