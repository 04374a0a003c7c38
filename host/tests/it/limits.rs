use serde_json::json;

use crate::support::*;

#[test]
fn each_failure_gives_its_row_under_block_and_continue() {
    let rows = [
        (
            "{ fail = 'no luck' }",
            "",
            1,
            "error",
            "no luck (testing/probe/src/lib.rs:",
        ),
        ("{ approve = 'fine' }", "", 1, "error", "`approve` grant"),
        ("{ panic = 'boom' }", "", 134, "trap", "boom"),
        ("'recurse'", "", 134, "trap", "stack"),
        ("'exit'", "", 134, "trap", "exited"),
        ("{ repeat = [65, { emit = 1 }] }", "", 134, "trap", "64 audit records"),
        ("{ hoard = 200 }", "", 137, "memory", "128.0 MiB"),
        ("'spin'", "fuel = 10_000_000", 124, "fuel", "10000000"),
        (
            "'spin'",
            "fuel = 9_000_000_000_000\ntimeout = '200ms'",
            124,
            "timeout",
            "200ms",
        ),
        ("{ sleep = 60000 }", "timeout = '200ms'", 124, "timeout", "200ms"),
    ];
    let machine = Machine::new();
    for (steps, limits, exit_code, cause, text) in rows {
        for (on_failure, exit) in [("block", 2), ("continue", 0)] {
            let toml = format!("on_failure = '{on_failure}'\n[limits]\n{limits}");
            let ran = machine
                .probe("p", &toml, &format!("{{ context = 'dropped' }}, {steps}"))
                .run(&bash("ls"))
                .exits(exit);
            assert_has(&ran.stderr, text);
            assert!(!ran.stdout.contains("dropped"));
            let timed_out = exit_code == 124;
            let gate =
                [["not_block_mode"; 2], ["block", "timeout_block"]][usize::from(exit == 2)][usize::from(timed_out)];
            let reason = (exit == 2).then_some("hook_callback_failed");
            assert_fields(
                &machine.last("decision"),
                json!({ "exitCode": exit_code, "cause": cause, "timedOut": timed_out, "gate": gate, "reason": reason }),
            );
        }
    }
}

fn cause(machine: &Machine, toml: &str, steps: &str) -> serde_json::Value {
    machine.probe("p", toml, steps).run(&bash("ls"));
    machine.last("decision")["cause"].clone()
}

#[test]
fn each_limit_holds_just_inside_and_fails_just_beyond() {
    let machine = Machine::new();
    machine
        .copy(&["wasmhook.toml", "tasks.sql"])
        .probe("p", "", "")
        .run(&bash("ls"));
    let fuel = machine.last("decision")["fuel"].as_u64().unwrap();
    let memory = machine.cli(&["explain", "--json", "--bash", "ls"]).json()["policies"][0]["memory"]
        .as_u64()
        .unwrap();
    let (grant, query) = (
        "[grants.db.ki_dev]\nexecute = ['DELETE FROM task_results']",
        "{ execute = ['DELETE FROM task_results', []] }",
    );
    let limit = |line: String| (format!("[limits]\n{line}"), String::new());
    let steps = |steps: String| (grant.to_owned(), steps);
    let sleep = |ms| ("[limits]\ntimeout = '1s'".to_owned(), format!("{{ sleep = {ms} }}"));
    let emit = |bytes: usize| steps(format!("{{ emit = '{}' }}", "x".repeat(bytes - 2)));
    for (inside, beyond, failure) in [
        (
            limit(format!("fuel = {}", fuel + 1)),
            limit(format!("fuel = {}", fuel - 1)),
            "fuel",
        ),
        (
            limit(format!("memory = '{memory}B'")),
            limit(format!("memory = '{}B'", memory - 1)),
            "memory",
        ),
        (sleep(300), sleep(1100), "timeout"),
        (
            steps("{ repeat = [64, { emit = 1 }] }".into()),
            steps("{ repeat = [65, { emit = 1 }] }".into()),
            "trap",
        ),
        (
            steps(format!("{{ repeat = [64, {query}] }}")),
            steps(format!("{{ repeat = [65, {query}] }}")),
            "trap",
        ),
        (emit(16 << 10), emit((16 << 10) + 1), "trap"),
    ] {
        assert_eq!(cause(&machine, &inside.0, &inside.1), json!(null), "{}", inside.0);
        assert_eq!(cause(&machine, &beyond.0, &beyond.1), failure, "{}", beyond.0);
    }
    assert_has(
        machine
            .records("decision")
            .iter()
            .filter_map(|record| record["message"].as_str())
            .collect::<String>()
            .as_str(),
        "64 statements",
    );
}

#[test]
fn a_slow_policy_costs_no_other_its_verdict() {
    for slow in ["'spin'", "'hog'", "{ sleep = 60000 }"] {
        let machine = Machine::new();
        machine
            .write("wasmhook.toml", "deadline = '2s'")
            .probe("b-git", "", "{ deny_if = 'reset' }");
        machine.probe("a-slow", "[limits]\nfuel = 9_000_000_000_000\ntimeout = '1h'", slow);
        machine
            .run(&bash(&format!("git reset #{}", "x".repeat(1 << 20))))
            .exits(2)
            .says("no reset here");
        assert_fields(
            &machine.records("decision")[0],
            json!({ "hookName": "a-slow", "cause": "timeout", "timedOut": true, "gate": "not_block_mode" }),
        );
    }
}

#[test]
fn a_guest_has_no_environment_and_what_it_prints_is_captured() {
    let machine = Machine::new();
    machine
        .probe(
            "p",
            "",
            &format!(
                "'environment', {{ repeat = [100, {{ print = '{}' }}] }}",
                "{} ".repeat(1000)
            ),
        )
        .run(&bash("ls"))
        .is_silent();
    assert_eq!(machine.shown(), json!([[]]));
    let log = machine.cli(&["explain", "--json", "--bash", "ls"]).json()["policies"][0]["log"].clone();
    assert_eq!(log.as_str().unwrap().len(), 64 << 10);
}

#[test]
fn a_long_reason_is_cut_and_the_verdict_stands() {
    let machine = Machine::new();
    machine
        .probe("p", "", "{ deny_long = 100000 }")
        .run(&bash("ls"))
        .exits(2);
    assert_eq!(machine.last("decision")["message"].as_str().unwrap().len(), 64 << 10);
}

#[test]
fn a_run_sends_at_most_64_mib_of_requests() {
    let machine = Machine::new();
    machine.copy(&["wasmhook.toml", "tasks.sql"]);
    let toml = "[limits]\nfuel = 9_000_000_000\n[grants.db.ki_dev]\nread = ['task_results']";
    let text = "x".repeat((2 << 20) - 100);
    let sends = |times: usize| format!("{{ repeat = [{times}, {{ query = ['SELECT LENGTH(?)', ['{text}']] }}] }}");
    assert_eq!(cause(&machine, toml, &sends(32)), json!(null));
    assert_eq!(cause(&machine, toml, &sends(33)), "trap");
    assert_has(
        machine.last("decision")["message"].as_str().unwrap(),
        "64 MiB of requests",
    );
}
