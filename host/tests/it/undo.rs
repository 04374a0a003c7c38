//! Snapshots, and `wasmhook undo`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use serde_json::json;

use crate::support::*;

/// Lists the working tree with each file's type, mode, link and digest, and then the index.
const DESCRIBE: &str = "{ find . -path ./.git -prune -o -printf '%p %y %m %l\\n' | LC_ALL=C sort
    find . -path ./.git -prune -o -type f -exec sha256sum {} + | LC_ALL=C sort; git ls-files --stage; } | od -c";

fn snapshots(machine: &Machine) -> Vec<PathBuf> {
    files(&machine.home.join(".local/state/wasmhook/snapshots"))
}

/// Gives the snapshot's id.
#[track_caller]
fn save_before(machine: &Machine, command: &str) -> String {
    let told = machine.run_long(&bash(command)).exits(0).message();
    told.rsplit_once("wasmhook undo ").expect(&told).1[..10].into()
}

#[test]
fn everything_comes_back_byte_for_byte() {
    let machine = Machine::guarded_in("clean");
    machine.sh(
        r#"mkdir -p work/private; cd work
        if [ "$(uname)" = Linux ]; then not_utf8=$(printf '\351\377'); fi
        printf 'a\r\n\0\377' >binary; printf '#!/bin/sh' >run; chmod 750 run; : >empty; echo a >read-only; chmod 444 read-only
        echo a >private/a; chmod 700 private
        ln -s ../src//./cart.py link; ln -s nowhere dangling; ln -s ../docs/ to-folder
        for name in 'a b' '-rf' '*' '"q"' 'é' "$(printf 'new\nline')" "latin$not_utf8" ':(top)' '\'; do echo "$name" >"./$name"; done
        echo staged >both; echo staged >deleted; echo staged >"odd$not_utf8"; git add both deleted odd* run link
        echo changed >both; rm deleted"#,
    );
    let before = machine.sh(DESCRIBE).stdout;
    let id = save_before(&machine, "git rm -rfq work; rm -rf work");
    machine.sh("git rm -rfq work; rm -rf work; git gc -q --prune=now");
    assert_ne!(machine.sh(DESCRIBE).stdout, before);

    machine.cli(&["undo"]).exits(0).says(&id).says("work/both");
    assert_eq!(machine.sh(DESCRIBE).stdout, before);
    assert_eq!(machine.sh("git show :work/both").stdout, "staged\n");
    machine.cli(&["undo", &id]).exits(0).says("already as it has them");
    assert_fields(
        &machine.last("action"),
        json!({ "name": "undo", "data": { "snapshot": id } }),
    );
}

#[test]
fn a_nested_repository_comes_back_with_its_commits() {
    let machine = Machine::guarded_in("nested");
    machine.sh("cd vendor/icons; git commit -q --allow-empty -m unpushed");
    let describe =
        "for name in icons theme; do git -C vendor/$name log --format=%s -1; git -C vendor/$name status -s; done";
    let before = machine.sh(describe).stdout;
    save_before(&machine, "rm -rf vendor");
    machine.sh("rm -rf vendor");
    machine.cli(&["undo"]).exits(0);
    assert_eq!(machine.sh(describe).stdout, before);
    assert_eq!(before, "unpushed\nsecond\n M README.md\n");
}

#[test]
fn what_is_in_the_way_is_saved_first_and_no_link_is_followed() {
    let machine = Machine::guarded_in("untracked");
    let id = save_before(&machine, "rm -rf notes src/discount.py");
    machine.sh("rm -r notes src/discount.py; mkdir ~/other src/discount.py; echo other >~/other/plan.md; ln -s ~/other notes; echo newer >src/discount.py/a");
    let between = machine.sh(DESCRIBE).stdout;
    machine.cli(&["undo"]).exits(0).says("What was in their place is saved");
    assert_eq!(
        machine.sh("cat notes/plan.md src/discount.py ~/other/plan.md").stdout,
        "a day of notes\na new module\nother\n"
    );

    machine
        .cli(&["undo"])
        .exits(0)
        .says(&format!("before: wasmhook undo {id}"));
    assert_eq!(machine.sh(DESCRIBE).stdout, between);
}

