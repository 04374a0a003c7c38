//! How long each package takes to install, and what a call through a project's entry then costs.

use std::time::Instant;

use serde_json::json;

use crate::measure::{Case, interleave, wait_for_stamps_to_settle};
use crate::support::entries::Entry;
use crate::support::*;

const NPM_FILES: &str =
    r#"--offline --no-audit --no-fund "$DIST"/wasmhook-[0-9]*.tgz "$DIST"/wasmhook-linux-x64-*.tgz"#;

/// The first way is the yardstick: the bare binary, unpacked onto the PATH.
pub fn compare() {
    let unpack =
        r#"tar -xzf "$DIST"/*-x86_64-*-linux-gnu.tar.gz; mkdir -p ~/.local/bin; mv wasmhook-*/wasmhook ~/.local/bin"#;
    let ways = [
        ("the archive", unpack.to_owned(), "wasmhook"),
        ("npm, globally", format!("npm install --global {NPM_FILES}"), "wasmhook"),
        (
            "npm, as a dev dependency",
            format!("echo {{}} >package.json; npm install --save-dev {NPM_FILES}"),
            "npx --offline wasmhook",
        ),
        (
            "pipx",
            r#"pipx install --pip-args=--no-index "$DIST"/*manylinux*x86_64.whl"#.to_owned(),
            "wasmhook",
        ),
    ];
    let machines = ways.each_ref().map(|_| Machine::cold());
    let (mut cases, mut seconds) = (Vec::new(), Vec::new());
    for ((name, install, wasmhook), machine) in ways.iter().zip(&machines) {
        let script = format!("{install}; {wasmhook} init --agent claude; {wasmhook} doctor --agent claude");
        let started = Instant::now();
        machine
            .with_installers(&repo("dist"), &script)
            .exits(0)
            .says("You are guarded");
        seconds.push(started.elapsed().as_secs_f64());

        let mut entry = machine.entry_shell(&machine.entry_text(Entry::Project, "PreToolUse"), &machine.project);
        entry.env("PATH", "/usr/bin:/bin");
        let refused = with(bash("rm -rf ~"), json!({ "cwd": machine.project }));
        cases.push(Case::new(name, entry, &refused, 2));
    }
    wait_for_stamps_to_settle();
    interleave(&mut cases, 400);

    println!(
        "\n| Installed from | Seconds to \"You are guarded\" | A call, ms | Against the archive |\n|---|---|---|---|"
    );
    for (case, seconds) in cases.iter().zip(seconds) {
        let median = case.percentile(50);
        let ratio = median / cases[0].percentile(50);
        println!("| {} | {seconds:.1} | {median:.2} | {ratio:.2} |", case.name);
    }
}
