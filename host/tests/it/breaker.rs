//! After a connection has timed out, calls fail at once. The tests count connections, and time nothing.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::relay::Relay;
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
