//! After a connection has timed out, calls fail at once. The tests count connections, and time nothing.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::databases::db;
use crate::support::relay::Relay;
use crate::support::server::Server;
use crate::support::web::{TOKEN, Web, endpoint};
use crate::support::*;

fn breaker_file(machine: &Machine) -> PathBuf {
    let mut found = files(&machine.home.join(".local/state/wasmhook/breakers"));
    assert_eq!(found.len(), 1);
    found.remove(0)
}

/// Moves the next try to this many milliseconds from now, and gives the length of the pause.
fn set_next_try(machine: &Machine, in_ms: i64) -> Value {
    let file = breaker_file(machine);
    let mut outage: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    outage["nextTry"] = json!(wasmhook::util::clock::now() as i64 + in_ms);
    fs::write(&file, outage.to_string()).unwrap();
    outage["pauseMs"].clone()
}

/// So that a slow machine does not outlast the pause.
fn hold_open(machine: &Machine) -> Value {
    set_next_try(machine, 59_000)
}

/// completion-guard, with a database that has gone mute.
fn away_from_the_vpn() -> (Machine, Relay) {
    let (machine, server) = (Machine::new(), Server::shared());
    server.attach(machine.copy(&["completion-guard.toml"]), "connect_timeout = '700ms'");
    let relay = Relay::to(server.port);
    relay.put_before(server.port, &machine).set_mute(true);
    (machine, relay)
}

#[test]
fn calls_fail_alike_with_no_connection_and_one_tries_again_less_and_less_often() {
    let (machine, relay) = away_from_the_vpn();
    let failure = json!({ "cause": "error", "gate": "not_block_mode", "timedOut": false });
    machine.run(&complete(9)).exits(0).says("no answer within 700ms");
    assert_fields(&machine.last("decision"), failure.clone());
    assert_eq!(hold_open(&machine), 5000);
    machine
        .run(&complete(9))
        .exits(0)
        .says("no answer within 700ms on an earlier call; the next try is in");
    assert_fields(&machine.last("decision"), failure);
    let blocking = machine.read("completion-guard.toml").replace("\"continue\"", "'block'");
    machine.write("completion-guard.toml", blocking);
    machine.run(&complete(425)).exits(2).says("no answer within 700ms");
    assert_eq!(relay.connections(), 1);

    set_next_try(&machine, -1);
    in_parallel(4, |id| machine.run(&complete(id as i64 + 1)).exits(2));
    assert_eq!((relay.connections(), hold_open(&machine)), (2, json!(10_000)));

    relay.set_mute(false);
    set_next_try(&machine, -1);
    machine.run(&complete(425)).is_silent();
    machine.run(&complete(425)).is_silent();
}

#[test]
fn doctor_and_db_always_try_and_an_answer_closes_the_breaker() {
    let (machine, relay) = away_from_the_vpn();
    machine.probe("p", "[grants.db.ki_dev]", "").run(&complete(9)).exits(0);
    hold_open(&machine);
    machine.cli(&["doctor"]).says("no answer within 700ms");
    assert_eq!(db(&machine, "query", &["SELECT 1"])["status"], "error");
    assert_eq!(relay.connections(), 3);
    relay.set_mute(false);
    machine.cli(&["doctor"]).says("ki_dev answers");
    machine.run(&complete(9)).exits(2).says("no result");
}

#[test]
fn a_policy_whose_own_timeout_ends_first_stays_timed_out() {
    let (machine, relay) = away_from_the_vpn();
    let toml = machine.read("completion-guard.toml");
    machine.write("completion-guard.toml", format!("limits.timeout = '600ms'\n{toml}"));
    for _ in 0..2 {
        machine
            .run(&complete(9))
            .exits(0)
            .says("timed out waiting for a database");
        assert_fields(
            &machine.last("decision"),
            json!({ "cause": "timeout", "timedOut": true }),
        );
        hold_open(&machine);
    }
    assert_eq!(relay.connections(), 1);
}

#[test]
fn a_damaged_or_later_file_keeps_no_call_from_trying() {
    let (machine, relay) = away_from_the_vpn();
    machine.run(&complete(9)).exits(0);
    relay.set_mute(false);
    hold_open(&machine);
    let file = breaker_file(&machine);
    let later = fs::read_to_string(&file).unwrap().replace("\"v\":1", "\"v\":2");
    for text in ["", "{\"v\":1,", &later] {
        fs::write(&file, text).unwrap();
        machine.run(&complete(9)).exits(2).says("no result");
    }
}

fn get(machine: &Machine, path: &str) -> Ran {
    let toml = "limits.timeout = '1s'\ngrants.http.tracker.get = ['issues/*']";
    let step = format!("{{ http = ['GET', 'tracker', '{path}'] }}");
    machine.probe("p", toml, &step).trust().run(&bash("ls"))
}

fn with_endpoint(url: &str) -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", endpoint(url))
        .write(".env", format!("TRACKER_TOKEN={TOKEN}"));
    machine
}

#[test]
fn an_endpoint_that_makes_no_connection_is_left_out_for_every_path() {
    let relay = Relay::to(Web::tracker().port);
    relay.set_mute(true);
    let machine = with_endpoint(&format!("https://localhost:{}/api/", relay.port));
    get(&machine, "issues/SHOP-1").says("timed out after");
    hold_open(&machine);
    get(&machine, "issues/SHOP-2").says("timed out on an earlier call; the next try is in");
    assert_fields(
        &machine.last("decision"),
        json!({ "cause": "timeout", "timedOut": true }),
    );
    assert_eq!(relay.connections(), 1);
}

#[test]
fn a_late_answer_holds_back_only_the_same_request() {
    let relay = Relay::to(Web::tracker().port);
    let machine = with_endpoint(&format!("http://127.0.0.1:{}/api/", relay.port));
    relay.set_mute(true);
    get(&machine, "issues/SHOP-1").says("timed out after");
    hold_open(&machine);
    relay.set_mute(false);
    get(&machine, "issues/SHOP-1").says("timed out on an earlier call");
    get(&machine, "issues/SHOP-2").is_silent();
    assert_eq!(relay.connections(), 2);

    set_next_try(&machine, -1);
    get(&machine, "issues/SHOP-1").is_silent();
    get(&machine, "issues/SHOP-1").is_silent();
}
