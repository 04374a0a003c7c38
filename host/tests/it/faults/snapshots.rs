//! Snapshots and `wasmhook undo`. What is called saved comes back as it was. `undo.rs` kills the hook that saves.

use std::fs;

use super::harm::*;
use super::{PATIENT, SLOW};
use crate::support::*;

const REMOVE: &str = "rm -rf notes/work";
/// A killed `undo` may leave a draft of one file beside it.
const DIGESTS: &str = "find notes/work -type f ! -name '.tmp*' -exec sha256sum {} + | sort | sha256sum";

/// A guarded project with this many files of unsaved work.
fn with_work(count: usize, bytes_each: usize) -> Machine {
    let machine = Machine::guarded_in("clean");
    machine.write("wasmhook.toml", PATIENT);
    for guard in ["shell-guard.toml", "file-guard.toml"] {
        machine.write(guard, machine.read(guard) + SLOW);
    }
    for number in 0..count {
        let text = format!("{number:07}\n").repeat(bytes_each / 8);
        machine.write(&format!("../notes/work/{number}"), text);
    }
    machine
}

/// Gives the snapshot's id.
#[track_caller]
fn saved(ran: Ran) -> String {
    let told = ran.exits(0).message();
    told.rsplit_once("wasmhook undo ").expect(&told).1[..10].into()
}

#[test]
fn a_damaged_snapshot_is_never_put_back() {
    let machine = with_work(3, 200);
    let id = saved(machine.run_long(&bash(REMOVE)));
    machine.sh(REMOVE);
    let path = only_file(&machine, "snapshots");
    let whole = fs::read(&path).unwrap();
    let mut copies = damaged_copies(&whole, scale(20, 1000));
    copies.extend([misspelt(&whole, "0000001\n"), misspelt(&whole, "work/1")]);
    for damaged in copies {
        fs::write(&path, damaged).unwrap();
        let ran = machine.cli(&["undo", &id]).exits(1);
        assert!(
            ran.stderr.contains("damaged") || ran.stderr.contains("later format"),
            "{ran:?}"
        );
        assert!(files(&machine.project.join("notes")).is_empty());
    }
}

#[test]
fn a_snapshot_is_kept_and_is_the_newest_after_the_clock_is_set_back() {
    let machine = with_work(3, 200);
    let before = machine.sh(DIGESTS).stdout;
    machine.sh(
        "mkdir -p ~/.local/state/wasmhook/snapshots; cd ~/.local/state/wasmhook/snapshots
        truncate -s 2G 1.snapshot; touch -d '+1 day' 1.snapshot",
    );
    saved(machine.run_long(&bash(REMOVE)));
    machine.sh(&format!("{REMOVE}; wasmhook undo"));
    assert_eq!(machine.sh(DIGESTS).stdout, before);
}

#[test]
fn an_undo_that_is_killed_can_be_run_again() {
    let machine = with_work(40, 40_000);
    let before = machine.sh(DIGESTS).stdout;
    let id = saved(machine.run_long(&bash(REMOVE)));
    machine.sh(REMOVE);
    let undo = ["undo", &id];
    for moment in moments_during(|| _ = machine.cli(&undo).exits(0), scale(4, 40)) {
        let newer = format!("written before {moment:?}");
        machine.sh(REMOVE);
        machine.write("../notes/work/7", &newer);
        kill_after(&machine, &undo, moment);
        machine.cli(&undo).exits(0);
        assert_eq!(machine.sh(DIGESTS).stdout, before);
        // What was in the way is saved too.
        machine.sh(&format!("grep -q '{newer}' ~/.local/state/wasmhook/snapshots/*"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn wherever_the_disk_fills_up_the_command_is_refused_or_the_work_is_saved() {
    use super::small_disk::{NO_SPACE, SmallDisk};

    let machine = with_work(4, 10_000);
    let before = machine.sh(DIGESTS).stdout;
    let disk = SmallDisk::at(&machine, &state_folder(&machine));
    for free in (0..100).step_by(scale(20, 4)) {
        disk.leave_free(free);
        let ran = disk.run(&bash(REMOVE));
        if ran.code == 0 {
            assert!(free > 0);
            break;
        }
        ran.exits(2).says(NO_SPACE);
        disk.sh("wasmhook undo --list").exits(0).says("no snapshots");
    }
    disk.leave_free(0);
    disk.sh(&format!("{REMOVE}; wasmhook undo")).exits(0);
    assert_eq!(machine.sh(DIGESTS).stdout, before);
}

#[cfg(target_os = "linux")]
#[test]
fn an_undo_onto_a_full_disk_leaves_no_half_file_and_can_be_run_again() {
    use super::small_disk::{NO_SPACE, SmallDisk};

    let machine = with_work(4, 40_000);
    let before = machine.sh(DIGESTS).stdout;
    saved(machine.run_long(&bash(REMOVE)));
    machine.sh(REMOVE);
    let disk = SmallDisk::at(&machine, &machine.project.join("notes"));
    disk.leave_free(60);
    disk.sh("wasmhook undo").exits(1).says(NO_SPACE);
    assert_eq!(disk.sh("find notes/work -type f -printf '%s\\n'").stdout, "40000\n");
    disk.make_room();
    disk.sh("wasmhook undo").exits(0);
    assert_eq!(disk.sh(DIGESTS).stdout, before);
}

/// A fifth of them are staged too.
#[test]
fn a_snapshot_of_many_files_comes_back_whole() {
    let machine = with_work(scale(200, 5000), scale(1000, 20_000));
    machine.sh("git add notes/work/*[05]");
    let describe = format!("{DIGESTS}; git ls-files --stage | sha256sum");
    let before = machine.sh(&describe).stdout;
    let remove = format!("git rm -rfq notes/work; {REMOVE}");
    saved(machine.run_long(&bash(&remove)));
    machine.sh(&format!("{remove}; wasmhook undo"));
    assert_eq!(machine.sh(&describe).stdout, before);
}

#[test]
fn work_far_past_a_limit_is_refused_with_the_cause() {
    let machine = with_work(1, 8);
    machine.sh("truncate -s 2560M notes/work/video");
    machine.run_long(&bash(REMOVE)).exits(2).says("at most 256 MiB");
    let count = scale(10_001, 100_000);
    machine.sh(&format!("cd notes/work; rm video; seq {count} | xargs touch"));
    machine.run_long(&bash(REMOVE)).exits(2).says("at most 10,000 files");
    assert!(files(&state_folder(&machine).join("snapshots")).is_empty());
}
