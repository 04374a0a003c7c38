//! `wasmhook sync` and the store of sources. A call runs one whole revision, or says why it runs none.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::harm::*;
use super::{PATIENT, SLOW};
use crate::support::entries::{NO_NPM, hinted};
use crate::support::upstream::Upstream;
use crate::support::*;

const UPDATE: [&str; 2] = ["sync", "--update"];

fn following(upstream: &Upstream) -> Machine {
    Machine::following(&format!("{PATIENT}{}", upstream.table("main")))
}

/// A source that refuses npm, and has a file that is no policy.
fn refusing_npm() -> Upstream {
    let upstream = Upstream::new();
    upstream
        .machine
        .write("team.toml", format!("{NO_NPM}{SLOW}"))
        .write("scripts/check", "echo checked\n");
    upstream.commit();
    upstream
}

#[track_caller]
fn assert_refuses_npm(machine: &Machine) {
    machine.run_long(&bash("npm ci")).exits(2).says("Use pnpm.");
}

/// The files below one of the folders in the source's store.
fn stored(machine: &Machine, folder: &str) -> Vec<PathBuf> {
    let mut found = files(&state_folder(machine).join("sources"));
    found.retain(|path| path.to_str().unwrap().contains(&format!("/company/{folder}/")));
    found
}

fn in_revision(machine: &Machine, name: &str) -> PathBuf {
    let mut found = stored(machine, "revisions").into_iter();
    found.find(|path| path.ends_with(name)).expect(name)
}

#[test]
fn a_kill_during_an_update_leaves_the_old_revision_or_the_new() {
    let upstream = Upstream::at_v1();
    let machine = following(&upstream);
    upstream.release("v2");
    let moments = moments_during(|| _ = machine.cli(&UPDATE).exits(0), scale(4, 50));
    for (round, moment) in moments.into_iter().enumerate() {
        let [old, new] = [2, 3].map(|offset| format!("v{}", round + offset));
        upstream.release(&new);
        kill_after(&machine, &UPDATE, moment);
        let running = machine.running_version();
        assert!(running == old || running == new, "{running}");
        machine.cli(&UPDATE).exits(0);
        assert_eq!(machine.running_version(), new);
    }
}

#[test]
fn a_kill_during_the_first_fetch_is_mended_by_the_next() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    let forget = || machine.sh("rm -r ~/.local/state/wasmhook/sources .wasmhook/wasmhook.lock");
    forget();
    let moments = moments_during(|| _ = machine.cli(&["sync"]).exits(0), scale(4, 50));
    for (round, moment) in moments.into_iter().enumerate() {
        forget();
        kill_after(&machine, &["sync"], moment);
        let ran = machine.run_long(&with(bash("npm ci"), json!({ "session_id": round.to_string() })));
        match ran.code {
            2 => ran.says("Use pnpm."),
            _ => ran.exits(0).says("has not been fetched"),
        };
        machine.cli(&["sync"]).exits(0);
        assert_refuses_npm(&machine);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn wherever_the_disk_fills_up_the_old_revision_runs_and_the_cause_is_named() {
    use super::small_disk::{NO_SPACE, SmallDisk};

    let upstream = refusing_npm();
    let machine = following(&upstream);
    let mut rng = fastrand::Rng::with_seed(7);
    let noise: Vec<u8> = (0..40_000).map(|_| rng.u8(..)).collect();
    let new_rules = format!("{NO_NPM}{SLOW}").replace("pnpm", "yarn");
    upstream.machine.write("noise", noise).write("team.toml", new_rules);
    upstream.commit();

    let disk = SmallDisk::at(&machine, &state_folder(&machine));
    for free in (0..400).step_by(scale(12, 4)) {
        disk.leave_free(free);
        let synced = disk.sh("wasmhook sync --update");
        if synced.code == 0 {
            assert!(free > 0);
            break;
        }
        synced.exits(1).says(NO_SPACE);
        disk.run(&bash("npm ci")).exits(2).says("Use pnpm.");
    }
    disk.run(&bash("npm ci")).exits(2).says("Use yarn.");
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_killed_sync_has_left_does_not_keep_the_disk_full() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    upstream.machine.write("zeros", vec![0; 500_000]);
    upstream.commit();
    let disk = super::small_disk::SmallDisk::at(&machine, &state_folder(&machine));
    disk.sh("cd ~/.local/state/wasmhook/sources/*/company/revisions; mkdir .left; head -c 1M /dev/zero >.left/a")
        .exits(0);
    disk.leave_free(200);
    disk.sh("wasmhook sync --update").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_lock_file_that_cannot_be_written_stays_whole_and_in_force() {
    use super::small_disk::{NO_SPACE, SmallDisk};

    let upstream = Upstream::at_v1();
    let machine = following(&upstream);
    upstream.release("v2");
    let disk = SmallDisk::at(&machine, &machine.dir);
    disk.leave_free(0);
    disk.sh("wasmhook sync --update").exits(1).says(NO_SPACE);
    disk.run(&bash("ls")).exits(0).says("a=v1").says("b=v1");
    disk.make_room();
    disk.sh("wasmhook sync --update").exits(0);
    disk.run(&bash("ls")).exits(0).says("a=v2").says("b=v2");
}

#[test]
fn a_damaged_revision_is_never_run_and_sync_mends_it() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    for name in ["team.toml", ".wasmhook-revision", "scripts/check"] {
        let path = in_revision(&machine, name);
        let whole = fs::read(&path).unwrap();
        for damaged in damaged_copies(&whole, scale(0, 20)) {
            fs::write(&path, &damaged).unwrap();
            machine.run_long(&bash("npm ci")).exits(2);
            machine.cli(&["sync"]).exits(0);
            assert_refuses_npm(&machine);
            assert_eq!(fs::read(in_revision(&machine, "check")).unwrap(), b"echo checked\n");
        }
    }
}

#[test]
fn a_policy_that_is_lost_or_changed_blocks_until_a_session_has_mended_it() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    let path = in_revision(&machine, "team.toml");
    let changed = misspelt(&fs::read(&path).unwrap(), "npm'\ndeny");
    for left in [None, Some(changed)] {
        match left {
            Some(bytes) => fs::write(&path, bytes).unwrap(),
            None => fs::remove_file(&path).unwrap(),
        }
        let ran = machine.run_long(&bash("npm ci")).exits(2);
        ran.says("team.toml is missing or damaged").says("wasmhook sync");
        machine.start_session("s1");
        assert_refuses_npm(&machine);
    }
}

