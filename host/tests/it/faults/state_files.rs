//! The small files that calls keep for each other: judgements, tries at Stop, the policies as last seen, and marks.

use std::fs;

use serde_json::{Value, json};

use super::harm::*;
use super::{PATIENT, SLOW};
use crate::support::entries::{Entry, NO_NPM, event};
use crate::support::*;

const TWO_TRIES: &str =
    "module = 'builtin:rules'\nstop_tries = 2\n[[settings.rule]]\nname = 'r'\nevent = 'Stop'\ndeny = 'Not yet.'\n";

fn with_policy(machine: Machine, toml: &str) -> Machine {
    machine
        .write("wasmhook.toml", PATIENT)
        .write("team.toml", format!("{toml}{SLOW}"));
    machine
}

fn stop(is_repeat: bool) -> Value {
    with(event("Stop"), json!({ "stop_hook_active": is_repeat }))
}

#[test]
fn a_damaged_judgement_never_lets_the_second_entry_pass() {
    let machine = with_policy(Machine::new().with_both_entries("claude"), NO_NPM);
    // A judgement is good for only a few seconds, so each round makes its own.
    for round in 0..scale(6, 100) {
        machine.fire(Entry::User, &bash("npm ci")).exits(2);
        let path = only_file(&machine, "judged");
        let whole = fs::read(&path).unwrap();
        let mut copies = vec![misspelt(&whole, "denial")];
        copies.extend(damaged_copies(&whole, round));
        fs::write(&path, &copies[round]).unwrap();
        machine.fire(Entry::Project, &bash("npm ci")).exits(2).says("Use pnpm.");
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn damaged_tries_start_the_count_again_and_never_hold_the_agent_for_ever() {
    let machine = with_policy(Machine::new(), TWO_TRIES);
    machine.run(&stop(false)).exits(2);
    let path = only_file(&machine, "tries");
    let whole = fs::read(&path).unwrap();
    for damaged in damaged_copies(&whole, scale(2, 60)) {
        fs::write(&path, damaged).unwrap();
        let first = machine.run(&stop(true));
        // The damage may have hit the version.
        if first.code == 0 {
            first.says("later format");
            continue;
        }
        first.exits(2);
        machine.run(&stop(true)).exits(2);
        machine.run(&stop(true)).exits(0);
    }
}

#[test]
fn later_tries_let_the_agent_stop_with_the_cause_and_are_left_alone() {
    let machine = with_policy(Machine::new(), TWO_TRIES);
    machine.run(&stop(false)).exits(2);
    let later = LaterFile::at(&only_file(&machine, "tries"));
    assert_has(&machine.run(&stop(true)).exits(0).message(), "later format");
    later.assert_untouched();
}

#[test]
fn after_damage_to_the_policies_as_last_seen_the_next_change_is_recorded() {
    let machine = with_policy(Machine::new(), NO_NPM);
    machine.run(&bash("npm ci")).exits(2);
    let path = only_file(&machine, "seen");
    let whole = fs::read(&path).unwrap();
    for (round, damaged) in damaged_copies(&whole, 0).into_iter().enumerate() {
        fs::write(&path, damaged).unwrap();
        machine.write("team.toml", format!("{NO_NPM}{SLOW}# before {round}"));
        machine.run(&bash("npm ci")).exits(2).says("Use pnpm.");
        let known = machine.records("change").len();
        machine.write("team.toml", format!("{NO_NPM}{SLOW}# after {round}"));
        machine.run(&bash("npm ci")).exits(2);
        assert_eq!(machine.records("change").len(), known + 1);
    }
}

#[test]
fn later_policies_as_last_seen_are_named_and_left_alone() {
    let machine = with_policy(Machine::new(), NO_NPM);
    machine.run(&bash("npm ci")).exits(2);
    let later = LaterFile::at(&only_file(&machine, "seen"));
    machine.run(&bash("npm ci")).exits(2).says("Use pnpm.");
    let told = machine.start_session("s1").message();
    assert_has(&told, "changes to the policies are not recorded");
    later.assert_untouched();
}

#[test]
fn a_file_in_the_place_of_a_folder_loses_no_denial_and_no_notice() {
    let machine = with_policy(Machine::new().with_both_entries("claude"), NO_NPM);
    machine.probe("p", &format!("grants.env = ['HOME']\n{SLOW}"), "");
    machine.sh(
        "cd ~/.local/state/wasmhook
        for name in judged seen told used tries breakers snapshots sources; do rm -rf $name; echo garbage >$name; done",
    );
    machine.fire(Entry::Project, &event("SessionStart")).exits(0);
    for entry in [Entry::User, Entry::Project] {
        let ran = machine.fire(entry, &bash("npm ci")).exits(2).says("Use pnpm.");
        assert_has(&ran.message(), "may not yet read the variable HOME");
    }
}
