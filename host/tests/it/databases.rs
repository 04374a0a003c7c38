use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::postgres;
use crate::support::server::{PASSWORD, Server, free_port};
use crate::support::*;

const INSERT: &str = "INSERT INTO task_results (task_id) VALUES (?)";

pub fn db(machine: &Machine, operation: &str, rest: &[&str]) -> Value {
    let ran = machine.cli(&[&["db", operation, "--dir", ".wasmhook", "--policy", "p"], rest].concat());
    assert_eq!(ran.code, i32::from(ran.json()["status"] != "success"), "{ran:?}");
    ran.json()
}

pub fn grants() -> String {
    format!("[grants.db.ki_dev]\nread = ['*']\nexecute = ['{INSERT}', 'CREATE TABLE extra (a INT)']")
}

fn on_server(keys: &str) -> (Machine, String) {
    let machine = Machine::new();
    let schema = Server::shared().attach(machine.probe("p", &grants(), ""), keys);
    (machine, schema)
}

fn on_file() -> Machine {
    let machine = Machine::new();
    let script = std::fs::read_to_string(repo("policies/tasks.sql")).unwrap();
    rusqlite::Connection::open(machine.dir.join("tasks.db"))
        .unwrap()
        .execute_batch(&script)
        .unwrap();
    machine
        .write("wasmhook.toml", "[databases.ki_dev]\nurl = 'sqlite:tasks.db'")
        .probe("p", &grants(), "");
    machine
}

fn one_of_each() -> [Machine; 4] {
    [
        on_server("").0,
        on_file(),
        postgres::direct("").0,
        postgres::pooled("").0,
    ]
}

#[test]
fn query_and_execute_give_all_three_statuses() {
    for machine in one_of_each() {
        assert_fields(
            &db(&machine, "execute", &[INSERT, "-7"]),
            json!({ "status": "success", "affected_rows": 1, "error": null }),
        );
        assert_fields(
            &db(&machine, "execute", &["CREATE TABLE extra (a INT)"]),
            json!({ "status": "success", "affected_rows": 0 }),
        );
        assert_eq!(db(&machine, "execute", &[INSERT, "null"])["status"], "error");
        assert_eq!(
            db(&machine, "execute", &[&format!("{INSERT} "), "1"])["status"],
            "denied"
        );
        let found = db(
            &machine,
            "query",
            &["SELECT task_id, ? AS t FROM task_results ORDER BY 1", "'; DROP é"],
        );
        assert_fields(
            &found,
            json!({ "row_count": 2, "data": [{ "task_id": -7, "t": "'; DROP é" }, { "task_id": 425, "t": "'; DROP é" }] }),
        );
        assert_eq!(
            db(&machine, "query", &["--max-rows", "1", "SELECT * FROM task_results"])["row_count"],
            1
        );
        assert_eq!(
            db(&machine, "query", &["SELECT nope FROM task_results"])["status"],
            "error"
        );
        assert_eq!(db(&machine, "query", &["SELECT ?"])["status"], "error");
        assert_has(
            db(&machine, "query", &["SELECT %s"])["error"].as_str().unwrap(),
            "use ?",
        );
        assert_eq!(
            db(&machine, "query", &["--max-rows", "10001", "SELECT 1"])["status"],
            "denied"
        );
        assert_eq!(
            db(&machine, "query", &["--database", "other", "SELECT 1"])["status"],
            "denied"
        );
        assert_eq!(
            db(&machine, "query", &["SELECT 1 AS id, 2 AS id"])["data"],
            json!([{ "id": 1, "id:1": 2 }])
        );
        assert_eq!(machine.records("db").len(), 12);
    }
}

#[test]
fn a_guest_writes_and_reads_in_turn_but_not_when_observing() {
    for machine in one_of_each() {
        let count = "{ query = ['SELECT COUNT(*) FROM task_results', []] }";
        let steps = format!("{count}, {{ execute = ['{INSERT}', [1]] }}, {count}");
        machine
            .probe("p", &format!("mode = 'observe'\n{}", grants()), &steps)
            .run(&bash("ls"));
        assert_eq!(machine.shown(), json!([[[1]], 0, [[1]]]));
        machine
            .probe("p", &grants(), &steps)
            .cli(&["explain", "--bash", "ls"])
            .exits(0);
        machine.run(&bash("ls")).is_silent();
        assert_eq!(machine.shown(), json!([[[1]], 1, [[2]]]));
    }
}

