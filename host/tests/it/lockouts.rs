//! A way out does not depend on the thing that is broken, and is no wider than it has to be.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::support::entries::{Entry, NO_NPM, hinted};
use crate::support::*;

const NO_YARN: &str = "[[settings.rule]]\nname = 'no-yarn'\ncommand = 'yarn'\ndeny = 'Not yarn.'\n";

fn shop() -> Machine {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("team.toml", format!("{NO_NPM}{NO_YARN}"));
    machine
}

/// Runs a script after `mounts`, in a namespace of its own. In it, `call` prints the reply to `npm ci` and its exit code.
#[cfg(target_os = "linux")]
fn under_mounts(machine: &Machine, mounts: &str, script: &str) -> String {
    machine.write("../payload.json", bash("npm ci").to_string());
    let script = format!(
        "read_only() {{ for folder; do mount --bind $folder $folder; mount -o remount,bind,ro $folder; done; }}
         full() {{ mount -t tmpfs -o size=4k,mode=700 none $1; head -c 4096 /dev/zero >$1/filler; }}
         call() {{ wasmhook run --dir .wasmhook <payload.json 2>/dev/null && echo passed || echo refused; }}
         {mounts}; {script}"
    );
    let mut unshare = machine.command("unshare");
    unshare.args(["--mount", "--map-root-user", "sh", "-ec", &script]);
    Ran::start(&mut unshare, b"").exits(0).stdout
}

#[cfg(target_os = "linux")]
fn verdicts(output: &str) -> Vec<&str> {
    output
        .lines()
        .filter(|line| ["passed", "refused"].contains(line))
        .collect()
}

