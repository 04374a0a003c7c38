use std::{env, fs};

use serde_json::json;

use crate::completion_guard::check_every_case;
use crate::support::server::Server;
use crate::support::web::{TOKEN, Web};
use crate::support::*;

/// A machine with no `.wasmhook`, on which `new`, `build` and `test` have run.
fn scaffolded(language: &str) -> Machine {
    let machine = Machine::new();
    fs::remove_dir(&machine.dir).unwrap();
    machine.cli(&["new", "mine", "--lang", language]).exits(0);
    machine.cli(&["test"]).exits(1).says("wasmhook build");
    Ran::start(machine.command(BINARY).arg("build").env("PATH", "/nowhere"), b"")
        .exits(1)
        .says("Install it with");
    build(&machine).exits(0);
    machine.cli(&["test"]).exits(0).says("2 passed");
    machine.run(&bash("npm publish")).exits(2).says("CI publishes");
    machine
}

pub fn build(machine: &Machine) -> Ran {
    build_with(machine, &[])
}

fn build_with(machine: &Machine, flags: &[&str]) -> Ran {
    let toolchain = env::var("GUEST_BIN").expect("scripts/test sets GUEST_BIN");
    let mut command = machine.command(BINARY);
    command
        .arg("build")
        .args(flags)
        .env("PATH", format!("{toolchain}:{}", machine.path()))
        .env("CARGO_TARGET_DIR", repo("guests/target/scaffold"));
    // Cargo keeps its own settings, for its registry and its cache.
    command.envs(env::vars().filter(|(name, _)| {
        ["CARGO_HTTP", "CARGO_REGISTR", "SSL_"]
            .iter()
            .any(|start| name.starts_with(start))
    }));
    for (name, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        command.env(
            name,
            env::var(name).unwrap_or_else(|_| format!("{}/{folder}", env::var("HOME").unwrap())),
        );
    }
    Ran::start(&mut command, b"")
}

#[test]
fn rust_from_nothing_and_a_dry_or_failed_build_leaves_the_policy_alone() {
    let machine = scaffolded("rust");
    machine
        .write("wasmhook.toml", "audit.record = true")
        .run(&bash("npm pack"))
        .is_silent();
    machine.write(
        "src/mine/src/lib.rs",
        machine.read("src/mine/src/lib.rs").replace("npm publish", "npm pack"),
    );
    let candidate = build_with(&machine, &["--dry-run"]).exits(0).stdout;
    machine
        .cli(&["replay", "mine", "--with", candidate.trim_end()])
        .says("npm pack");
    machine.run(&bash("npm pack")).is_silent();
    machine.write("src/mine/src/lib.rs", "nonsense");
    build(&machine).exits(1).says("unchanged");
    machine.run(&bash("npm publish")).exits(2);
}

/// Swaps in the example, with the lines in `host/tests/data` that try the rest of the SDK.
fn check_sdk(machine: &Machine, language: &str, file: &str, thrown: &str) {
    let example = fs::read_to_string(repo(&format!("guests/examples/{language}/{file}"))).unwrap();
    assert_has(&fs::read_to_string(repo("docs/writing-policies.md")).unwrap(), &example);
    machine
        .write(&format!("src/mine/{file}"), data(&format!("sdk/{file}")))
        .write(&format!("src/mine/{}", file.replace("policy", "example")), example);
    let outward = file.replace("policy", "outward");
    machine.write(&format!("src/mine/{outward}"), data(&format!("sdk/{outward}")));
    Server::shared().attach(machine, "");
    let grants = "[grants]\ngit = true\nstate = true\nfiles.read = ['project']\ndb.ki_dev.read = ['task_results']";
    machine
        .write("mine.toml", grants)
        .write("../é.txt", "héllo")
        .sh("git init -qb trunk");
    build(machine).exits(0);
    check_every_case(machine);
    machine.run(&bash("services")).is_silent();
    let row = json!({ "big": "9223372036854775807", "none": null, "real": 1.5, "text": "é", "zero": 0 });
    assert_eq!(
        machine.shown(),
        json!([[row, "héllo", false, "trunk", 1, "v", null, "2026", "denied"]])
    );
    check_outward_services(machine, grants);
    machine.run(&bash("throw")).says(&format!("boom ({file}:{thrown})"));
    machine.run(&bash("overflow")).says("does not fit");
    machine.run(&bash("nothing")).says(&format!("not a verdict ({file}:"));
    machine
        .write("wasmhook.toml", "databases.ki_dev.url = 'sqlite:gone.db'")
        .run(&complete(9))
        .exits(0)
        .says("HostError: cannot open gone.db");
    machine
        .write("mine.toml", format!("{grants}\n[settings]\ntool = 1"))
        .cli(&["check"])
        .exits(1)
        .says("settings.tool must be");
}

