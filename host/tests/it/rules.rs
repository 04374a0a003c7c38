use serde_json::json;

use crate::support::*;

fn rule(body: &str) -> String {
    format!("module = 'builtin:rules'\n[[settings.rule]]\nname = 'mine'\n{body}")
}

#[test]
fn the_recipes_pass_their_cases_and_are_what_the_docs_show() {
    let (dir, manual) = (repo("policies/recipes"), std::fs::read_to_string(repo("docs/rules.md")).unwrap());
    Machine::new().cli(&["test", "--dir", dir.to_str().unwrap()]).exits(0);
    for name in ["release-freeze", "completion", "pnpm", "generated", "deploys", "reminder"] {
        assert_has(&manual, &std::fs::read_to_string(dir.join(format!("{name}.toml"))).unwrap());
    }
}

#[test]
fn a_new_rules_policy_passes_its_cases_with_no_build() {
    let machine = Machine::new();
    machine.cli(&["new", "mine", "--lang", "rules"]).exits(0);
    machine.cli(&["test", "mine"]).exits(0);
    machine.run(&bash("cd web && npm --silent publish")).exits(2);
    machine.cli(&["new", "mine", "--lang", "rules"]).exits(1).says("already exists");
}

#[test]
fn a_mistake_is_reported_at_load_with_the_rules_name() {
    for (body, text) in [
        ("comand = 'x'\ndeny = 'no'", "unknown field `comand`"),
        ("command = 'x'", "needs a `deny`"),
        ("prompt = '('\ndeny = 'no'", "not a valid regex"),
        ("deny = '{nope}'", "not a field"),
        ("event = 'Stopp'\ndeny = 'no'", "not an event"),
        ("event = 'Stop'\ncommand = 'x'\ndeny = 'no'", "event that has none"),
        ("count = { more_than = 1, within = 'soon' }\ndeny = 'no'", "`within`"),
        ("sql.query = 'SELECT ?'\ndeny = 'no'", "`params`"),
    ] {
        Machine::new().write("r.toml", rule(body)).cli(&["check"]).exits(1).says("rule `mine`").says(text);
    }
    Machine::new().write("r.toml", rule("branch = 'main'\ndeny = 'no'")).cli(&["check"]).exits(1).says("git = true");
}

#[test]
fn each_condition_matches_and_messages_quote_fields() {
    let (machine, write) = (Machine::new(), |text| tool("Write", json!({ "file_path": "src/a.py", "content": text })));
    machine.sh("git init -qb release/2");
    for (body, hit, miss, text) in [
        (
            "command = 'kubectl delete -f'\nask = '{command}'",
            bash("kubectl -n x delete -Rf a"),
            bash("kubectl get delete -f a"),
            "kubectl -n x delete -Rf a",
        ),
        ("path = '*.py'\nnew_text = 'print\\('\nnotify = '{tool}'", write("print(1)"), write("log(1)"), "Write"),
        (
            "tool = 'mcp__*'\ninput.'a.b' = '^4'\ncontext = '{input.a.b}'",
            tool("mcp__x__y", json!({ "a": { "b": 42 } })),
            tool("mcp__x__y", json!({})),
            "42",
        ),
        (
            "branch = 'release/*'\ndeny = '{branch}'\nexcept = { tool = 'Write' }\n[grants]\ngit = true",
            bash("ls"),
            write(""),
            "release/2",
        ),
        ("command = 'npm'\ndeny = 'no'", bash("echo 'open"), bash("echo npm"), "cannot be checked"),
    ] {
        machine.write("r.toml", rule(body)).run(&hit).says(text);
        machine.run(&miss).is_silent();
    }
}

#[test]
fn a_count_lets_no_more_through_at_once_and_then_slides() {
    let machine = Machine::new();
    let limit = |within| {
        rule(&format!(
            "count = {{ more_than = 3, within = '{within}' }}\ndeny = 'enough'\n[grants]\nstate = true\n[limits]\ntimeout = '60s'"
        ))
    };
    machine.write("wasmhook.toml", "deadline = '90s'").write("r.toml", limit("1h"));
    assert_eq!(in_parallel(8, |_| machine.run(&bash("ls")).code).iter().filter(|code| **code == 0).count(), 3);
    machine.remove("r.toml").write("s.toml", limit("1ms"));
    (0..5).for_each(|_| machine.run(&bash("ls")).is_silent());
}

#[test]
fn a_reminder_on_a_prompt_reaches_the_model() {
    let machine = Machine::new();
    machine.write("r.toml", std::fs::read(repo("policies/recipes/reminder.toml")).unwrap());
    let ran =
        machine.run(&json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Restart the live cluster" })).exits(0);
    assert_has(ran.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), "dry run");
}
