//! Reaching PostgreSQL: URLs, variables, sockets and TLS, with libpq's own client as the reference.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::databases::db;
use crate::support::postgres::Postgres;
use crate::support::relay::Relay;
use crate::support::server::{PASSWORD, free_port, point_at};
use crate::support::*;

const USES_TLS: &str = "SELECT ssl::int FROM own_tls";

/// With a view that says whether the connection which reads it is encrypted.
fn machine_on(server: &Postgres) -> (Machine, String) {
    let machine = Machine::new();
    let database = server.attach(machine.probe("p", "grants.db.ki_dev.read = ['own_tls']", ""), "");
    let view = "CREATE VIEW own_tls AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    server.sql(&database, &format!("{view}; GRANT SELECT ON own_tls TO PUBLIC"));
    (machine, database)
}

/// "1" with TLS, "0" without it, or the error.
fn outcome(machine: &Machine) -> String {
    let answer = db(machine, "query", &[USES_TLS]);
    match &answer["error"] {
        Value::String(error) => error.clone(),
        _ => answer["data"][0]["ssl"].to_string(),
    }
}

#[track_caller]
fn check(machine: &Machine, expected: &str) {
    let found = outcome(machine);
    let fits = if expected.len() == 1 {
        found == expected
    } else {
        found.contains(expected)
    };
    assert!(fits, "{found}\n{}", machine.read("wasmhook.toml"));
}

/// Holds psql to the same outcome.
#[track_caller]
fn check_url(server: &Postgres, machine: &Machine, url: &str, expected: &str) {
    point_at(machine, url, "");
    check(machine, expected);
    let mut psql = machine.command(server.folder.join("psql"));
    let ran = Ran::start(psql.env("PGPASSWORD", PASSWORD).args(["-XAtc", USES_TLS, url]), b"");
    let by_libpq = if expected.len() == 1 { expected } else { "" };
    assert_eq!(ran.stdout.trim(), by_libpq, "psql {url}: {}", ran.stderr);
}

#[test]
fn each_url_connects_as_it_does_for_psql() {
    let server = Postgres::shared();
    let (machine, database) = machine_on(server);
    let (folder, port) = (server.folder.display().to_string(), server.port);
    for name in ["ca.pem", "other.pem", "client.pem", "client.key"] {
        fs::copy(server.folder.join(name), machine.root.join(name)).unwrap();
    }
    #[rustfmt::skip]
    let rows = [
        ("hooks@localhost", "", "1"),
        ("hooks@localhost", "sslmode=disable", "0"),
        ("hooks@localhost", "sslmode=allow", "0"),
        ("encrypted@localhost", "sslmode=allow", "1"),
        ("encrypted@localhost", "sslmode=disable", "if the server requires TLS, set `tls`"),
        ("plain@localhost", "sslmode=prefer", "0"),
        ("plain@localhost", "sslmode=require", "no pg_hba.conf entry"),
        ("hooks@localhost", "sslmode=require&channel_binding=require&application_name=a+b&connect_timeout=9", "1"),
        ("hooks@localhost", "sslmode=disable&channel_binding=require", "channel binding"),
        ("hooks@localhost", "sslmode=require&sslrootcert=FILES/other.pem", "UnknownIssuer"),
        ("hooks@127.0.0.1", "sslmode=verify-ca&sslrootcert=FILES/ca.pem", "1"),
        ("hooks@127.0.0.1", "sslmode=verify-ca", "needs that authority's file"),
        ("hooks@127.0.0.1", "sslmode=verify-full&sslrootcert=FILES/ca.pem", "tls = \"verified-ca\""),
        ("hooks@localhost", "sslmode=verify-full&sslrootcert=FILES/ca.pem", "1"),
        ("hooks@localhost", "sslmode=verify-full&sslrootcert=FILES/gone.pem", "gone.pem: No such file"),
        ("hooks@localhost", "sslmode=verify-full", "UnknownIssuer"),
        ("certified@localhost", "sslmode=require", "requires a valid client certificate"),
        ("certified@localhost", "sslcert=FILES/client.pem&sslkey=FILES/client.key", "1"),
        ("hooks@localhost", "sslmood=require", "has the option `sslmood`"),
        ("hooks@", &format!("host={folder}&sslmode=require"), "0"),
        (&format!("hooks@{}", folder.replace('/', "%2F")), "", "0"),
    ];
    for (account, options, expected) in rows {
        let options = options.replace("FILES", machine.root.to_str().unwrap());
        check_url(
            server,
            &machine,
            &format!("postgresql://{account}:{port}/{database}?{options}"),
            expected,
        );
    }

    let url = |mode: &str| format!("postgres://hooks@localhost:{port}/{database}?sslmode={mode}");
    let default_root = machine.home.join(".postgresql/root.crt");
    for (ca, mode, expected) in [
        ("ca.pem", "verify-full", "1"),
        ("other.pem", "require", "UnknownIssuer"),
    ] {
        machine.write(
            default_root.to_str().unwrap(),
            fs::read(server.folder.join(ca)).unwrap(),
        );
        check_url(server, &machine, &url(mode), expected);
    }
}

