//! What a person is told to do about a module that is missing, or cannot be loaded.

use crate::support::*;

#[test]
fn a_policy_with_source_and_no_module_is_to_be_built() {
    for (language, toml) in [
        ("python", "# the defaults"),
        ("typescript", "module = 'no-publish.wasm'"),
        ("rust", "mode = 'enforce'"),
    ] {
        let machine = Machine::new();
        machine.cli(&["new", "no-publish", "--lang", language]).exits(0);
        machine
            .write("no-publish.toml", toml)
            .sh("mv .wasmhook/src/no-publish .wasmhook/src/no_publish");
        let command = format!("`wasmhook build no-publish --dir {}`", machine.dir.display());
        for ran in [
            machine.run(&bash("ls")),
            machine.cli(&["check"]).exits(1),
            machine.cli(&["list"]),
            machine.cli(&["test"]).exits(1),
            machine.cli(&["replay", "no-publish"]).exits(1),
        ] {
            let said = format!("{:?}", ran.says(&command));
            assert!(!said.contains("builtin:") && !said.contains("Mend the file"), "{said}");
        }
    }
}

#[test]
fn source_with_no_toml_is_noted_until_it_is_built() {
    let machine = Machine::new();
    machine.cli(&["new", "p", "--lang", "python"]).exits(0);
    machine.cli(&["check"]).exits(0).says("`wasmhook build p ");
    machine.cli(&["test"]).exits(1).says("`wasmhook build p ");
    machine.cli(&["replay", "p"]).exits(1).says("`wasmhook build p ");
    let checked = machine.write("p.wasm", guest("plain")).cli(&["check"]).exits(0);
    assert!(!checked.stdout.contains("wasmhook build"), "{checked:?}");
}

#[test]
fn cases_of_a_policy_with_no_source_do_not_ask_for_a_build() {
    Machine::new()
        .write("tests/typo.toml", "[[case]]\nbash = 'ls'\nexpect = 'pass'")
        .cli(&["test"])
        .exits(1)
        .says("there is no policy typo, which ")
        .says("typo.toml:1");
}

#[test]
fn no_file_is_blamed_when_the_machine_cannot_load_what_is_built_in() {
    let machine = Machine::new();
    machine.write("p.toml", "module = 'builtin:shell-guard'");
    // Code that passes its checksum and is then refused, as it is where memory may not be made executable.
    for path in files(&machine.cache.join("code")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        std::fs::write(&path, wasmhook::catalog::envelope::seal(name, b"refused".into())).unwrap();
    }
    let said = machine.cli(&["check"]).exits(1).stdout;
    assert_eq!(said.matches("fix: It is built in").count(), 2, "{said}");
    assert!(!said.contains(".wasm") && !said.contains("Mend the file"), "{said}");
}
