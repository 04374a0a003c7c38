//! The packages that `scripts/release` makes, here from the binary under test, installed on a PATH with no Rust.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};

use crate::support::entries::{Entry, event};
use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const OFFLINE: &str = "--offline --no-audit --no-fund";

fn target() -> String {
    let system = if cfg!(target_os = "macos") {
        "apple-darwin"
    } else {
        "unknown-linux-gnu"
    };
    format!("{}-{system}", std::env::consts::ARCH)
}

fn dist() -> &'static Path {
    static DIST: OnceLock<PathBuf> = OnceLock::new();
    DIST.get_or_init(|| {
        let dist = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist");
        fs::remove_dir_all(&dist).ok();
        let machine = Machine::cold();
        let mut pack = machine.command("python");
        pack.arg(repo("packaging/pack.py"))
            .args(["--binary", &target(), BINARY, "--out"])
            .arg(&dist)
            .env("PATH", machine.path_with_installers());
        Ran::start(&mut pack, b"").exits(0);
        dist
    })
}

fn type_in(machine: &Machine, script: &str) -> Ran {
    machine.with_installers(dist(), script)
}

#[track_caller]
fn assert_guarded_by_native_binary(machine: &Machine, started: &Path) {
    assert!(
        fs::read(started).unwrap() == fs::read(BINARY).unwrap(),
        "{} is not the binary itself",
        started.display()
    );
    let mut entry = machine.entry_shell(&machine.entry_text(Entry::Project, "PreToolUse"), &machine.project);
    let payload = with(bash("rm -rf ~"), json!({ "cwd": machine.project }));
    Ran::start(entry.env("PATH", "/usr/bin:/bin"), payload.to_string().as_bytes())
        .exits(2)
        .says("shell-guard");
}

#[test]
fn npm_installs_it_for_the_person_and_takes_it_away_again() {
    let machine = Machine::new();
    let install = format!("npm install --global {OFFLINE} \"$DIST\"/*.tgz");
    type_in(
        &machine,
        &format!("{install}; wasmhook init --agent claude; wasmhook doctor --agent claude"),
    )
    .exits(0)
    .says("You are guarded");
    let command = machine.home.join(".local/bin/wasmhook");
    assert_guarded_by_native_binary(&machine, &command);

    // npm still takes the link for its own, after the launcher has pointed it at the binary.
    type_in(
        &machine,
        &format!("{install}; npm uninstall --global {OFFLINE} wasmhook"),
    )
    .exits(0);
    assert!(command.symlink_metadata().is_err());
}

#[test]
fn a_dev_dependency_guards_a_project() {
    let machine = Machine::new();
    machine.write("../package.json", "{}");
    let script = format!(
        "npm install --save-dev --ignore-scripts {OFFLINE} \"$DIST\"/*.tgz
         npx --offline wasmhook init --agent claude; npx --offline wasmhook doctor --agent claude"
    );
    type_in(&machine, &script)
        .exits(0)
        .says("entry reaches wasmhook")
        .says("You are guarded");
    let command = machine.project.join("node_modules/.bin/wasmhook");
    assert_guarded_by_native_binary(&machine, &command);

    // A teammate has run nothing but npm. Their first calls may come at the same time.
    type_in(&machine, &format!("npm ci {OFFLINE}")).exits(0);
    let fire = |payload: &Value| {
        let text = machine.entry_text(Entry::Project, payload["hook_event_name"].as_str().unwrap());
        let mut entry = machine.entry_shell(&text, &machine.project);
        Ran::start(entry.env("PATH", "/usr/bin:/bin"), payload.to_string().as_bytes())
    };
    in_parallel(8, |_| fire(&bash("rm -rf ~")).exits(2).says("shell-guard"));
    assert!(fs::read(&command).unwrap().starts_with(b"#!"));
    fire(&event("SessionStart")).is_silent();
    assert_guarded_by_native_binary(&machine, &command);
}

#[test]
fn the_npm_package_names_the_binary_that_it_lacks() {
    let machine = Machine::new();
    machine.write("../package.json", "{}");
    let install = format!("npm install --omit=optional {OFFLINE} \"$DIST\"/wasmhook-{VERSION}.tgz");
    type_in(&machine, &install).exits(0);
    for (terms, event, exit) in [
        ("", "PreToolUse", 1),
        ("WASMHOOK_REQUIRE=1", "PreToolUse", 2),
        ("WASMHOOK_REQUIRE=1", "Stop", 1),
    ] {
        type_in(
            &machine,
            &format!("{terms} node_modules/.bin/wasmhook run --event {event}"),
        )
        .exits(exit)
        .says("Install the package @wasmhook/");
    }
}

#[test]
fn pipx_installs_the_wheel() {
    let machine = Machine::new();
    let script = "pipx install --pip-args=--no-index \"$DIST\"/*.whl
                  wasmhook init --agent claude; wasmhook doctor --agent claude";
    type_in(&machine, script).exits(0).says("You are guarded");
    assert_guarded_by_native_binary(&machine, &machine.home.join(".local/bin/wasmhook"));
}

#[test]
fn the_archive_fits_its_checksum_and_holds_the_binary() {
    let machine = Machine::cold();
    let name = format!("wasmhook-{VERSION}-{}", target());
    let digest = sha256(&fs::read(dist().join(format!("{name}.tar.gz"))).unwrap());
    let checksum = fs::read_to_string(dist().join(format!("{name}.tar.gz.sha256"))).unwrap();
    assert_eq!(checksum, format!("{digest}  {name}.tar.gz\n"));
    type_in(
        &machine,
        &format!("tar -xzf \"$DIST/{name}.tar.gz\"; {name}/wasmhook --version"),
    )
    .exits(0)
    .says(VERSION);
}
