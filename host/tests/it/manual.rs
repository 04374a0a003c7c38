//! The manual's rules, as a reader would paste them.

use std::fs;

use crate::support::entries::event;
use crate::support::web::{TOKEN, Web};
use crate::support::*;

/// Each TOML block of the page on rules.
fn examples() -> Vec<String> {
    let page = fs::read_to_string(repo("docs/rules.md")).unwrap();
    let in_toml = fenced_blocks(&page).filter(|(language, _)| *language == "toml");
    in_toml.map(|(_, block)| block.into()).collect()
}

fn machine_with(example: &str) -> Machine {
    let machine = Machine::new().in_repository();
    machine.write("mine.toml", example).trust();
    machine
}

#[test]
fn the_page_on_rules_opens_with_five_short_jobs_that_work() {
    let examples = examples();
    let [check, format, brief, refuse, log] = examples.first_chunk().unwrap();
    for example in [check, format, brief, refuse, log] {
        assert!(example.lines().count() < 12, "{example}");
    }

    let machine = machine_with(check);
    machine.run_long(&event("Stop")).is_silent();
    machine.edit("test_cart.py", "def test_total():\n    assert 1 == 2\n");
    machine.sh("git add -A; git commit -qm test");
    machine.run_long(&event("Stop")).exits(2).says("test_total");

    let machine = machine_with(format);
    machine.edit("cart.py", "x=1").is_silent();
    assert_eq!(machine.read("../cart.py"), "x = 1\n");

    let machine = machine_with(brief);
    let context = machine
        .write("../TODO.md", "Ship.")
        .run(&event("SessionStart"))
        .context();
    assert_eq!(context, "On branch main.\nuntracked: TODO.md\n\nShip.");

    let machine = machine_with(refuse);
    machine.run(&bash("cd web && npm ci")).exits(2).says("uses pnpm");
    machine.run(&bash("echo npm")).is_silent();

    let machine = machine_with(log);
    machine.run(&bash("ls -l")).is_silent();
    assert_has(&machine.sh("cat .notes/*.log").stdout, "Z ls -l\n");
}

#[test]
fn every_example_on_that_page_loads() {
    let (machine, web) = (Machine::new(), Web::tracker());
    let services = format!("databases.ops.url = 'sqlite:ops.db'\n{}", web.endpoint());
    machine
        .write("wasmhook.toml", services)
        .write(".env", format!("TRACKER_TOKEN={TOKEN}"));
    for (index, example) in examples().iter().enumerate() {
        machine.write(&format!("example-{index}.toml"), example);
    }
    machine.cli(&["check"]).exits(0).says("example-8");
}

#[test]
fn every_recipe_has_its_row() {
    let page = fs::read_to_string(repo("docs/recipes.md")).unwrap();
    let listed = Machine::new().cli(&["add"]).exits(0).stdout;
    let recipes: Vec<&str> = listed.lines().filter(|line| line.starts_with("  ")).collect();
    for line in &recipes {
        assert_has(&page, &format!("\n| `{}` |", line.split_whitespace().next().unwrap()));
    }
    assert_eq!(page.matches("\n| `").count(), recipes.len());
}
