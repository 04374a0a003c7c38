//! `keep_days` in the folder that policy directories share. `LONG=1` makes the expired day 1 GB.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

fn expiring() -> Machine {
    let machine = Machine::new();
    machine.write("wasmhook.toml", "audit.keep_days = 2").probe("p", "", "");
    machine.run(&bash("ls")).is_silent();
    machine
}

/// A record of about 250 bytes.
fn record_of(dir: &Path) -> String {
    let record = json!({ "v": 1, "time": "2001-01-01T00:00:00.000Z", "call": "c", "kind": "call", "dir": dir });
    format!("{:249}\n", record.to_string())
}

fn anothers_record() -> String {
    record_of(Path::new("/blog/.wasmhook"))
}

fn write_day(machine: &Machine, day: &str, lines: &str) -> PathBuf {
    let path = machine.audit_dir().join(format!("{day}.jsonl"));
    fs::write(&path, lines).unwrap();
    path
}

/// The `/proc` folder of the worker on this machine's log.
#[cfg(target_os = "linux")]
fn worker(machine: &Machine) -> Option<PathBuf> {
    let arguments = format!("__expire\0{}\0", machine.audit_dir().display());
    let mut processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes.find(|process| fs::read_to_string(process.join("cmdline")).is_ok_and(|line| line.contains(&arguments)))
}

/// Whether it has written anything yet.
#[cfg(target_os = "linux")]
fn is_rewriting(worker: &Path) -> bool {
    !fs::read_to_string(worker.join("io")).unwrap().contains("wchar: 0\n")
}

/// A worker holds the folder's lock for as long as it lives.
fn wait_for_worker(machine: &Machine) {
    fs::File::open(machine.audit_dir()).unwrap().lock().unwrap();
}

fn call_and_wait_for_worker(machine: &Machine) {
    machine.run(&bash("ls")).is_silent();
    wait_for_worker(machine);
}

#[cfg(target_os = "linux")]
#[test]
fn a_large_shared_day_expires_behind_the_calls_and_a_kill_leaves_nothing() {
    use std::os::unix::fs::PermissionsExt;

    use rustix::process::{Pid, Signal, kill_process};

    let machine = expiring();
    let (others, groups) = (anothers_record().repeat(4), scale(40_000, 800_000));
    let whole = (record_of(&machine.dir) + &others).repeat(groups);
    let day = write_day(&machine, "2001-01-01", &whole);
    let files_before = files(&machine.audit_dir());

    machine.run(&bash("ls")).is_silent();
    // The call has ended, and its worker has not.
    eventually(|| worker(&machine).is_some());
    let worker = worker(&machine).unwrap();
    let id = Pid::from_raw(worker.file_name().unwrap().to_str().unwrap().parse().unwrap()).unwrap();
    while !is_rewriting(&worker) {
        std::thread::yield_now();
    }
    kill_process(id, Signal::STOP).unwrap();
    // No call waits for a worker, or starts a second one.
    machine.run(&bash("ls")).is_silent();
    kill_process(id, Signal::KILL).unwrap();
    wait_for_worker(&machine);
    assert_eq!(files(&machine.audit_dir()), files_before);
    assert_eq!(day.metadata().unwrap().len(), whole.len() as u64);

    call_and_wait_for_worker(&machine);
    assert!(fs::read_to_string(&day).unwrap() == others.repeat(groups));
    assert_eq!(day.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let recent = machine.cli(&["stats", "--json", "--since", "1h"]).json();
    assert_eq!(recent["policies"][0]["runs"], 4);
}

#[test]
fn one_worker_does_every_day_and_clears_up_after_an_earlier_one() {
    let machine = expiring();
    let (own, other, later) = (record_of(&machine.dir), anothers_record(), "{\"v\":2}\n");
    let mixed = write_day(&machine, "2001-01-01", &format!("{own}{other}{{\"torn\n{later}"));
    let only_anothers = write_day(&machine, "2001-01-02", &other);
    let only_own = write_day(&machine, "2001-01-03", &own);
    let leftover = machine.audit_dir().join(".tmpAb3xYz");
    fs::write(&leftover, &other).unwrap();
    let inode = only_anothers.metadata().unwrap().ino();

    call_and_wait_for_worker(&machine);
    assert_eq!(fs::read_to_string(mixed).unwrap(), other + later);
    assert_eq!(only_anothers.metadata().unwrap().ino(), inode, "it is not written anew");
    assert!(!only_own.exists() && !leftover.exists());
}

#[test]
fn a_day_that_cannot_be_removed_is_told_and_tried_again_later() {
    let machine = expiring();
    let own = record_of(&machine.dir);
    let stuck = machine.audit_dir().join("2001-01-01.jsonl");
    fs::create_dir(&stuck).unwrap();
    let next = write_day(&machine, "2001-01-02", &own);
    call_and_wait_for_worker(&machine);
    assert!(!next.exists());
    machine
        .cli(&["stats", "--since", "1h"])
        .says("could not be removed")
        .says("2001-01-01.jsonl: it is not a regular file");

    fs::remove_dir(&stuck).unwrap();
    write_day(&machine, "2001-01-01", &own);
    call_and_wait_for_worker(&machine);
    assert!(stuck.exists(), "no worker starts within the hour");
    machine.sh("touch -d '-2 hours' ~/.local/state/wasmhook/audit/.expired-*.failed");
    call_and_wait_for_worker(&machine);
    assert_eq!(files(&machine.audit_dir()).len(), 1);
}
