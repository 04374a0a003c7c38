use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::*;

#[test]
fn add_validates_installs_and_grants_nothing() {
    let machine = Machine::new();
    machine
        .write("../my_plain.wasm", guest("plain"))
        .write("../junk.wasm", "x")
        .write("../probe.wasm", guest("probe"));
    machine
        .cli(&["add", "junk.wasm"])
        .exits(1)
        .says("not a WebAssembly file");
    machine
        .cli(&["add", "probe.wasm", "--name", "../x"])
        .exits(1)
        .says("a name starts");
    assert!(files(&machine.dir).is_empty());
    machine
        .cli(&["add", "my_plain.wasm", "--pin"])
        .exits(0)
        .says("PreToolUse(Bash)");
    machine
        .cli(&["add", "probe.wasm", "--name", "my-plain"])
        .exits(1)
        .says("pinned");
    machine.run(&bash("ls")).exits(2);
    let listed = machine.cli(&["list", "--json"]).json();
    assert_fields(
        &listed[0],
        json!({ "name": "my-plain", "mode": "enforce", "health": "ok", "pinned": true, "sha256": sha256(&guest("plain")) }),
    );

    let advice = machine
        .copy(&["wasmhook.toml", "tasks.sql"])
        .cli(&["add", "completion-guard"])
        .exits(0)
        .stdout;
    machine.run(&complete(9)).is_silent();
    machine.cli(&["check"]).exits(0);
    let lines = &advice[advice.find("mode = ").unwrap()..];
    machine
        .write(
            "completion-guard.toml",
            machine.read("completion-guard.toml").replace("mode = \"off\"", lines),
        )
        .run(&complete(9))
        .exits(2)
        .says("task 9");
    machine
        .write("my-plain.wasm", "x")
        .write("../needy.wasm", guest("shell-guard"));
    machine
        .cli(&["add", "needy.wasm", "--name", "my-plain", "--pin"])
        .exits(1)
        .says("files");
    machine.run(&bash("ls")).exits(2);
    machine
        .cli(&["list"])
        .exits(0)
        .says("stale")
        .says("ki_dev.task_results");
}

#[test]
fn a_policy_file_that_lacks_its_module_or_database_is_told_what_to_add() {
    let machine = Machine::new();
    machine
        .write("team.toml", "mode = 'enforce'")
        .cli(&["check"])
        .exits(1)
        .says("builtin:NAME");
    machine
        .remove("team.toml")
        .copy(&["completion-guard.toml"])
        .cli(&["check"])
        .exits(1)
        .says("[databases.ki_dev]");
}

fn with_history() -> Machine {
    let machine = Machine::new();
    machine
        .probe("a", "", "{ deny_if = 'rm' }")
        .probe("b", "mode = 'observe'", "{ deny = \"\\u001b[31m\\u009b\" }")
        .probe("c", "", "{ fail = 'x' }");
    ["ls", "rm \u{1b}[2J", "ls"]
        .iter()
        .for_each(|command| _ = machine.run(&bash(command)));
    let old = json!({ "v": 1, "time": "2020-01-01T00:00:00.000Z", "call": "old", "kind": "decision", "hookName": "z", "decision": "asked" });
    machine.write(
        machine.audit_dir().join("2020-01-01.jsonl").to_str().unwrap(),
        format!("{{\"torn\n{old}\n"),
    );
    machine
}

#[test]
fn log_filters_skips_torn_lines_and_escapes() {
    let machine = with_history();
    let count = |flags: &[&str]| json_lines(&machine.cli(&[&["log", "--json"], flags].concat()).exits(0).stdout).len();
    assert_eq!(
        [
            count(&[]),
            count(&["--since", "1h"]),
            count(&["--until", "2021-01-01"]),
            count(&["--call", "old"])
        ],
        [16, 15, 1, 1]
    );
    assert_eq!(
        [
            count(&["--policy", "a"]),
            count(&["--policy", "a", "--decision", "blocked"])
        ],
        [3, 1]
    );
    for flags in [&["log"][..], &["log", "--json"], &["stats"]] {
        assert!(
            !machine
                .cli(flags)
                .says("skipped 1 torn")
                .stdout
                .contains(['\u{1b}', '\u{9b}'])
        );
    }
    machine
        .write("wasmhook.toml", "x")
        .cli(&["log"])
        .exits(0)
        .says("no rm here");
}

