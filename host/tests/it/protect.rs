//! The action `protect`. The commands are only judged; the tests' own scripts do what a command would have done.

use std::fs;

use serde_json::json;

use crate::support::*;

const LEGACY_GRANTS: &str =
    "module = 'builtin:shell-guard'\non_failure = 'block'\n[grants]\ngit = true\nfiles = { read = [] }\n";

#[track_caller]
fn assert_saves(machine: &Machine, command: &str, names: &str) {
    let ran = machine.run(&bash(command)).exits(0);
    assert_eq!(ran.decision(), "pass");
    assert_has(&ran.message(), &format!("Saved {names} before `{command}`"));
}

fn set_rule(machine: &Machine, rule: &str) {
    machine.write("shell-guard.toml", machine.read("shell-guard.toml") + rule + "\n");
}

#[test]
fn a_command_that_names_its_files_has_just_those_saved() {
    let machine = Machine::guarded_in("edited");
    assert_saves(&machine, "git checkout src/cart.py", "`src/cart.py`");
    assert_saves(&machine, "git checkout HEAD -- src", "`src/cart.py`, `src/price.py`");
    assert_saves(&machine, "rm -r web", "`web/[id]/page.tsx`");
    assert_fields(
        &machine.last("snapshot"),
        json!({ "hookName": "shell-guard", "status": "success", "paths": 1 }),
    );
    for loses_nothing in [
        "git checkout src/price.py",
        "git checkout README.md",
        "rm -rf docs node_modules gone",
    ] {
        machine.run(&bash(loses_nothing)).is_silent();
    }
}

#[test]
fn a_sweep_is_refused_by_name_until_its_advice_is_followed() {
    for (state, command, named, advice) in [
        (
            "edited",
            "git reset --hard",
            "`src/cart.py`, `src/price.py`, `web/[id]/page.tsx`",
            "git stash",
        ),
        (
            "untracked",
            "git clean -fd",
            "`notes/plan.md`, `src/discount.py`",
            "git stash -u",
        ),
        ("unpushed", "git reset --hard HEAD~1", " third`", "git branch NAME HEAD"),
    ] {
        let machine = Machine::guarded_in(state);
        let refusal = machine.run(&bash(command)).exits(2);
        refusal
            .says(&format!("`{command}` would"))
            .says(named)
            .says(&format!("`{advice}`"));
        machine.sh(advice);
        machine.run(&bash(command)).is_silent();
        assert!(machine.records("snapshot").is_empty());
    }
}

#[test]
fn the_advice_works_in_the_middle_of_a_merge() {
    let machine = Machine::guarded_in("unpushed");
    machine.sh("git checkout -q main; echo other >src/cart.py; git commit -qam other; ! git merge feature/cart");
    machine
        .run(&bash("git reset --hard"))
        .exits(2)
        .says("`git add -A && git stash`");
    machine.sh("git add -A && git stash");
    machine.run(&bash("git reset --hard")).is_silent();
}

#[test]
fn earlier_commands_of_the_line_count() {
    let machine = Machine::guarded_in("edited");
    machine.run(&bash("git stash && git reset --hard")).is_silent();
    let unsure = machine.run(&bash("git commit -am wip; git reset --hard")).exits(0);
    assert_has(&unsure.message(), "Saved `src/cart.py`");
    machine.sh("git stash");
    machine
        .run(&bash("make fix && git reset --hard"))
        .exits(2)
        .says("whatever `make fix` changes");
}

#[test]
fn an_untracked_file_that_a_checkout_would_overwrite_is_work() {
    let machine = Machine::guarded_in("clean");
    machine.sh("git rm -q README.md; git commit -qm gone; git push -q; echo mine >README.md");
    machine.run(&bash("git reset --hard")).is_silent();
    machine.run(&bash("git reset --hard main")).exits(2).says("`README.md`");
    assert_saves(&machine, "git checkout main -- README.md", "`README.md`");
}

