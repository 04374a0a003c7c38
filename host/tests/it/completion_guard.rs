use serde_json::json;

use crate::support::postgres::Postgres;
use crate::support::server::{PASSWORD, Server};
use crate::support::*;

pub fn check_every_case(machine: &Machine) {
    for case in json_lines(&data("completion-guard.jsonl")) {
        let ran = machine.run(&case["payload"]);
        assert_eq!(ran.code, case["exit"], "{}: {ran:?}", case["case"]);
        assert!(
            ran.code == 2 || ran.stdout.is_empty() && ran.stderr.is_empty(),
            "{}: {ran:?}",
            case["case"]
        );
    }
    assert!(machine.records("db").iter().all(|record| record["status"] == "success"));
}

#[test]
fn every_case_on_sqlite() {
    check_every_case(Machine::new().with_completion_guard());
}

#[test]
fn every_case_on_the_server() {
    let machine = Machine::new();
    Server::shared().attach(machine.with_completion_guard(), "");
    check_every_case(&machine);
}

#[test]
fn every_case_on_postgresql_and_behind_pgbouncer() {
    for attach in [Postgres::attach, Postgres::attach_pooled] {
        let machine = Machine::new();
        attach(Postgres::shared(), machine.with_completion_guard(), "");
        check_every_case(&machine);
        machine.run(&complete(99_999_999_999)).exits(2).says("no result");
    }
}

#[test]
fn the_recipes_run_unchanged_on_all_three() {
    let freeze = "CREATE TABLE release_freeze (reason TEXT); INSERT INTO release_freeze VALUES ('Audit week');";
    let [sqlite, mysql, postgres] = [(); 3].map(|()| Machine::new());
    sqlite.with_completion_guard().remove("completion-guard.toml");
    sqlite.write("tasks.sql", sqlite.read("tasks.sql") + freeze);
    let schema = Server::shared().attach(&mysql, "");
    Server::shared().sql(&format!("USE {schema}; {freeze}"));
    Postgres::shared().sql(&Postgres::shared().attach(&postgres, ""), freeze);
    for machine in [sqlite, mysql, postgres] {
        machine.write("wasmhook.toml", machine.read("wasmhook.toml").replace("ki_dev", "ops"));
        for recipe in ["completion.toml", "release-freeze.toml"] {
            machine.write(recipe, std::fs::read(repo("policies/recipes").join(recipe)).unwrap());
        }
        for (id, exit) in [
            (json!(425), 0),
            (json!("425"), 0),
            (json!(499), 2),
            (json!(4), 2),
            (json!("425abc"), 2),
        ] {
            machine
                .run(&tool(TASKS, json!({ "id": id, "status": "completed" })))
                .exits(exit);
        }
        machine.run(&bash("git push")).exits(2).says("Audit week");
        assert!(machine.records("db").iter().all(|record| record["status"] == "success"));
    }
}

#[test]
fn the_denial_gives_the_fix_in_either_language_or_the_teams_words() {
    let machine = Machine::new();
    let ran = machine.with_completion_guard().run(&complete(7)).exits(2);
    assert_has(
        &ran.stderr,
        r#"tasks_result(id=7, response="…", executor="claude", executor_type="claude")"#,
    );
    assert_has(&ran.stderr, machine.last("call")["call"].as_str().unwrap());
    let toml = machine.read("completion-guard.toml");
    machine.write("completion-guard.toml", toml.replace("\"en\"", "'de'"));
    machine.run(&complete(7)).says("BLOCKIERT").says("GRUND").says("LÖSUNG");
    machine.write(
        "completion-guard.toml",
        toml + "message = 'Store {id} first'\ntool = 'finish'\nid_field = 'a/b'\nstatus = 'done'",
    );
    machine
        .run(&tool("finish", json!({ "a/b": 7, "status": "Done" })))
        .exits(2)
        .says("Store 7 first");
}

#[test]
fn odd_ids_are_invalid_and_empty_ones_pass() {
    let machine = Machine::new();
    machine.with_completion_guard();
    for (id, exit) in [
        (json!(""), 0),
        (json!(0.0), 0),
        (json!("0"), 2),
        (json!(true), 2),
        (json!(false), 2),
        (json!(425.5), 2),
        (json!(1e30), 2),
    ] {
        machine
            .run(&tool(TASKS, json!({ "id": id, "status": "completed" })))
            .exits(exit);
    }
}

#[test]
fn the_policies_folder_works_and_passes_its_own_cases() {
    let (machine, dir) = (Machine::new(), repo("policies"));
    let dir = dir.to_str().unwrap();
    machine.cli(&["check", "--dir", dir]).exits(0);
    machine
        .cli(&["test", "--dir", dir])
        .exits(0)
        .says("completion-guard")
        .says("shell-guard")
        .says("file-guard");
}

#[test]
fn a_query_that_could_never_run_is_a_mistake_at_load() {
    for (settings, text) in [
        ("query = 'SELECT 1 FROM task_results WHERE task_id = %s'", "use ?"),
        ("query = 'SELECT 1 FROM task_results WHERE task_id = ?'", "task_results"),
        ("query = 'SELECT 1 FROM done WHERE id = ?'\ntable = 'done'", "done"),
    ] {
        let toml = format!("module = 'builtin:completion-guard'\n[settings]\n{settings}");
        Machine::new().write("c.toml", toml).cli(&["check"]).exits(1).says(text);
    }
}

#[test]
fn the_readmes_steps_turn_it_on() {
    let (machine, server) = (Machine::new(), Server::shared());
    let readme = std::fs::read_to_string(repo("README.md")).unwrap();
    for block in readme.split("```toml\n# .wasmhook/").skip(1) {
        let (name, text) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        machine.write(name, text);
    }
    server.sql(&format!(
        "CREATE DATABASE ki_dev; USE ki_dev; {}",
        std::fs::read_to_string(repo("policies/tasks.sql")).unwrap()
    ));
    let account = format!(
        "CLAUDE_DB_PORT={}\nCLAUDE_DB_USER=hooks\nCLAUDE_DB_PASSWORD='{PASSWORD}'",
        server.port
    );
    machine
        .write(".env", account)
        .run(&complete(9))
        .exits(2)
        .says("tasks_result(id=9");
    machine.run(&complete(425)).is_silent();
}