#[test]
fn values_keep_their_exact_form() {
    let (machine, schema) = on_server("");
    Server::shared().sql(&format!(
        "USE {schema}; CREATE TABLE v (a DECIMAL(30,2), b BIGINT UNSIGNED, c DATE, d DATETIME(6), e TIME, f FLOAT, g BLOB, h TEXT, i JSON, j BIT(1), k BIT(16));
         INSERT INTO v VALUES (12345678901234567890.10, 18446744073709551615, '2026-01-02', '2026-01-02 03:04:05.5', '-30:00:01', 0.1, x'00ff', NULL, '[1]', 1, 258)"
    ));
    let row = json!({
        "a": "12345678901234567890.10", "b": "18446744073709551615", "c": "2026-01-02", "d": "2026-01-02 03:04:05.500000",
        "e": "-30:00:01", "f": 0.1, "g": "0x00ff", "h": null, "i": "[1]", "j": 1, "k": 258,
    });
    assert_eq!(db(&machine, "query", &["SELECT * FROM v"])["data"][0], row);
    let computed = db(&machine, "query", &["SELECT COALESCE(j) AS j, COALESCE(k) AS k FROM v"]);
    assert_eq!(computed["data"][0], json!({ "j": 1, "k": 258 }));
}

#[test]
fn log_table_gets_every_operation_and_cannot_change_a_verdict() {
    let (machine, schema) = on_server("log_table = 'mcp_log'");
    machine
        .copy(&["completion-guard.toml"])
        .run(&complete(9))
        .exits(2)
        .says("cannot write to ki_dev.mcp_log");
    let columns = "client_name VARCHAR(50), request TEXT, status ENUM('success','error','denied'), duration_ms INT, error_message TEXT";
    Server::shared().sql(&format!("CREATE TABLE {schema}.mcp_log ({columns})"));
    machine.run(&complete(425)).is_silent();
    db(&machine, "query", &[&format!("DROP {}", "é".repeat(600))]);
    db(&machine, "query", &["SELECT nope"]);
    let rows = Server::shared().sql(&format!(
        "SELECT client_name, status, CHAR_LENGTH(request), error_message IS NULL FROM {schema}.mcp_log"
    ));
    assert_eq!(
        rows,
        "wasmhook/completion-guard\tsuccess\t51\t1\nwasmhook/p\tdenied\t500\t0\nwasmhook/p\terror\t11\t0"
    );
}

#[test]
fn each_tls_value_and_the_socket() {
    let folder = Server::shared().folder.display();
    let verified = |ca| format!("tls = 'verified'\ntls_ca = '{folder}/{ca}.pem'");
    let encrypted = |machine: &Machine| {
        let status = if std::env::var_os("MYSQL_PREFIX").is_some() {
            "performance_schema"
        } else {
            "information_schema"
        };
        let view = format!(
            "CREATE VIEW tls AS SELECT variable_value <> '' AS used FROM {status}.session_status WHERE variable_name = 'Ssl_cipher'"
        );
        machine.probe(
            "p",
            &format!("[grants.db.ki_dev]\nread = ['tls']\nexecute = [\"{view}\"]"),
            "",
        );
        db(machine, "execute", &[&view]);
        let found = db(machine, "query", &["SELECT used FROM tls"]);
        found["error"]
            .as_str()
            .map_or_else(|| found["data"][0]["used"].to_string(), String::from)
    };
    for (keys, outcome) in [
        ("tls = 'off'".into(), "0"),
        (format!("socket = '{folder}/socket'"), "0"),
        ("tls = 'encrypted'".into(), "1"),
        (verified("ca"), "1"),
        (verified("other"), "UnknownIssuer"),
        ("tls = 'verified'".into(), "UnknownIssuer"),
    ] {
        let found = encrypted(&on_server(&keys).0);
        assert!(
            found == outcome || outcome.len() > 1 && found.contains(outcome),
            "{keys}: {found}"
        );
    }
}

