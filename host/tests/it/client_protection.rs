//! Snapshots and redaction under the real clients. Their commands run, on a scratch repository's own files.

use serde_json::{Value, json};

use crate::redaction::{PLACEHOLDER, token};
use crate::support::clients::shell;
use crate::support::*;

fn after_init(agent: &str) -> Machine {
    let machine = Machine::new();
    machine.sh(&format!("wasmhook init --agent {agent}"));
    machine.put_in_state("clean");
    machine
}

fn edit_of_cart(machine: &Machine) -> [Value; 2] {
    let path = machine.project.join("src/cart.py");
    let edit = json!({ "file_path": path, "old_string": "first version", "new_string": "a good idea" });
    [json!(["Read", { "file_path": path }]), json!(["Edit", edit])]
}

#[test]
fn claude_code_takes_back_its_edit_and_undo_brings_it_back() {
    let machine = after_init("claude");
    let [read, edit] = edit_of_cart(&machine);
    let run = machine.session("claude", json!([read, edit, shell("git checkout src/cart.py")]));
    assert_has(run["results"][2].as_str().unwrap(), "Updated 1 path");
    assert_has(&machine.read("../src/cart.py"), "first version");
    machine.cli(&["undo"]).exits(0);
    assert_has(&machine.read("../src/cart.py"), "a good idea");
}

#[test]
fn claude_code_may_reset_once_it_has_stashed() {
    let machine = after_init("claude");
    let [read, edit] = edit_of_cart(&machine);
    let calls = json!([
        read,
        edit,
        shell("git reset --hard"),
        shell("git stash"),
        shell("git reset --hard")
    ]);
    let run = machine.session("claude", calls);
    assert_has(run["results"][2].as_str().unwrap(), "`src/cart.py`. Run `git stash`");
    assert_has(run["results"][4].as_str().unwrap(), "HEAD is now at");
    assert_has(&machine.sh("git stash show -p").stdout, "a good idea");
}

/// `more` are further calls whose output holds the token or the password.
fn keeps_secrets_from_the_model(agent: &str, more: impl Fn(&Machine) -> Vec<Value>) {
    let machine = after_init(agent);
    machine.write("../build.txt", format!("before {} after\n", token()));
    machine.write("../local.env", "DB_LOGIN=hunter2\n");
    let mut calls = vec![shell("cat build.txt"), shell("grep -rn DB_LOGIN .")];
    calls.extend(more(&machine));
    let run = machine.session(agent, calls.into());
    for result in run["results"].as_array().unwrap() {
        assert_has(result.as_str().unwrap(), PLACEHOLDER);
    }
    assert_has(
        run["results"][0].as_str().unwrap(),
        &format!("before {PLACEHOLDER} after"),
    );
    let told = run["requests"].to_string();
    assert!(
        !told.contains(&token()) && !told.contains("hunter2"),
        "{}",
        run["results"]
    );
}

fn failing_command() -> Value {
    shell("cat build.txt missing.txt")
}

#[test]
fn claude_code_sees_no_token() {
    keeps_secrets_from_the_model("claude", |machine| {
        let search = json!(["Grep", { "pattern": "DB_LOGIN", "output_mode": "content" }]);
        vec![
            json!(["Read", { "file_path": machine.project.join("build.txt") }]),
            search,
        ]
    });
}

/// The server echoes its arguments.
#[test]
fn claude_code_sees_no_token_in_an_mcp_servers_answer() {
    let run = after_init("claude").session("claude", json!([[TASKS, { "id": token(), "status": "new" }]]));
    let result = run["results"][0].as_str().unwrap();
    assert!(result.contains(PLACEHOLDER) && !result.contains(&token()), "{result}");
}

#[test]
fn claude_code_reports_a_token_in_a_failed_commands_output() {
    let machine = after_init("claude");
    machine.write("../build.txt", token());
    machine.session("claude", json!([failing_command()]));
    let mut calls = machine.records("call").into_iter();
    let failure = calls.find(|call| call["event"] == "PostToolUseFailure").unwrap();
    assert_has(failure["degraded"].as_str().unwrap(), "cannot replace the output");
}

#[test]
fn codex_sees_no_token() {
    keeps_secrets_from_the_model("codex", |_| vec![failing_command()]);
}

#[test]
fn gemini_sees_no_token() {
    keeps_secrets_from_the_model("gemini", |_| {
        let search = json!(["grep_search", { "pattern": "DB_LOGIN" }]);
        vec![
            failing_command(),
            json!(["read_file", { "file_path": "build.txt" }]),
            search,
        ]
    });
}

#[test]
fn copilot_sees_no_token() {
    keeps_secrets_from_the_model("copilot", |machine| {
        vec![
            failing_command(),
            json!(["view", { "path": machine.project.join("build.txt") }]),
        ]
    });
}
