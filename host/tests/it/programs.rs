//! The `run` and `env` services.

use std::io::Write;

use serde_json::json;

use crate::support::entries::{Entry, hinted};
use crate::support::*;

const RUN: &str = "{ run = ['job', [], ''] }";

/// A trusted policy that may run `command`, which is TOML, as `job`.
fn machine_with(command: &str, steps: &str) -> Machine {
    let machine = Machine::new();
    machine
        .probe("p", &format!("grants.run.job = {command}"), steps)
        .trust();
    machine
}

/// Whether any process whose id a test's program has put in the file `pids` is still running.
fn any_is_alive(machine: &Machine) -> bool {
    machine
        .read("../pids")
        .split_whitespace()
        .any(|pid| machine.is_running(pid))
}

#[test]
fn each_path_and_the_text_reach_the_program_as_one_argument() {
    let steps = "{ run = ['job', ['-rf', 'a; touch b', 'gone', './-rf'], '--help $(touch c)'] }";
    let machine = machine_with(r#"'printf "<%s>" {paths} {text}'"#, steps);
    machine.write("../-rf", "").write("../a; touch b", "");
    machine.run(&bash("ls")).is_silent();
    let project = machine.project.display();
    let expected = format!("<{project}/-rf><{project}/a; touch b>< --help $(touch c)>");
    assert_eq!(machine.shown()[0]["end"], expected);
    assert!(!machine.project.join("b").exists() && !machine.project.join("c").exists());
    assert_fields(
        &machine.last("run"),
        json!({ "name": "job", "status": "success", "exitCode": 0 }),
    );
}

#[test]
fn paths_stay_inside_the_project_and_none_means_no_run() {
    let machine = Machine::new();
    machine
        .write(".env", "A=1")
        .sh("touch ../outside; ln -s ../outside link");
    for (path, refusal) in [
        ("../outside", "not inside the project"),
        ("link", "not inside the project"),
        (".wasmhook/.env", "own secrets"),
    ] {
        let steps = format!("{{ run = ['job', ['{path}'], ''] }}");
        machine.probe("p", "grants.run.job = 'cat {paths}'", &steps).trust();
        machine.run(&bash("ls")).says(refusal);
        assert_eq!(machine.last("run")["status"], "denied");
    }
    machine
        .probe("p", "grants.run.job = 'cat {paths}'", RUN)
        .run(&bash("ls"));
    assert_eq!(machine.shown()[0]["started"], false);
    machine
        .probe("p", "grants.run.job = 'cat {paths}'", "{ run = ['sh', [], ''] }")
        .run(&bash("ls"))
        .says("no grant to run `sh`");
}

#[test]
fn a_program_gets_the_projects_tools_and_none_of_our_secrets() {
    let command = "{ command = 'tool', cwd = 'web', env = { CI = '1' } }";
    let machine = machine_with(command, "{ run = ['job', [], 'input'] }");
    let tool =
        "#!/bin/sh\nprintf '\\033[31m%s\\033[0m' \"${PWD##*/} $CI [$SECRET$WASMHOOK_ENTRY_TIMEOUT] $(cat)\"; exit 3";
    machine
        .write(".env", "SECRET=hunter22")
        .write("../.venv/bin/tool", tool)
        .sh("chmod +x .venv/bin/tool; mkdir web");
    machine.run_long(&bash("ls")).is_silent();
    assert_fields(&machine.shown()[0], json!({ "exit": 3, "end": "web 1 [] input" }));
}

#[test]
fn a_program_that_misbehaves_fails_and_leaves_no_process() {
    let forks = "sleep 600 & echo $! $$ >pids";
    for (script, cause, text) in [
        (
            format!("{forks}; echo stuck; sleep 600"),
            "timeout",
            "timed out after 1s. Its output ends:\nstuck",
        ),
        (
            format!("{forks}; trap \"\" TERM; kill 0; exec >&- 2>&-; sleep 600"),
            "timeout",
            "timed out",
        ),
        (format!("{forks}; yes"), "timeout", "timed out"),
    ] {
        let command = format!("{{ command = '''sh -c '{script}' ''', timeout = '1s' }}");
        let machine = machine_with(&command, RUN);
        machine.run_long(&bash("ls")).exits(0).says(text);
        assert_fields(&machine.last("decision"), json!({ "cause": cause, "timedOut": true }));
        eventually(|| !any_is_alive(&machine));
    }

    let machine = machine_with(&format!("'''sh -c '{forks}; exit 4' '''"), RUN);
    machine.run_long(&bash("ls")).is_silent();
    assert_eq!(machine.shown()[0]["exit"], 4);
    eventually(|| !any_is_alive(&machine));

    // GNU timeout starts a process group of its own.
    let command = format!("{{ command = '''timeout 600 sh -c '{forks}; wait' ''', timeout = '1s' }}");
    let machine = machine_with(&command, RUN);
    machine.run_long(&bash("ls")).says("timed out after 1s");
    eventually(|| !any_is_alive(&machine));

    let machine = machine_with("'no-such-tool'", RUN);
    machine.run(&bash("ls")).says("there is no program `no-such-tool`");
    assert_fields(
        &machine.last("decision"),
        json!({ "cause": "error", "timedOut": false }),
    );
    machine
        .cli(&["doctor"])
        .says("cannot run these here: `job` (no-such-tool)");
}

#[test]
fn a_flood_of_output_is_read_to_its_end() {
    let machine = machine_with("'''sh -c 'yes | head -c 50000000; sleep 0.2; echo last >&2' '''", RUN);
    machine.run_long(&bash("ls")).is_silent();
    let shown = &machine.shown()[0];
    assert_fields(
        shown,
        json!({ "exit": 0, "length": 65536, "stdout_length": 65536, "truncated": true }),
    );
    assert!(shown["end"].as_str().unwrap().ends_with("y\nlast\n"));
}

#[test]
fn a_program_ends_with_the_hook_even_if_that_is_killed() {
    for (signal, wrapper) in [("TERM", ""), ("KILL", ""), ("KILL", "timeout 600")] {
        let command = format!("'''{wrapper} sh -c 'sleep 600 & echo $! $$ >pids; wait' '''");
        let machine = machine_with(&command, RUN);
        let mut hook = spawn(machine.hook().env("WASMHOOK_ENTRY_TIMEOUT", "900"));
        write!(hook.stdin.take().unwrap(), "{}", bash("ls")).unwrap();
        eventually(|| std::fs::read_to_string(machine.project.join("pids")).is_ok_and(|pids| pids.ends_with('\n')));
        machine.sh(&format!("kill -{signal} {}", hook.id()));
        Ran::wait(hook);
        eventually(|| !any_is_alive(&machine));
    }
}

#[test]
fn a_program_in_the_background_outlives_the_hook_until_its_own_timeout() {
    let waits = "sh -c 'echo $$ >pids; until [ -e go ]; do sleep 0.1; done; touch done; sleep 600'";
    let machine = machine_with(
        &format!("{{ command = '''{waits} ''', background = true, timeout = '15s' }}"),
        RUN,
    );
    machine.run(&bash("ls")).is_silent();
    machine.write("../go", "");
    eventually(|| machine.project.join("done").exists());
    eventually(|| !any_is_alive(&machine));
}

#[test]
fn a_long_program_counts_against_no_deadline_but_the_rest_of_the_run_does() {
    let machine = Machine::new();
    let toml = "limits.timeout = '1s'\ngrants.run.job = 'sleep 3'";
    machine
        .write("wasmhook.toml", "deadline = '2s'")
        .probe("p", toml, &format!("{RUN}, {{ deny = 'checked' }}"))
        .probe("q", toml, &format!("{RUN}, {{ sleep = 60000 }}"))
        .probe("r", "limits.timeout = '1s'", "{ sleep = 60000 }")
        .trust();
    let ran = machine.run_long(&bash("ls")).exits(2).says("[p] checked");
    ran.says("[q] did not check this because it failed (timeout)")
        .says("[r] did not check this because it failed (timeout)");

    // As under an entry from release 0.1.
    machine.run(&bash("ls")).exits(0).says("Run `wasmhook init` again");
    let ran = Ran::start(
        machine.hook().env("WASMHOOK_ENTRY_TIMEOUT", "3"),
        bash("ls").to_string().as_bytes(),
    );
    ran.exits(0).says("the agent waits no longer");
}

#[test]
fn the_others_wait_for_a_rewriters_program() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "deadline = '2s'")
        .probe("a", "grants = { rewrite = true, run.job = 'sleep 3' }", RUN)
        .probe("b", "", "{ deny = 'judged' }")
        .trust();
    assert_eq!(
        machine
            .run_long(&bash("ls"))
            .exits(2)
            .says("[b] judged")
            .stderr
            .matches("failed")
            .count(),
        0
    );
}

