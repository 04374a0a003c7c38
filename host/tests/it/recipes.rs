//! `wasmhook add`, with a recipe or a TOML file.

use serde_json::json;

use crate::support::entries::{Entry, NO_NPM, event};
use crate::support::web::{TOKEN, Web};
use crate::support::*;

const NEED_NO_DATABASE: [&str; 9] = [
    "format",
    "check-on-stop",
    "commit-before-stop",
    "docs-follow-code",
    "brief",
    "notify",
    "ticket",
    "read-only",
    "production",
];

/// A program of the project's own that notes its arguments in `~/log`.
fn install_tool(machine: &Machine, name: &str, then: &str) {
    let script = format!("#!/bin/sh\n{{ printf '<%s>' {name} \"$@\"; echo; }} >>~/log\n{then}");
    machine
        .write(&format!("../.venv/bin/{name}"), script)
        .sh("chmod +x .venv/bin/*");
}

#[test]
fn each_recipe_is_listed_and_installs_with_cases_that_pass() {
    let machine = Machine::new();
    let listed = machine.cli(&["add"]).exits(0).stdout;
    for name in NEED_NO_DATABASE {
        assert_has(&listed, &format!("\n  {name} "));
        machine.cli(&["add", name]).exits(0);
        machine.cli(&["test", name]).exits(0);
    }
    machine.cli(&["check"]).exits(0);
    machine.cli(&["add", "fromat"]).exits(1).says("Did you mean format?");
}

#[test]
fn format_runs_the_real_ruff_and_passes_on_its_findings() {
    let machine = Machine::new();
    machine.cli(&["add", "format"]).says("run ruff-format:");
    machine.edit("-rf.py", "x=1").is_silent();
    machine.edit("a; touch b.py", "import os\nx=1").exits(2).says("F401");
    assert_eq!(
        machine.sh("cat ./-rf.py 'a; touch b.py'").stdout,
        "x = 1\nimport os\n\nx = 1\n"
    );
}

#[test]
fn format_takes_rusts_edition_from_the_project() {
    let machine = Machine::new();
    machine
        .write("../Cargo.toml", "[workspace.package]\nedition = '2024'")
        .cli(&["add", "format"]);
    install_tool(&machine, "rustfmt", "");
    install_tool(&machine, "cargo", "");
    machine.edit("a.rs", "").is_silent();
    assert_has(&machine.read("../../../log"), "<rustfmt><--edition><2024>");
}

#[test]
fn check_on_stop_runs_the_tests_only_for_source_that_has_not_passed() {
    let machine = Machine::new().in_repository();
    install_tool(&machine, "pytest", "! grep bad cart.py");
    machine.cli(&["add", "check-on-stop"]).exits(0);
    let stop = |code, runs: usize| {
        machine.run_long(&event("Stop")).exits(code);
        assert_eq!(
            machine.sh("touch ~/log; cat ~/log; rm ~/log").stdout.lines().count(),
            runs
        );
    };
    stop(0, 0);
    machine.edit("cart.py", "bad");
    stop(2, 1);
    machine.sh("echo good >cart.py");
    stop(0, 1);
    stop(0, 0);
    machine.edit("cart.py", "bad again");
    machine.sh("git add -A; git commit -qm second");
    stop(2, 1);
}

#[test]
fn notify_picks_the_systems_program_and_keeps_the_text_as_text() {
    let machine = Machine::new();
    machine.cli(&["add", "notify"]).exits(0);
    let waiting = with(event("Notification"), json!({ "message": "-\"a\" $(touch b)" }));
    let text = format!("< -\"a\" $(touch b) (claude, in {})>\n", machine.project.display());
    for (program, start) in [("notify-send", "<notify-send><Agent>"), ("osascript", "<-e><end run>")] {
        // macOS always has osascript, which comes first.
        if cfg!(target_os = "macos") && program != "osascript" {
            continue;
        }
        install_tool(&machine, program, "");
        machine.run(&waiting).is_silent();
        assert_has(&machine.read("../../../log"), &format!("{start}{text}"));
    }
}

