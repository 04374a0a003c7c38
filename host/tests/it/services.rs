use serde_json::json;

use crate::support::*;

const GRANTS: &str =
    "[grants]\ngit = true\nstate = true\nfiles = { read = ['project', 'home/notes'] }\n[limits]\ntimeout = '60s'";

#[test]
fn each_service_needs_its_grant() {
    for (step, grant) in [
        ("'folders'", "files"),
        ("{ resolve = 'a' }", "files"),
        ("{ git = '.' }", "git"),
        ("{ add = ['project', 'k'] }", "state"),
    ] {
        Machine::new()
            .probe("p", "", step)
            .run(&bash("ls"))
            .says(&format!("lacks the `{grant}` grant"));
    }
    Machine::new()
        .probe("p", "grants.files.read = ['project/..']", "")
        .cli(&["check"])
        .exits(1)
        .says("a root is");
    Machine::new()
        .probe(
            "p",
            GRANTS,
            "{ repeat = [1, { set = ['project', 'k', 'v', 1] }] }, { get = ['project', ''] }",
        )
        .run(&bash("ls"))
        .is_silent();
}

#[test]
fn files_are_read_only_below_their_roots() {
    let machine = Machine::new();
    machine.write(".env", "A=1").sh("mkdir ~/notes; echo n >~/notes/a; echo s >~/secret; echo p >a; ln -s a in; ln -s ~/secret out; ln -s gone/x dangling; mkfifo fifo; ln -s loop loop; truncate -s 5M big");
    let steps = "'folders', { read = 'in' }, { read = '../../notes/a' }, { exists = 'a' }, { exists = 'a/b' }, { resolve = 'out' }, { resolve = 'dangling/../y' }";
    machine.probe("p", GRANTS, steps).run(&bash("ls")).is_silent();
    let folders = [
        &machine.home,
        &machine.root.join("tmp"),
        &machine.project,
        &machine.dir,
        &machine.cache,
        &machine.home.join(".local/state/wasmhook"),
    ];
    assert_eq!(
        machine.shown(),
        json!([
            folders,
            "p\n",
            "n\n",
            true,
            false,
            machine.home.join("secret"),
            machine.project.join("gone/y")
        ])
    );
    for (step, text) in [
        ("read = 'out'", "not below a granted root"),
        ("exists = '../../secret'", "not below a granted root"),
        ("read = '/dev/zero'", "not below a granted root"),
        ("read = '.wasmhook/.env'", "own secrets"),
        ("read = '.WASMHOOK/.Env'", "own secrets"),
        ("read = 'fifo'", "not a regular file"),
        ("read = 'loop'", "symbolic links"),
        ("read = 'big'", "larger than 4.0 MiB"),
    ] {
        machine
            .probe("p", GRANTS, &format!("{{ {step} }}"))
            .run(&bash("ls"))
            .says(text);
    }
}

#[test]
fn git_knows_worktrees_and_detached_heads() {
    let machine = Machine::new();
    machine.sh("git init -qb trunk; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m a; git worktree add -q ../vat -b fix/vat; git worktree add -q --detach ../old");
    machine
        .probe(
            "p",
            GRANTS,
            "{ git = 'web/assets' }, { git = '../vat' }, { git = '../old' }, { git = '..' }",
        )
        .run(&bash("ls"))
        .is_silent();
    assert_eq!(
        machine.shown(),
        json!([
            [machine.project, "trunk"],
            [machine.home.join("work/vat"), "fix/vat"],
            [machine.home.join("work/old"), null],
            null
        ])
    );
}

#[test]
fn sixteen_calls_at_once_count_to_sixteen() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "deadline = '90s'")
        .probe("p", GRANTS, "{ add = ['session', 'n'] }");
    in_parallel(16, |_| machine.run(&bash("ls")).is_silent());
    machine.cli(&["explain", &bash("ls").to_string()]).says("17");
    machine
        .probe("p", GRANTS, "{ get = ['session', 'n'] }")
        .run(&bash("ls"));
    assert_eq!(machine.shown(), json!(["16"]));
}

#[test]
fn state_is_apart_by_policy_and_scope_and_expires() {
    let machine = Machine::new();
    let set = "{ set = ['session', 'k', 's', 99000] }, { set = ['project', 'k', 'p', 99000] }, { set = ['project', 'brief', 'x', 1] }, { set = ['project', 'gone', 'x', 99000] }, { remove = ['project', 'gone'] }";
    let get = "{ get = ['session', 'k'] }, { get = ['project', 'k'] }, { get = ['project', 'brief'] }, { get = ['project', 'gone'] }";
    machine.probe("p", GRANTS, set).run(&bash("ls")).is_silent();
    machine
        .probe("p", GRANTS, get)
        .probe("q", GRANTS, "{ get = ['project', 'k'] }")
        .run(&with(bash("ls"), json!({ "session_id": "other" })));
    assert_eq!(machine.shown(), json!([null, "p", null, null, null]));
    rusqlite::Connection::open(machine.home.join(".local/state/wasmhook/state.db"))
        .unwrap()
        .execute_batch("PRAGMA user_version = 2")
        .unwrap();
    machine.run(&bash("ls")).says("upgrade wasmhook");
}