#[test]
fn a_project_lists_its_own_from_any_folder_or_worktree() {
    let machine = Machine::guarded_in("worktree");
    machine.cli(&["undo", "--list"]).exits(0).says("no snapshots");
    let id = save_before(&machine, "cd ../shop-vat && git checkout src/cart.py # \x1b[2J");
    for folder in ["src/api", "../shop-vat/docs"] {
        let listed = machine.sh(&format!("cd {folder}; wasmhook undo --list --json")).json();
        assert_fields(&listed[0], json!({ "id": id, "cause": "git checkout src/cart.py" }));
    }
    machine.sh("git -C ../shop-vat checkout -q src/cart.py; mkdir ~/other; cd ~/other; git init -q; ! wasmhook undo");
    machine
        .cli(&["undo", "../../a"])
        .exits(1)
        .says("there is no snapshot ../../a");
    machine.sh(&format!("cd ~/other; wasmhook undo {id}"));
    assert_has(
        &machine.read("../../shop-vat/src/cart.py"),
        "an edit in a linked worktree",
    );
}

#[test]
fn snapshots_are_private_and_secret() {
    let machine = Machine::guarded_in("ignored");
    save_before(&machine, "rm .env");
    let file = snapshots(&machine).remove(0);
    assert_eq!(
        machine
            .sh(&format!("stat -c %a {0} $(dirname {0})", file.display()))
            .stdout,
        "600\n700\n"
    );
    machine.run(&tool("Read", json!({ "file_path": file }))).exits(2);
    machine.run(&bash("grep -ra PASS ~/.local/state/wasmhook")).exits(2);

    let grants = "grants = { snapshot = true, files.read = ['state', 'home'] }";
    machine.probe("p", grants, &format!("{{ read = {file:?} }}"));
    machine.run(&bash("ls")).says("is a snapshot, which no policy may read");
    machine.probe("p", grants, "{ save = ['../../.gitconfig'] }");
    machine.run(&bash("ls")).says("lies outside the project");
}