#[test]
fn a_server_that_is_down_mute_or_refusing_names_the_cause() {
    let (mute, port) = (TcpListener::bind("127.0.0.1:0").unwrap(), Server::shared().port);
    let machine = Machine::new();
    machine.copy(&["completion-guard.toml"]).write(".env", "WRONG=hunter2");
    for (port, variable, cause) in [
        (free_port(), "WRONG", "refused"),
        (mute.local_addr().unwrap().port(), "WRONG", "no answer within 700ms"),
        (port, "WRONG", "Access denied"),
        (port, "UNSET", "UNSET is not set"),
    ] {
        machine.write("wasmhook.toml", format!("[databases.ki_dev]\nurl = 'mysql://hooks@127.0.0.1:{port}/x'\npassword_env = '{variable}'\nconnect_timeout = '700ms'"));
        assert!(
            !machine
                .run(&complete(9))
                .exits(0)
                .says(cause)
                .stderr
                .contains("hunter2")
        );
        assert_fields(
            &machine.last("decision"),
            json!({ "cause": "error", "gate": "not_block_mode" }),
        );
        assert_eq!(machine.last("db")["status"], "error");
        machine
            .run(&tool(TASKS, json!({ "id": 9, "status": "open" })))
            .is_silent();
    }
    machine
        .write("wasmhook.toml", "[databases.ki_dev]\nurl = 'sqlite:gone.db'")
        .run(&complete(9))
        .exits(0)
        .says("cannot open gone.db");
    assert!(!machine.dir.join("gone.db").exists());
}

pub const ENDLESS: &str = "WITH d (n) AS (SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7) \
    SELECT SUM(a.n + b.n * c.n + e.n + f.n + g.n + h.n + i.n + j.n + k.n + l.n + m.n) FROM d a, d b, d c, d e, d f, d g, d h, d i, d j, d k, d l, d m";

pub fn times_out(machine: &Machine, sql: &str) {
    let toml = format!("on_failure = 'block'\n[limits]\ntimeout = '500ms'\n{}", grants());
    machine
        .probe("p", &toml, &format!("{{ query = ['{sql}', []] }}"))
        .run(&bash("ls"))
        .exits(2)
        .says("timed out");
    assert_fields(
        &machine.last("decision"),
        json!({ "cause": "timeout", "timedOut": true, "gate": "timeout_block" }),
    );
    assert_eq!(machine.last("db")["status"], "error");
}

#[test]
fn a_slow_or_locked_query_is_a_timeout_and_is_not_left_behind() {
    let ((machine, schema), server) = (on_server(""), Server::shared());
    times_out(&machine, ENDLESS);
    let mut locker = spawn(&mut server.client());
    writeln!(
        locker.stdin.as_mut().unwrap(),
        "LOCK TABLES {schema}.task_results WRITE; SELECT 1;"
    )
    .unwrap();
    BufReader::new(locker.stdout.as_mut().unwrap())
        .read_line(&mut String::new())
        .unwrap();
    times_out(&machine, "SELECT * FROM task_results");
    eventually(|| server.connections(&schema) == "0");
    Ran::wait(locker).exits(0);

    let machine = on_file();
    times_out(&machine, ENDLESS);
    let locker = rusqlite::Connection::open(machine.dir.join("tasks.db")).unwrap();
    locker.execute_batch("BEGIN EXCLUSIVE").unwrap();
    times_out(&machine, "SELECT * FROM task_results");
}

#[test]
fn a_huge_result_is_bounded() {
    let ((machine, schema), with) = (on_server(""), ENDLESS.split(" SELECT SUM").next().unwrap());
    for machine in [&machine, &on_file()] {
        let millions = format!("{with} SELECT ? AS pad FROM d a, d b, d c, d e, d f, d g, d h, d i");
        for sql in [millions.clone(), format!("{millions} LIMIT 9000000")] {
            assert_eq!(
                db(machine, "query", &["--max-rows", "10000", &sql, "x"])["row_count"],
                10_000
            );
        }
        assert_has(
            db(machine, "query", &[&millions, &"x".repeat(100_000)])["error"]
                .as_str()
                .unwrap(),
            "4 MiB",
        );
    }
    Server::shared().sql(&format!("INSERT INTO {schema}.task_results VALUES (1, ''); CREATE VIEW {schema}.wide AS SELECT REPEAT('x', 6000000) AS a"));
    assert_has(
        db(&machine, "query", &["SELECT a FROM wide"])["error"]
            .as_str()
            .unwrap(),
        "4 MiB",
    );
    eventually(|| Server::shared().connections(&schema) == "0");
}

