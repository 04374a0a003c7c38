use serde_json::json;

use crate::support::*;

fn rule(body: &str) -> String {
    format!("module = 'builtin:rules'\n[[settings.rule]]\nname = 'mine'\n{body}")
}

#[test]
fn the_recipes_pass_their_cases() {
    let dir = repo("policies/recipes");
    Machine::new().cli(&["test", "--dir", dir.to_str().unwrap()]).exits(0);
}

#[test]
fn a_new_rules_policy_passes_its_cases_with_no_build() {
    let machine = Machine::new();
    machine.cli(&["new", "mine", "--lang", "rules"]).exits(0);
    machine.cli(&["test", "mine"]).exits(0);
    machine.run(&bash("cd web && npm --silent publish")).exits(2);
    machine
        .cli(&["new", "mine", "--lang", "rules"])
        .exits(1)
        .says("already exists");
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
        ("sql.query = 'SELECT 1'\ndeny = 'no'", "`table`"),
    ] {
        Machine::new()
            .write("r.toml", rule(body))
            .cli(&["check"])
            .exits(1)
            .says("rule `mine`")
            .says(text);
    }
    Machine::new()
        .write("r.toml", rule("branch = 'main'\ndeny = 'no'"))
        .cli(&["check"])
        .exits(1)
        .says("git = true");
}

#[test]
fn a_mistake_is_reported_at_its_own_line_with_what_was_meant() {
    let machine = Machine::new();
    let good_rule = rule("command = 'npm'\ndeny = 'no'\n");
    for (lines, text) in [
        ("command = 'x'\ndenny = 'x'", "did you mean `deny`"),
        ("deny = 'x'\ntool = 'bash'", "write `Bash`"),
        ("deny = 'x'\ncommand = 'PGHOST=x psql'", "cannot match a variable"),
        ("deny = 'x'\npath = '$HOME/notes/**'", "`~/`"),
        ("deny = 'x'\nexcept = { comand = 'x' }", "did you mean `command`"),
    ] {
        machine.write(
            "r.toml",
            format!("{good_rule}\n\n[[settings.rule]]\nname = 'second'\n{lines}"),
        );
        let ran = machine.cli(&["check"]).exits(1);
        ran.says("r.toml, line 11: ").says("rule `second`").says(text);
    }
    machine.write("r.toml", format!("tools = ['bash']\n{good_rule}"));
    machine
        .cli(&["check"])
        .exits(1)
        .says("r.toml, line 1: ")
        .says("write `Bash`");
}

#[test]
fn each_condition_matches_and_messages_quote_fields() {
    let (machine, write) = (Machine::new(), |text| {
        tool("Write", json!({ "file_path": "src/a.py", "content": text }))
    });
    machine.sh("git init -qb release/2");
    for (body, hit, miss, text) in [
        (
            "command = 'kubectl delete -f'\nask = '{command}'",
            bash("kubectl -n x delete -Rf a"),
            bash("kubectl get delete -f a"),
            "kubectl -n x delete -Rf a",
        ),
        (
            "path = '*.py'\nnew_text = 'print\\('\nnotify = '{tool}'\n[grants.files]",
            write("print(1)"),
            write("log(1)"),
            "Write",
        ),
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
        (
            "command = 'npm'\ndeny = 'no'",
            bash("echo 'open"),
            bash("echo npm"),
            "cannot be checked",
        ),
    ] {
        machine.write("r.toml", rule(body)).run(&hit).says(text);
        machine.run(&miss).is_silent();
    }
}

#[track_caller]
fn assert_denies(machine: &Machine, conditions: &str, hits: &[&str], misses: &[&str]) {
    machine.write(
        "r.toml",
        rule(&format!(
            "{conditions}\ndeny = 'no'\n[grants]\ngit = true\nfiles.read = []"
        )),
    );
    hits.iter()
        .for_each(|hit| assert_eq!(machine.run(&bash(hit)).code, 2, "{conditions}: {hit}"));
    misses
        .iter()
        .for_each(|miss| assert_eq!(machine.run(&bash(miss)).stdout, "", "{conditions}: {miss}"));
}

