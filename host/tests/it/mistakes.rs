use serde_json::json;

use crate::support::*;

fn assert_blocks(machine: &Machine, text: &str) {
    machine.run(&bash("ls")).exits(2).says(text).says("A person must mend");
    assert_fields(
        &machine.last("decision"),
        json!({ "gate": "schema", "cause": "config", "exitCode": 78, "decision": "blocked" }),
    );
    assert!(machine.records("event").is_empty(), "a mistake skips the gate");
    machine.cli(&["check"]).exits(1).says(text);
}

#[test]
fn each_mistake_in_a_policy_blocks_with_its_file_and_line() {
    for (toml, settings, text) in [
        ("\non_falure = 'block'", "", "p.toml, line 2: unknown field `on_falure`"),
        ("on_failure = 'Block'", "", "p.toml, line 1"),
        ("[limits]\ntimeout = 5", "", "line 2: expected a time"),
        ("[limits]\nfuel = 0", "", "line 2"),
        ("[limits]\nmemory = 'lots'", "", "expected a size"),
        ("mode = ", "", "p.toml, line 1"),
        ("sha256 = 'abc'", "", "64 hexadecimal"),
        ("tools = ['Bash|Read']", "", "regex"),
        (
            "",
            "colour = 1",
            "line 3: the policy rejects its settings: unknown field `colour`",
        ),
        ("", "on = []", "no trigger"),
        ("", "on = ['PreTooluse']", "did you mean PreToolUse"),
        ("", "tools = ['mcp__.*']", "regex"),
        ("", "needs_table = 'tasks'", "not granted"),
        (
            "[grants.db.nope]",
            "",
            "line 1: wasmhook.toml defines no database `nope`",
        ),
    ] {
        assert_blocks(Machine::new().probe_with("p", toml, settings), text);
    }
    assert_blocks(
        Machine::new().write("p.toml", "module = 'builtin:nope'"),
        "not built in",
    );
    assert_blocks(Machine::new().write("wasmhook.wasm", guest("plain")), "reserved");
}

#[test]
fn each_mistake_in_the_host_file_blocks() {
    for (toml, text) in [
        ("dedline = '1s'", "wasmhook.toml, line 1"),
        ("requires = '>=99'\nnew_key = 1", "upgrade wasmhook"),
        ("[databases.a]\nurl = 'sqlite:a'\nfixture = 'b'", "exactly one of"),
        ("[databases.a]\nurl = 'oracle://u:hunter2@h/d'", "`url` must be"),
        ("[databases.a]\nurl = 'postgres://u:hunter2@h/d?x=1'", "the option `x`"),
        ("[databases.a]\nfixture = 'b'\nlog_table = 'a`b'", "`log_table`"),
    ] {
        let machine = Machine::new();
        assert_blocks(machine.write("wasmhook.toml", toml).probe("p", "", ""), text);
        assert!(!machine.run(&bash("ls")).stderr.contains("hunter2"));
    }
}

#[test]
fn a_mistake_reaches_no_further_than_it_must() {
    let machine = Machine::new();
    machine
        .write("completion-guard.wasm", guest("completion-guard"))
        .run(&bash("ls"))
        .is_silent();
    machine.run(&complete(1)).exits(2).says("read = [");
    for (toml, exit) in [
        ("mode = 'off'\nx = 1", 0),
        ("mode = 'observe'\n[[[", 0),
        ("tools = ['Read']\nx = 1", 0),
        ("x = 1", 2),
    ] {
        Machine::new().probe("p", toml, "").run(&bash("ls")).exits(exit);
    }
    let machine = Machine::new();
    machine.probe_with("p", "x = 1", "on = ['UserPromptSubmit']");
    assert_has(
        &machine
            .run(&json!({ "hook_event_name": "UserPromptSubmit", "prompt": "help" }))
            .exits(0)
            .message(),
        "unknown field",
    );
}

#[test]
fn the_directory_is_the_flag_then_the_variable_then_the_users_and_never_the_working_one() {
    let (machine, payload) = (Machine::new(), bash("ls").to_string());
    let run = |command: &mut std::process::Command| Ran::start(command, payload.as_bytes());
    machine.probe("p", "", "{ deny = 'project' }");
    run(machine.command(BINARY).arg("run")).is_silent();
    machine.write(
        machine.home.join(".config/wasmhook/mine.wasm").to_str().unwrap(),
        guest("plain"),
    );
    run(machine.command(BINARY).arg("run")).exits(2).says("[mine]");
    run(machine.command(BINARY).arg("run").env("WASMHOOK_DIR", &machine.dir))
        .exits(2)
        .says("project");
    run(machine.hook().env("WASMHOOK_DIR", "/nowhere"))
        .exits(2)
        .says("project");
    run(machine.command(BINARY).args(["run", "--dir", "missing"]))
        .exits(2)
        .says("cannot read the policy directory");
}

#[test]
fn a_bad_flag_blocks_before_a_tool_and_only_there() {
    let machine = Machine::new();
    machine
        .run_raw(&["--frob"], bash("ls").to_string())
        .exits(2)
        .says("--frob");
    assert_has(
        &machine
            .run_raw(&["--agent", "x"], r#"{"hook_event_name":"Stop"}"#)
            .exits(0)
            .message(),
        "command line is wrong",
    );
}

#[test]
fn neither_side_of_a_merge_conflict_switches_a_policy_off() {
    let machine = Machine::new();
    let conflict = "<<<<<<< HEAD\nmode = 'enforce'\n=======\nmode = 'off'\n>>>>>>> theirs\n";
    machine.write("team.toml", format!("{conflict}{}", crate::support::entries::NO_NPM));
    machine.run(&bash("npm ci")).exits(2).says("team.toml");
}

#[test]
fn a_toml_file_that_links_to_nothing_is_a_mistake() {
    for name in ["wasmhook.toml", "p.toml"] {
        let machine = Machine::new();
        machine.probe("p", "", "");
        machine.sh(&format!("ln -sf ../shared/{name} .wasmhook/{name}"));
        machine
            .run(&bash("ls"))
            .exits(2)
            .says("a link to a file that does not exist");
    }
}
