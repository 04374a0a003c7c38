//! The branch that a git command would act on, however the repository is named or stored.

use crate::guards::guarded;
use crate::support::*;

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

/// git 2.47 wrote these tables. The git of many machines is too old to make them.
#[test]
fn the_branch_of_a_reftable_repository_is_read() {
    let machine = protecting_main();
    let use_tables = |name: &str| {
        let tables = repo("host/tests/data/reftable").join(name);
        machine.sh(&format!("rm -rf .git/reftable; cp -r '{}'/* .git", tables.display()));
    };
    for name in ["on-main", "back-on-main", "worktree-on-main", "sha256-on-main"] {
        use_tables(name);
        assert_refused(&machine, "git commit");
    }
    for name in ["on-topic", "detached"] {
        use_tables(name);
        machine.run(&bash("git commit")).is_silent();
    }
}
