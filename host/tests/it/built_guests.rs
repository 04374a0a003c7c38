use serde_json::json;

use crate::support::*;

#[test]
fn no_committed_module_is_stale_against_its_source() {
    let listed = std::fs::read_to_string(repo("guests/built.sha256")).unwrap();
    for (digest, path) in listed.lines().map(|line| line.split_once("  ").unwrap()) {
        assert_eq!(
            sha256(&std::fs::read(repo(path)).unwrap()),
            digest,
            "{path} has changed: run scripts/build-guests"
        );
    }
    let crates = std::fs::read_dir(repo("guests"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with("target"));
    for source in crates
        .flat_map(|folder| files(&folder))
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
    {
        let path = source.strip_prefix(repo("")).unwrap().to_str().unwrap();
        assert!(
            listed.contains(path) || path.contains("/tests/"),
            "{path} is new: run scripts/build-guests"
        );
    }
}

/// These bytes stand for every guest that was built against WIT 1.0.0. Never rebuild them.
#[test]
fn a_frozen_guest_of_the_first_contract_still_runs() {
    let machine = Machine::new();
    machine.copy(&["wasmhook.toml", "tasks.sql"]).write(
        "old.wasm",
        std::fs::read(repo("host/tests/data/frozen-wit-1.0.0.wasm")).unwrap(),
    );
    let grants =
        "[grants]\nrewrite = true\ndb.ki_dev = { read = ['task_results'], execute = ['DELETE FROM task_results'] }";
    machine
        .write("old.toml", format!("{grants}\n[settings]\ntasks = true"))
        .cli(&["check"])
        .exits(0);
    let ran = machine
        .run(&bash("ls"))
        .exits(2)
        .says("plain refuses ls")
        .says("rewritten: true");
    assert_eq!(
        ran.json()["hookSpecificOutput"]["additionalContext"],
        "Ok([[Value::Integer(425)]]) true"
    );
    assert_eq!(machine.last("event")["data"]["tool_input"], json!({ "command": "ls" }));
}

#[test]
fn plain_bindings_load_as_a_core_module_and_as_a_component() {
    let core = guest("plain");
    let component = wit_component::ComponentEncoder::default()
        .module(&core)
        .unwrap()
        .encode()
        .unwrap();
    for module in [core, component] {
        Machine::new()
            .write("plain.wasm", module)
            .run(&bash("ls"))
            .exits(2)
            .says("plain refuses ls");
    }
}

#[test]
fn a_released_contract_never_changes() {
    for (version, digest) in [
        (
            "1.0.0",
            "e965acebc0cd5da385e5602fe012957b084a6f185716cda4f78efea4a3f57a54",
        ),
        (
            "1.1.0",
            "289fa976ab7bb1c975b95351f00f0286f4e3dc39859aa4a28a370cc7e06da28d",
        ),
        (
            "1.2.0",
            "2e450d94f800de136cb5c557763d3c2ee59d6f548d7e4ac65c5de83839c202cf",
        ),
    ] {
        let contract = std::fs::read(repo(&format!("wit/{version}/policy.wit"))).unwrap();
        assert_eq!(
            sha256(&contract),
            digest,
            "wit/{version} is frozen: change wit/policy.wit"
        );
    }
}

/// Otherwise two different contracts would go by one version.
#[test]
fn the_contract_grows_only_under_a_new_version() {
    let current = std::fs::read_to_string(repo("wit/policy.wit")).unwrap();
    for frozen in files(&repo("wit")) {
        let released = std::fs::read_to_string(frozen).unwrap();
        let (current, released) = (declarations(&current), declarations(&released));
        // The first one names the package and its version.
        let is_same_version = current[0] == released[0];
        assert!(
            !is_same_version || current == released,
            "wit/policy.wit differs from its released version: give it a new minor version"
        );
    }
}

/// The lines of a contract, without its comments.
fn declarations(wit: &str) -> Vec<&str> {
    let lines = wit.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
        .collect()
}
