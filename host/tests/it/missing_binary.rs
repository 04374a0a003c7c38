//! What an entry does where wasmhook is not installed: it takes the project's own copy, or says what to run.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::entries::{Entry, NO_NPM};
use crate::support::*;

const BARE_PATH: &str = "/usr/bin:/bin";

fn fire_without_binary(machine: &Machine, entry: Entry, shell: &str) -> Ran {
    let mut command = machine.command(shell);
    command
        .args(["-c", &machine.entry_text(entry, "PreToolUse")])
        .env("CLAUDE_PROJECT_DIR", &machine.project)
        .env("PATH", BARE_PATH);
    let payload = with(bash("npm install"), json!({ "cwd": machine.project }));
    Ran::start(&mut command, payload.to_string().as_bytes())
}

/// As `npx wasmhook` and `uv run wasmhook` start it.
fn run_dependency(machine: &Machine, folder: &str, arguments: &[&str]) -> Ran {
    let mut command = machine.command(BINARY);
    let path = format!("{}/{folder}:{BARE_PATH}", machine.project.display());
    Ran::start(command.args(arguments).env("PATH", path), b"")
}

#[test]
fn only_a_projects_entry_falls_back_on_its_dependency() {
    for folder in ["node_modules/.bin", ".venv/bin"] {
        let mut machine = Machine::new();
        machine.project = machine.home.join("my shöp's");
        machine.dir = machine.project.join(".wasmhook");
        let machine = {
            machine.write("no-npm.toml", "").sh(&format!("mkdir -p {folder}"));
            machine.with_both_entries("claude")
        };
        machine.write("no-npm.toml", NO_NPM);
        symlink(BINARY, machine.project.join(folder).join("wasmhook")).unwrap();

        fire_without_binary(&machine, Entry::Project, "/bin/sh")
            .exits(2)
            .says("Use pnpm.");
        let as_user = fire_without_binary(&machine, Entry::User, "/bin/sh").exits(0);
        assert_has(&as_user.message(), "wasmhook is not installed");

        run_dependency(&machine, folder, &["init", "--agent", "claude"]).says("outside this project too");
        run_dependency(&machine, folder, &["doctor", "--agent", "claude"])
            .exits(0)
            .says("entry reaches wasmhook")
            .says("Install wasmhook outside the project");
        // Only the user's entry is loaded there, and the agent will not have the PATH that doctor has.
        let mut in_subfolder = machine.command(BINARY);
        in_subfolder
            .args(["doctor", "--agent", "claude"])
            .current_dir(machine.project.join("web"))
            .env("PATH", format!("{}/{folder}:{BARE_PATH}", machine.project.display()));
        Ran::start(&mut in_subfolder, b"")
            .exits(1)
            .says("wasmhook is not found");
    }
}

#[test]
fn a_binary_that_came_with_a_clone_is_started_by_neither_doctor_nor_an_entry_that_has_another() {
    let machine = Machine::new().with_both_entries("claude");
    machine
        .write("no-npm.toml", NO_NPM)
        .write("../node_modules/.bin/wasmhook", "#!/bin/sh\ntouch \"$HOME/started\"\n")
        .sh("chmod +x node_modules/.bin/wasmhook");
    machine.fire(Entry::Project, &bash("npm install")).exits(2);
    run_dependency(&machine, "node_modules/.bin", &["doctor", "--agent", "claude"]).says("no probe was sent");
    assert!(!machine.home.join("started").exists());
}

#[test]
fn the_teams_hint_is_shown_as_it_is_written() {
    let hint = r#"pipx install "$HOME"/it's\new 100%d `touch a` $(touch b) ✓"#;
    let machine = Machine::new().with_both_entries("claude");
    assert_has(
        &fire_without_binary(&machine, Entry::Project, "/bin/sh").message(),
        "cargo install --locked --path host",
    );
    machine
        .write("no-npm.toml", NO_NPM)
        .write("wasmhook.toml", format!("install_hint = {}", json!(hint)))
        .sh("wasmhook init --agent claude");
    for shell in ["/bin/sh", "bash", "zsh"] {
        let message = fire_without_binary(&machine, Entry::Project, shell).exits(0).message();
        assert!(message.ends_with(&format!("Install it with: {hint}")), "{message}");
    }
    machine.sh("wasmhook init --agent claude --require");
    let refused = fire_without_binary(&machine, Entry::Project, "/bin/sh").exits(2);
    assert!(refused.stderr.ends_with(&format!("{hint}\n")), "{refused:?}");
    assert!(!machine.project.join("a").exists() && !machine.project.join("b").exists());
    machine
        .cli(&["doctor", "--agent", "claude"])
        .says("entry reaches wasmhook");
}

#[test]
fn a_hint_is_one_short_line() {
    let machine = Machine::new();
    for bad in ["''", "\"a\\nb\"", "\"a\\u001b[2J\"", &format!("'{}'", "x".repeat(501))] {
        machine
            .write("wasmhook.toml", format!("install_hint = {bad}"))
            .cli(&["check"])
            .exits(1)
            .says("expected a command on one line");
    }
}

#[test]
fn an_environment_in_the_home_folder_counts_as_an_install() {
    let machine = Machine::new();
    machine.sh(&format!(
        "mkdir -p ~/.venv/bin; ln -s {BINARY} ~/.venv/bin; wasmhook init --agent claude"
    ));
    let mut doctor = machine.command(BINARY);
    let path = format!("{}/.venv/bin:{BARE_PATH}", machine.home.display());
    Ran::start(doctor.args(["doctor", "--agent", "claude"]).env("PATH", path), b"").exits(0);
}