#[test]
fn log_and_stats_keep_to_their_directory_in_the_shared_folder() {
    let machine = with_history();
    machine
        .sh("cp -r .wasmhook other; rm ~/.local/state/wasmhook/audit/2020-*")
        .exits(0);
    let payload = bash("rm x").to_string();
    Ran::start(
        machine.command(BINARY).args(["run", "--dir", "other"]),
        payload.as_bytes(),
    )
    .exits(2);
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();
    machine.cli(&["stats", "--policy", "a"]).says("3 runs").says("--all");
    machine
        .cli(&["stats", "--policy", "a", "--dir", "other"])
        .says("1 runs");
    machine.cli(&["stats", "--policy", "a", "--all"]).says("4 runs");
    assert!(!machine.cli(&["log"]).stdout.contains(&call));
    machine.cli(&["log", "--call", &call]).says("rm x");
    machine.cli(&["log", "--all"]).says("/other  claude");
    machine.sh("cd /; wasmhook stats --policy a").says("4 runs");
}

#[test]
fn log_follows() {
    let machine = Machine::new();
    let mut follower = spawn(
        machine
            .probe("a", "", "{ deny = 'no' }")
            .command(BINARY)
            .args(["log", "--follow", "--json", "--policy", "a"]),
    );
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        machine.run(&bash("ls"));
        assert_eq!(json_lines(&lines.next().unwrap().unwrap())[0], machine.last("decision"));
    }
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn stats_counts_verdicts_and_branches_apart() {
    let machine = with_history();
    let stats = machine.cli(&["stats", "--json"]).exits(0).json();
    let [a, b, c, _] = stats["policies"].as_array().unwrap().as_slice() else {
        panic!("{stats}")
    };
    assert_eq!(
        [
            &a["verdicts"]["allowed"],
            &a["verdicts"]["blocked"],
            &b["wouldBlock"],
            &c["gate"]["not_block_mode"],
            &c["gate"]["block"]
        ],
        [2, 1, 3, 3, 0]
    );
    assert!(
        a["durationMs"]["p99"].as_f64() >= a["durationMs"]["median"].as_f64() && a["fuel"]["limit"] == 1_000_000_000
    );
    machine.cli(&["stats"]).says("█");
}

#[test]
fn log_and_stats_stream_within_64_mib() {
    let machine = with_history();
    let (records, line) = (
        scale(100_000, 1_000_000),
        format!(
            "{}\n",
            machine
                .cli(&["log", "--json", "--policy", "a"])
                .stdout
                .lines()
                .next()
                .unwrap()
                .replace("\"message\"", "\"m\"")
        ),
    );
    machine.write(
        machine.audit_dir().join("2020-01-01.jsonl").to_str().unwrap(),
        line.repeat(records),
    );
    // macOS has no such limit.
    let limit = if cfg!(target_os = "linux") {
        "ulimit -d 24576;"
    } else {
        ""
    };
    let limited = |command| machine.sh(&format!("{limit} wasmhook {command}"));
    limited("stats --policy a").says(&format!("{} runs", records + 3));
    limited("log --json --policy a | wc -l").says(&(records + 3).to_string());
}

#[test]
fn every_help_has_an_example_and_completions_are_valid() {
    let machine = Machine::cold();
    let help = machine.cli(&["--help"]).exits(0).stdout;
    let commands: Vec<_> = help
        .split("\n\n")
        .find(|part| part.starts_with("Commands:"))
        .unwrap()
        .lines()
        .skip(1)
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert_eq!(commands.len(), 26);
    for command in commands
        .into_iter()
        .filter(|command| *command != "help")
        .chain(["db query", "db execute"])
    {
        machine
            .cli(&command.split(' ').chain(["--help"]).collect::<Vec<_>>())
            .exits(0)
            .says("Example:");
    }
    machine.sh("wasmhook completions bash | bash -n");
    ["bash", "zsh", "fish"]
        .iter()
        .for_each(|shell| _ = machine.cli(&["completions", shell]).exits(0).says("replay"));
}

#[test]
fn a_closed_pipe_hides_no_failure() {
    let machine = Machine::new();
    let exit_code = |command: &str| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        machine
            .command(BINARY)
            .arg(command)
            .stdout(writer)
            .output()
            .unwrap()
            .status
            .code()
    };
    // One problem fits the output's buffer, and two hundred do not.
    for broken_policies in [1, 200] {
        for number in 0..broken_policies {
            machine.write(&format!("p{number}.wasm"), "junk");
        }
        assert_eq!(exit_code("check"), Some(1));
    }
    assert_eq!(exit_code("list"), Some(0));
}
