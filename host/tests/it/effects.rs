//! Nothing outward happens unless the call is for real and the grants are trusted.

use serde_json::json;

use crate::support::web::{TOKEN, Web};
use crate::support::*;

const GRANTS: &str = "[grants]
run.job = '''sh -c 'echo ran >>marks; exit 3' '''
http.tracker = { get = ['issues/*'], post = ['notes'] }
files.write = ['project/marks']";
const STEPS: [&str; 4] = [
    "{ run = ['job', [], ''] }",
    "{ http = ['GET', 'tracker', 'issues/SHOP-1'] }",
    "{ http = ['POST', 'tracker', 'notes'] }",
    "{ append = ['marks', 'wrote'] }",
];

fn machine_with(web: &Web) -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", format!("audit.record = true\n{}", web.endpoint()))
        .write(".env", format!("TRACKER_TOKEN={TOKEN}"));
    machine
}

#[track_caller]
fn assert_nothing_happened(machine: &Machine, web: &Web) {
    assert_eq!(
        (machine.project.join("marks").exists(), web.requests().len()),
        (false, 0)
    );
}

#[test]
fn not_before_trust() {
    let web = Web::tracker();
    let machine = machine_with(&web);
    for step in STEPS.into_iter().chain(["{ env = 'HOME' }"]) {
        machine.probe("p", &format!("{GRANTS}\nenv = ['HOME']"), step);
        machine
            .run(&bash("ls"))
            .says("until the person has run `wasmhook trust`");
        machine
            .cli(&["explain", "--bash", "ls"])
            .says("until the person has run");
    }
    machine
        .cli(&["list"])
        .says("until `wasmhook trust`, it may not run job");
    assert_nothing_happened(&machine, &web);
}

#[test]
fn not_while_observing_or_paused_or_under_explain_or_test() {
    let web = Web::tracker();
    let machine = machine_with(&web);
    machine
        .probe("p", &format!("mode = 'observe'\n{GRANTS}"), &STEPS.join(", "))
        .trust();
    machine.run(&bash("ls")).is_silent();
    for kind in ["run", "http", "write"] {
        assert_eq!(machine.last(kind)["status"], "skipped");
    }

    machine.probe("p", GRANTS, &STEPS.join(", "));
    machine
        .cli(&["explain", "--bash", "ls"])
        .says("run job: sh -c")
        .says("POST tracker/notes");
    let case = r#"[[case]]
        bash = "ls"
        run.job = { exit = 1, output = "2 failed" }
        http."GET tracker/issues/SHOP-1" = { body = { state = "open" } }
        http."POST tracker/notes".status = 201
        expect = "pass"
        ran = ["job"]
        wrote.marks = "wrote"
        emits = [
            { name = "shown", data = { exit = 1, end = "2 failed" } },
            { name = "shown", data.body = '{"state":"open"}' },
            { name = "shown", data.status = 201 },
        ]"#;
    machine.write("tests/p.toml", case).cli(&["test"]).exits(0);
    machine.write("tests/p.toml", case.replace("POST", "PUT"));
    machine
        .cli(&["test"])
        .exits(1)
        .says(r#"no answer under http."POST tracker/notes""#);

    machine.write("tests/p.toml", case.replace("run.job", "run.jop"));
    machine.cli(&["test"]).exits(1).says("one of the granted commands");

    machine.cli(&["pause", "--reason", "test"]).exits(0);
    machine.run(&bash("ls")).is_silent();
    assert_nothing_happened(&machine, &web);
}

#[test]
fn a_recorded_call_replays_with_its_answers_and_no_effect() {
    let web = Web::tracker();
    let machine = machine_with(&web);
    machine.probe("p", GRANTS, &STEPS.join(", ")).trust();
    machine.run(&bash("ls")).is_silent();
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();

    let explained = machine.cli(&["explain", &call, "--json"]).exits(0).json();
    let records = explained["policies"][0]["records"].as_array().unwrap();
    let shown: Vec<_> = records.iter().filter(|record| record["name"] == "shown").collect();
    assert_eq!(
        json!(shown.iter().map(|record| &record["data"]).collect::<Vec<_>>()),
        machine.shown()
    );
    machine.cli(&["replay", "p"]).exits(0).says("0 changed");
    machine.cli(&["replay", "p", "--save", &call]).exits(0);
    machine.cli(&["test"]).exits(0).says("1 passed");

    machine.probe("p", GRANTS, "{ run = ['job', [], 'other'] }");
    machine.cli(&["replay", "p"]).says("1 unknown");
    machine.probe("p", &GRANTS.replace("exit 3", "exit 0"), &STEPS.join(", "));
    machine.trust().cli(&["replay", "p"]).says("1 unknown");
    assert_eq!(
        (machine.read("../marks").as_str(), web.requests().len()),
        ("ran\nwrote", 2)
    );
}

#[test]
fn a_saved_case_passes_in_another_clone() {
    let (machine, clone) = (Machine::new(), Machine::new());
    let grants = "grants = { files.write = ['project/log'], run.lint = 'false {paths}' }";
    let rule = "edited = '*.py'\nrun = 'lint'\nappend = 'log'\ntext = '{path}'";
    machine.write("wasmhook.toml", "audit.record = true");
    machine.rules(grants, &[rule]).edit("a.py", "").exits(2);
    let call = machine.last("call")["call"].as_str().unwrap().to_owned();
    machine.cli(&["replay", "r", "--save", &call]).exits(0);

    clone.rules(grants, &[rule]);
    machine.sh(&format!(
        "cp -r .wasmhook/tests '{}/.wasmhook'",
        clone.project.display()
    ));
    clone.cli(&["test"]).exits(0).says("1 passed");
}
