//! Machines that follow a source: what their calls run, whatever becomes of a fetch.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::support::entries::hinted;
use crate::support::upstream::Upstream;
use crate::support::*;

const FOLLOWS_AT_ONCE: &str = "refresh = '1ms'\n";

/// Ends the calls even if the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

#[test]
fn three_machines_follow_an_update_and_a_rollback_and_each_call_sees_one_revision() {
    let upstream = Upstream::at_v1();
    let table = upstream.signed_table("main");
    // One moves the lock file, one pulls that file, and one follows the branch with no lock.
    let machines = [&table, &table, &(table.clone() + FOLLOWS_AT_ONCE)].map(|table| Machine::following(table));
    let [lead, teammate, follower] = &machines;
    let (is_done, seen) = (AtomicBool::new(false), [(); 3].map(|()| Mutex::new(Vec::new())));
    let all_come_to = |version: &str| {
        eventually(|| {
            seen.iter()
                .all(|seen| seen.lock().unwrap().last().is_some_and(|last| last == version))
        });
    };
    let pull_lock_file = || {
        std::fs::copy(lead.dir.join("wasmhook.lock"), teammate.dir.join(".pulled")).unwrap();
        teammate.sh("mv .wasmhook/.pulled .wasmhook/wasmhook.lock");
    };

    std::thread::scope(|scope| {
        let _stop = Stop(&is_done);
        for (machine, seen) in machines.iter().zip(&seen) {
            scope.spawn(|| {
                while !is_done.load(SeqCst) {
                    let version = machine.running_version();
                    seen.lock().unwrap().push(version);
                }
            });
        }
        all_come_to("v1");

        upstream.release("v2");
        lead.cli(&["sync", "--update"])
            .exits(0)
            .says("moved from")
            .says("company/a");
        pull_lock_file();
        teammate.start_session("s2");
        follower.start_session("s2");
        all_come_to("v2");

        lead.cli(&["sync", "--to", "v1"]).exits(0);
        pull_lock_file();
        follower.cli(&["sync", "--to", "v1"]).exits(0);
        // The rollback holds, although the branch is still ahead.
        follower.start_session("s3");
        all_come_to("v1");
    });
    for seen in seen {
        let mut versions = seen.into_inner().unwrap();
        versions.dedup();
        assert_eq!(versions, ["v1", "v2", "v1"]);
    }
    assert!(!follower.dir.join("wasmhook.lock").exists());
}

/// Has `spoil` put something at the head of `main`. Neither a person's update nor a session's may take it.
#[track_caller]
fn check_refused(spoil: impl Fn(&Upstream), cause: &str) {
    let upstream = Upstream::at_v1();
    let locked = Machine::following(&upstream.signed_table("main"));
    let follower = Machine::following(&(upstream.signed_table("main") + FOLLOWS_AT_ONCE));
    let lock = locked.read("wasmhook.lock");
    upstream.stage("v2");
    spoil(&upstream);

    locked
        .cli(&["sync", "--update"])
        .exits(1)
        .says("last good revision")
        .says(cause);
    assert_eq!(
        (locked.running_version(), locked.read("wasmhook.lock")),
        ("v1".into(), lock)
    );
    assert_has(locked.last("action")["data"]["error"].as_str().unwrap(), cause);

    // A session waits only so long, and the next call tells what it has not.
    let told = follower.start_session("s2").message();
    eventually(|| follower.cli(&["check"]).stdout.contains(cause));
    assert_has(&(told + &follower.run(&bash("ls")).message()), cause);
    assert_eq!(follower.running_version(), "v1");
    follower.cli(&["list"]).exits(0).says(cause);
}

#[test]
fn an_unsigned_commit_is_not_taken() {
    let unsigned = |upstream: &Upstream| drop(upstream.machine.sh("git commit -qam v2 --no-gpg-sign"));
    check_refused(unsigned, "is signed by one of its `signers`");
}

#[test]
fn nor_is_one_that_a_stranger_has_signed() {
    let forged = |upstream: &Upstream| drop(upstream.machine.sh("git commit -qam v2 -S$HOME/stranger"));
    check_refused(forged, "is signed by one of its `signers`");
}