#[test]
fn a_damaged_revision_can_be_paused_when_it_cannot_be_fetched() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    fs::remove_file(in_revision(&machine, "team.toml")).unwrap();
    let told = machine.run_long(&bash("ls")).exits(2).message();
    machine.sh(&hinted(&told, "wasmhook pause"));
    machine.run_long(&bash("ls")).exits(0);
}

#[test]
fn rows_in_a_sources_own_database_are_not_taken_for_damage() {
    let upstream = refusing_npm();
    upstream.machine.write("ops.db", "");
    upstream.commit();
    let machine = following(&upstream);
    let open = || rusqlite::Connection::open(in_revision(&machine, "ops.db")).unwrap();
    open().execute_batch("CREATE TABLE t AS SELECT 7 AS n").unwrap();
    machine.cli(&["sync"]).exits(0);
    assert_eq!(open().query_row("SELECT n FROM t", [], |row| row.get(0)), Ok(7));
}

#[test]
fn a_store_that_comes_back_from_a_backup_is_not_taken_for_damaged() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    machine.sh("find ~/.local/state -exec touch -d '1 day ago' {} +");
    assert_refuses_npm(&machine);
}

#[test]
fn a_damaged_repository_is_fetched_anew() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    for path in stored(&machine, "git") {
        let whole = fs::read(&path).unwrap();
        let mut copies = damaged_copies(&whole, 3);
        copies.truncate(scale(1, copies.len()));
        for damaged in copies {
            // Git's objects are read-only.
            fs::remove_file(&path).unwrap();
            fs::write(&path, damaged).unwrap();
            machine.sh("rm -r ~/.local/state/wasmhook/sources/*/company/revisions");
            machine.cli(&["sync"]).exits(0);
            assert_refuses_npm(&machine);
        }
    }
}

#[test]
fn a_damaged_status_or_lock_file_leaves_the_revision_running() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    for path in [stored(&machine, "status").remove(0), machine.dir.join("wasmhook.lock")] {
        let whole = fs::read(&path).unwrap();
        for damaged in damaged_copies(&whole, scale(3, 100)) {
            fs::write(&path, damaged).unwrap();
            assert_refuses_npm(&machine);
        }
        fs::remove_file(path).unwrap();
        machine.cli(&["sync"]).exits(0);
    }
}

#[test]
fn a_later_status_or_revision_is_named_and_left_alone() {
    let upstream = refusing_npm();
    let machine = following(&upstream);
    let status = stored(&machine, "status").remove(0);
    for path in [status, in_revision(&machine, ".wasmhook-revision")] {
        let whole = fs::read(&path).unwrap();
        let later = LaterFile::at(&path);
        machine.start_session("s1");
        machine.run_long(&bash("npm ci")).exits(2);
        machine.cli(&["sync"]).exits(1).says("later format; upgrade wasmhook");
        later.assert_untouched();
        fs::write(path, whole).unwrap();
    }
}

#[test]
fn every_policy_of_a_large_source_judges() {
    let (upstream, policies) = (Upstream::new(), scale(20, 200));
    for number in 0..policies {
        let rules = NO_NPM.replace("'npm'", &format!("'tool{number}'"));
        upstream.machine.write(&format!("p{number}.toml"), rules + SLOW);
    }
    // At full size, it has as many files as a source may.
    for number in 0..scale(40, 1800) {
        upstream.machine.write(&format!("docs/{number}"), number.to_string());
    }
    upstream.commit();
    let machine = following(&upstream);
    let last = policies - 1;
    let ran = machine.run_long(&bash(&format!("tool{last}"))).exits(2);
    ran.says(&format!("[company/p{last}] Use pnpm."));
    assert_eq!(machine.records("decision").len(), policies);
}