#[test]
fn ignored_files_are_work_unless_they_are_build_output() {
    let machine = Machine::guarded_in("ignored");
    machine.sh("mkdir -p data/node_modules web/dist env; touch data/node_modules/a web/dist/a env/pyvenv.cfg env/a; echo '*' >env/.gitignore");
    machine
        .run(&bash("git clean -fdx"))
        .exits(2)
        .says("bring back: `.env`, `data/orders.csv`.");
    machine
        .run(&bash("rm -rf web/dist env data/node_modules node_modules/left-pad"))
        .is_silent();
    assert_saves(&machine, "cp .env.example .env", "`.env`");
    machine
        .run(&bash(
            "echo A=1 >> .env; cp -n .env.example .env; echo a > data/orders.csv",
        ))
        .is_silent();
    let write = machine.run(&tool("Write", json!({ "file_path": ".env", "content": "A=1" })));
    assert_has(&write.exits(0).message(), "Saved `.env` before `Write ");
}

#[test]
fn a_delete_sees_what_git_status_leaves_out() {
    let machine = Machine::guarded_in("clean");
    machine.sh(
        "git -c protocol.file.allow=always submodule add -q -b main \"$PWD/../origin.git\" lib/theme; git commit -qm theme
         git update-index --skip-worktree docs/guide.md; echo mine >docs/guide.md",
    );
    machine.run(&bash("rm -rf lib")).is_silent();
    machine.sh("echo mine >lib/theme/README.md");
    assert_saves(&machine, "rm -rf lib docs", "`docs/guide.md`, `lib/theme/README.md`");
    machine.run(&bash("git reset --hard")).is_silent();
}

#[test]
fn a_checkout_sees_a_file_that_the_index_has_lost_or_overlooks() {
    let machine = Machine::guarded_in("clean");
    machine.sh("git update-index --assume-unchanged README.md; echo mine >README.md");
    assert_saves(&machine, "git checkout README.md", "`README.md`");
    machine.sh("git rm -q --cached src/cart.py; echo mine >src/cart.py");
    machine.run(&bash("git reset --hard")).exits(2).says("`src/cart.py`");
}

#[test]
fn a_guess_that_is_too_large_costs_no_other_file_its_snapshot() {
    let machine = Machine::guarded_in("ignored");
    machine.sh("truncate -s 300M data/large; echo a >notes.md");
    for command in [
        "git ls-files -o --exclude-standard | xargs rm",
        "rm notes.md; cp README.md data/large",
    ] {
        let ran = machine.run(&bash(command)).exits(0);
        ran.says("Saved `notes.md` before")
            .says("were not saved: a snapshot holds at most 256 MiB");
    }
    machine.sh("mkdir trial; touch trial/pyvenv.cfg; mv data/large trial");
    machine.run(&bash("rm -rf trial")).is_silent();
}

#[test]
fn a_file_outside_the_project_does_not_cancel_the_snapshot_in_silence() {
    let machine = Machine::guarded_in("untracked");
    machine.sh("git init -q ../other; echo a >../other/u.txt; ln -s ../other shared");
    for command in ["rm notes/plan.md shared/u.txt", "rm notes/plan.md; rm shared/u.txt"] {
        machine.run(&bash(command)).exits(2).says("it lies outside the project");
    }
    let guessed = machine.run(&bash("cp README.md notes/plan.md; cp README.md shared/u.txt"));
    guessed
        .exits(0)
        .says("Saved `notes/plan.md` before")
        .says("Files outside the project");
}

#[test]
fn the_project_is_the_whole_repository() {
    let mut machine = Machine::guarded_in("untracked");
    machine.sh("mkdir -p apps/web; git mv .wasmhook apps/web; git commit -qm moved");
    machine.project = machine.project.join("apps/web");
    machine.dir = machine.project.join(".wasmhook");
    machine.run(&bash("rm -rf ../../dist")).is_silent();
    assert_saves(&machine, "rm -rf ../../notes", "`notes/plan.md`");
    machine.run(&bash("rm -rf ../../.git")).exits(2).says("git history");
    machine
        .run(&bash("rm -rf ../../../origin.git"))
        .exits(2)
        .says("outside the project");
    machine.write("shell-guard.toml", LEGACY_GRANTS);
    machine
        .run(&bash("rm -rf ../../notes"))
        .exits(2)
        .says("outside the project");
}