#[test]
fn options_match_however_they_are_spelt() {
    let machine = Machine::new();
    assert_denies(
        &machine,
        "command = 'rm -rf'",
        &["rm -fr x", "rm -r -f x", "rm x -rfv"],
        &["rm -r x", "rm -- -rf"],
    );
    assert_denies(
        &machine,
        "command = 'find -delete'",
        &["find . -delete"],
        &["find . -depth -ls"],
    );
    for pattern in [
        "command = 'kubectl --context prod'",
        "command = 'kubectl --context=prod'",
    ] {
        let hits = [
            "kubectl --context=prod delete pod x",
            "kubectl delete pod x --context prod",
        ];
        assert_denies(&machine, pattern, &hits, &["kubectl --context dev get prod"]);
    }
}

#[test]
fn paths_start_in_the_project_or_at_home_and_folders_carry_their_contents() {
    let machine = Machine::new();
    assert_denies(
        &machine,
        "path = 'work/**'",
        &["cat work/a", "cat x/work/a"],
        &["cat a", "cat ../blog/a"],
    );
    assert_denies(
        &machine,
        "access = 'read'\nexcept.path = 'shop/**'",
        &["cat a"],
        &["cat shop/a"],
    );
    assert_denies(
        &machine,
        "path = '~/notes/**'",
        &["cat ~/notes/a", "cat ../../notes/a"],
        &["cat notes/a"],
    );
    let hits = ["rm -rf src", "rm -r src/gen", "grep -r x src/gen"];
    assert_denies(
        &machine,
        "path = 'src/gen/**'",
        &hits,
        &["rm -rf src/other", "grep -r x ."],
    );
    assert_denies(
        &machine,
        "access = 'delete'\nexcept.path = 'src/gen/**'",
        &["rm -r src"],
        &["rm -r src/gen"],
    );
}

#[test]
fn the_branch_is_the_commands_own_and_is_never_guessed() {
    let machine = Machine::new();
    machine.sh("git init -qb topic; git init -qb main ~/other");
    assert_denies(
        &machine,
        "command = 'git push'\nbranch = 'main'",
        &["cd ~/other && git push"],
        &["git push"],
    );
    assert_has(
        &machine.run(&bash("cd \"$THERE\" && git push")).message(),
        "cannot tell the folder",
    );
}

#[test]
fn a_question_outlives_another_rules_failure_and_quotes_no_password() {
    let machine = Machine::new();
    let rules = "ask = '{command}?'\n[[settings.rule]]\nname = 'freeze'\ndeny = 'frozen'\n\
        sql = { query = 'SELECT 1 FROM t', table = 't' }\n[grants.db.ops]\nread = ['t']";
    machine
        .write("wasmhook.toml", "databases.ops.url = 'sqlite:gone.db'")
        .write("r.toml", rule(&format!("command = 'npm'\n{rules}")));
    let ran = machine
        .run(&bash("npm login --password 'one two hunter2'"))
        .says("Not checked: rule `freeze`");
    assert_eq!(ran.decision(), "ask");
    assert!(!machine.last("decision").to_string().contains("hunter2"));
}

#[test]
fn a_rule_about_a_variable_or_a_folder_asks_about_a_line_that_is_too_long() {
    let line = format!("cd db && PGHOST=prod psql{}", " && true".repeat(2100));
    for condition in ["env.PGHOST = 'prod'", "cwd = 'db'"] {
        let grants = "grants = { env = ['PGHOST'], files = { read = [] } }";
        let machine = Machine::new();
        machine.rules(grants, &[&format!("{condition}\ndeny = 'no'")]);
        assert_eq!(machine.run(&bash(&line)).decision(), "ask", "{condition}");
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
    machine
        .write("wasmhook.toml", "deadline = '90s'")
        .write("r.toml", limit("1h"));
    assert_eq!(
        in_parallel(8, |_| machine.run(&bash("ls")).code)
            .iter()
            .filter(|code| **code == 0)
            .count(),
        3
    );
    machine.remove("r.toml").write("s.toml", limit("1ms"));
    (0..5).for_each(|_| machine.run(&bash("ls")).is_silent());
}

#[test]
fn a_reminder_on_a_prompt_reaches_the_model() {
    let machine = Machine::new();
    machine.write("r.toml", std::fs::read(repo("policies/recipes/reminder.toml")).unwrap());
    let ran = machine
        .run(&json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Restart the live cluster" }))
        .exits(0);
    assert_has(
        ran.json()["hookSpecificOutput"]["additionalContext"].as_str().unwrap(),
        "dry run",
    );
}
