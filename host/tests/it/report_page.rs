//! `wasmhook report`: what its page holds, and how Chromium shows it. `LONG=1` reads a million records.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::entries::NO_NPM;
use crate::support::logs::{DAY, Refusal, time_ago};
use crate::support::*;

const HOSTILE: &str = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--{{script}}{{data}}";

/// Writes `report.html` in the project, and gives the data in it.
fn report(machine: &Machine, flags: &[&str]) -> Value {
    machine
        .cli(&[&["report", "-o", "report.html"], flags].concat())
        .exits(0);
    data_of_page(machine)
}

fn data_of_page(machine: &Machine) -> Value {
    let page = machine.read("../report.html");
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// Checks what holds for every page.
fn browse(machine: &Machine, search: &str) -> Value {
    let seen = machine.browse("report.html", search);
    let nothing = json!({ "errors": [], "requests": [], "dialogs": [], "scripts": 2, "images": 0, "overflows": false });
    assert_fields(&seen, nothing);
    assert_ne!(seen["backgrounds"]["light"], seen["backgrounds"]["dark"]);
    seen
}

fn text<'a>(seen: &'a Value, section: &str) -> &'a str {
    seen["text"][section].as_str().unwrap()
}

#[test]
fn a_developers_week_shows_in_chromium_and_hostile_text_stays_text() {
    let machine = Machine::new();
    machine.write("tools.toml", NO_NPM).start_session("s1");
    machine.write(
        "trial.toml",
        format!("mode = 'observe'\n{}", NO_NPM.replace("npm'", "yarn'")),
    );
    machine.run(&bash(&format!("npm i '{HOSTILE}'"))).exits(2);
    machine.run(&bash("npm ci")).exits(2);
    machine.cli(&["allow", "--last", "--reason", HOSTILE]).exits(0);
    for command in ["npm ci", "yarn add left-pad", "ls"] {
        machine.run(&bash(command)).exits(0);
    }
    machine
        .probe("flaky", "", "{ fail = 'Oh.' }")
        .run(&bash("pwd"))
        .exits(0);

    let data = report(&machine, &["--since", "7d"]);
    assert_fields(
        &data["totals"],
        json!({ "calls": 6, "refused": 2, "failed": 1, "observed": 1, "overridden": 1, "sessions": 1 }),
    );
    assert_eq!(
        data["rules"],
        json!([{ "policy": "tools", "rule": "no-npm", "refused": 2, "asked": 0 }])
    );
    assert_fields(
        &data["overrides"][0],
        json!({ "rule": "no-npm", "fired": 2, "allows": 1, "letThrough": 1 }),
    );
    assert_fields(
        &data["observed"][0],
        json!({ "policy": "trial", "wouldRefuse": 1, "example": "yarn add left-pad" }),
    );
    let mode = machine
        .project
        .join("report.html")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o777, 0o600);

    let seen = browse(&machine, "onerror");
    assert_eq!(
        (
            &seen["listedCalls"],
            &seen["searched"]["count"],
            &seen["filtered"]["count"]
        ),
        (&json!(5), &json!(1), &json!(2))
    );
    assert!(seen["bars"].as_u64() > Some(0));
    for (section, part) in [
        ("calls", HOSTILE),
        ("overrides", HOSTILE),
        ("changes", HOSTILE),
        ("rules", "tools / no-npm"),
        ("observed", "yarn add left-pad"),
        ("machines", "Guarded"),
        ("machines", env!("CARGO_PKG_VERSION")),
    ] {
        assert_has(text(&seen, section), part);
    }
}

#[test]
fn a_page_with_no_records_says_so_and_still_names_the_missing_machines() {
    let machine = Machine::cold();
    report(&machine, &["--expect", "laptop-1, laptop-2"]);
    let seen = browse(&machine, "");
    assert_has(text(&seen, "summary"), "No records yet");
    assert_has(text(&seen, "machines"), "2 missing");
}

