//! `wasmhook trust` and its records. No fault gives a consent that the person has not given.

use std::fs;

use serde_json::{Value, json};

use super::harm::*;
use super::{PATIENT, SLOW};
use crate::support::entries::{Entry, NO_NPM};
use crate::support::*;

const NOT_TRUSTED: &str = "this project is not trusted";

/// A trusted project that refuses npm.
fn shop() -> Machine {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("wasmhook.toml", PATIENT)
        .write("team.toml", format!("{NO_NPM}{SLOW}"));
    machine
}

/// In a session of its own, so that no notice is left out as a repeat.
fn npm(session: usize) -> Value {
    with(bash("npm ci"), json!({ "session_id": session.to_string() }))
}

/// Gives the policy `p` a program that has not been trusted yet.
fn add_grant(machine: &Machine, number: usize) {
    let toml = format!("grants.run.job = 'touch ran-{number}'\n{SLOW}");
    machine.probe("p", &toml, "{ run = ['job', [], ''] }");
}

/// Whether the call has run that program. If not, it has said why, and either way the earlier trust holds.
#[track_caller]
fn was_granted(machine: &Machine, number: usize, ran: Ran) -> bool {
    let ran = ran.exits(2).says("Use pnpm.");
    let has_run = machine.project.join(format!("ran-{number}")).exists();
    assert_ne!(has_run, ran.message().contains("may not yet run"), "{ran:?}");
    has_run
}

#[test]
fn a_kill_leaves_the_old_trust_or_the_new() {
    let machine = shop();
    let moments = moments_during(|| _ = machine.trust(), scale(6, 100));
    for (round, moment) in moments.into_iter().enumerate() {
        add_grant(&machine, round);
        kill_after(&machine, &["trust"], moment);
        if !was_granted(&machine, round, machine.fire(Entry::User, &npm(round))) {
            let ran = machine.trust().fire(Entry::User, &npm(round));
            assert!(was_granted(&machine, round, ran));
        }
    }
}

/// A limit on the size of files kills the command in the middle of its write, which a timer would seldom hit.
#[test]
fn a_record_that_is_half_written_is_never_read() {
    let machine = shop();
    add_grant(&machine, 0);
    let long_grant = format!("grants.run.job = 'echo {}'\n{SLOW}", "a".repeat(4000));
    machine.probe("q", &long_grant, "");
    machine.sh("ulimit -c 0; ulimit -f 1; ! wasmhook trust");
    assert!(!was_granted(&machine, 0, machine.fire(Entry::User, &npm(0))));
    assert!(was_granted(&machine, 0, machine.trust().fire(Entry::User, &npm(1))));
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_trust_names_the_cause_and_can_still_be_taken_back() {
    use super::small_disk::{NO_SPACE, SmallDisk};

    let machine = shop();
    let entry = machine.entry_text(Entry::User, "PreToolUse");
    let disk = SmallDisk::at(&machine, &state_folder(&machine));
    add_grant(&machine, 0);
    disk.leave_free(0);
    disk.sh("wasmhook trust").exits(1).says(NO_SPACE);
    assert!(!was_granted(&machine, 0, disk.fire(&entry, &npm(0))));

    disk.make_room();
    disk.sh("wasmhook trust").exits(0);
    disk.leave_free(0);
    assert!(was_granted(&machine, 0, disk.fire(&entry, &npm(1))));
    disk.sh("wasmhook trust --revoke").exits(0);
    disk.fire(&entry, &npm(2)).exits(0).says(NOT_TRUSTED);
}

#[test]
fn damage_never_turns_consent_to_a_recipe_into_trust() {
    let machine = shop();
    machine.sh("wasmhook trust --revoke; wasmhook add format");
    let record = only_file(&machine, "trusted");
    let whole = fs::read(&record).unwrap();
    let mut copies = damaged_copies(&whole, scale(8, 400));
    copies.push(misspelt(&whole, "recipes_only"));
    for (round, damaged) in copies.into_iter().enumerate() {
        fs::write(&record, damaged).unwrap();
        machine.fire(Entry::User, &npm(round)).exits(0).says(NOT_TRUSTED);
    }
    machine.trust().fire(Entry::User, &npm(0)).exits(2).says("Use pnpm.");
}

#[test]
fn a_later_record_trusts_nothing_and_goes_only_when_it_is_revoked() {
    let machine = shop();
    let record = only_file(&machine, "trusted");
    let later = LaterFile::at(&record);
    machine.fire(Entry::User, &npm(0)).exits(0).says(NOT_TRUSTED);
    for command in [
        &["trust"][..],
        &["init", "--bare", "--agent", "claude"],
        &["add", "format"],
    ] {
        machine.cli(command).says("later format; upgrade wasmhook");
        later.assert_untouched();
    }
    machine.cli(&["trust", "--revoke"]).exits(0).says("no longer trusted");
    assert!(!record.exists());
}

#[test]
fn many_projects_that_are_trusted_at_once_each_keep_their_own_trust() {
    let (machine, each) = (shop(), scale(5, 250));
    let project = |number: usize| machine.home.join(format!("work/{number}"));
    in_parallel(4, |worker| {
        for number in worker * each..(worker + 1) * each {
            let dir = project(number).join(".wasmhook");
            fs::create_dir_all(&dir).unwrap();
            fs::write(dir.join("wasmhook.toml"), PATIENT).unwrap();
            fs::write(dir.join("team.toml"), format!("{NO_NPM}{SLOW}")).unwrap();
            machine.cli(&["trust", "--dir", dir.to_str().unwrap()]).exits(0);
        }
    });
    machine.sh("cd ~/work/1; wasmhook trust --revoke");
    let fire_in = |number: usize| machine.fire_in(Entry::User, &project(number), &npm(0));
    fire_in(1).exits(0).says(NOT_TRUSTED);
    for number in (0..4 * each).step_by(5) {
        fire_in(number).exits(2).says("Use pnpm.");
    }
}
