//! What the built-in policies make of `paused_rules`. With no pause on record, a paused rule's verdict shows as it is.

use serde_json::json;

use crate::support::*;

const RULES: &str = "
[[settings.rule]]
name = 'no-npm'
command = 'npm'
deny = 'Not npm.'
context = 'Use pnpm.'
notify = 'It tried npm.'

[[settings.rule]]
name = 'publish'
command = '* publish'
ask = 'Publish?'

[[settings.rule]]
name = 'one-ci'
command = '* ci'
count = { more_than = 1, within = '1h' }
deny = 'Enough.'
";

fn pausing(module: &str, rule: &str) -> Machine {
    let rules = if module == "rules" { RULES } else { "" };
    let machine = Machine::new();
    machine.write(
        "p.toml",
        format!(
            "module = 'builtin:{module}'\ngrants = {{ state = true, files.read = [] }}\n\
             [settings]\npaused_rules = ['{rule}']\n{rules}"
        ),
    );
    machine
}

#[track_caller]
fn check(machine: &Machine, line: &str, decision: &str, rule: &str) -> Ran {
    let ran = machine.run(&bash(line)).says(&format!("(rule {rule})"));
    assert_eq!(ran.decision(), decision, "{line}");
    assert_fields(&machine.last("decision"), json!({ "rule": rule }));
    ran
}

#[test]
fn a_paused_rule_speaks_only_where_no_other_objects() {
    let machine = pausing("rules", "no-npm");
    let alone = check(&machine, "npm test", "deny", "no-npm");
    assert!(!alone.stdout.contains("Use pnpm") && !alone.stdout.contains("It tried"));
    assert!(
        !check(&machine, "npm publish", "ask", "publish")
            .stdout
            .contains("no-npm")
    );

    let machine = pausing("shell-guard", "git-stash");
    check(&machine, "git stash clear", "deny", "git-stash");
    check(&machine, "git stash clear; git push -f", "deny", "git-push");

    let machine = pausing("file-guard", "secret-file");
    check(&machine, "cat .env", "deny", "secret-file");
    check(&machine, "cat .env > .wasmhook/p.toml", "ask", "guard-files");
}

#[test]
fn a_call_that_breaks_a_paused_rule_is_counted() {
    let machine = pausing("rules", "no-npm");
    check(&machine, "npm ci", "deny", "no-npm");
    check(&machine, "npm ci", "deny", "one-ci");
}

#[test]
fn an_unknown_name_is_refused_with_the_known_ones() {
    for (module, known) in [
        ("rules", "no-npm, publish, one-ci"),
        ("shell-guard", "git-discard, git-stash"),
        ("file-guard", "secret-file, credential-in-source"),
    ] {
        pausing(module, "typo")
            .cli(&["check"])
            .exits(1)
            .says(&format!("there is no rule `typo`; the rules are {known}"));
    }
}
