//! Statements on PostgreSQL, directly and through PgBouncer.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::databases::{ENDLESS, db, grants, times_out};
use crate::support::postgres::Postgres;
use crate::support::server::PASSWORD;
use crate::support::*;

pub fn direct(keys: &str) -> (Machine, String) {
    let machine = Machine::new();
    let database = Postgres::shared().attach(machine.probe("p", &grants(), ""), keys);
    (machine, database)
}

pub fn pooled(keys: &str) -> (Machine, String) {
    let machine = Machine::new();
    let database = Postgres::shared().attach_pooled(machine.probe("p", &grants(), ""), keys);
    (machine, database)
}

const KINDS: &str = r#"
    CREATE TYPE mood AS ENUM ('calm', 'in a hurry'); CREATE DOMAIN age AS INT;
    CREATE TABLE v (n NUMERIC(30, 2), u UUID, d DATE, ts TIMESTAMP, tz TIMESTAMPTZ, iv INTERVAL, j JSONB, e mood, es mood[],
      ints INT[], flag BOOL, i INT, big BIGINT, dom age, f REAL, sum FLOAT8, nan FLOAT8, b BYTEA, t TEXT, nothing INT);
    INSERT INTO v VALUES (12345678901234567890.10, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2026-01-02', '2026-01-02 03:04:05.5',
      '2026-01-02 03:04:05+02', '1 day 2 hours', '{"a": 12345678901234567890.10}', 'calm', '{calm,"in a hurry"}', '{{1,NULL}}',
      true, 7, -9223372036854775808, 42, 0.1, 0.1::float8 + 0.2::float8, 'NaN', '\x00ff', '007', NULL);"#;

#[test]
fn values_keep_their_exact_form_whatever_the_databases_settings() {
    for (machine, database) in [direct(""), pooled("")] {
        let server = Postgres::shared();
        server.sql(&database, KINDS);
        for setting in [
            "DateStyle = German",
            "bytea_output = escape",
            "extra_float_digits = -3",
            "standard_conforming_strings = off",
        ] {
            server.sql(&database, &format!("ALTER DATABASE {database} SET {setting}"));
        }
        let row = json!({
            "n": "12345678901234567890.10", "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "d": "2026-01-02",
            "ts": "2026-01-02 03:04:05.5", "tz": "2026-01-02 01:04:05+00", "iv": "1 day 02:00:00",
            "j": r#"{"a": 12345678901234567890.10}"#, "e": "calm", "es": r#"{calm,"in a hurry"}"#, "ints": "{{1,NULL}}",
            "flag": 1, "i": 7, "big": i64::MIN, "dom": 42, "f": 0.1, "sum": 0.1 + 0.2, "nan": "NaN", "b": "0x00ff", "t": "007",
            "nothing": null, "slash": r"\n",
        });
        assert_eq!(
            db(&machine, "query", &[r"SELECT *, '\n' AS slash FROM v"])["data"],
            json!([row])
        );
    }
}

