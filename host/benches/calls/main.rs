//! The cost of a whole hook call, on a warm cache with the audit log on. Run it with `scripts/bench`.

mod installs;
mod measure;
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod team;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use measure::{Case, interleave};
use serde_json::{Value, json};
use support::postgres::Postgres;
use support::server::{Server, point_at};
use support::*;

const FLOOR: &str = "fn main() { std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap(); }";

/// Distinct modules, so that none shares another's load.
fn add_guests(machine: &Machine, count: usize) {
    for index in 0..count {
        machine.write(
            &format!("p{index}.wasm"),
            variant(guest("completion-guard"), (index % 10) as u8),
        );
        machine.write(
            &format!("p{index}.toml"),
            format!("[settings]\ntool = 'Bash'\nquery = 'SELECT {index}'"),
        );
    }
}

/// How a file was written decides how the page cache holds it, and so what it costs to start. Copies are all alike.
fn fresh_copy(binary: &str, folder: &Path) -> String {
    let copy = folder.join(Path::new(binary).file_name().unwrap());
    fs::create_dir_all(folder).unwrap();
    fs::copy(binary, &copy).unwrap();
    copy.to_str().unwrap().into()
}

/// A machine with completion-guard on PostgreSQL, and the Python script for the same job with the same URL.
fn on_postgres(sslmode: &str) -> (Machine, Command) {
    let (machine, server) = (Machine::cold(), Postgres::shared());
    let database = server.attach(machine.copy(&["completion-guard.toml"]), "");
    let url = format!(
        "postgres://hooks@127.0.0.1:{}/{database}?sslmode={sslmode}",
        server.port
    );
    point_at(&machine, &url, "");
    let mut script = machine.command("python");
    script.arg(repo("host/benches/calls/on_postgres.py")).arg(url);
    (machine, script)
}

/// Stamps are trusted once their files are two seconds old.
fn wait_for_stamps_to_settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

fn print_ratios(cases: &[Case]) {
    let median = |name: &str| cases.iter().find(|case| case.name == name).unwrap().percentile(50);
    println!();
    for (ours, theirs) in [
        ("completion-guard on MariaDB", "the script with PyMySQL"),
        ("completion-guard on PostgreSQL", "the script with psycopg"),
        (
            "completion-guard on PostgreSQL, with TLS",
            "the script with psycopg, with TLS",
        ),
        ("both guards on `git status`", "cc-safety-net on `git status`"),
    ] {
        println!(
            "{ours}: {:.1} times faster than {theirs}.",
            median(theirs) / median(ours)
        );
    }
}

fn main() {
    let is_team_alone = env::args().any(|argument| argument == "team");
    if !is_team_alone {
        compare_calls();
        installs::compare();
    }
    team::measure();
}

