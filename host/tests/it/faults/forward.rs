//! `wasmhook forward` and its progress file. Each record arrives exactly once. `forwarding.rs` has the servers' faults.

use std::fs;
use std::ops::Range;
use std::time::Duration;

use serde_json::json;

use super::harm::*;
use crate::support::logs::{Refusal, time_ago};
use crate::support::*;

const COUNT: &str = "wasmhook log --from ops --json | wc -l";

/// A machine with an empty log, and an empty table to forward it to.
struct Forwarding {
    machine: Machine,
    refusal: Refusal,
}

impl Forwarding {
    fn new() -> Self {
        let machine = Machine::new();
        let refusal = Refusal::on(&machine);
        let toml = "databases.ops.url = 'sqlite:db/ops.db'\naudit.forward = 'ops'";
        machine.write("wasmhook.toml", toml).trust();
        machine.sh("rm -r ~/.local/state/wasmhook/audit; mkdir .wasmhook/db; wasmhook forward --init");
        Self { machine, refusal }
    }

    /// Each call has two records.
    fn log_calls(&self, numbers: Range<usize>) {
        let now = time_ago(Duration::ZERO);
        let calls = numbers.map(|number| self.refusal.copy(number, &now, json!({}), json!({})));
        self.machine.append_records(calls.flatten());
    }
}

#[track_caller]
fn assert_has_calls(counted: Ran, calls: usize) {
    assert_eq!(counted.stdout.trim(), (2 * calls).to_string(), "{counted:?}");
}

#[test]
fn a_backlog_arrives_once_through_kill_after_kill() {
    let (forwarding, each, rounds) = (Forwarding::new(), scale(600, 2500), scale(4, 40));
    let machine = &forwarding.machine;
    forwarding.log_calls(0..each);
    let moments = moments_during(|| _ = machine.cli(&["forward"]).exits(0), rounds);
    for (round, moment) in (1..).zip(moments) {
        forwarding.log_calls(round * each..(round + 1) * each);
        kill_after(machine, &["forward"], moment);
    }
    machine.cli(&["forward"]).exits(0);
    assert_has_calls(machine.sh(COUNT), (rounds + 1) * each);
}

#[cfg(target_os = "linux")]
#[test]
fn records_leave_a_full_disk_although_no_progress_can_be_noted() {
    let forwarding = Forwarding::new();
    let machine = &forwarding.machine;
    forwarding.log_calls(0..600);
    let disk = super::small_disk::SmallDisk::at(machine, &state_folder(machine));
    disk.leave_free(0);
    for (sent, already_there) in [(1200, 0), (0, 1200)] {
        let totals = disk.sh("wasmhook forward --json").exits(0).json();
        assert_fields(&totals, json!({ "sent": sent, "alreadyThere": already_there }));
    }
    assert_has_calls(machine.sh(COUNT), 600);
}

#[cfg(target_os = "linux")]
#[test]
fn a_database_that_fills_up_gets_the_rest_later() {
    let forwarding = Forwarding::new();
    let machine = &forwarding.machine;
    forwarding.log_calls(0..1000);
    let disk = super::small_disk::SmallDisk::at(machine, &machine.dir.join("db"));
    for free in [0, 100, 600] {
        disk.leave_free(free);
        disk.sh("wasmhook forward").exits(1).says("disk is full");
    }
    disk.make_room();
    disk.sh("wasmhook forward").exits(0);
    assert_has_calls(disk.sh(COUNT), 1000);
}

#[test]
fn damaged_progress_loses_and_doubles_nothing() {
    let forwarding = Forwarding::new();
    let machine = &forwarding.machine;
    forwarding.log_calls(0..1);
    machine.cli(&["forward"]).exits(0);
    let path = only_file(machine, "audit/forwarded");
    let copies = damaged_copies(&fs::read(&path).unwrap(), scale(8, 200));
    for (round, damaged) in (1..).zip(copies) {
        fs::write(&path, damaged).unwrap();
        forwarding.log_calls(round..round + 1);
        let ran = machine.cli(&["forward"]);
        // The damage may have hit the version.
        if ran.code != 0 {
            ran.says("delete that file");
            fs::remove_file(&path).unwrap();
            machine.cli(&["forward"]).exits(0);
        }
        assert_has_calls(machine.sh(COUNT), round + 1);
    }
}

#[test]
fn later_progress_is_named_and_left_alone() {
    let forwarding = Forwarding::new();
    let machine = &forwarding.machine;
    forwarding.log_calls(0..1);
    machine.cli(&["forward"]).exits(0);
    let later = LaterFile::at(&only_file(machine, "audit/forwarded"));
    forwarding.log_calls(1..2);
    machine.cli(&["forward"]).exits(1).says("later format");
    assert_has(&machine.start_session("s1").message(), "later format");
    later.assert_untouched();
}