#[test]
fn each_machine_is_missing_stale_switched_off_or_guarded() {
    let machine = Machine::new();
    // Each host's records are real ones, moved to that host and to some days ago.
    let mut records = Vec::new();
    let mut as_host = |host: &str, days: u32, script: &str| {
        machine.sh("rm -rf ~/.local/state/wasmhook .claude; wasmhook init --bare --agent claude");
        machine
            .write("tools.toml", NO_NPM)
            .write("more.toml", NO_NPM)
            .start_session(host);
        machine.sh(script);
        machine.run(&bash("ls")).exits(0);
        let fields = json!({ "host": host, "time": time_ago(DAY * days) });
        let logged = json_lines(&machine.cli(&["log", "--json"]).stdout);
        records.extend(logged.into_iter().map(|record| with(record, fields.clone())));
    };
    as_host("retired", 90, "");
    as_host("quiet", 20, "");
    as_host("fine.example.com", 0, "");
    as_host("paused", 0, "wasmhook pause --reason why");
    as_host("resumed", 0, "wasmhook pause --reason why; wasmhook pause --end");
    as_host("removed", 0, "rm .wasmhook/more.toml");
    as_host("observing", 0, "sed -i '1i mode = \"observe\"' .wasmhook/more.toml");
    as_host("uninstalled", 0, "wasmhook uninstall");
    fs::remove_dir_all(machine.audit_dir()).unwrap();
    machine.append_records(records);
    machine.write(
        "../hosts.txt",
        "\u{feff}# The fleet\r\nFine\r\nquiet # on leave\r\nabsent\r\n",
    );

    let data = report(&machine, &["--since", "7d", "--expect", "hosts.txt"]);
    let describe = |one: &Value| format!("{} {} {}", one["host"], one["status"], one["concerns"]).replace('"', "");
    let machines: Vec<String> = data["machines"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(
        machines,
        [
            "absent missing []",
            "paused off [more is paused,tools is paused]",
            "uninstalled off [wasmhook was uninstalled]",
            "quiet stale []",
            "observing partial [more now only observes]",
            "removed partial [more was removed]",
            "fine.example.com guarded []",
            "resumed guarded []",
        ]
    );
    assert_has(text(&browse(&machine, ""), "machines"), "more was removed");
    assert_eq!(
        report(&machine, &["--since", "7d"])["machines"]
            .as_array()
            .unwrap()
            .len(),
        8
    );
}

#[test]
fn a_shorter_period_changes_no_machines_status() {
    let machine = Machine::new();
    machine.write("tools.toml", NO_NPM).start_session("s1");
    let session = with(
        machine.last("session"),
        json!({ "host": "long-session", "time": time_ago(DAY * 9) }),
    );
    let refusal = Refusal::on(&machine);
    machine.append_records([session]);
    for (number, host) in ["long-session", "old-release"].into_iter().enumerate() {
        machine.append_records(refusal.copy(number, &time_ago(DAY * 2), json!({ "host": host }), json!({})));
    }
    for since in ["7d", "1d"] {
        let machines = &report(&machine, &["--since", since, "--expect", "long-session,old-release"])["machines"];
        assert_eq!(
            [&machines[0]["status"], &machines[1]["status"]],
            ["unknown", "guarded"],
            "{since}"
        );
    }
}

#[test]
fn a_policy_that_moves_to_the_managed_directory_guards_until_root_uninstalls_it() {
    let machine = Machine::new();
    let managed = wasmhook::os::folders::managed_policies(&machine.root);
    machine.write("tools.toml", NO_NPM).start_session("s1");
    machine.sh(&format!(
        r#"wasmhook init --managed --bare; mv .wasmhook/tools.toml '{0}'
        echo '{{"hook_event_name":"SessionStart"}}' | wasmhook run --dir '{0}'"#,
        managed.display()
    ));
    machine.start_session("s2");
    let statuses = || {
        report(&machine, &[])["machines"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["status"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(statuses(), ["guarded"]);
    machine.sh("USER=administrator wasmhook uninstall --managed");
    assert_eq!(statuses(), ["off"]);
}

#[test]
fn a_report_from_the_database_is_that_of_all_its_machines() {
    let lead = Machine::new();
    let table = format!(
        "databases.ops.url = 'sqlite:{}/ops.db'\naudit.forward = 'ops'\n",
        lead.root.display()
    );
    for user in ["ana", "bo"] {
        let machine = Machine::new();
        machine.write("wasmhook.toml", &table).write("tools.toml", NO_NPM);
        machine.sh(&format!(
            r#"export USER={user}; wasmhook trust; wasmhook forward --init
            echo '{{"hook_event_name":"SessionStart"}}' | wasmhook run --dir .wasmhook
            echo '{}' | wasmhook run --dir .wasmhook || wasmhook forward"#,
            bash("npm ci")
        ));
    }
    let data = report(
        lead.write("wasmhook.toml", table).trust(),
        &["--from", "ops", "--since", "1d"],
    );
    assert_fields(&data["totals"], json!({ "refused": 2, "sessions": 2 }));
    assert_fields(&data["machines"][1], json!({ "user": "bo", "status": "guarded" }));
    lead.cli(&["log", "--from", "ops", "--user", "ana", "--decision", "blocked"])
        .says("ana  ")
        .says("npm ci");
}

#[test]
fn a_bad_argument_is_named_and_leaves_the_last_report() {
    let machine = Machine::cold();
    machine.write("../report.html", "the last one");
    for (flags, cause) in [
        (["--expect", "fleet/hosts"], "fleet/hosts: No such file"),
        (["--expect", ","], "names no host"),
        (["--from", "ops"], "connects to no database"),
    ] {
        machine
            .cli(&[&["report", "-o", "report.html"], &flags[..]].concat())
            .exits(1)
            .says(cause);
    }
    assert_eq!(machine.read("../report.html"), "the last one");
    machine
        .cli(&["report", "-o", "no/such.html"])
        .exits(1)
        .says("no/such.html: No such file");
    assert!(
        machine
            .cli(&["report", "-o", "-"])
            .exits(0)
            .stdout
            .starts_with("<!doctype html>")
    );
}

/// The worst case: every call is refused by a rule of a new name, in a new session on a new machine.
#[cfg(target_os = "linux")]
#[test]
fn a_large_log_takes_bounded_memory_and_makes_a_small_page() {
    let machine = Machine::new();
    machine.write("tools.toml", NO_NPM).start_session("s1");
    let session = machine.last("session");
    let refusal = Refusal::on(&machine);
    let (calls, times) = (scale(40_000, 333_334), [3, 2, 1].map(|days| time_ago(DAY * days)));
    machine.append_records((0..calls).flat_map(|number| {
        let (time, host) = (&times[number * 3 / calls], format!("runner-{number}"));
        let of_call = json!({ "host": host, "subject": "x".repeat(400) });
        let [call, decision] = refusal.copy(number, time, of_call, json!({ "rule": format!("rule-{number}") }));
        [
            with(
                session.clone(),
                json!({ "time": time, "host": host, "call": format!("s{number}") }),
            ),
            call,
            decision,
        ]
    }));

    let timed = machine.sh("/usr/bin/time -f %M wasmhook report -o report.html");
    let peak_in_kib: u64 = timed.stderr.lines().last().unwrap().parse().unwrap();
    assert!(peak_in_kib < 200 << 10, "{peak_in_kib} KiB");
    assert!(machine.read("../report.html").len() < 10 << 20);
    let data = data_of_page(&machine);
    assert_fields(&data["totals"], json!({ "refused": calls, "sessions": calls }));
    assert_eq!(
        data["omitted"]["calls"],
        calls - data["calls"].as_array().unwrap().len()
    );
    let seen = browse(&machine, &format!("rule-{}", calls - 1));
    assert_eq!(seen["searched"]["count"], 1);
    assert_has(text(&seen, "calls"), "older calls are not listed");
    assert_has(text(&seen, "machines"), "too many machines to list");
}