#[test]
fn two_entries_run_a_program_once() {
    for more_grants in ["", "approve = true"] {
        let machine = Machine::new().with_both_entries("claude");
        let toml = "[grants]\nrun.job = '''sh -c 'echo ran >>log; sleep 1' '''";
        machine.probe("p", toml, RUN).trust();
        // Now the user's entry lacks a grant, and so the call is judged twice.
        machine.probe("p", &format!("{toml}\n{more_grants}"), RUN);
        machine.fire(Entry::User, &bash("ls"));
        machine.fire(Entry::Project, &bash("ls"));
        assert_eq!(machine.read("../log"), "ran\n", "{more_grants}");
    }
}

#[test]
fn a_program_that_an_old_entry_has_cut_short_is_run_again_by_the_other() {
    let machine = Machine::new().with_both_entries("claude");
    let steps = format!("{RUN}, {{ deny = 'checked' }}");
    machine
        .write("wasmhook.toml", "deadline = '2s'")
        .probe("p", "grants.run.job = 'sleep 3'", &steps)
        .trust();
    // Compiles the guest, for which an old entry cannot wait.
    machine.cli(&["check"]).exits(0);
    machine.run(&bash("ls")).exits(0).says("Run `wasmhook init` again");
    machine.fire(Entry::User, &bash("ls")).exits(2).says("[p] checked");
}

