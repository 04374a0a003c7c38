//! `log` and `stats` by user, host and rule, with what was enforced apart from what was only observed.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::entries::{Entry, NO_NPM};
use crate::support::logs::{DAY, Refusal, time_ago};
use crate::support::*;

fn groups(machine: &Machine, flags: &[&str]) -> Value {
    machine
        .cli(&[&["stats", "--json", "--by"], flags].concat())
        .exits(0)
        .json()["groups"]
        .clone()
}

/// Each group's name, with the counts that are not zero.
fn summary(groups: &Value) -> Vec<String> {
    let describe = |group: &Value| {
        let fields = group.as_object().unwrap().iter().filter(|(_, value)| **value != 0);
        let words: Vec<String> = fields
            .map(|(key, value)| value.as_str().map_or(format!("{key}={value}"), String::from))
            .collect();
        words.join(" ")
    };
    groups.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn what_was_enforced_is_counted_apart_from_what_was_observed_or_overridden() {
    let machine = Machine::new();
    machine
        .write("tools.toml", NO_NPM)
        .probe("asker", "", "{ ask = 'Sure?' }");
    machine.write(
        "trial.toml",
        format!("mode = 'observe'\n{}", NO_NPM.replace("'npm'", "['npm', 'yarn']")),
    );
    machine.run(&bash("npm ci")).exits(2);
    machine.run(&bash("yarn")).exits(0);
    machine
        .remove("asker.toml")
        .remove("asker.wasm")
        .probe("failing", "", "{ fail = 'Oh.' }");
    machine.cli(&["pause", "tools", "--reason", "why"]).exits(0);
    machine.run(&bash("npm ci")).exits(0);

    let policies = machine.cli(&["stats", "--json"]).json()["policies"].clone();
    let none = json!({ "blocked": 0, "asked": 0 });
    assert_fields(
        &policies[2],
        json!({ "hookName": "tools", "enforced": { "blocked": 1, "asked": 0 }, "observed": none, "overridden": 1 }),
    );
    assert_fields(
        &policies[3],
        json!({ "hookName": "trial", "enforced": none, "observed": { "blocked": 3, "asked": 0 } }),
    );
    assert_eq!(
        summary(&groups(&machine, &["agent"])),
        ["claude calls=3 refused=1 asked=1 failed=1 wouldRefuse=3 overridden=1"]
    );
    assert_eq!(
        summary(&groups(&machine, &["rule"])),
        [
            "asker  calls=2 asked=2",
            "tools no-npm calls=2 refused=1 overridden=1",
            "trial no-npm calls=3 wouldRefuse=3",
            "failing  calls=1 failed=1"
        ]
    );
}

#[test]
fn a_call_that_two_directories_refuse_is_one_call() {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("tools.toml", NO_NPM)
        .sh("cp .wasmhook/tools.toml ~/.config/wasmhook");
    in_parallel(12, |number| {
        machine.fire(Entry::User, &bash(&format!("npm i {number}"))).exits(2)
    });
    assert_eq!(
        summary(&groups(&machine, &["agent", "--all"])),
        ["claude calls=12 refused=12"]
    );

    let page = machine.cli(&["report", "-o", "-"]).stdout;
    assert_has(
        &page,
        r#""rules":[{"policy":"tools","rule":"no-npm","refused":12,"asked":0}]"#,
    );
}

#[test]
fn so_is_one_whose_records_lie_between_those_of_others() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    for (number, dir) in [(1, "/own"), (2, "/own"), (1, "/project"), (2, "/project")] {
        machine.append_records(refusal.copy(number, &time_ago(DAY), json!({ "dir": dir }), json!({})));
    }
    assert_eq!(
        summary(&groups(&machine, &["agent", "--all"])),
        ["claude calls=2 refused=2"]
    );
}

#[test]
fn records_are_chosen_and_grouped_by_user_host_and_day() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    let (yesterday, today) = (time_ago(DAY), time_ago(Duration::ZERO));
    let calls = [
        ("ana", "Laptop.local", &yesterday),
        ("bo", "desk", &today),
        ("bo", "laptop", &today),
    ];
    for (number, (user, host, time)) in calls.into_iter().enumerate() {
        machine.append_records(refusal.copy(number, time, json!({ "user": user, "host": host }), json!({})));
    }
    let count = |flags: &[&str]| {
        machine
            .cli(&[&["log", "--json"], flags].concat())
            .stdout
            .lines()
            .count()
    };
    assert_eq!(count(&["--user", "bo"]), 4);
    assert_eq!(count(&["--host", "laptop"]), 4);
    assert_eq!(count(&["--user", "bo", "--host", "laptop", "--policy", "r"]), 1);

    assert_eq!(
        summary(&groups(&machine, &["user"])),
        ["bo calls=2 refused=2", "ana calls=1 refused=1"]
    );
    assert_eq!(
        summary(&groups(&machine, &["host", "--user", "ana"])),
        ["Laptop.local calls=1 refused=1"]
    );
    assert_eq!(groups(&machine, &["day"])[0]["name"], yesterday[..10]);
    let table = machine.cli(&["stats", "--by", "user"]).stdout;
    assert!(
        table.starts_with("user  calls  refused  asked") && table.contains("\nbo        2        2      0"),
        "{table}"
    );
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_a_terminal() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    let rules = [
        "=HYPERLINK(\"http://x\",\"a\")",
        "+1",
        "@a",
        "\t=1",
        "a,\"b\"\r\n=2",
        "\u{1b}[2J",
    ];
    for (number, rule) in rules.iter().enumerate() {
        machine.append_records(refusal.copy(number, &time_ago(Duration::ZERO), json!({}), json!({ "rule": rule })));
    }
    let text = machine.cli(&["stats", "--by", "rule", "--csv"]).exits(0).stdout;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    assert_eq!(
        reader.headers().unwrap().iter().take(4).collect::<Vec<_>>(),
        ["policy", "rule", "calls", "refused"]
    );
    let cells: Vec<String> = reader.records().map(|row| row.unwrap()[1].into()).collect();
    assert_eq!(
        cells,
        [
            "\\t=1",
            "\\u{1b}[2J",
            "'+1",
            "'=HYPERLINK(\"http://x\",\"a\")",
            "'@a",
            "a,\"b\"\\r\\n=2"
        ]
    );
    assert!(
        !machine
            .cli(&["stats", "--by", "rule"])
            .stdout
            .contains(['\u{1b}', '\r'])
    );
    assert!(
        machine
            .cli(&["stats", "--csv"])
            .stdout
            .ends_with("\"r\",6,6,0,0,0,0,0\r\n")
    );
}

#[test]
fn a_database_is_read_only_if_it_is_defined_and_the_directory_is_no_strangers() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "databases.ops.url = 'sqlite:ops.db'")
        .write("ops.db", "");
    machine
        .cli(&["stats", "--from", "ops"])
        .exits(1)
        .says("connects to no database");
    machine
        .trust()
        .cli(&["stats", "--from", "ops"])
        .exits(1)
        .says("wasmhook_audit");
    machine
        .cli(&["log", "--from", "other"])
        .exits(1)
        .says("no database `other`");
    machine.cli(&["log", "--from", "ops", "--follow"]).exits(2);
}