#[cfg(target_os = "linux")]
#[test]
fn allow_and_pause_work_while_the_state_folder_is_read_only_or_full() {
    let script = "call; wasmhook allow --last --reason x; call; call; wasmhook pause team --reason x; call";
    for mounts in [
        "read_only ~/.local/state",
        "full ~/.local/state/wasmhook",
        "read_only ~/.local/state ~/.cache",
    ] {
        let machine = shop();
        let output = under_mounts(&machine, mounts, script);
        assert_eq!(
            verdicts(&output),
            ["refused", "passed", "refused", "passed"],
            "{mounts}: {output}"
        );
        // A sandboxed agent could have written that pause, so it ends with the need for it.
        machine.run(&bash("npm ci")).exits(2);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_nowhere_to_write_the_refusal_and_allow_give_the_cause_and_another_way() {
    let machine = shop();
    let script = "call; ! wasmhook allow --last --reason x 2>&1; ! wasmhook pause --reason x 2>&1
        sed -i '1i mode = \"observe\"' .wasmhook/team.toml; call";
    let output = under_mounts(&machine, "read_only ~/.local/state ~/.cache $TMPDIR", script);
    assert_eq!(verdicts(&output), ["refused", "passed"], "{output}");
    assert_eq!(
        output.matches("the state folder cannot be written").count(),
        3,
        "{output}"
    );
    assert_has(&output, "Read-only file system");
}

#[test]
fn fields_that_only_describe_a_call_are_no_part_of_it() {
    let machine = Machine::new();
    machine.probe("p", "", "{ deny = 'no' }");
    for (name, input, other_field, code) in [
        ("Bash", json!({ "command": "ls" }), "description", 0),
        ("Edit", json!({ "file_path": "a", "new_string": "b" }), "instruction", 0),
        ("Bash", json!({ "command": "pwd" }), "dangerouslyDisableSandbox", 2),
        ("mcp__tracker__create", json!({ "title": "a" }), "description", 2),
    ] {
        let call = |value| machine.run(&tool(name, with(input.clone(), json!({ other_field: value }))));
        call("first").exits(2);
        machine.cli(&["allow", "--last", "--reason", "x"]).exits(0);
        assert_eq!(call("second").code, code, "{name} {other_field}");
    }
}

#[test]
fn allow_answers_a_locked_question_that_the_agent_cannot_ask() {
    let machine = Machine::new();
    machine.probe("p", "locked = true", "{ ask = 'sure?' }");
    let call = || machine.run_raw(&["--agent", "codex"], bash("ls").to_string());
    let refused = call();
    assert_eq!(refused.decision(), "deny");
    assert!(!refused.message().contains("pause"), "{refused:?}");
    machine.sh(&hinted(&refused.message(), "wasmhook allow"));
    assert_eq!([call().decision(), call().decision()], ["pass", "deny"]);
}

#[test]
fn a_rewrite_that_the_agent_cannot_carry_is_refused_in_its_policys_name() {
    let machine = Machine::new();
    let steps = "{ rewrite = { command = 'true' } }, { approve = 'fine' }";
    let on = "on = ['PermissionRequest']";
    machine
        .probe_with(
            "a",
            "grants = { rewrite = true, approve = true }",
            &format!("{on}\nsteps = [{steps}]"),
        )
        .probe_with("b", "", &format!("{on}\nsteps = [{{ ask = 'sure?' }}]"));
    let call = || machine.run(&with(bash("ls"), json!({ "hook_event_name": "PermissionRequest" })));
    let refused = call().says("[a] rewrote this call").says("(wasmhook call ");
    assert_has(&refused.message(), "blocked by a.");
    machine.sh(&hinted(&refused.message(), "wasmhook allow"));
    assert_eq!(call().says("sure?").json()["hookSpecificOutput"], json!(null));
}

#[test]
fn the_hinted_commands_work_in_a_project_with_any_name() {
    let mut names = vec![&b"two\nlines"[..], b"it's 100% $HOME"];
    // macOS takes only UTF-8.
    if cfg!(target_os = "linux") {
        names.push(b"caf\xe9");
    }
    for name in names {
        let mut machine = Machine::new();
        machine.project = machine.home.join(OsStr::from_bytes(name));
        machine.dir = machine.project.join(".wasmhook");
        machine.write("team.toml", NO_NPM);
        let call = || machine.run_raw(&[], bash("npm ci").to_string());
        for way_out in ["wasmhook allow", "wasmhook pause"] {
            let command = hinted(&call().exits(2).message(), way_out);
            machine.sh(&format!("cd /; {command}"));
            call().exits(0);
        }
    }
}

#[test]
fn allow_last_takes_this_projects_latest_refusal_and_shows_it() {
    let machine = shop();
    let last = || machine.cli(&["allow", "--last", "--reason", "x"]);
    last().exits(1).says("no call was blocked");
    machine.run(&bash("npm ci")).exits(2);
    machine.run(&bash("npm test")).exits(2);
    machine.sh("mkdir ../other; cp -r .wasmhook ../other");
    machine
        .fire_text("wasmhook run --dir ../other/.wasmhook", &machine.project, &bash("yarn"))
        .exits(2);

    last().exits(0).says(": npm test");
    machine.run(&bash("npm ci")).exits(2);
    machine.run(&bash("npm test")).exits(0);
    machine.cli(&["allow", "--last", "abc", "--reason", "x"]).exits(2);
}

#[test]
fn pausing_one_rule_leaves_the_others_on() {
    let machine = shop();
    assert_has(&machine.run(&bash("npm ci")).message(), "--rule no-npm");
    let pause = |rule| machine.cli(&["pause", "team", "--rule", rule, "--reason", "x"]);
    pause("no-nmp").exits(1).says("no-npm");
    pause("no-npm").exits(0);
    assert_fields(&machine.last("action")["data"], json!({ "rule": "no-npm" }));
    machine.cli(&["list"]).says("rule no-npm paused");

    machine.run(&bash("npm ci")).is_silent();
    let observed = json!({ "rule": "no-npm", "decision": "blocked", "enforced": false, "exemption": "pause" });
    assert_fields(&machine.last("decision"), observed);
    machine.run(&bash("npm ci; yarn")).exits(2).says("Not yarn.");

    // The pause outlives its rule.
    machine.write("team.toml", format!("module = 'builtin:rules'\n{NO_YARN}"));
    machine.run(&bash("yarn")).exits(2).says("Not yarn.");
    machine.write("team.toml", format!("locked = true\n{NO_NPM}"));
    machine.run(&bash("npm ci")).exits(2);
    machine
        .write("team.toml", NO_NPM)
        .cli(&["pause", "team", "--end"])
        .exits(0);
    machine.run(&bash("npm ci")).exits(2);
}

#[test]
fn a_pause_covers_the_repositorys_worktrees() {
    let machine = shop();
    machine.sh("git add -A; git commit -qm policies; git clone -q . ../clone");
    let folders = [
        machine.project.clone(),
        machine.worktree("a"),
        machine.worktree("b"),
        machine.project.with_file_name("clone"),
    ];
    let codes = || {
        folders
            .each_ref()
            .map(|folder| machine.fire_in(Entry::Project, folder, &bash("npm ci")).code)
    };
    machine.sh("cd ../a; wasmhook pause team --reason x");
    assert_eq!(codes(), [0, 0, 0, 2]);
    machine.sh("cd ../b; wasmhook pause --end");
    assert_eq!(codes(), [2, 2, 2, 2]);
}

#[test]
fn pause_finds_a_policy_in_the_users_directory_and_says_when_both_have_it() {
    let machine = shop();
    let own = machine.users_dir();
    for name in ["mine.toml", "team.toml"] {
        std::fs::write(own.join(name), NO_NPM).unwrap();
    }
    let pause = |name| machine.cli(&["pause", name, "--reason", "x"]).exits(0);
    assert_has(&pause("mine").stdout, own.to_str().unwrap());
    let both = pause("team");
    assert_has(&both.stdout, machine.dir.to_str().unwrap());
    assert_has(&both.stderr, &format!("with --dir {}", own.display()));
}