#[test]
fn one_broken_policy_keeps_the_whole_revision_out() {
    let broken = |upstream: &Upstream| {
        upstream
            .machine
            .write("b.toml", "module = 'probe.bin'\nmode = 'loud'\n");
        upstream.commit();
    };
    check_refused(broken, "does not load: b.toml, line 2");
}

#[test]
fn a_server_that_is_away_leaves_the_last_revision() {
    check_refused(
        |upstream| drop(upstream.machine.sh("mv .git ../away")),
        "cannot be fetched",
    );
}

#[test]
fn what_a_source_cannot_hold_is_named() {
    let upstream = Upstream::at_v1();
    let machine = Machine::following(&upstream.table("main"));
    for (script, cause) in [
        ("echo garbage >policies/c.wasm", "c.wasm"),
        (
            "echo \"module = '../outside.wasm'\" >policies/c.toml",
            "must lie in that source's folder",
        ),
        ("ln -s /dev/null policies/c.toml", "symbolic link"),
        (
            "echo 'sources.more = { git = \"x\", ref = \"y\" }' >policies/wasmhook.toml",
            "cannot have sources",
        ),
        ("git mv policies moved", "has no folder `policies`"),
        ("git rm -q policies/*.toml", "has no policies"),
        ("cd policies; seq 2001 | xargs touch", "more than 2000 files"),
    ] {
        upstream.machine.sh(&format!("git reset -q --hard v1; {script}"));
        upstream.commit();
        machine.cli(&["sync", "--update"]).exits(1).says(cause);
        assert_eq!(machine.running_version(), "v1");
    }
}

#[test]
fn a_signed_tag_vouches_for_an_unsigned_commit() {
    let upstream = Upstream::new();
    upstream.stage("v1");
    upstream
        .machine
        .sh("git add -A; git commit -qm v1 --no-gpg-sign; git tag -s -m v1 v1");
    assert_eq!(Machine::following(&upstream.signed_table("v1")).running_version(), "v1");
}

#[test]
fn a_moved_tag_is_followed_only_by_name() {
    let upstream = Upstream::at_v1();
    let locked = Machine::following(&upstream.signed_table("v1"));
    let follower = Machine::following(&(upstream.signed_table("v1") + FOLLOWS_AT_ONCE));
    upstream.release("v2");
    upstream.machine.sh("git tag -f v1 v2");

    for command in [&["sync"][..], &["sync", "--update"]] {
        locked.cli(command).exits(1).says("the tag v1 has been moved");
    }
    follower.start_session("s2");
    eventually(|| follower.cli(&["check"]).stdout.contains("the tag v1 has been moved"));
    let newcomer = Machine::new();
    newcomer.write("wasmhook.toml", locked.read("wasmhook.toml"));
    newcomer.write("wasmhook.lock", locked.read("wasmhook.lock"));
    newcomer.trust().start_session("s1");
    for machine in [&locked, &follower, &newcomer] {
        assert_eq!(machine.running_version(), "v1");
    }

    locked.cli(&["sync", "--to", "v1"]).exits(0);
    assert_eq!(locked.running_version(), "v2");
}

#[test]
fn a_branch_cannot_take_the_place_of_a_commit_or_a_tag() {
    let upstream = Upstream::at_v1();
    let first = upstream.head();
    let references = [&first, &first[..12], "v1"];
    let machines = references.map(|reference| Machine::following(&(upstream.table(reference) + FOLLOWS_AT_ONCE)));
    upstream.release("v2");
    upstream.machine.sh("git tag -d v1");
    for (reference, machine) in references.iter().zip(&machines) {
        upstream.machine.sh(&format!("git branch {reference}"));
        machine.cli(&["sync"]);
        assert_eq!(machine.running_version(), "v1", "{reference}");
    }
}

#[test]
fn a_refresh_goes_neither_back_nor_sideways() {
    let upstream = Upstream::at_v1();
    upstream.release("v2");
    let machine = Machine::following(&(upstream.table("main") + FOLLOWS_AT_ONCE));
    for rewrite in [
        "git reset -q --hard v1",
        "git checkout -q --orphan new; git commit -qm new; git branch -M main",
    ] {
        upstream.machine.sh(rewrite);
        machine
            .cli(&["sync"])
            .exits(1)
            .says("older than")
            .says("sync with `--update`");
        machine.start_session(rewrite);
        assert_eq!(machine.running_version(), "v2");
    }
    machine.cli(&["sync", "--update"]).exits(0);
    assert_eq!(machine.running_version(), "v1");
}

