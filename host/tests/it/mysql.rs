//! What is particular to MariaDB and MySQL: their URLs, accounts and certificates.

use serde_json::Value;

use crate::databases::db;
use crate::support::relay::Relay;
use crate::support::server::{PASSWORD, Server};
use crate::support::*;

fn is_mysql() -> bool {
    std::env::var_os("MYSQL_PREFIX").is_some()
}

/// A machine whose URL has this user and these options.
fn machine_for(server: &Server, user: &str, options: &str, keys: &str) -> Machine {
    let machine = Machine::new();
    let schema = server.attach(machine.probe("p", "[grants.db.ki_dev]", ""), keys);
    let toml = machine.read("wasmhook.toml").replace("hooks@", &format!("{user}@"));
    machine.write("wasmhook.toml", toml.replace(&schema, &format!("{schema}{options}")));
    machine
}

#[track_caller]
fn check(machine: &Machine, expected_error: Option<&str>) {
    let error = &db(machine, "query", &["SELECT 1"])["error"];
    match expected_error {
        Some(text) => assert_has(error.as_str().unwrap_or_default(), text),
        None => assert_eq!(*error, Value::Null, "{}", machine.read("wasmhook.toml")),
    }
}

fn add_account(server: &Server, user: &str, requirement: &str) {
    for host in ["localhost", "127.0.0.1"] {
        server.sql(&format!(
            "CREATE USER {user}@'{host}' IDENTIFIED BY '{PASSWORD}' REQUIRE {requirement}; GRANT SELECT ON *.* TO {user}@'{host}'"
        ));
    }
}

#[test]
fn a_providers_url_turns_tls_on_and_an_account_that_needs_it_says_so() {
    let server = Server::shared();
    add_account(server, "encrypted", "SSL");
    add_account(server, "certified", "X509");
    let folder = server.folder.display();
    let identity = format!("?ssl-cert={folder}/client.pem&ssl-key={folder}/client.key");
    let ca_key = format!("tls_ca = '{folder}/ca.pem'");
    #[rustfmt::skip]
    let rows: [(&str, &str, &str, Option<&str>); 11] = [
        ("encrypted", "", "", Some("if the account requires TLS, set `tls`")),
        ("encrypted", "?ssl-mode=REQUIRED", "", None),
        ("encrypted", "?ssl-mode=PREFERRED", "", None),
        ("encrypted", "?ssl-mode=VERIFY_IDENTITY", &ca_key, None),
        ("encrypted", "?ssl-mode=VERIFY_IDENTITY", "", Some("name the server's authority in `tls_ca`")),
        ("encrypted", "?ssl-mode=VERIFY_CA", "", Some("needs that authority's file")),
        ("encrypted", "?ssl-mode=VERIFY_CA&ssl-ca=gone.pem", "", Some("gone.pem: No such file")),
        ("encrypted", "?ssl-mode=VERIFY_IDENTITY", "tls = 'encrypted'", None),
        ("encrypted", "?pool=5", "", Some("has the option `pool`")),
        ("certified", "?ssl-mode=REQUIRED", "", Some("Access denied")),
        ("certified", &identity, "", None),
    ];
    for (user, options, keys, error) in rows {
        check(&machine_for(server, user, options, keys), error);
    }
    let machine = machine_for(server, "encrypted", "", "");
    machine
        .cli(&["doctor", "--dir", ".wasmhook"])
        .says("if the account requires TLS, set `tls`");
}

#[test]
fn a_certificate_with_no_name_of_version_1_or_none_at_all() {
    let mut server = Server::start();
    let folder = server.folder.clone();
    let serve = |server: &Server, certificate: &[u8]| {
        std::fs::write(folder.join("server.pem"), certificate).unwrap();
        server.sql(if is_mysql() {
            "ALTER INSTANCE RELOAD TLS"
        } else {
            "FLUSH SSL"
        });
    };
    let with_mode = |server: &Server, mode: &str, ca: &str| {
        let keys = format!("tls = '{mode}'\ntls_ca = '{}/{ca}.pem'", folder.display());
        machine_for(server, "hooks", "", &keys)
    };
    // As the one that MySQL makes for itself.
    serve(&server, &std::fs::read(folder.join("nameless.pem")).unwrap());
    check(&with_mode(&server, "verified", "ca"), Some("tls = \"verified-ca\""));
    check(&with_mode(&server, "verified-ca", "ca"), None);
    check(&with_mode(&server, "verified-ca", "other"), Some("UnknownIssuer"));

    serve(&server, &std::fs::read(folder.join("version-1.pem")).unwrap());
    let machine = machine_for(&server, "hooks", "", "tls = 'encrypted'");
    check(&machine, Some("X.509 version 1"));
    server.stop();

    let mut server = Server::without_tls();
    check(&machine_for(&server, "hooks", "", "tls = 'preferred'"), None);
    let machine = machine_for(&server, "hooks", "", "tls = 'encrypted'");
    check(&machine, Some("does not offer TLS"));
    server.stop();
}

#[test]
fn a_refused_set_and_an_unknown_way_to_log_in_are_named() {
    let server = Server::shared();
    let plugin = if is_mysql() {
        "caching_sha2_password"
    } else {
        "mysql_native_password"
    };
    for (word, error) in [
        (
            "sql_select_limit",
            "the server refused the SET that makes a session read-only",
        ),
        (plugin, "which wasmhook lacks; change it with ALTER USER"),
    ] {
        let machine = machine_for(server, "hooks", "", "");
        Relay::misspelling(server.port, Some(word)).put_before(server.port, &machine);
        check(&machine, Some(error));
    }
}

#[test]
fn a_server_with_another_character_set_splits_a_statement_as_the_validator_did() {
    let mut server = Server::start_with("--character-set-server=gbk --loose-skip-character-set-client-handshake");
    let machine = machine_for(&server, "hooks", "", "");
    let answer = db(
        &machine,
        "query",
        &["SELECT 1 AS `中`, 2 AS `, response FROM task_results #`"],
    );
    assert_eq!(
        answer["data"],
        serde_json::json!([{ "中": 1, ", response FROM task_results #": 2 }])
    );
    server.stop();
}
