//! Hook calls under load, kills and damage to the cache, and on a hostile machine.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{PATIENT, SLOW, take_turn};
use crate::support::entries::{Entry, NO_NPM};
use crate::support::*;

fn denying() -> Machine {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", PATIENT)
        .write("p.wasm", guest("plain"))
        .write("p.toml", SLOW);
    machine
}

#[test]
fn no_call_gets_through_while_a_denying_policy_is_replaced() {
    let _turn = take_turn();
    let (machine, done, each) = (denying(), AtomicBool::new(false), scale(10, 313));
    machine.run(&bash("ls")).exits(2);
    let codes = thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..).take_while(|_| !done.load(Ordering::Relaxed)) {
                let module = variant(guest("plain"), (round % 3) as u8);
                for (name, bytes) in [
                    ("p.wasm", module.clone()),
                    ("p.toml", format!("{SLOW}# {round}").into()),
                ] {
                    fs::rename(machine.write(".next", bytes).dir.join(".next"), machine.dir.join(name)).unwrap();
                }
                let mut file = fs::File::create(machine.dir.join("p.wasm")).unwrap();
                for chunk in module.chunks(9000) {
                    file.write_all(chunk).unwrap();
                    thread::sleep(Duration::from_millis(2));
                }
            }
        });
        let codes = in_parallel(32, |_| {
            (0..each)
                .map(|_| machine.run(&bash("ls")))
                .filter(|ran| !ran.stderr.contains("plain refuses"))
                .collect::<Vec<_>>()
        });
        done.store(true, Ordering::Relaxed);
        codes
    });
    assert!(codes.iter().all(Vec::is_empty), "{codes:?}");
    assert_eq!(machine.records("call").len(), 32 * each + 1);
}

/// A process that keeps one core busy, until it is dropped.
struct BusyLoop(std::process::Child);