#[test]
fn a_project_that_is_reached_through_a_link_is_protected() {
    let machine = Machine::guarded_in("edited");
    machine.sh("ln -s work/shop ~/link");
    for command in ["rm src/cart.py", "git checkout src/cart.py", "cp README.md src/cart.py"] {
        let ran = machine.run(&with(bash(command), json!({ "cwd": machine.home.join("link") })));
        assert_has(&ran.exits(0).message(), "Saved `src/cart.py`");
    }
}

#[test]
fn a_repository_of_dot_files_does_not_make_the_home_folder_a_project() {
    let machine = Machine::guarded();
    machine.sh("cd; git init -q; mkdir notes; echo a >notes/a");
    machine
        .run(&bash("rm -rf ~/notes"))
        .exits(2)
        .says("outside the project");
}

#[test]
fn without_the_grant_the_verdict_is_that_of_the_text_and_the_person_is_told_once() {
    let machine = Machine::guarded_in("edited");
    machine
        .write("shell-guard.toml", LEGACY_GRANTS)
        .sh("git commit -qm legacy .wasmhook");
    let refused = machine
        .run(&bash("git checkout src/cart.py"))
        .exits(2)
        .says("`git stash`");
    assert_has(&refused.message(), "add `snapshot = true`");
    machine.run(&bash("rm -rf src")).is_silent();
    machine.run(&bash("git checkout README.md")).is_silent();

    machine.sh("wasmhook init --agent claude");
    let report = machine.cli(&["doctor", "--agent", "claude"]).exits(0);
    report.says("shell-guard.toml").says("snapshot = true");
    machine.write("shell-guard.toml", format!("{LEGACY_GRANTS}snapshot = true"));
    assert!(
        !machine
            .cli(&["doctor", "--agent", "claude"])
            .stdout
            .contains("lacks grants")
    );
    assert_saves(&machine, "git checkout src/cart.py", "`src/cart.py`");
}

#[test]
fn where_the_state_cannot_be_known_the_text_decides() {
    let machine = Machine::guarded_in("clean");
    for unknown in [
        "cd $DIR && git reset --hard",
        "git -C gone reset --hard",
        "git -C ~ checkout a.py",
        "git reset --hard nowhere",
    ] {
        machine.run(&bash(unknown)).exits(2).says("any uncommitted changes");
    }
    machine.sh("echo broken >.git/index");
    machine
        .run(&bash("git reset --hard"))
        .exits(2)
        .says("could not be seen: git failed");
    machine.run(&bash("rm -rf src")).exits(0).says("could not be seen");
    machine.write("shell-guard.toml", LEGACY_GRANTS.replace("git = true", ""));
    machine
        .run(&bash("git reset --hard"))
        .exits(2)
        .says("any uncommitted changes");
}

#[test]
fn the_other_actions_judge_by_the_text_and_exceptions_hold() {
    let machine = Machine::guarded_in("untracked");
    set_rule(&machine, "rules.git-discard = 'deny'\nrules.unsaved-work = 'ask'");
    machine.run(&bash("git checkout README.md")).exits(2);
    assert_eq!(machine.run(&bash("rm -rf docs")).decision(), "ask");
    machine.run(&bash("rm -rf node_modules; git checkout main")).is_silent();

    machine.copy(&["shell-guard.toml"]);
    set_rule(
        &machine,
        "rules.unsaved-work.except = ['notes/**']\nrules.git-discard.except = ['git clean *']",
    );
    set_rule(&machine, "rules.git-history = 'protect'");
    machine
        .run(&bash("rm -rf notes; git clean -fd; git branch -D main"))
        .is_silent();
    machine.sh("git checkout -q main; git commit -q --allow-empty -m alone; git checkout -q -");
    machine.run(&bash("git branch -D main")).exits(2).says(" alone`");
}

