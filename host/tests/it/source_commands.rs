//! `sync`, and the other commands on a directory that has a source.

use serde_json::json;

use crate::support::entries::NO_NPM;
use crate::support::upstream::Upstream;
use crate::support::*;

const CASES: &str = "[[case]]\nbash = 'npm ci'\nexpect = 'deny'\n";

/// The machine has recorded one call that the policy `company/tools` refuses, and one that it allows.
fn recorded() -> (Upstream, Machine) {
    let upstream = Upstream::new();
    upstream
        .machine
        .write("tools.toml", NO_NPM)
        .write("tests/tools.toml", CASES);
    upstream.commit();
    let machine = Machine::following(&format!("audit.record = true\n{}", upstream.signed_table("main")));
    machine.run(&bash("npm ci")).exits(2);
    machine.run(&bash("yarn add x")).is_silent();
    (upstream, machine)
}

#[test]
fn list_test_explain_and_replay_cover_a_sources_policies() {
    let (upstream, machine) = recorded();
    let listed = &machine.cli(&["list", "--json"]).json()[0];
    assert_fields(listed, json!({ "name": "company/tools", "health": "ok" }));
    assert_fields(
        &listed["source"],
        json!({ "name": "company", "commit": upstream.head() }),
    );
    machine
        .cli(&["test"])
        .exits(0)
        .says("company/tools: npm ci")
        .says("1 passed");
    machine
        .cli(&["explain", "--bash", "npm ci"])
        .says("company/tools")
        .says("Use pnpm.");
    machine
        .cli(&["replay", "company/tools"])
        .exits(0)
        .says("2 calls: 2 unchanged");

    machine.write("../stricter.toml", NO_NPM.replace("'npm'", "['npm', 'yarn']"));
    machine
        .cli(&["replay", "company/tools", "--with", "stricter.toml"])
        .exits(0)
        .says("pass -> deny");

    let call = machine.records("call")[0]["call"].as_str().unwrap().to_owned();
    machine.cli(&["replay", "company/tools", "--save", &call]).exits(0);
    machine.cli(&["test", "company/tools"]).exits(0).says("2 passed");
}

#[test]
fn an_update_shows_what_changes_and_a_dry_run_changes_nothing() {
    let (upstream, machine) = recorded();
    let (first, lock) = (upstream.head(), machine.read("wasmhook.lock"));
    upstream
        .machine
        .write("tools.toml", format!("mode = 'observe'\ngrants.git = true\n{NO_NPM}"));
    upstream.machine.probe("new", "grants.run.lint = 'true'", "");
    let second = upstream.commit();

    machine.cli(&["sync"]).exits(0).says("stays at");
    let report = machine
        .cli(&["sync", "--update", "--dry-run", "--json"])
        .exits(0)
        .json();
    let expected = json!({
        "name": "company", "ref": "main", "outcome": "held", "from": first, "to": second,
        "changes": [
            { "policy": "company/new", "change": "added", "details": ["mode enforce", "gains: run lint: \"true\""] },
            {
                "policy": "company/tools",
                "change": "changed",
                "details": ["mode enforce -> observe", "another TOML file", "gains: git"],
            },
        ],
    });
    assert_fields(&report["sources"][0], expected);
    assert_eq!(machine.read("wasmhook.lock"), lock);
    machine.run(&bash("npm ci")).exits(2);

    machine
        .cli(&["sync", "--update"])
        .exits(0)
        .says("mode enforce -> observe");
    assert_has(&machine.read("wasmhook.lock"), &second);
    let data = &machine.last("action")["data"];
    assert_fields(
        data,
        json!({ "source": "company", "from": first, "to": second, "automatic": false }),
    );
    assert_fields(
        &machine.last("change"),
        json!({ "hookName": "company/tools", "change": "changed" }),
    );
}

#[test]
fn an_update_with_replay_moves_only_if_no_verdict_changes() {
    let (upstream, machine) = recorded();
    let update = || machine.cli(&["sync", "--update", "--replay"]);
    upstream
        .machine
        .write("tools.toml", NO_NPM.replace("Use pnpm.", "Please use pnpm."));
    upstream.commit();
    update().exits(0).says("moved from").says("2 calls, 0 changed");

    upstream
        .machine
        .write("tools.toml", NO_NPM.replace("'npm'", "['npm', 'yarn']"));
    upstream.commit();
    update()
        .exits(1)
        .says("pass -> deny")
        .says("yarn add x")
        .says("without --replay");

    upstream.machine.remove("tools.toml").probe("other", "", "");
    upstream.commit();
    update().exits(1).says("deny -> pass");
    machine.run(&bash("npm ci")).exits(2).says("Please use pnpm.");
}

#[test]
fn one_source_that_fails_holds_up_no_other() {
    let upstream = Upstream::at_v1();
    let machine = Machine::new();
    let absent = "[sources.absent]\ngit = '../nowhere'\nref = 'main'\n";
    machine.write("wasmhook.toml", upstream.table("main") + absent).trust();
    machine
        .cli(&["sync"])
        .exits(1)
        .says("absent has not been fetched")
        .says("company now runs");
    machine.cli(&["sync", "--to", "v1"]).exits(1).says("several sources");
    machine.cli(&["sync", "company", "--to", "v1"]).exits(0);
    machine
        .cli(&["sync", "company", "--to", "v9"])
        .exits(1)
        .says("no branch, tag or commit `v9`");
    machine
        .cli(&["sync", "other"])
        .exits(1)
        .says("there is no source other");
    machine.cli(&["test"]).exits(1).says("absent has not been fetched");

    machine.write("wasmhook.toml", "# No sources.").cli(&["sync"]).exits(0);
    assert!(!machine.dir.join("wasmhook.lock").exists());
}

#[test]
fn a_mistake_in_a_sources_table_names_its_line() {
    let machine = Machine::new();
    machine.cli(&["sync"]).exits(0).says("no sources");
    for (key, cause) in [
        ("git = '--upload-pack=x'\nref = 'main'", "line 2: "),
        ("git = 'a'\nref = 'main~1'", "line 3: "),
        ("git = 'a'\nref = 'main'\npath = '../x'", "line 4: "),
        ("git = 'a'\nref = 'main'\nsigners = []", "at least one key"),
        (
            "git = 'a'\nref = 'main'\nsigners = ['ana@example.com']",
            "SSH public keys",
        ),
        ("git = 'a'", "`ref`"),
    ] {
        machine.write("wasmhook.toml", format!("[sources.company]\n{key}\n"));
        machine.cli(&["sync"]).exits(1).says(cause);
    }
}

#[test]
fn a_password_or_a_token_in_an_address_is_shown_and_stored_nowhere() {
    for credentials in ["ana:hunter2", "hunter2"] {
        let machine = Machine::new();
        let address = format!("http://{credentials}@127.0.0.1:{}/policies.git", server::free_port());
        machine.write(
            "wasmhook.toml",
            format!("[sources.company]\ngit = '{address}'\nref = 'main'\n"),
        );
        let mut said = ["trust", "sync", "list", "check"]
            .map(|command| format!("{:?}", machine.cli(&[command])))
            .concat();
        said += &machine.start_session("s1").stdout;
        for file in files(&machine.home.join(".local/state")) {
            said += &String::from_utf8_lossy(&std::fs::read(file).unwrap());
        }
        assert_has(&said, "cannot be fetched");
        assert!(!said.contains("hunter2"), "{said}");
    }
}