impl Drop for BusyLoop {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// With the guards and every limit as `init` leaves them.
#[test]
fn a_cold_cache_on_a_busy_machine_changes_no_verdict() {
    let _turn = take_turn();
    let machine = Machine::new();
    machine.sh("git init -q; wasmhook init --agent claude").exits(0);
    machine.write("team.toml", NO_NPM);
    // The short run shares the machine with other tests, which are load enough.
    let loops = scale(0, 3 * thread::available_parallelism().unwrap().get());
    let start_loop = |_| BusyLoop(spawn(machine.command("sh").args(["-c", "while :; do :; done"])));
    let _loops: Vec<BusyLoop> = (0..loops).map(start_loop).collect();
    for _ in 0..scale(1, 20) {
        fs::remove_dir_all(&machine.cache).unwrap();
        machine.fire(Entry::Project, &bash("ls")).is_silent();
        fs::remove_dir_all(&machine.cache).unwrap();
        machine.fire(Entry::Project, &bash("npm ci")).exits(2).says("Use pnpm.");
    }
}

#[test]
fn many_calls_on_a_cold_cache_compile_once() {
    let _turn = take_turn();
    let (machine, calls) = (denying(), scale(40, 200));
    fs::remove_dir_all(&machine.cache).unwrap();
    let inodes = in_parallel(calls, |_| {
        machine.run(&bash("ls")).exits(2).says("plain refuses");
        let code = files(&machine.cache.join("code"))
            .into_iter()
            .find(|path| path.to_string_lossy().contains(&sha256(&guest("plain"))));
        std::os::unix::fs::MetadataExt::ino(&code.unwrap().metadata().unwrap())
    });
    assert!(inodes.iter().all(|inode| *inode == inodes[0]));
    assert_eq!(machine.records("call").len(), calls);
}

#[test]
fn the_call_after_a_kill_is_right() {
    let (machine, mut rng, mut last) = (Machine::new(), fastrand::Rng::with_seed(3), 0);
    machine
        .write("wasmhook.toml", format!("{PATIENT}audit.record = true"))
        .probe(
            "p",
            &format!("grants.state = true\n{SLOW}"),
            "{ add = ['project', 'n'] }, { deny = 'no' }",
        );
    for round in 0..scale(40, 300) {
        let compiles = round % 20 == 19;
        if compiles {
            machine.write("p.wasm", variant(guest("probe"), round as u8));
        }
        let mut child = spawn(&mut machine.hook());
        _ = child.stdin.take().unwrap().write_all(bash("ls").to_string().as_bytes());
        thread::sleep(Duration::from_micros(
            rng.u64(..if compiles { 400_000 } else { 25_000 }),
        ));
        let workers = Ran::start(machine.command("pgrep").args(["-P", &child.id().to_string()]), b"").stdout;
        for id in workers.split_whitespace() {
            kill_process(Pid::from_raw(id.parse().unwrap()).unwrap(), Signal::KILL).ok();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        machine.run(&bash("ls")).exits(2).says("[p] no");
        let count = json_lines(&machine.cli(&["log", "--json", "--policy", "p"]).stdout)
            .pop()
            .unwrap()["data"]
            .as_i64()
            .unwrap();
        assert!(count == last + 1 || count == last + 2);
        last = count;
    }
    machine.cli(&["replay", "p"]).exits(0).says(" 0 changed, 0 unknown");
}

#[test]
fn no_damage_to_the_cache_gives_a_wrong_verdict() {
    let (machine, mut rng) = (denying(), fastrand::Rng::with_seed(4));
    fs::remove_dir_all(&machine.cache).unwrap();
    thread::sleep(Duration::from_millis(2100));
    machine.run(&bash("ls")).exits(2);
    let whole: Vec<_> = files(&machine.cache)
        .into_iter()
        .map(|path| (fs::read(&path).unwrap(), path))
        .filter(|file| !file.0.is_empty())
        .collect();
    for round in 0..scale(24, 3000) {
        let (bytes, path) = &whole[round % whole.len()];
        let (mut damaged, at) = (bytes.clone(), rng.usize(..bytes.len()));
        if rng.u8(..4) == 0 {
            damaged.truncate(at)
        } else {
            damaged[at] ^= 1 << rng.u8(..8)
        }
        fs::write(path, damaged).unwrap();
        machine.run(&bash("ls")).exits(2).says("plain refuses");
        machine.run(&tool("Read", json!({}))).is_silent();
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn a_hostile_machine_loses_no_denial() {
    let run = "exec wasmhook run --dir .wasmhook";
    let mounted = |options: &str, more: &str| {
        format!(
            "exec unshare --mount --map-root-user sh -ec 'mount -t tmpfs -o {options} none $TMPDIR; export HOME=$TMPDIR; {more} {run}'"
        )
    };
    let mut scripts = vec![
        (format!("unset HOME; {run}"), false),
        (format!("ulimit -f 0; {run}"), false),
        (format!("ulimit -n 16; {run}"), true),
        (format!("{run} >&- 2>&-"), true),
    ];
    if cfg!(target_os = "linux") {
        let fill = "cat /dev/zero >$TMPDIR/full 2>/dev/null || true;";
        scripts.extend([
            (mounted("size=64k", fill), false),
            (mounted("ro", ""), false),
            (format!("ulimit -v 1000000; {run}"), true),
            (format!("{run} >/dev/full 2>/dev/full"), true),
        ]);
    }
    for (script, audited) in scripts {
        let machine = denying();
        let ran = Ran::start(
            machine.command("sh").args(["-c", &script]),
            bash("ls").to_string().as_bytes(),
        )
        .exits(2);
        if audited {
            assert_eq!(machine.last("decision")["reason"], "policy_denied", "{script}")
        } else {
            _ = ran.says("plain refuses").says("not in the audit log")
        }
    }
    for limit in ["-n 4", "-n 6", "-n 9", "-v 150000"] {
        let ran = Ran::start(
            denying().command("sh").args(["-c", &format!("ulimit {limit}; {run}")]),
            bash("ls").to_string().as_bytes(),
        );
        assert!(
            ran.code == 2 || ran.code == 0 && !ran.message().is_empty(),
            "{limit}: {ran:?}"
        );
    }
}

#[test]
fn input_that_never_ends_is_given_up_on() {
    let _turn = take_turn();
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "deadline = '2s'")
        .probe("p", "on_failure = 'block'", "")
        .cli(&["check"]);
    let mut child = spawn(&mut machine.hook());
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(b"{\"tool_name\": ").unwrap();
    Ran::wait(child).exits(2).says("did not end before the deadline");
    Ran::start(
        machine
            .command("sh")
            .args(["-c", "yes ' ' | wasmhook run --dir .wasmhook"]),
        b"",
    )
    .exits(2)
    .says("the payload");
}

#[test]
fn a_crash_ends_in_a_refusal_under_block_and_a_message_otherwise() {
    let blocking = "on_failure = 'block'";
    for (toml, signal, exit) in [
        (blocking, Signal::ABORT, 2),
        (blocking, Signal::TRAP, 2),
        (blocking, Signal::FPE, 2),
        ("", Signal::ABORT, 0),
    ] {
        let machine = Machine::new();
        machine.write("wasmhook.toml", PATIENT).probe(
            "p",
            &format!("{toml}\ngrants.state = true\n{SLOW}"),
            "{ add = ['project', 'n'] }, { sleep = 90000 }",
        );
        let mut child = spawn(&mut machine.hook());
        child
            .stdin
            .take()
            .unwrap()
            .write_all(bash("ls").to_string().as_bytes())
            .unwrap();
        eventually(|| machine.home.join(".local/state/wasmhook/state.db").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_has(&Ran::wait(child).exits(exit).message(), "could not check this call");
    }
}

/// A clock that has been set back sees every file as written in the future.
#[test]
fn files_from_the_future_change_nothing() {
    let machine = denying();
    machine.run(&bash("ls")).exits(2);
    machine.sh("find ~ -exec touch -d '+3 years' {} +");
    machine.run(&bash("ls")).exits(2);
    machine.write("p.wasm", guest("probe")).run(&bash("ls")).is_silent();
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let mut machine = Machine::new();
    machine.dir = machine.project.join("mes règles");
    let rule = "module = 'builtin:rules'\n[[settings.rule]]\nname = 'é'\ncommand = 'ls'\ndeny = '''un\ndéjà'''\n";
    machine.with_completion_guard().write("règle une.toml", rule);
    for name in ["wasmhook.toml", "tasks.sql", "completion-guard.toml", "règle une.toml"] {
        machine.write(name, format!("\u{feff}{}", machine.read(name).replace('\n', "\r\n")));
    }
    machine.run(&complete(425)).is_silent();
    machine.run(&complete(9)).exits(2).says("task 9");
    machine.run(&bash("ls")).exits(2).says("[règle une] un\ndéjà");
}