fn compare_calls() {
    let server = Server::shared();
    let guests = |count| {
        let machine = Machine::cold();
        add_guests(&machine, count);
        machine
    };
    let [five, hundred, one, ten, logged] = [5, 100, 1, 10, 1].map(guests);
    let [guards, tasks, python] = [(); 3].map(|()| Machine::cold());
    guards.copy(&["shell-guard.toml", "file-guard.toml"]).sh("git init -q");
    let schema = server.attach(tasks.copy(&["completion-guard.toml"]), "");
    tasks.write(
        "wasmhook.toml",
        tasks.read("wasmhook.toml").replace("localhost", "127.0.0.1"),
    );
    let (postgres, psycopg) = on_postgres("disable");
    let (postgres_tls, psycopg_tls) = on_postgres("require");
    python.sh("wasmhook new p --lang python; wasmhook build");
    one.write("../floor.rs", FLOOR);
    Ran::start(
        Command::new("rustc")
            .args(["-O", "-Cstrip=symbols", "floor.rs"])
            .current_dir(&one.project),
        b"",
    )
    .exits(0);
    let (status, read) = (
        with(bash("git status"), json!({ "cwd": guards.project })),
        tool("Read", json!({ "file_path": "a" })),
    );
    logged.run(&status);
    fs::write(
        &files(&logged.audit_dir())[0],
        format!("{}\n", logged.last("decision")).repeat(500_000),
    )
    .unwrap();

    let (edited, large) = (Machine::guarded_in("edited"), Machine::guarded_in("clean"));
    large.grow_to(100_000);
    let checkout = with(bash("git checkout src/cart.py"), json!({ "cwd": edited.project }));
    let delete = with(bash("rm -rf node_modules"), json!({ "cwd": large.project }));
    let output = json!({ "stdout": "\tmodified:   src/cart.py\n".repeat(400) });
    let after_status = with(
        status.clone(),
        json!({ "hook_event_name": "PostToolUse", "tool_response": output }),
    );
    let padded = |bytes| with(status.clone(), json!({ "pad": "x".repeat(bytes) }));
    let rows: [(&str, &Machine, Value, i32); 15] = [
        ("five policies, none matches", &five, read.clone(), 0),
        ("100 policies, none matches", &hundred, read, 0),
        ("one Rust guest", &one, status.clone(), 0),
        ("ten Rust guests", &ten, status.clone(), 0),
        ("both guards on `git status`", &guards, status.clone(), 0),
        ("completion-guard on MariaDB", &tasks, complete(9), 2),
        ("completion-guard on PostgreSQL", &postgres, complete(9), 2),
        (
            "completion-guard on PostgreSQL, with TLS",
            &postgres_tls,
            complete(9),
            2,
        ),
        ("one Python guest", &python, status.clone(), 0),
        ("one Rust guest, 100 KB payload", &one, padded(100_000), 0),
        ("one Rust guest, 1 MB payload", &one, padded(1_000_000), 0),
        ("one Rust guest, 500,000 records logged", &logged, status.clone(), 0),
        ("file-guard on 10 KB of output", &guards, after_status, 0),
        (
            "both guards on `git checkout FILE`, with a snapshot",
            &edited,
            checkout,
            0,
        ),
        ("both guards on `rm -rf node_modules`, 100,000 files", &large, delete, 0),
    ];
    let mut script = tasks.command("python");
    script
        .arg(repo("host/benches/calls/on_mysql.py"))
        .arg(server.port.to_string())
        .arg(schema);
    let mut net = guards.command("cc-safety-net");
    net.args(["hook", "--claude-code"]);
    let mut cases = vec![
        Case::new("floor", one.command(one.project.join("floor")), &status, 0),
        Case::new("the script with PyMySQL", script, &complete(9), 2),
        Case::new("the script with psycopg", psycopg, &complete(9), 2),
        Case::new("the script with psycopg, with TLS", psycopg_tls, &complete(9), 2),
        Case::new("cc-safety-net on `git status`", net, &status, 0),
    ];
    let copies = Machine::cold();
    for (label, built) in [
        ("", Some(BINARY.into())),
        (" (packaged)", env::var("PACKAGED_BINARY").ok()),
    ] {
        let Some(built) = built else { continue };
        let binary = fresh_copy(&built, &copies.home.join(format!("bin{label}")));
        for (name, machine, payload, exit) in &rows {
            Ran::start(machine.command(&binary).arg("check"), b"").exits(0);
            let mut command = machine.command(&binary);
            command.arg("run").arg("--dir").arg(&machine.dir);
            cases.push(Case::new(&format!("{name}{label}"), command, payload, *exit));
        }
    }
    wait_for_stamps_to_settle();
    interleave(&mut cases, 400);
    println!("| Call | Median, ms | 99th, ms | Floors | Peak, MiB |\n|---|---|---|---|---|");
    for case in &cases {
        let (median, floor) = (case.percentile(50), cases[0].percentile(50));
        println!(
            "| {} | {median:.2} | {:.2} | {:.2} | {:.1} |",
            case.name,
            case.percentile(99),
            median / floor,
            case.peak()
        );
    }
    print_ratios(&cases);
    replay(&tasks);
}

fn replay(machine: &Machine) {
    machine
        .write(
            "wasmhook.toml",
            machine.read("wasmhook.toml") + "[audit]\nrecord = true",
        )
        .cli(&["check"])
        .exits(0);
    let mut run = Case::new("run", machine.hook(), &complete(9), 2);
    let mut command = machine.command(BINARY);
    command.args(["replay", "completion-guard"]);
    let replay = Case::new("replay", command, &Value::Null, 0);
    let mut through_run: f64 = (0..1000).map(|_| run.run()).sum();
    let early = replay.peak();
    through_run += (0..9000).map(|_| run.run()).sum::<f64>();
    let started = Instant::now();
    machine
        .cli(&["replay", "completion-guard"])
        .says("10000 calls: 10000 unchanged");
    let ratio = through_run / (started.elapsed().as_secs_f64() * 1000.0);
    println!(
        "10,000 calls replay {ratio:.1} times faster than through `run`, in {:.1} MiB (1,000 calls: {early:.1}).",
        replay.peak()
    );
}
