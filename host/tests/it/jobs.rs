//! One of each job that hooks in public repositories do. All but the last two need no code.

use serde_json::json;

use crate::authoring::build;
use crate::support::entries::event;
use crate::support::web::{TOKEN, Web};
use crate::support::*;

const READS: &str = "grants = { git = true, state = true, files.read = ['project'] }";

#[test]
fn reminder() {
    let machine = Machine::new();
    let rule = "event = 'Stop'\nedited = 'api/**'\nnotify = 'These affect docs/api.md: {paths}'";
    machine.rules(READS, &[rule]).edit("api/cart.py", "").is_silent();
    assert_eq!(
        machine.run(&event("Stop")).message(),
        "[r] These affect docs/api.md: api/cart.py"
    );
    machine.run(&event("Stop")).is_silent();
}

#[test]
fn command_guard() {
    let machine = Machine::new();
    let rules = [
        "command = 'git push --force'\ndeny = 'No.'",
        "command = '* [-*]'\napprove = true",
    ];
    machine.rules("grants.approve = true", &rules);
    let decisions = ["git push --force", "git push -u origin"].map(|line| machine.run(&bash(line)).decision());
    assert_eq!(decisions, ["deny", "allow"]);
}

#[test]
fn path_guard() {
    let machine = Machine::new();
    let rule =
        "tool = ['Write', 'Edit']\naccess = 'write'\nexcept.path = '~/work/shop/**'\ndeny = 'Stay in the project.'";
    machine.rules(READS, &[rule]);
    let write = |path| {
        machine
            .run(&tool("Write", json!({ "file_path": path, "content": "" })))
            .code
    };
    assert_eq!(["a", "../a"].map(write), [0, 2]);
}

#[test]
fn content_check() {
    let machine = Machine::new();
    let rule = "edited = '*.md'\nrun = 'short'\ndeny = '{output}'";
    let grants = r#"grants.files.read = []
        grants.run.short = '''awk 'FNR > 2 { print FILENAME " is too long"; exit 1 }' {paths}'''"#;
    machine.rules(grants, &[rule]).edit("a.md", "1\n2\n").is_silent();
    machine.edit("a.md", "1\n2\n3\n").exits(2).says("a.md is too long");
}

#[test]
fn log() {
    let machine = Machine::new().in_repository();
    let rule = "event = 'Stop'\nrun = 'last'\nappend = 'notes/{date}.md'\ntext = '{time} {output}'";
    let grants = "grants = { files.write = ['project/notes'], run.last = 'git log -1 --format=%s' }";
    machine.rules(grants, &[rule]).run_long(&event("Stop")).is_silent();
    assert_has(&machine.sh("cat notes/20??-??-??.md").stdout, "Z first\n");
}

#[test]
fn keep_working_loop() {
    let machine = Machine::new();
    let rule = "event = 'Stop'\nexcept.field.last_assistant_message = 'ALL DONE'\ndeny = '{file:TASK.md}'";
    machine
        .write("../TASK.md", "Port the next module.")
        .rules(&format!("stop_tries = 50\n{READS}"), &[rule]);
    let stop = |reply| machine.run(&with(event("Stop"), json!({ "last_assistant_message": reply })));
    for _ in 0..3 {
        stop("One more is ported.").exits(2).says("Port the next module.");
    }
    stop("ALL DONE").exits(0);
}

#[test]
fn final_message_check() {
    let machine = Machine::new();
    let rule = "event = 'SubagentStop'\nfield.agent_type = 'reviewer'
        except.field.last_assistant_message = '(?m)^Verdict:'\ndeny = 'End with a verdict.'";
    machine.rules("", &[rule]);
    let report = |id, text| {
        let fields = json!({ "agent_id": id, "agent_type": "reviewer", "last_assistant_message": text });
        machine.run(&with(event("SubagentStop"), fields)).code
    };
    assert_eq!(
        [
            report("a", "Fine."),
            report("b", "Fine."),
            report("c", "Fine.\nVerdict: ship")
        ],
        [2, 2, 0]
    );
}