#[test]
fn a_server_killed_in_mid_query_is_an_error() {
    let (machine, mut server) = (Machine::new(), Server::start());
    let schema = server.attach(&machine, "");
    machine.write(
        "wasmhook.toml",
        format!("deadline = '90s'\n{}", machine.read("wasmhook.toml")),
    );
    machine.probe(
        "p",
        &format!("[limits]\ntimeout = '80s'\n{}", grants()),
        &format!("{{ query = ['{ENDLESS}', []] }}"),
    );
    std::thread::scope(|scope| {
        let call = scope.spawn(|| machine.run(&bash("ls")));
        eventually(|| {
            server
                .sql(&format!(
                    "SELECT info FROM information_schema.processlist WHERE db = '{schema}'"
                ))
                .contains("SUM")
        });
        server.stop();
        call.join().unwrap().exits(0).says("was lost");
    });
}

#[test]
fn env_files_give_the_password_that_python_dotenv_reads() {
    let (machine, server) = (Machine::new(), Server::shared());
    server.sql("CREATE DATABASE IF NOT EXISTS from_env");
    machine
        .write("wasmhook.toml", "[databases.from_env]\nenv_prefix = 'CLAUDE_DB_'")
        .probe("p", "[grants.db.from_env]", "");
    let values = [
        "pa$word",
        "a b # note",
        "a#b",
        "#ab",
        " # none",
        "'a # b' # note",
        r#""q\"\\n\t$x\z""#,
        r"'it\'s\n'",
        "${A}-${NOPE:-d}-${A:x}",
        "'${A}'",
        "\"two\r\nlines\"",
        "é'\"",
    ];
    for (index, value) in values.into_iter().enumerate() {
        let account = format!(
            "CLAUDE_DB_USER = env{index}\r\nCLAUDE_DB_HOST=127.0.0.1\r\nCLAUDE_DB_PORT='{}'",
            server.port
        );
        machine.write(
            ".env",
            format!("\u{feff}# team\r\nA=1\r\nnot a line\r\n{account}\r\nexport CLAUDE_DB_PASSWORD={value}\r\n"),
        );
        let read = "import dotenv; print(dotenv.dotenv_values('.wasmhook/.env')['CLAUDE_DB_PASSWORD'].encode().hex())";
        let password = hex::decode(
            Ran::start(machine.command("python").args(["-c", read]), b"")
                .exits(0)
                .stdout
                .trim(),
        )
        .unwrap();
        let literal = String::from_utf8(password)
            .unwrap()
            .replace('\\', "\\\\")
            .replace('\'', "''");
        server.sql(&["localhost", "127.0.0.1"].map(|host| format!("CREATE USER env{index}@'{host}' IDENTIFIED BY '{literal}'; GRANT SELECT ON from_env.* TO env{index}@'{host}';")).concat());
        assert_eq!(db(&machine, "query", &["SELECT 1"])["error"], Value::Null, "{value}");
    }
    let error = db(
        machine.write(".env", "\nCLAUDE_DB_PASSWORD=\"hunter2"),
        "query",
        &["SELECT 1"],
    )["error"]
        .to_string();
    assert!(error.contains(".env, line 2") && !error.contains("hunter2"), "{error}");
}

#[test]
fn the_environment_wins_over_the_directorys_env_and_that_over_the_users() {
    let machine = on_server("").0;
    let (users, right) = (machine.home.join(".config/wasmhook/.env"), machine.read(".env"));
    machine.remove(".env").write(users.to_str().unwrap(), right);
    assert_eq!(db(&machine, "query", &["SELECT 1"])["status"], "success");
    assert_eq!(
        db(machine.write(".env", "DB_PASSWORD=wrong"), "query", &["SELECT 1"])["status"],
        "error"
    );
    Ran::start(
        machine
            .command(BINARY)
            .args(["db", "query", "--dir", ".wasmhook", "--policy", "p", "SELECT 1"])
            .env("DB_PASSWORD", PASSWORD),
        b"",
    )
    .exits(0);
}

