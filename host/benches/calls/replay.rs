//! Replaying recorded calls, against making them again.

use std::time::Instant;

use serde_json::Value;

use crate::measure::Case;
use crate::support::*;

/// The machine has completion-guard on a database.
pub fn compare(machine: &Machine) {
    machine
        .write(
            "wasmhook.toml",
            machine.read("wasmhook.toml") + "[audit]\nrecord = true",
        )
        .cli(&["check"])
        .exits(0);
    let mut run = Case::new("run", machine.hook(), &complete(9), 2);
    let mut command = machine.command(BINARY);
    command.args(["replay", "completion-guard"]);
    let replay = Case::new("replay", command, &Value::Null, 0);
    let mut through_run: f64 = (0..1000).map(|_| run.run()).sum();
    let early = replay.peak();
    through_run += (0..9000).map(|_| run.run()).sum::<f64>();
    let started = Instant::now();
    machine
        .cli(&["replay", "completion-guard"])
        .says("10000 calls: 10000 unchanged");
    let ratio = through_run / (started.elapsed().as_secs_f64() * 1000.0);
    println!(
        "10,000 calls replay {ratio:.1} times faster than through `run`, in {:.1} MiB (1,000 calls: {early:.1}).",
        replay.peak()
    );
}
