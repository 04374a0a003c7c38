//! Times every row with each build of wasmhook, and prints the table and its comparisons.

use std::path::Path;
use std::{env, fs};

use crate::measure::{Case, interleave, wait_for_stamps_to_settle};
use crate::replay;
use crate::rows::{GIT_COMMANDS, Rows};
use crate::support::*;

pub fn measure() {
    let Rows { ours, others } = Rows::set_up();
    let mut builds = vec![("", BINARY.to_owned())];
    builds.extend(env::var("PACKAGED_BINARY").map(|binary| (" (packaged)", binary)));

    let mut cases = others;
    let copies = Machine::cold();
    for (label, built) in &builds {
        let binary = fresh_copy(built, &copies.home.join(format!("bin{label}")));
        for row in &ours {
            Ran::start(row.machine.command(&binary).arg("check"), b"").exits(0);
            let name = format!("{}{label}", row.name);
            cases.push(Case::new(&name, row.command(&binary), &row.payload, row.exit));
        }
    }
    wait_for_stamps_to_settle();
    interleave(&mut cases, 400);

    print_table(&cases);
    for (label, _) in builds {
        print_comparisons(&cases, label);
    }
    let on_mariadb = ours.iter().find(|row| row.name == "completion-guard on MariaDB");
    replay::compare(&on_mariadb.unwrap().machine);
}

/// How a file was written decides how the page cache holds it, and so what it costs to start. Copies are all alike.
fn fresh_copy(binary: &str, folder: &Path) -> String {
    let copy = folder.join(Path::new(binary).file_name().unwrap());
    fs::create_dir_all(folder).unwrap();
    fs::copy(binary, &copy).unwrap();
    copy.to_str().unwrap().into()
}

fn print_table(cases: &[Case]) {
    println!("| Call | Median, ms | 99th, ms | Floors | Peak, MiB |\n|---|---|---|---|---|");
    for case in cases {
        let (median, p99) = (case.percentile(50), case.percentile(99));
        let (name, floors, peak) = (&case.name, floors(cases, &case.name), case.peak());
        println!("| {name} | {median:.2} | {p99:.2} | {floors:.2} | {peak:.1} |");
    }
}

fn print_comparisons(cases: &[Case], label: &str) {
    let ours = |name: &str| floors(cases, &format!("{name}{label}"));
    println!();
    for (name, other) in [
        ("completion-guard on MariaDB", "the script with PyMySQL"),
        ("completion-guard on PostgreSQL", "the script with psycopg"),
        (
            "completion-guard on PostgreSQL, with TLS",
            "the script with psycopg, with TLS",
        ),
        ("both guards on `git status`", "cc-safety-net on `git status`"),
    ] {
        let ratio = floors(cases, other) / ours(name);
        println!("{name}{label}: {ratio:.1} times faster than {other}.");
    }
    let git: f64 = GIT_COMMANDS.iter().map(|line| floors(cases, line)).sum();
    let beyond_git = ours("both guards on `git checkout FILE`, with its snapshot") - git;
    println!("A snapshot{label}: {beyond_git:.2} floors more than the {git:.2} of its git commands.");
    let beyond_program = ours("a rule that runs `true`") - floors(cases, "`true`");
    println!("A rule that runs a program{label}: {beyond_program:.2} floors more than the program.");
    println!(
        "500 rules{label}: {:.2} times 50.",
        ours("500 rules") / ours("50 rules")
    );
}

/// A case's median time, as a multiple of the floor's.
fn floors(cases: &[Case], name: &str) -> f64 {
    let median = |name: &str| cases.iter().find(|case| case.name == name).unwrap().percentile(50);
    median(name) / median("floor")
}