#[test]
fn a_refresh_waits_for_its_time_and_a_tool_call_never_fetches() {
    let upstream = Upstream::at_v1();
    let hourly = Machine::following(&(upstream.table("main") + "refresh = '1h'\n"));
    let eager = Machine::following(&(upstream.table("main") + FOLLOWS_AT_ONCE));
    upstream.release("v2");
    hourly.start_session("s2");
    for machine in [&hourly, &eager] {
        assert_eq!(machine.running_version(), "v1");
        assert_eq!(
            machine
                .records("action")
                .iter()
                .filter(|one| one["name"] == "sync")
                .count(),
            1
        );
    }
}

#[test]
fn a_rollback_needs_no_server() {
    let upstream = Upstream::at_v1();
    upstream.release("v2");
    let machine = Machine::following(&upstream.signed_table("main"));
    upstream.while_away(|| machine.cli(&["sync", "--to", "v1"]).exits(0).says("cannot be fetched"));
    assert_eq!(machine.running_version(), "v1");
}

#[test]
fn a_source_that_was_never_fetched_fails_to_load() {
    let upstream = Upstream::at_v1();
    let machine = Machine::new();
    machine.write("wasmhook.toml", upstream.table("main")).trust();
    assert_has(&machine.run(&bash("ls")).exits(0).message(), "has not been fetched");
    assert_fields(
        &machine.last("decision"),
        json!({ "hookName": "company/*", "cause": "load" }),
    );

    machine.write(
        "wasmhook.toml",
        format!("on_failure = 'block'\n{}", upstream.table("main")),
    );
    upstream.while_away(|| machine.start_session("s1"));
    machine
        .run(&bash("ls"))
        .exits(2)
        .says("cannot be fetched")
        .says("wasmhook sync");
    machine.cli(&["check"]).exits(1).says("has not been fetched");

    machine.start_session("s2");
    assert_eq!(machine.running_version(), "v1");
    assert!(
        !machine.dir.join("wasmhook.lock").exists(),
        "a hook changes nothing in the project"
    );
}

#[test]
fn a_mistake_that_hides_the_sources_fails_as_their_policies_would() {
    let machine = Machine::new();
    for mistake in ["refrsh = '1h'", "[broken"] {
        let toml = format!("on_failure = 'block'\n[sources.company]\ngit = 'a'\nref = 'main'\n{mistake}");
        machine
            .write("wasmhook.toml", toml)
            .run(&bash("ls"))
            .exits(2)
            .says("wasmhook.toml, line 5");
    }
}