#[test]
fn session_context() {
    let machine = Machine::new().in_repository();
    machine
        .write("../NOTES.md", "Round the VAT last.")
        .cli(&["add", "brief"])
        .exits(0);
    let ran = machine.run(&with(event("SessionStart"), json!({ "source": "compact" })));
    assert_eq!(
        ran.context().trim_end(),
        "On branch main.\nuntracked: NOTES.md\n\nRound the VAT last."
    );
}

#[test]
fn prompt_context() {
    let machine = Machine::new();
    machine.write("../docs/vat.md", "VAT is 19%.");
    machine.rules(
        READS,
        &["prompt = '(?i)hello'\nonce = 'session'\ncontext = '{file:docs/vat.md}'"],
    );
    let contexts = [1, 2].map(|_| machine.run(&event("UserPromptSubmit")).context());
    assert_eq!(contexts, ["VAT is 19%.", ""]);
}

#[test]
fn setup() {
    let machine = Machine::new();
    let grants = "grants = { env = ['REMOTE'], files.read = ['project'], run.install = 'mkdir node_modules' }";
    machine.rules(
        grants,
        &["event = 'SessionStart'\nenv.REMOTE = 'true'\nmissing = 'node_modules'\nrun = 'install'"],
    );
    for (remote, is_installed) in [("false", false), ("true", true), ("true", true)] {
        Ran::start(
            machine.hook().env("REMOTE", remote),
            event("SessionStart").to_string().as_bytes(),
        )
        .is_silent();
        assert_eq!(machine.project.join("node_modules").exists(), is_installed);
    }
}

#[test]
fn format_and_lint_on_edit() {
    let machine = Machine::new();
    let grants = "grants = { files.read = [], run.format = { command = 'ruff format {paths}', cwd = 'api' } }";
    machine.rules(grants, &["edited = 'api/**/*.py'\nrun = 'format'"]);
    machine.edit("api/cart.py", "x=1").is_silent();
    assert_eq!(machine.read("../api/cart.py"), "x = 1\n");
}

#[test]
fn checks_at_stop() {
    let machine = Machine::new();
    machine.rules(
        "grants.run.types = 'mypy --cache-dir /dev/null cart.py'",
        &["event = 'Stop'\nrun = 'types'"],
    );
    machine
        .write("../cart.py", "total: int = ''\n")
        .run_long(&event("Stop"))
        .exits(2)
        .says("Incompatible types");
}

#[test]
fn changes_gate_at_stop() {
    let machine = Machine::new().in_repository();
    machine
        .write("../cart.py", "")
        .cli(&["add", "commit-before-stop"])
        .exits(0);
    machine.run(&event("Stop")).exits(2).says("not committed: cart.py");
    machine.sh("git add -A; git commit -qm cart");
    machine.run(&event("Stop")).is_silent();
}

#[test]
fn commit_gate() {
    let machine = Machine::new().in_repository();
    machine.rules(
        "grants.run.check = 'git diff --cached --check'",
        &["command = 'git commit'\nrun = 'check'"],
    );
    machine.write("../a", "<<<<<<< ours\n").sh("git add a");
    machine.run_long(&bash("git log --grep commit")).is_silent();
    machine
        .run_long(&bash("git commit -m a"))
        .exits(2)
        .says("conflict marker");
}

#[test]
fn housekeeping_and_send_to_service() {
    let (machine, web) = (Machine::new(), Web::tracker());
    let grants = "[grants]\nhttp.tracker.post = ['notes']
        files = { read = ['project/scratch'], write = ['project/scratch', 'project/archive'] }";
    machine
        .write("wasmhook.toml", web.endpoint())
        .write(".env", format!("TRACKER_TOKEN={TOKEN}"))
        .write("src/mine/policy.ts", data("jobs/policy.ts"))
        .write("mine.toml", grants)
        .write("../scratch/idea.md", "An idea.");
    build(&machine).exits(0);
    machine.trust().run(&event("SessionEnd")).is_silent();
    assert_eq!(machine.sh("cat archive/s1/idea.md; ls scratch").stdout, "An idea.");
    assert_eq!(machine.run(&event("UserPromptSubmit")).context(), "héllo");
    assert_has(&web.requests()[0], r#"{"prompt":"hello"}"#);
}