#[test]
fn a_directory_that_was_only_found_connects_to_nothing() {
    let (machine, query) = (on_server("").0, ["db", "query", "--policy", "p", "SELECT 1"]);
    machine
        .cli(&query)
        .exits(1)
        .says("connects to no database")
        .says("using ");
    machine.run(&bash("ls"));
    machine.cli(&query).exits(0);
}

#[test]
fn an_env_file_that_is_a_named_pipe_is_read_once_and_inside_the_deadline() {
    let machine = on_server("").0;
    let text = format!("\u{feff}{}", machine.read(".env"));
    machine.remove(".env").sh("mkfifo .wasmhook/.env");
    let lookup = "{ query = ['SELECT 1', []] }";
    machine.probe("p", &grants(), lookup).probe("q", &grants(), lookup);
    std::thread::scope(|scope| {
        scope.spawn(|| machine.write(".env", &text));
        machine.run(&bash("ls")).is_silent();
    });
    assert_eq!(machine.shown(), json!([[[1]], [[1]]]));

    // With no writer, the lookups fail by themselves, and another policy's denial stands.
    let hurried = "[limits]\ntimeout = '1s'";
    machine.probe("z", hurried, "{ deny = 'Not now.' }");
    machine.run(&bash("ls")).exits(2).says("Not now.");
    assert_has(
        &machine.last("db")["error"].to_string(),
        "nothing filled and closed it within",
    );
    let mut with_password = machine.command(BINARY);
    with_password
        .args(["db", "query", "--policy", "p", "SELECT 1"])
        .env("DB_PASSWORD", PASSWORD);
    Ran::start(&mut with_password, b"").exits(0);
}

#[test]
fn url_env_names_a_variable_that_no_policy_reads_and_whose_server_is_trusted() {
    let (machine, schema) = on_server("");
    let encoded = percent_encoding::utf8_percent_encode(PASSWORD, percent_encoding::NON_ALPHANUMERIC);
    let url = format!("mysql://hooks:{encoded}@localhost:{}/{schema}", Server::shared().port);
    let error_with =
        |env_file: &str| db(machine.write(".env", env_file), "query", &["SELECT NOW()"])["error"].to_string();
    machine.write("wasmhook.toml", "[databases.ki_dev]\nurl_env = 'DATABASE_URL'");
    assert_has(&error_with(""), "the variable DATABASE_URL is not set");
    let unknown = error_with("DATABASE_URL=redis://:hunter2@localhost");
    assert!(unknown.contains("the URL in DATABASE_URL must be") && !unknown.contains("hunter2"));
    assert_eq!(error_with(&format!("DATABASE_URL={url}")), "null");

    let shown = machine.cli(&["trust"]).exits(0).says("mysql://hooks@localhost").stdout;
    assert!(!shown.contains(&encoded.to_string()), "{shown}");
    let toml = "grants.env = ['DATABASE_URL']";
    machine.probe("p", toml, "{ env = 'DATABASE_URL' }").trust();
    machine.run(&bash("ls")).says("secret");
}

#[test]
fn a_table_may_be_named_with_the_databases_own_schema_and_no_other() {
    let ((server, schema), (_, neighbour)) = (on_server(""), on_server(""));
    let fixture = Machine::new();
    fixture.with_completion_guard().probe("p", &grants(), "");
    for (machine, own) in [(&server, &*schema), (&on_file(), "main"), (&fixture, "ki_dev")] {
        let sql = |schema| format!("SELECT {schema}.task_results.task_id FROM {schema}.task_results");
        assert_eq!(db(machine, "query", &[&sql(own)])["data"], json!([{ "task_id": 425 }]));
        let refused = db(machine, "query", &[&sql(&neighbour)]);
        assert_eq!(refused["status"], "denied");
        assert_has(&refused["error"].to_string(), "is not the database's own schema");
    }
}