#[test]
fn the_keys_win_over_the_url_and_variables_can_give_it_all() {
    let server = Postgres::shared();
    let (machine, database) = machine_on(server);
    let (folder, port) = (server.folder.display(), server.port);
    let as_saved = format!("\u{feff}{}", fs::read_to_string(server.folder.join("ca.pem")).unwrap());
    machine.write("ca.pem", as_saved.replace('\n', "\r\n"));
    for (keys, expected) in [
        ("tls = 'off'", "0"),
        ("tls = 'preferred'", "1"),
        ("tls = 'verified'", "UnknownIssuer"),
        ("tls = 'verified'\ntls_ca = 'ca.pem'", "1"),
        (&format!("socket = '{folder}'"), "0"),
        (&format!("socket = '{folder}/.s.PGSQL.{port}'"), "0"),
        ("driver = 'mysql'", "is not one for the driver mysql"),
    ] {
        point_at(
            &machine,
            &format!("postgres://hooks@localhost:{port}/{database}?sslmode=require"),
            keys,
        );
        check(&machine, expected);
    }

    let encoded = percent_encoding::utf8_percent_encode(PASSWORD, percent_encoding::NON_ALPHANUMERIC);
    let url = format!("postgresql+psycopg://hooks:{encoded}@localhost:{port}/{database}");
    let variables =
        format!("PGPORT={port}\nPGUSER=hooks\nPGPASSWORD='{PASSWORD}'\nPGDATABASE={database}\nPGSSLMODE=disable");
    machine.write(".env", format!("DATABASE_URL={url}\n{variables}"));
    for (keys, expected) in [
        ("url_env = 'DATABASE_URL'", "1"),
        ("env_prefix = 'PG'\ndriver = 'postgres'", "0"),
        ("env_prefix = 'PG'\ndriver = 'oracle'", "`driver` must be"),
    ] {
        check(
            machine.write("wasmhook.toml", format!("[databases.ki_dev]\n{keys}")),
            expected,
        );
    }

    machine.write("wasmhook.toml", "[databases.ki_dev]\nurl_env = 'DATABASE_URL'");
    machine.write(".env", format!("DATABASE_URL={url}?sslrootcert=system"));
    check(&machine, "UnknownIssuer");
    let mut with_our_root = machine.command(BINARY);
    with_our_root.env("SSL_CERT_FILE", server.folder.join("ca.pem"));
    Ran::start(
        with_our_root.args(["db", "query", "--dir", ".wasmhook", "--policy", "p", USES_TLS]),
        b"",
    )
    .exits(0);
}

#[test]
fn a_self_signed_certificate_one_of_version_1_and_none_at_all() {
    let mut server = Postgres::start();
    let (machine, database) = machine_on(&server);
    let folder = server.folder.display().to_string();
    let url = |options: &str| format!("postgres://hooks@localhost:{}/{database}?{options}", server.port);
    let set = |settings: &[(&str, &str)]| {
        let loaded_at = || server.sql("postgres", "SELECT pg_conf_load_time()");
        let before = loaded_at();
        for (name, value) in settings {
            server.sql(
                "postgres",
                &format!("ALTER SYSTEM SET {name} = '{}'", value.replace("FILES", &folder)),
            );
        }
        server.sql("postgres", "SELECT pg_reload_conf()");
        eventually(|| loaded_at() != before);
    };
    set(&[("ssl_cert_file", "FILES/version-1.pem")]);
    point_at(&machine, &url("sslmode=require"), "");
    check(&machine, "X.509 version 1");
    point_at(&machine, &url("sslmode=prefer"), "");
    check(&machine, "0");

    set(&[("ssl_cert_file", "FILES/ca.pem"), ("ssl_key_file", "FILES/ca.key")]);
    for (ca, expected) in [("ca", "1"), ("other", "invalid peer certificate")] {
        check_url(
            &server,
            &machine,
            &url(&format!("sslmode=verify-ca&sslrootcert={folder}/{ca}.pem")),
            expected,
        );
    }

    set(&[("ssl", "off")]);
    check_url(&server, &machine, &url(""), "0");
    check_url(&server, &machine, &url("sslmode=require"), "does not support TLS");
    server.stop();
}

#[test]
fn a_server_that_is_down_mute_or_refusing_names_the_cause() {
    let (mute, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), Postgres::shared());
    let machine = Machine::new();
    let database = server.attach(machine.copy(&["completion-guard.toml"]), "");
    let misspelling = Relay::misspelling(server.port, Some("bytea_output"));
    for (port, password, cause) in [
        (free_port(), "hunter2", "refused"),
        (mute.local_addr().unwrap().port(), "hunter2", "no answer within 900ms"),
        (server.port, "hunter2", "password authentication failed"),
        (server.pooler_port, "hunter2", "SASL authentication failed"),
        (server.port, "", "password missing"),
        (misspelling.port, PASSWORD, "the server refused the SET"),
    ] {
        let url = format!("postgres://hooks@127.0.0.1:{port}/{database}?sslmode=disable");
        point_at(&machine, &url, "connect_timeout = '900ms'");
        machine.write(".env", format!("DB_PASSWORD='{password}'"));
        let ran = machine.run(&complete(9)).exits(0).says(cause);
        assert!(
            !format!("{ran:?}").contains("hunter2") && !format!("{ran:?}").contains("set `tls`"),
            "{ran:?}"
        );
        assert_fields(
            &machine.last("decision"),
            json!({ "cause": "error", "gate": "not_block_mode" }),
        );
    }
}