#[test]
fn nothing_is_saved_unless_the_command_can_run() {
    let machine = Machine::guarded_in("untracked");
    machine.run(&bash("rm -rf notes; git push -f")).exits(2);
    machine
        .cli(&["explain", "--bash", "rm -rf notes"])
        .exits(0)
        .says("not done");
    machine.write(
        "shell-guard.toml",
        format!("mode = 'observe'\n{}", machine.read("shell-guard.toml")),
    );
    machine.run(&bash("rm -rf notes")).is_silent();
    machine.cli(&["undo"]).exits(1).says("has no snapshots");
}

#[test]
fn git_is_started_only_for_a_command_that_could_lose_something() {
    let machine = Machine::guarded_in("edited");
    machine.sh("mkdir ~/bin; printf '#!/bin/sh\\necho >>~/started; exec /usr/bin/git \"$@\"\\n' >~/bin/git; chmod +x ~/bin/git");
    let starts_git = |payload| {
        let payload = with(json!({ "cwd": machine.project }), payload).to_string();
        let path = format!("{}/bin:{}", machine.home.display(), machine.path());
        Ran::start(machine.hook().env("PATH", path), payload.as_bytes()).exits(0);
        fs::remove_file(machine.home.join("started")).is_ok()
    };
    for harmless in [
        "git status && git diff",
        "git checkout main",
        "echo a > src/cart.py; mv a.txt b.txt; cp README.md docs",
        "rm -rf gone /tmp/a",
    ] {
        assert!(!starts_git(bash(harmless)), "{harmless}");
    }
    assert!(!starts_git(tool(
        "Write",
        json!({ "file_path": "src/cart.py", "content": "" })
    )));
    assert!(!starts_git(tool(
        "Write",
        json!({ "file_path": ".env", "content": "" })
    )));
    assert!(starts_git(bash("rm -rf node_modules")));
}

#[test]
fn a_large_repository_lets_its_ignored_packages_go() {
    let machine = Machine::guarded_in("clean");
    machine.grow_to(scale(2000, 100_000));
    machine.run(&bash("rm -rf node_modules")).is_silent();
    machine.run(&bash("git reset --hard && git clean -fdx")).is_silent();
}

#[test]
fn a_case_gives_the_state_or_gets_the_verdict_of_the_text() {
    let machine = Machine::guarded_in("clean");
    let cases = "[[case]]\nbash = 'git reset --hard'\nexpect = 'deny'\n\
        [[case]]\nbash = 'git reset --hard'\nchanged = []\nexpect = 'pass'\n\
        [[case]]\nbash = 'git checkout a.py'\nchanged = ['a.py', 'b.py']\nexpect = 'pass'\nsaves = ['a.py']\n";
    machine.write("tests/shell-guard.toml", cases).cli(&["test"]).exits(0);
    machine.write("tests/shell-guard.toml", cases.replace("saves = ['a", "saves = ['b"));
    machine.cli(&["test"]).exits(1).says("saves");
}

#[test]
fn the_file_that_macos_leaves_in_a_folder_is_no_work() {
    let machine = Machine::guarded_in("clean");
    machine.write("../docs/.DS_Store", "x").write("../empty/.DS_Store", "x");
    machine.run(&bash("rm -rf docs empty")).is_silent();
}

/// As on a Mac whose `git` only says that Xcode's tools are missing.
#[test]
fn a_broken_git_is_not_taken_for_a_missing_branch() {
    let machine = Machine::guarded_in("clean");
    machine
        .write(
            "../../../broken/git",
            "#!/bin/sh\necho 'no developer tools' >&2; exit 1",
        )
        .sh("chmod +x ~/broken/git");
    let payload = with(bash("git branch -D topic"), json!({ "cwd": machine.project }));
    let ran = Ran::start(
        machine.hook().env("PATH", machine.home.join("broken")),
        payload.to_string().as_bytes(),
    );
    assert_ne!(ran.decision(), "pass", "{ran:?}");
}