#[test]
fn work_past_the_limits_is_refused_by_name() {
    let machine = Machine::guarded_in("clean");
    machine.sh("mkdir large many; truncate -s 256M large/video; cd many; seq 10000 | xargs touch");
    save_before(&machine, "rm -rf large");
    save_before(&machine, "rm -rf many");
    machine.sh("echo >>large/video; touch many/last");
    machine
        .run_long(&bash("rm -rf large"))
        .exits(2)
        .says("`large/video`")
        .says("at most 256 MiB");
    machine
        .run_long(&bash("rm -rf many"))
        .exits(2)
        .says("`many/1`")
        .says("at most 10,000 files");
    assert_eq!(snapshots(&machine).len(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn on_a_full_disk_the_command_is_refused_and_nothing_is_left() {
    let machine = Machine::guarded_in("clean");
    machine.write(
        "shell-guard.toml",
        machine.read("shell-guard.toml").replace("\"block\"", "'continue'"),
    );
    machine.sh("mkdir -p notes ~/.local/state/wasmhook/snapshots; head -c 1M /dev/urandom >notes/a");
    let on_small_disk = "folder=~/.local/state/wasmhook/snapshots; mount -t tmpfs -o size=64k none $folder
        wasmhook run --dir .wasmhook >/dev/null || echo exit $?; ls -A $folder";
    let mut command = machine.command("unshare");
    command.args(["--mount", "--map-root-user", "sh", "-ec", on_small_disk]);
    let payload = with(bash("rm -rf notes"), json!({ "cwd": machine.project }));
    let ran = Ran::start(&mut command, payload.to_string().as_bytes());
    assert_eq!(ran.says("`notes/a`").says("No space left").stdout, "exit 2\n");
}

#[test]
fn a_hook_that_is_killed_leaves_a_whole_snapshot_or_none() {
    let machine = Machine::guarded_in("clean");
    machine.sh("mkdir notes; for name in a b c d; do head -c 16M /dev/urandom >notes/$name; done");
    let before = machine.sh(DESCRIBE).stdout;
    let payload = with(bash("rm -rf notes"), json!({ "cwd": machine.project })).to_string();
    let mut drafts = 0;
    for round in 0..scale(4, 40) {
        let known = snapshots(&machine).len();
        let mut hook = spawn(machine.hook().env("WASMHOOK_ENTRY_TIMEOUT", "900"));
        hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        while snapshots(&machine).len() == known && hook.try_wait().unwrap().is_none() {}
        std::thread::sleep(std::time::Duration::from_millis(round.pow(2) as u64 / 4));
        hook.kill().unwrap();
        let ran = Ran::wait(hook);

        let is_listed = machine.cli(&["undo", "--list", "--json"]).exits(0).json() != json!([]);
        assert!(is_listed || ran.code != 0, "{ran:?}");
        if is_listed {
            machine.sh("rm -r notes; wasmhook undo; rm ~/.local/state/wasmhook/snapshots/*.snapshot");
            assert_eq!(machine.sh(DESCRIBE).stdout, before);
        } else {
            drafts += 1;
        }
    }
    assert!(drafts > 0, "no round was killed in time");
    machine.sh("touch -d '1 hour ago' ~/.local/state/wasmhook/snapshots/.tmp*; wasmhook undo --list");
    assert!(snapshots(&machine).is_empty());
}

#[test]
fn old_snapshots_go_and_so_do_those_past_two_gibibytes() {
    let machine = Machine::guarded_in("untracked");
    save_before(&machine, "rm -rf notes");
    let folder = "cd ~/.local/state/wasmhook/snapshots";
    machine.sh(&format!(
        "{folder}; for age in 1 2 3; do truncate -s 900M $age.snapshot; touch -d \"$age days ago\" $age.snapshot; done"
    ));
    save_before(&machine, "rm src/discount.py");
    assert_eq!(
        machine.sh(&format!("{folder}; ls ?.snapshot")).stdout,
        "1.snapshot\n2.snapshot\n"
    );
    machine.sh(&format!("{folder}; touch -d '15 days ago' ?.snapshot"));
    machine.run(&json!({ "hook_event_name": "SessionStart" }));
    assert_eq!(snapshots(&machine).len(), 2);
}

#[test]
fn a_damaged_or_later_snapshot_changes_nothing() {
    let machine = Machine::guarded_in("untracked");
    save_before(&machine, "rm -rf notes src/discount.py");
    machine.sh("rm -r notes src/discount.py");
    let file = snapshots(&machine).remove(0);
    let whole = fs::read_to_string(&file).unwrap();
    for (contents, said) in [
        (&whole[..whole.len() - 1], "damaged"),
        (&whole.replacen("\"v\":1", "\"v\":2", 1), "later format"),
    ] {
        fs::write(&file, contents).unwrap();
        machine.cli(&["undo"]).exits(1).says(said);
        assert!(!machine.project.join("notes").exists());
    }
}

/// The text stands for every snapshot of format 1. Never write it anew.
#[cfg(target_os = "linux")]
#[test]
fn format_1_is_read() {
    let machine = Machine::guarded_in("clean");
    let stored = data("format-1/0123456789.snapshot").replace("/PROJECT", machine.project.to_str().unwrap());
    machine.write("../../../.local/state/wasmhook/snapshots/0123456789.snapshot", stored);
    machine.cli(&["undo"]).exits(0);
    let restored = machine.sh("stat -c %a notes notes/run; cat notes/link; git show :notes/run; cat notes/odd?");
    assert_eq!(restored.stdout, "700\n755\nchanged\nstaged\nodd\n");
}
