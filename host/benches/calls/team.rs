//! What a source and forwarding add to a call, and how long forwarding and a report take.

use std::time::Instant;

use serde_json::json;

use crate::measure::{Case, interleave, wait_for_stamps_to_settle};
use crate::support::entries::NO_NPM;
use crate::support::logs::{DAY, Refusal, time_ago};
use crate::support::postgres::Postgres;
use crate::support::relay::Relay;
use crate::support::server::{Server, free_port, point_at};
use crate::support::upstream::Upstream;
use crate::support::*;

const FORWARD: &str = "[audit]\nforward = 'ki_dev'\n";
const RECORDS: usize = 1_000_000;

pub fn measure() {
    compare_calls();
    time_a_large_log();
}

/// Each call is refused, so each leaves records to send.
fn compare_calls() {
    let [plain, up, refusing, silent] = [(); 4].map(|()| Machine::new());
    let server = Server::shared();
    server.attach(&up, FORWARD);
    up.trust().cli(&["forward", "--init"]).exits(0);
    let relay = Relay::to(server.port);
    for (machine, port) in [(&refusing, free_port()), (&silent, relay.set_mute(true).port)] {
        point_at(machine, &format!("mysql://hooks@127.0.0.1:{port}/ops"), FORWARD);
    }
    for machine in [&plain, &up, &refusing, &silent] {
        machine.write("tools.toml", NO_NPM).trust();
    }
    let upstream = Upstream::new();
    upstream.machine.write("tools.toml", NO_NPM);
    upstream.commit();
    let following = Machine::following(&upstream.signed_table("main"));

    let mut cases = Vec::new();
    for (name, machine) in [
        ("with one policy of its own", &plain),
        ("with that policy from a signed source", &following),
        ("forwarding to a database that is up", &up),
        ("forwarding to one that refuses connections", &refusing),
        ("forwarding to one that never answers", &silent),
    ] {
        machine.cli(&["check"]).exits(0);
        cases.push(Case::new(name, machine.hook(), &bash("npm ci"), 2));
    }
    wait_for_stamps_to_settle();
    interleave(&mut cases, 1000);
    println!("\n| A refused call | Median, ms | 99th, ms | Against the first |\n|---|---|---|---|");
    for case in &cases {
        let (median, p99) = (case.percentile(50), case.percentile(99));
        let ratio = median / cases[0].percentile(50);
        println!("| {} | {median:.2} | {p99:.2} | {ratio:.2} |", case.name);
    }
}

/// Forty machines have refused half a million calls in thirty days.
fn time_a_large_log() {
    let machine = Machine::new();
    let refusal = Refusal::on(&machine);
    Postgres::shared().attach(&machine, FORWARD);
    machine.trust();
    let calls = RECORDS / 2;
    machine.append_records((0..calls).flat_map(|number| {
        let time = time_ago(DAY.mul_f64(30.0 * (1.0 - number as f64 / calls as f64)));
        let of_call = json!({ "user": format!("user{}", number % 40), "host": format!("host{}", number % 40) });
        refusal.copy(
            number,
            &time,
            of_call,
            json!({ "rule": format!("rule{}", number % 200) }),
        )
    }));

    println!("\n| A million records | Seconds | Peak, MiB |\n|---|---|---|");
    for command in [
        "forward --init",
        "report -o report.html",
        "report -o report.html --from ki_dev",
        "stats --by user --from ki_dev",
    ] {
        let started = Instant::now();
        let timed = machine.sh(&format!("/usr/bin/time -f %M wasmhook {command}"));
        let peak = timed.stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0;
        println!("| `{command}` | {:.1} | {peak:.1} |", started.elapsed().as_secs_f64());
    }
    let size = machine.read("../report.html").len() as f64 / f64::from(1 << 20);
    let opened_in = &machine.browse("report.html", "")["openedInMs"];
    println!("\nThe page has {size:.1} MiB, and Chromium shows it in {opened_in} ms.");
}
