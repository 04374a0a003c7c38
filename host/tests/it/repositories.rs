//! The branch that a git command would act on, however the repository is named or stored.

use crate::guards::guarded;
use crate::support::*;

const COMMIT: &str = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m a";
const RULE: &str = "module = 'builtin:rules'\ngrants.git = true\non_failure = 'block'\n\
    [[settings.rule]]\nname = 'not-on-main'\ncommand = 'git commit'\nbranch = 'main'\ndeny = 'No.'";

/// Both shell-guard and a rule keep commits off `main`.
fn protecting_main() -> Machine {
    let machine = guarded();
    let guard = machine.read("shell-guard.toml") + "protected_branches = ['main']";
    machine.write("shell-guard.toml", guard).write("r.toml", RULE);
    machine
}

#[track_caller]
fn assert_refused(machine: &Machine, line: &str) {
    let ran = machine.run(&bash(line)).exits(2);
    ran.says("protected branch main").says("(rule not-on-main)");
}

#[test]
fn git_dir_names_the_repository_as_a_folder_does() {
    let machine = protecting_main();
    machine.sh("git init -qb main other; git init -qb main --bare ../bare.git");
    for line in [
        "git -C other commit",
        "git --git-dir=other/.git commit",
        "git --git-dir ../bare.git --work-tree . commit",
        "GIT_DIR=other/.git git commit",
        "export GIT_DIR=$PWD/other/.git; cd /; git commit",
    ] {
        assert_refused(&machine, line);
    }
    for line in [
        "cd other; git --git-dir=../.git commit",
        "git --work-tree=other commit",
        "GIT_DIR=other/.git git log; git commit",
    ] {
        machine.run(&bash(line)).is_silent();
    }
}

#[test]
fn the_branch_of_a_reftable_repository_is_read() {
    let machine = protecting_main();
    machine.sh(&format!(
        "rm -r .git; git init -q --ref-format=reftable -b main; {COMMIT}"
    ));
    assert_refused(&machine, "git commit");
    for change in [
        "git switch -qc topic",
        "seq 3000 | sed 's|.*|create refs/tags/& HEAD|' | git update-ref --stdin",
        "git pack-refs",
        "git switch -q --detach",
    ] {
        machine.sh(change);
        machine.run(&bash("git commit")).is_silent();
    }
    machine.sh("git worktree add -q ../tree main");
    assert_refused(&machine, "git -C ../tree commit");
}