#[test]
fn a_lock_file_that_is_ahead_or_damaged_leaves_the_last_revision_and_says_so() {
    let upstream = Upstream::at_v1();
    let first = upstream.head();
    let machine = Machine::following(&upstream.table("main"));
    let lock = machine.read("wasmhook.lock");
    for (text, cause) in [
        (
            lock.replace(&first, &upstream.release("v2")),
            "which has not been fetched",
        ),
        (format!("<<<<<<< HEAD\n{lock}"), "wasmhook.lock, line 1"),
        (lock.replace("version = 1", "version = 2"), "upgrade wasmhook"),
    ] {
        assert_has(&machine.write("wasmhook.lock", text).run(&bash("ls")).message(), cause);
        machine.cli(&["sync", "--dry-run"]);
        assert_eq!(machine.running_version(), "v1");
    }
    machine.write("wasmhook.lock", format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    machine.cli(&["check"]).exits(0);
}

#[test]
fn a_new_worktree_runs_the_source_at_once() {
    let upstream = Upstream::at_v1();
    let mut machine = Machine::new().in_repository();
    machine
        .write("wasmhook.toml", upstream.table("main"))
        .trust()
        .cli(&["sync"])
        .exits(0);
    machine.sh("git add -f .wasmhook; git commit -qm policies");
    machine.project = machine.worktree("new");
    machine.dir = machine.project.join(".wasmhook");
    assert_eq!(upstream.while_away(|| machine.running_version()), "v1");
}

#[test]
fn each_ref_keeps_its_own_revision() {
    let upstream = Upstream::at_v1();
    upstream.machine.sh("git checkout -qb next");
    upstream.release("v2");
    let [main, next] = ["main", "next"].map(|reference| upstream.table(reference) + FOLLOWS_AT_ONCE);
    let machine = Machine::following(&main);

    // As a checkout of another branch, or another worktree, would have it.
    assert_has(
        &machine.write("wasmhook.toml", next).run(&bash("ls")).message(),
        "its `ref` is now next",
    );
    assert_eq!(machine.running_version(), "v1");
    machine.cli(&["sync"]).exits(0);
    assert_eq!(machine.running_version(), "v2");
    assert_eq!(machine.write("wasmhook.toml", main).running_version(), "v1");
    machine.cli(&["sync"]).exits(0).says("stays at");
}

#[test]
fn a_new_ref_for_a_locked_source_needs_an_update() {
    let upstream = Upstream::at_v1();
    upstream.release("v2");
    let machine = Machine::following(&upstream.table("v1"));
    machine.write("wasmhook.toml", upstream.table("v2")).start_session("s1");
    assert_eq!(machine.running_version(), "v1");
    machine.sh(&hinted(&machine.cli(&["check"]).exits(1).stdout, "wasmhook sync"));
    assert_eq!(machine.running_version(), "v2");
}

#[test]
fn with_a_damaged_status_only_a_person_chooses_the_revision() {
    let upstream = Upstream::at_v1();
    let machine = Machine::following(&(upstream.table("main") + FOLLOWS_AT_ONCE));
    machine.sh("truncate -s 9 ~/.local/state/wasmhook/sources/*/company/status/*");
    assert_has(&machine.start_session("s1").message(), "is damaged");
    assert_has(&machine.start_session("s2").message(), "is damaged");
    machine.cli(&["sync"]).exits(0);
    assert_eq!(machine.running_version(), "v1");
}

#[test]
fn a_rollback_does_not_wait_for_a_server_that_hangs() {
    let upstream = Upstream::at_v1();
    upstream.release("v2");
    let machine = Machine::following(&upstream.table("main"));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, repository) = (silent.local_addr().unwrap(), upstream.machine.project.display());
    machine.sh(&format!(
        "git config --global url.git://{address}/p.insteadOf {repository}"
    ));
    machine
        .cli(&["sync", "--to", "v1"])
        .exits(0)
        .says("did not finish in 15 s");
    assert_eq!(machine.running_version(), "v1");
}

/// A server that asks for a password. Gives its port, and the requests that it has had.
fn server_that_wants_a_password() -> (u16, Arc<Mutex<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, requests) = (
        listener.local_addr().unwrap().port(),
        Arc::new(Mutex::new(String::new())),
    );
    let heard = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut request = [0; 4096];
            let length = client.read(&mut request).unwrap_or(0);
            heard
                .lock()
                .unwrap()
                .push_str(&String::from_utf8_lossy(&request[..length]));
            let reply = "HTTP/1.1 401 No\r\nWWW-Authenticate: Basic\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
            client.write_all(reply.as_bytes()).ok();
        }
    });
    (port, requests)
}

#[test]
fn git_has_the_users_credentials_and_asks_nothing_from_a_hook() {
    let (port, requests) = server_that_wants_a_password();
    let machine = Machine::new();
    let table = format!("[sources.company]\ngit = 'http://127.0.0.1:{port}/policies.git'\nref = 'main'\n");
    machine.write("wasmhook.toml", table).trust();
    machine.sh(
        "printf '#!/bin/sh\\ntouch ~/asked; echo typed\\n' >~/ask; chmod +x ~/ask
        git config --global core.askPass ~/ask",
    );

    assert_has(&machine.start_session("s1").message(), "prompts disabled");
    assert!(!machine.home.join("asked").exists());

    machine.sh("git config --global credential.helper '!echo username=ana; echo password=stored; true'");
    machine.start_session("s2");
    assert_has(&requests.lock().unwrap(), "Authorization: Basic YW5hOnN0b3JlZA==");

    machine.sh("git config --global --unset credential.helper");
    machine.cli(&["sync"]).exits(1);
    assert!(machine.home.join("asked").exists(), "a person's own command may ask");
}