#[test]
fn a_parameter_fits_its_place_as_it_does_in_mysql() {
    let (machine, database) = direct("");
    Postgres::shared().sql(&database, KINDS);
    for (condition, param, count) in [
        ("i = ?", r#""7""#, 1),
        ("u = ?", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", 1),
        ("d = ?", "2026-01-02", 1),
        ("e = ?", "calm", 1),
        ("e = ?::mood", "calm", 1),
        ("e = ?::public.mood", "calm", 1),
        ("n = ?", r#""12345678901234567890.10""#, 1),
        ("i = ANY (?)", "{6,7}", 1),
        ("j @> ?", "{}", 1),
        ("jsonb_exists(j, ?)", "a", 1),
        ("i = ?", "99999999999", 0),
        ("i = ?", "7.5", 0),
        ("i = ?", "null", 0),
        ("flag = ?", "true", 1),
        ("t <> ?", "7", 1),
        ("substr(t, ?) = '7'", "3", 1),
        ("? < 9", "10", 0),
        ("? IS NULL", "null", 1),
        ("t = concat('0', ?)", r#""07""#, 1),
        ("t = ?", "' OR true --", 0),
    ] {
        let answer = db(
            &machine,
            "query",
            &[&format!("SELECT count(*) FROM v WHERE {condition}"), param],
        );
        assert_eq!(answer["data"], json!([{ "count": count }]), "{condition}: {answer}");
    }
    let optional = "SELECT concat(?, t) AS t FROM v WHERE (? IS NULL OR i = ?) AND flag = ?";
    let answer = db(&machine, "query", &[optional, "a", "null", "null", "true"]);
    assert_eq!(answer["data"], json!([{ "t": "a007" }]));
    let echoed = db(
        &machine,
        "query",
        &["SELECT ? AS a, ? AS b, ? AS c", "1", "1.5", "null"],
    );
    assert_eq!(echoed["data"], json!([{ "a": 1, "b": 1.5, "c": null }]));
    for (arguments, error) in [
        (
            &["SELECT 1 FROM v WHERE i = ?", "7abc"][..],
            "invalid input syntax for type integer",
        ),
        (&["SELECT 1", "2"], "takes 0 parameter(s), and was given 1"),
        (&["SELECT j ? 'a' FROM v"], "write jsonb_exists"),
        (&["SELECT j ?| ARRAY['a'] FROM v"], "write jsonb_exists"),
    ] {
        assert_has(&db(&machine, "query", arguments)["error"].to_string(), error);
    }
}

#[test]
fn the_own_schema_is_the_first_in_the_search_path() {
    let ((machine, database), server) = (direct(""), Postgres::shared());
    server.sql(
        &database,
        "CREATE SCHEMA app; CREATE TABLE app.task_results AS SELECT 7 AS task_id",
    );
    let task_in = |schema: &str| {
        let answer = db(
            &machine,
            "query",
            &[&format!("SELECT task_id FROM {schema}task_results")],
        );
        answer["data"][0].get("task_id").unwrap_or(&answer["status"]).clone()
    };
    let tasks = || Value::from(["", "PUBLIC.", "app.", "pg_catalog."].map(task_in));
    assert_eq!(tasks(), json!([425, 425, "denied", "denied"]));
    let toml = machine.read("wasmhook.toml");
    for options in ["?options=-c%20search_path%3Dapp,public", "?schema=app"] {
        machine.write(
            "wasmhook.toml",
            toml.replace(&database, &format!("{database}{options}")),
        );
        assert_eq!(tasks(), json!([7, "denied", 7, "denied"]));
    }
}

#[test]
fn a_granted_view_cannot_write_and_has_the_servers_own_time_limit() {
    let ((machine, database), server) = (direct(""), Postgres::shared());
    let limit = "SELECT setting::int BETWEEN 1 AND 2200 AS is_set FROM pg_settings WHERE name = 'statement_timeout'";
    server.sql(
        &database,
        &format!("CREATE SEQUENCE s; CREATE VIEW next AS SELECT nextval('s'); CREATE VIEW limits AS {limit}"),
    );
    assert_has(
        &db(&machine, "query", &["SELECT * FROM next"])["error"].to_string(),
        "read-only transaction",
    );
    assert_eq!(
        db(&machine, "query", &["SELECT * FROM limits"])["data"],
        json!([{ "is_set": 1 }])
    );
}

#[test]
fn log_table_and_doctor_work_on_an_account_that_may_do_little() {
    let ((machine, database), server) = (direct("log_table = 'mcp_log'"), Postgres::shared());
    machine.write(
        "wasmhook.toml",
        machine.read("wasmhook.toml").replace("hooks@", "narrow@"),
    );
    machine
        .copy(&["completion-guard.toml"])
        .run(&complete(9))
        .says("permission denied");
    let doctor = || machine.cli(&["doctor", "--dir", ".wasmhook"]).says("ki_dev answers");
    doctor()
        .says("ki_dev.task_results cannot be read")
        .says("ki_dev.mcp_log cannot be read");
    let manual = std::fs::read_to_string(repo("docs/databases.md")).unwrap();
    let create = manual.split("```sql\n").last().unwrap().split("```").next().unwrap();
    server.sql(
        &database,
        &format!("{create} GRANT INSERT ON mcp_log TO narrow; GRANT SELECT ON task_results TO narrow"),
    );
    assert!(!doctor().stdout.contains("cannot be read"));
    machine.run(&complete(425)).is_silent();
    db(&machine, "query", &["DROP \u{1b}é"]);
    db(&machine, "query", &["SELECT nope"]);
    db(&machine, "query", &[ENDLESS]);
    assert_eq!(
        server.sql(
            &database,
            "SELECT client_name, status, error_message IS NULL FROM mcp_log"
        ),
        "wasmhook/completion-guard|success|t\nwasmhook/p|denied|f\nwasmhook/p|error|f\nwasmhook/p|error|f"
    );
}

#[test]
fn a_slow_or_locked_query_is_a_timeout_and_is_not_left_behind() {
    let server = Postgres::shared();
    for (machine, database) in [direct(""), pooled("")] {
        times_out(&machine, ENDLESS);
        eventually(|| server.activity(&database).is_empty());

        let mut locker = spawn(&mut server.client(&database));
        writeln!(locker.stdin.as_mut().unwrap(), "BEGIN; LOCK task_results; SELECT 1;").unwrap();
        BufReader::new(locker.stdout.as_mut().unwrap())
            .read_line(&mut String::new())
            .unwrap();
        times_out(&machine, "SELECT * FROM task_results");
        eventually(|| server.activity(&database).is_empty());
        Ran::wait(locker).exits(0);
    }
}

fn start_endless_call(server: &Postgres, machine: &Machine, database: &str, timeout: &str) -> std::process::Child {
    machine.write(
        "wasmhook.toml",
        format!("deadline = '90s'\n{}", machine.read("wasmhook.toml")),
    );
    let toml = format!("limits.timeout = '{timeout}'\n{}", grants());
    let mut call = spawn(
        &mut machine
            .probe("p", &toml, &format!("{{ query = ['{ENDLESS}', []] }}"))
            .hook(),
    );
    write!(call.stdin.take().unwrap(), "{}", bash("ls")).unwrap();
    eventually(|| server.activity(database).contains("FETCH"));
    call
}

#[test]
fn a_hook_that_is_killed_leaves_no_query_running() {
    let ((machine, database), server) = (direct(""), Postgres::shared());
    let mut call = start_endless_call(server, &machine, &database, "5s");
    call.kill().unwrap();
    call.wait().unwrap();
    eventually(|| server.activity(&database).is_empty());
}

#[test]
fn a_server_that_ends_a_query_or_is_killed_gives_its_cause() {
    let mut server = Postgres::start();
    let start = |server: &Postgres| {
        let machine = Machine::new();
        let database = server.attach(&machine, "");
        (start_endless_call(server, &machine, &database, "80s"), machine)
    };
    for (function, cause) in [
        ("pg_cancel_backend", "canceling statement due to user request"),
        (
            "pg_terminate_backend",
            "was lost: terminating connection due to administrator command",
        ),
    ] {
        let (call, _machine) = start(&server);
        server.sql(
            "postgres",
            &format!("SELECT {function}(pid) FROM pg_stat_activity WHERE usename = 'hooks'"),
        );
        Ran::wait(call).exits(0).says(cause);
    }
    let (call, _machine) = start(&server);
    server.stop();
    Ran::wait(call).exits(0).says("the connection to ki_dev was lost");
}

#[test]
fn a_huge_result_is_bounded() {
    let (server, with) = (Postgres::shared(), ENDLESS.split(" SELECT SUM").next().unwrap());
    for (machine, database) in [direct(""), pooled("")] {
        let millions = format!("{with} SELECT ? AS pad FROM d a, d b, d c, d e, d f, d g, d h, d i");
        let count =
            |max_rows: &str| db(&machine, "query", &["--max-rows", max_rows, &millions, "x"])["row_count"].clone();
        assert_eq!(["0", "127", "128", "10000"].map(count), [0, 127, 128, 10_000]);
        for length in [127, 128, 129, 1152] {
            let sql = format!("{millions} LIMIT {length}");
            assert_eq!(
                db(&machine, "query", &["--max-rows", "10000", &sql, "x"])["row_count"],
                length
            );
        }
        server.sql(&database, "CREATE VIEW wide AS SELECT repeat('x', 40000000) AS a");
        for arguments in [
            &[&millions, &*"x".repeat(100_000)][..],
            &["--max-rows", "10000", &millions, &"x".repeat(100_000)],
            &["SELECT a FROM wide"],
        ] {
            assert_has(&db(&machine, "query", arguments)["error"].to_string(), "4 MiB");
        }
        eventually(|| server.activity(&database).is_empty());
    }
}

#[test]
fn nothing_is_left_on_a_pooled_connection() {
    let ((machine, database), server) = (pooled(""), Postgres::shared());
    server.sql(&database, KINDS);
    let state_of_connection = || {
        let sql = "SELECT pg_backend_pid(), (SELECT string_agg(name || setting, ' ') FROM pg_settings), \
            (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_cursors)";
        let url = format!(
            "postgres://hooks@127.0.0.1:{}/{database}?application_name=",
            server.pooler_port
        );
        let mut psql = machine.command(server.folder.join("psql"));
        Ran::start(psql.env("PGPASSWORD", PASSWORD).args(["-XAtc", sql, &url]), b"")
            .exits(0)
            .stdout
    };
    let before = state_of_connection();
    let steps = "{ query = ['SELECT v.e, es FROM public.v WHERE flag = ?', [1]] }, \
        { execute = ['INSERT INTO task_results (task_id) VALUES (?)', [1]] }";
    machine.probe("p", &grants(), steps);
    in_parallel(4, |_| machine.run(&bash("ls")).is_silent());
    assert_eq!(server.sql(&database, "SELECT count(*) FROM task_results"), "5");
    for (sql, status) in [
        ("SELECT nope", "error"),
        ("SELECT 1::regclass", "denied"),
        ("SELECT 1 LIMIT 0", "success"),
    ] {
        assert_eq!(db(&machine, "query", &[sql])["status"], status);
    }
    times_out(&machine, ENDLESS);
    assert_eq!(state_of_connection(), before);
}

/// Inside a hook, the validator runs on what a guest has left of a small stack.
#[test]
fn the_deepest_statements_within_the_limits_cost_only_themselves() {
    let machine = direct("").0;
    for (start, link, count) in [
        ("1", "::int", 3200),
        ("1", "#1", 8000),
        ("1::int", "[]", 100),
        ("1", " UNION SELECT 1", 1000),
    ] {
        let step = format!("{{ query = ['SELECT {start}{}', []] }}", link.repeat(count));
        machine.probe("p", &grants(), &step).run(&bash("ls")).exits(0);
        assert_has(machine.last("db")["request"].as_str().unwrap(), link);
    }
}

#[test]
fn test_cases_and_replays_need_neither_the_server_nor_its_url() {
    let ((machine, database), server) = (direct(""), Postgres::shared());
    let url = format!("postgres://hooks@localhost:{}/{database}", server.port);
    let table = "[databases.ki_dev]\nurl_env = 'DATABASE_URL'\ndriver = 'postgres'\npassword_env = 'DB_PASSWORD'";
    let query = "query = 'SELECT COUNT(*) FROM public.task_results WHERE task_id = ?'\ntable = 'task_results'";
    machine
        .remove("p.toml")
        .remove("p.wasm")
        .copy(&["completion-guard.toml"]);
    machine
        .write("completion-guard.toml", machine.read("completion-guard.toml") + query)
        .write("wasmhook.toml", format!("audit.record = true\n{table}"))
        .write(".env", format!("{}DATABASE_URL={url}", machine.read(".env")));
    machine.run(&complete(9)).exits(2).says("no result");

    machine
        .remove(".env")
        .cli(&["replay", "completion-guard"])
        .says("1 unchanged");
    let case = format!(
        "[[case]]\ntool = '{TASKS}'\ninput = {{ id = 7, status = 'completed' }}\nexpect = 'pass'\n\
         fixture = 'CREATE TABLE task_results AS SELECT 7 AS task_id'"
    );
    machine
        .write("tests/completion-guard.toml", case)
        .cli(&["test"])
        .exits(0)
        .says("1 passed");
}