#[test]
fn ticket_waits_for_its_endpoint_and_for_trust_in_that() {
    let (machine, web) = (Machine::new(), Web::tracker());
    machine
        .cli(&["add", "ticket"])
        .exits(0)
        .says("off until wasmhook.toml has [endpoints.tracker]");
    machine.run(&bash("git commit")).is_silent();

    machine
        .remove("ticket.toml")
        .write("wasmhook.toml", web.endpoint())
        .write(".env", format!("TRACKER_TOKEN={TOKEN}"));
    machine.cli(&["add", "ticket"]).says("Until you run `wasmhook trust`");
    let commit = |ticket: &str| machine.run(&bash(&format!("git commit -m '{ticket}: mend it'")));
    commit("SHOP-2").exits(0).says("may not yet send");
    assert_eq!(web.requests().len(), 0);
    machine.trust();
    assert_eq!(
        ["SHOP-1", "SHOP-2", "SHOP-3", "none"].map(|ticket| commit(ticket).code),
        [0, 2, 2, 2]
    );
}

#[test]
fn adding_a_recipe_trusts_nothing_else_in_the_directory() {
    let machine = Machine::new().with_both_entries("claude");
    machine.cli(&["trust", "--revoke"]).exits(0);
    machine.probe("p", "grants.run.job = 'touch a'", "{ run = ['job', [], ''] }");
    machine.cli(&["add", "format"]).exits(0);
    assert_has(
        &machine.fire(Entry::User, &bash("ls")).message(),
        "this project is not trusted",
    );
    assert_has(
        &machine.fire(Entry::Project, &bash("pwd")).message(),
        "may not yet run job",
    );
    machine.edit("a.py", "x=1").is_silent();
    assert_eq!(machine.read("../a.py"), "x = 1\n");
}

#[test]
fn a_file_is_installed_with_its_cases_and_its_module_but_is_not_trusted() {
    let machine = Machine::new();
    let toml = "\u{feff}grants.run.job = 'touch a'\r\n[settings]\r\nsteps = [{ run = ['job', [], ''] }]\r\n";
    machine
        .write("../team/format.toml", toml)
        .write("../team/format.wasm", guest("probe"))
        .write(
            "../team/tests/format.toml",
            "[[case]]\nbash = 'ls'\nexpect = 'pass'\nran = ['job']",
        );
    let added = machine
        .cli(&["add", "team/format.toml", "--name", "mine", "--pin"])
        .exits(0);
    added.says("Until you run `wasmhook trust`, it may not:\n  run job");
    machine.cli(&["test", "mine"]).exits(0);
    machine.run(&bash("ls")).says("may not yet run job");
    assert!(!machine.project.join("a").exists());
    assert_has(&machine.read("mine.toml"), &sha256(&guest("probe")));
}

#[test]
fn nothing_is_installed_that_does_not_load_and_nothing_edited_is_replaced() {
    let machine = Machine::new();
    for (toml, problem) in [
        (NO_NPM.replace("command", "comand"), "line 4"),
        (NO_NPM.replace("deny =", "run = 'a'\ndeny ="), "run.a = "),
        ("mode = [".into(), "bad.toml, line 1"),
    ] {
        machine
            .write("../bad.toml", toml)
            .cli(&["add", "bad.toml"])
            .exits(1)
            .says(problem);
    }
    machine.cli(&["add", "gone.toml"]).exits(1).says("no such file");
    assert!(!machine.dir.join("bad.toml").exists());

    for _ in 0..2 {
        machine.cli(&["add", "brief"]).exits(0);
    }
    let edited = machine.read("brief.toml").replace("TODO", "PLAN");
    machine
        .write("brief.toml", &edited)
        .cli(&["add", "brief"])
        .exits(1)
        .says("already exists");
    assert_eq!(machine.read("brief.toml"), edited);
}

#[test]
fn a_recipe_that_waits_for_its_database_keeps_no_other_from_being_tested() {
    let machine = Machine::new();
    machine.sh("wasmhook add completion; wasmhook add pnpm");
    let ran = machine.cli(&["test"]).exits(0);
    ran.says("completion is off, and its cases are skipped")
        .says("ok   pnpm");
    machine.cli(&["test", "completion"]).exits(1).says("no database");
}