#[test]
fn a_changed_command_waits_for_trust_under_every_entry() {
    let machine = Machine::new().with_both_entries("claude");
    machine.probe("p", "grants.run.job = 'touch a'", RUN);
    let told = machine.fire(Entry::Project, &bash("ls")).message();
    assert_has(&told, r#"[p] may not yet run job: "touch a""#);
    machine.cli(&["doctor"]).exits(1).says("may not yet run job");
    machine
        .sh(&hinted(&told, "wasmhook trust --dir"))
        .says(r#"may run job: "touch a""#);
    machine.probe("p", "grants.run.job = 'touch b'", RUN);
    for entry in [Entry::Project, Entry::User] {
        machine.fire(entry, &bash("pwd"));
    }
    assert!(!machine.project.join("a").exists() && !machine.project.join("b").exists());

    let trusting = Ran::start(
        machine.hook().env("WASMHOOK_TRUST", "1"),
        bash("id").to_string().as_bytes(),
    );
    trusting.is_silent();
    assert!(machine.project.join("b").exists());
}

#[test]
fn the_users_own_directory_needs_no_trust() {
    let mut machine = Machine::new();
    machine.dir = machine.users_dir();
    machine.probe("p", "grants.run.job = 'touch a'", RUN);
    machine.run(&bash("ls")).is_silent();
    assert!(machine.project.join("a").exists());
}

#[test]
fn only_granted_variables_are_read_and_never_from_the_env_file() {
    let machine = Machine::new();
    let run = |steps: &str| {
        machine
            .probe("p", "grants.env = ['CI', 'IN_FILE', 'DB_PASSWORD']", steps)
            .trust();
        Ran::start(
            machine.hook().envs([("CI", "yes"), ("DB_PASSWORD", "x")]),
            bash("ls").to_string().as_bytes(),
        )
    };
    machine
        .write(".env", "IN_FILE=1")
        .write("wasmhook.toml", "databases.a.env_prefix = 'DB_'");
    run("{ env = 'CI' }, { env = 'IN_FILE' }").is_silent();
    assert_eq!(machine.shown(), json!(["yes", null]));
    run("{ env = 'HOME' }").says("no grant on the variable HOME");
    run("{ env = 'DB_PASSWORD' }").says("own secrets");
}

#[test]
fn a_mistake_in_a_command_names_its_line() {
    for (command, text) in [
        ("'lint && test'", "no shell reads this command"),
        ("{ command = 'a', cwd = '../b' }", "below the project"),
        ("{ command = 'a', timout = '1s' }", "timeout"),
        ("['a']", "a command line, or a table"),
    ] {
        let machine = Machine::new();
        machine.probe("p", &format!("\ngrants.run.job = {command}"), "");
        machine.cli(&["check"]).exits(1).says("line 2").says(text);
    }
}

#[test]
fn a_held_denial_outlasts_a_failure() {
    let machine = Machine::new();
    machine.probe("p", "", "{ hold_denial = 'found it' }, 'spin'");
    let ran = machine.run(&bash("ls")).exits(2).says("[p] found it");
    assert_has(&ran.message(), "the policy then failed");
    machine
        .probe("p", "", "{ hold_denial = 'found it' }")
        .run(&bash("ls"))
        .is_silent();
}
