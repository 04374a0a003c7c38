use serde_json::json;

use crate::support::*;

fn gate(machine: &Machine, input: &str) -> String {
    Ran::start(machine.command(BINARY).arg("gate"), input.as_bytes())
        .exits(0)
        .stdout
}

#[test]
fn every_case_alone_and_as_json_lines() {
    let (machine, cases) = (Machine::new(), json_lines(&data("failure-gate.jsonl")));
    let branch = |case: &serde_json::Value| format!("{}\n", case["branch"].as_str().unwrap());
    for case in &cases {
        assert_eq!(gate(&machine, &format!("{:#}", case["result"])), branch(case), "{case}");
    }
    let lines: String = cases.iter().map(|case| format!("{}\r\n", case["result"])).collect();
    assert_eq!(
        gate(&machine, &format!("\u{feff}{lines}")),
        cases.iter().map(branch).collect::<String>()
    );
    assert_eq!(
        gate(&machine, "[\"a\", \"block\", 0, false]\nnot json\n"),
        "schema\nschema\n"
    );
}

#[test]
fn a_teams_gate_may_tighten_but_not_lift_and_its_own_failure_falls_back() {
    let (block, fail) = ("on_failure = 'block'", "{ fail = 'no' }");
    for (name, toml, exit, branch) in [
        ("lifted", block, 2, "block"),
        ("strict", "", 2, "block"),
        ("open", "", 0, "allow"),
        ("crash", block, 2, "block"),
        ("crash", "", 0, "not_block_mode"),
    ] {
        let machine = Machine::new();
        let ran = machine
            .write("failure_gate.wasm", guest("lax-gate"))
            .probe(name, toml, fail)
            .run(&bash("ls"))
            .exits(exit);
        assert_eq!(machine.last("decision")["gate"], branch, "{name}");
        assert_eq!(ran.message().contains("the failure gate failed"), name == "crash");
    }
}

#[test]
fn the_gate_records_the_result_and_its_branch() {
    let machine = Machine::new();
    machine
        .probe("p", "on_failure = 'block'", "'spin'")
        .run(&bash("ls"))
        .exits(2);
    let result = json!({ "hookName": "p", "onFailure": "block", "exitCode": 124, "timedOut": true });
    assert_fields(
        &machine.last("event"),
        json!({ "hookName": "failure-gate", "name": "hook_result", "data": { "result": result, "branch": "timeout_block" } }),
    );
}