/// Those of WIT 1.2.0.
fn check_outward_services(machine: &Machine, grants: &str) {
    let web = Web::tracker();
    let more = "files.write = ['project/out']\nenv = ['HOME']\nsnapshot = true\nrun.job = 'cat - {paths}'\n\
        http.tracker = { get = ['issues/*'], post = ['notes'] }\n[limits]\ntimeout = '30s'";
    machine
        .write("wasmhook.toml", machine.read("wasmhook.toml") + "\n" + &web.endpoint())
        .write(".env", machine.read(".env") + "\nTRACKER_TOKEN=" + TOKEN)
        .write("mine.toml", format!("{grants}\n{more}"))
        .trust()
        .sh("git add é.txt; git -c user.name=t -c user.email=t@example.com commit -qm first; echo ! >>é.txt");
    let line = "outward; git log --grep commit; A=b git -C . commit -m $X";
    assert_eq!(machine.run_long(&bash(line)).exits(0).message(), "[mine] once");
    let files = json!([["a"], "file", 4, "ü!", false]);
    let git = json!([["é.txt"], "first", true]);
    let shell = json!([3, 1, "b", false]);
    let expected = json!([
        files,
        git,
        shell,
        "é:héllo!\n",
        [404, "héllo"],
        machine.home,
        [["k", "v"]],
        0,
        "s1",
        ["changed", "first", false, 1, 10, null, true]
    ]);
    assert_eq!(machine.shown(), json!([expected]));
    assert_has(&web.requests()[0], "GET /api/issues/a%20%C3%A9 ");
    assert_eq!(
        json_lines(web.requests()[1].lines().last().unwrap()),
        [json!({ "text": "é" })]
    );
    machine.write("mine.toml", grants);
}

#[test]
fn typescript_from_nothing_to_the_example() {
    check_sdk(&scaffolded("typescript"), "typescript", "policy.ts", "12");
}

#[test]
fn python_from_nothing_to_the_example_and_dropped_in_cold() {
    let machine = scaffolded("python");
    let cold = Machine::new();
    cold.write("wasmhook.toml", "deadline = '1s'")
        .write("mine.wasm", fs::read(machine.dir.join("mine.wasm")).unwrap());
    cold.run(&bash("npm publish")).exits(0).says("still being compiled");
    assert_fields(&cold.last("decision"), json!({ "cause": "compile", "timedOut": true }));
    check_sdk(&machine, "python", "policy.py", "20");
    eventually(|| cold.run(&bash("npm publish")).code == 2);
}

#[test]
fn the_guides_rust_is_the_template() {
    let template = fs::read_to_string(repo("host/assets/templates/rust/src/lib.rs")).unwrap();
    assert_has(
        &fs::read_to_string(repo("docs/writing-policies.md")).unwrap(),
        &template,
    );
}

#[test]
fn a_miss_shows_expected_beside_actual_and_nothing_is_audited() {
    let machine = Machine::new();
    machine
        .probe(
            "p",
            "",
            "{ print = 'a clue' }, { emit = { n = 1, m = 2 } }, { deny = 'no' }",
        )
        .cli(&["test"])
        .exits(1)
        .says("no cases");
    machine.write("tests/p.toml", "\u{feff}[[case]]\r\nbash = 'ls'\r\nexpect = 'deny'\r\ntime = 2026-01-01T00:00:00Z\r\nemits = [{ name = 'probe', data.n = 1 }]\r\n");
    machine
        .write(
            "tests/p.more.toml",
            "[[case]]\nread = 'a'\nsettings.steps = ['spin']\nexpect = 'fuel'",
        )
        .cli(&["test", "p"])
        .exits(0)
        .says("2 passed");
    machine.write(
        "tests/p.toml",
        "[[case]]\nbash = 'ls'\nexpect = 'pass'\nmax_fuel = 5\nemits = []",
    );
    machine
        .cli(&["test"])
        .exits(1)
        .says("expected pass")
        .says("actual   deny: no")
        .says("at most 5")
        .says("records")
        .says("a clue")
        .says("p.toml:1");
    machine
        .write("tests/p.toml", "\n[[case]]\nexpect = 'pass'")
        .cli(&["test"])
        .exits(1)
        .says("p.toml, line 2");
    assert!(!machine.audit_dir().exists());
}

#[test]
fn explain_names_the_trigger_that_matched_or_else_all() {
    let machine = Machine::new();
    let explain = || machine.cli(&["explain", "--bash", "ls"]).exits(0);
    machine.probe_with("p", "", "on = ['PreToolUse', 'Stop']");
    explain().says("p matched: it asks for PreToolUse\n");
    machine.probe_with("p", "", "on = ['PostToolUse', 'Stop']");
    explain().says("p did not match: it asks for PostToolUse, Stop\n");
}

#[test]
fn explain_shows_each_policy_and_changes_nothing() {
    let machine = Machine::new();
    machine
        .with_completion_guard()
        .write("p.wasm", guest("plain"))
        .write("../call.json", complete(9).to_string());
    let ran = machine
        .cli(&["explain", "--verbose", "call.json"])
        .exits(0)
        .says("did not match: it asks for PreToolUse(Bash)")
        .says("no-result");
    ran.says("task_id = ? [9]")
        .says("[[0]]")
        .says("of 1000000000")
        .says("of 128.0 MiB")
        .says("Reply: deny, exit 2");
    machine.cli(&["explain", "--bash", "ls"]).says("plain refuses ls");
    assert!(!machine.home.join(".local").exists() && !machine.cache.join("index").exists());
}

#[test]
fn the_python_scaffold_of_release_0_1_builds_and_its_cases_pass() {
    let machine = Machine::new();
    let archive = repo("host/tests/data/release-0.1/python-scaffold.tar.gz");
    Ran::start(machine.command("tar").arg("-xzf").arg(archive), b"").exits(0);
    machine.cli(&["build"]).exits(0);
    machine.cli(&["test"]).exits(0).says("2 passed");
    machine.run(&bash("npm publish")).exits(2).says("CI publishes");
}
