//! Finds the mistakes in a rule that its types alone let through.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::conditions::Conditions;
use crate::once::Once;
use crate::rule::Rule;
use crate::sql::Sql;
use crate::template::Template;
use crate::{edits, events, tools};

pub struct Mistake {
    /// Where in the rule's table it lies, such as `sql/table`. Empty for the rule as a whole.
    pub key: String,
    pub problem: String,
}

impl Mistake {
    pub fn at(key: &str, problem: impl Display) -> Self {
        Self {
            key: key.into(),
            problem: problem.to_string(),
        }
    }
}

/// Fails with the first mistake.
pub fn check(rule: &Rule, earlier_names: &BTreeSet<&str>) -> Result<(), Mistake> {
    check_conditions(&rule.when)?;
    for exception in &rule.except {
        check_conditions(exception)
            .map_err(|mistake| Mistake::at(&format!("except/{}", mistake.key), mistake.problem))?;
    }
    if rule.name.is_empty() || rule.name.len() > 100 {
        return Err(Mistake::at("name", "its name must have 1 to 100 characters"));
    }
    if earlier_names.contains(rule.name.as_str()) {
        return Err(Mistake::at("name", "another rule has the same name"));
    }
    check_messages(rule)?;
    check_actions(rule)?;
    check_approval(rule)?;
    check_quotes(rule)?;
    check_http(rule)?;
    check_events(&rule.when)?;
    if let Some(count) = &rule.count
        && !(1..=500).contains(&count.more_than)
    {
        return Err(Mistake::at("count/more_than", "`more_than` is 1 to 500"));
    }
    match &rule.sql {
        Some(sql) => check_sql(sql),
        None if rule.quotes("row.") => Err(Mistake::at("", "it quotes a row, but has no `sql`")),
        None => Ok(()),
    }
}

fn check_messages(rule: &Rule) -> Result<(), Mistake> {
    if rule.deny.is_some() && rule.ask.is_some() {
        return Err(Mistake::at("ask", "it cannot both `deny` and `ask`"));
    }
    let speaks = rule.objects() || rule.approves() || rule.context.is_some() || rule.notify.is_some();
    if !speaks && !rule.has_action() && !rule.redact {
        let problem = "it needs a `deny`, `ask`, `approve`, `context` or `notify` message, or a `run`, `append`, `audit` or `redact`";
        return Err(Mistake::at("", problem));
    }
    Ok(())
}

fn check_actions(rule: &Rule) -> Result<(), Mistake> {
    if rule.redact && rule.when.output.is_none() {
        return Err(Mistake::at(
            "redact",
            "`redact` hides what `output` matches, and it has none",
        ));
    }
    if rule.redact && (rule.once.is_some() || rule.count.is_some()) {
        return Err(Mistake::at(
            "redact",
            "with `once` or `count`, the model would see the text at other times",
        ));
    }
    if rule.append.is_some() && rule.text.is_none() {
        return Err(Mistake::at(
            "append",
            "`append` names the file, and needs a `text` for the line",
        ));
    }
    if rule.text.is_some() && !rule.has_action() {
        return Err(Mistake::at(
            "text",
            "`text` is for a `run`, an `append` or an `audit`, and it has none",
        ));
    }
    if rule
        .run
        .as_ref()
        .is_some_and(|name| name.is_empty() || name.contains(' '))
    {
        return Err(Mistake::at(
            "run",
            "`run` is the name of a command under [grants.run], and not the command itself",
        ));
    }
    if !rule.success.is_empty() && rule.run.is_none() {
        return Err(Mistake::at(
            "success",
            "`success` lists exit codes, and it has no `run`",
        ));
    }
    if rule.once == Some(Once::Change) && rule.when.changed.is_empty() {
        return Err(Mistake::at(
            "once",
            "once = \"change\" needs `changed`, which says what files to watch",
        ));
    }
    Ok(())
}

fn check_approval(rule: &Rule) -> Result<(), Mistake> {
    if !rule.approves() {
        return Ok(());
    }
    if rule.objects() || rule.run.is_some() {
        return Err(Mistake::at(
            "approve",
            "it cannot both `approve` and `deny`, `ask` or `run`",
        ));
    }
    if !rule.when.event.iter().all(|event| events::precedes_tool(event)) {
        return Err(Mistake::at("event", "only a tool that has yet to run can be approved"));
    }
    if rule.when.command.is_empty() && rule.when.tool.iter().any(|tool| tool == "Bash") {
        return Err(Mistake::at(
            "approve",
            "a shell line is approved by its commands, so this needs `command`",
        ));
    }
    if rule.when.command.iter().any(|pattern| pattern.skips_operands()) {
        return Err(Mistake::at("command", "`**` would approve any subcommand"));
    }
    Ok(())
}

fn check_quotes(rule: &Rule) -> Result<(), Mistake> {
    let quoted = rule.templates().flat_map(Template::field_names);
    for name in quoted.filter_map(|field| field.strip_prefix("match.")) {
        let regexes = rule.when.regexes();
        if !regexes
            .iter()
            .any(|(_, regex)| regex.group_names().iter().any(|group| group == name))
        {
            return Err(Mistake::at(
                "",
                format!("it quotes {{match.{name}}}, but no regex has (?P<{name}>…)"),
            ));
        }
    }
    if rule.quotes("paths") && !rule.wants_paths() {
        return Err(Mistake::at(
            "",
            "it quotes {paths}, but has no `edited`, `changed` or `path`",
        ));
    }
    Ok(())
}

fn check_http(rule: &Rule) -> Result<(), Mistake> {
    let Some(http) = &rule.http else { return Ok(()) };
    if http.when.is_some() && http.unless.is_some() {
        return Err(Mistake::at(
            "http/unless",
            "`http` takes `when` or `unless`, and not both",
        ));
    }
    if http.get.fixed_start().0.starts_with('/') {
        return Err(Mistake::at(
            "http/get",
            "`get` starts below the endpoint's URL, with no `/`",
        ));
    }
    for (_, regex) in http.answers().flat_map(|answer| &answer.fields) {
        regex.check().map_err(|error| Mistake::at("http", error))?;
    }
    Ok(())
}

/// Each of these would never match, and so leave its rule off in silence.
fn check_conditions(when: &Conditions) -> Result<(), Mistake> {
    if let Some(event) = when.event.iter().find(|event| !events::exists(event)) {
        return Err(Mistake::at("event", format!("`{event}` is not an event")));
    }
    for (key, regex) in when.regexes() {
        regex.check().map_err(|error| Mistake::at(key, error))?;
    }
    check_tools(&when.tool)?;
    for (key, globs) in [
        ("path", &when.path),
        ("edited", &when.edited),
        ("cwd", &when.cwd),
        ("changed", &when.changed),
        ("unchanged", &when.unchanged),
    ] {
        if globs
            .iter()
            .any(|glob| glob.starts_with(['^', '!']) || starts_with_variable(glob))
        {
            let problem =
                format!("`{key}` is a glob that can start with `/` or `~/`: it has no regex, variable or `!`");
            return Err(Mistake::at(key, problem));
        }
        // Release 0.1 loaded such a `path`.
        if key != "path" && globs.iter().any(|glob| is_regex_or_list(glob)) {
            let problem = format!(
                "`{key}` is a glob, and not a regex; write several as [\"*.py\", \"*.ts\"] or \"*.{{py,ts}}\", with no space"
            );
            return Err(Mistake::at(key, problem));
        }
    }
    for (key, paths) in [("exists", &when.exists), ("missing", &when.missing)] {
        if paths
            .iter()
            .any(|path| path.contains('*') || starts_with_variable(path))
        {
            return Err(Mistake::at(
                key,
                format!("`{key}` is a plain path, with no `*` or variable"),
            ));
        }
    }
    if when
        .branch
        .iter()
        .any(|name| name.contains(['^', '\\', '[']) || name.starts_with("refs/heads/"))
    {
        let problem = "`branch` is a short name or a list of names, with `*` as a wildcard, and not a regex";
        return Err(Mistake::at("branch", problem));
    }
    Ok(())
}

fn is_regex_or_list(glob: &str) -> bool {
    let is_regex = glob.contains('|') || glob.contains(r"\.") || glob.ends_with('$');
    let is_list = glob.contains(", ") || (glob.contains(',') && !glob.contains('{'));
    is_regex || is_list
}

/// As `$HOME/notes` does. A file's name can start with `$` too, but is not all capitals.
fn starts_with_variable(glob: &str) -> bool {
    let Some((name, _rest)) = glob.strip_prefix('$').and_then(|text| text.split_once('/')) else {
        return false;
    };
    name.chars().all(|c| c.is_ascii_uppercase() || "_{}".contains(c))
}

fn check_tools(patterns: &[String]) -> Result<(), Mistake> {
    for pattern in patterns {
        if looks_like_regex(pattern) {
            let problem = "`tool` is a name or a list of names, with `*` as a wildcard, and not a regex";
            return Err(Mistake::at("tool", problem));
        }
        if let Some(meant) = tools::meant_by(pattern)
            && !patterns.iter().any(|other| other == meant)
        {
            let problem = format!("`{pattern}` would never match; write `{meant}`, which stands for it in every agent");
            return Err(Mistake::at("tool", problem));
        }
    }
    Ok(())
}

fn looks_like_regex(tool: &str) -> bool {
    tool.contains(".*") || tool.contains(|c| "|^$+?()[]{}\\, ".contains(c))
}

fn check_events(when: &Conditions) -> Result<(), Mistake> {
    if when.is_about_tools() && !when.event.iter().all(|event| events::has_tool(event)) {
        return Err(Mistake::at("event", "it asks about a tool at an event that has none"));
    }
    if when.prompt.is_some() && when.event.iter().any(|event| events::has_tool(event)) {
        return Err(Mistake::at("event", "it asks about a prompt at an event that has none"));
    }
    if when.output.is_some() && !when.event.iter().all(|event| events::follows_tool(event)) {
        return Err(Mistake::at(
            "event",
            "it asks about a tool's output at an event that has none",
        ));
    }
    let has_edits = |event: &String| event == edits::AFTER_TOOL || events::STOPS.contains(&event.as_str());
    if when.is_about_edits() && !when.event.iter().all(has_edits) {
        return Err(Mistake::at(
            "event",
            "`edited` is for PostToolUse and Stop; before a tool, use `path` with `access`",
        ));
    }
    Ok(())
}

fn check_sql(sql: &Sql) -> Result<(), Mistake> {
    if placeholders(&sql.query) != sql.params.len() {
        return Err(Mistake::at("sql/params", "its query needs one of `params` for each ?"));
    }
    if sql.table.is_empty() {
        return Err(Mistake::at("sql", "its `sql` needs the `table` that it reads"));
    }
    Ok(())
}

fn placeholders(query: &str) -> usize {
    let outside_strings = query.split('\'').step_by(2);
    outside_strings.map(|code| code.matches('?').count()).sum()
}

#[cfg(test)]
mod tests {
    use wasmhook_sdk::Json;
    use wasmhook_sdk::json::json;

    use crate::rule::Rule;

    /// Reads a rule that denies, with these keys changed. `expected` is part of the mistake's message.
    #[track_caller]
    fn check(changes: Json, expected: Option<&str>) {
        let mut table = json!({ "name": "a", "deny": "No." });
        for (key, value) in changes.as_object().unwrap() {
            table[key] = value.clone();
        }
        let mistake = Rule::read(0, &table)
            .and_then(|rule| super::check(&rule, &["taken"].into()))
            .err();
        let mistake = mistake.map(|mistake| mistake.problem);
        match (mistake, expected) {
            (Some(mistake), Some(expected)) => assert!(mistake.contains(expected), "{mistake}"),
            (mistake, expected) => assert_eq!(mistake.as_deref(), expected),
        }
    }

    #[test]
    fn names_and_messages() {
        check(json!({}), None);
        check(json!({ "name": "" }), Some("1 to 100 characters"));
        check(json!({ "name": "taken" }), Some("the same name"));
        check(json!({ "ask": "Sure?" }), Some("both `deny` and `ask`"));
        check(json!({ "deny": null }), Some("it needs a `deny`"));
        check(json!({ "deny": "{comand}" }), Some("{comand} is not a field"));
        check(json!({ "deny": "{row.a}" }), Some("has no `sql`"));
    }

    #[test]
    fn conditions() {
        check(json!({ "comand": "a" }), Some("unknown field `comand`"));
        check(json!({ "command": [] }), Some("an empty list"));
        check(json!({ "command": " " }), Some("`command` is empty"));
        check(json!({ "command": "a | b" }), Some("not a regex or a pipeline"));
        check(json!({ "tool": "mcp__*" }), None);
        check(json!({ "except": { "tool": "Edit|Write" } }), Some("not a regex"));
        check(json!({ "prompt": "(" }), Some("not a valid regex"));
    }

    #[test]
    fn conditions_that_would_never_match() {
        check(json!({ "tool": "bash" }), Some("write `Bash`"));
        for glob in [r"\.py$", "*.py|*.ts", "*.py,*.ts", "*.{ts, py}"] {
            check(json!({ "edited": glob }), Some("is a glob"));
        }
        check(json!({ "changed": ["*.{ts,py}", "my notes/*"] }), None);
        check(json!({ "success": [0, 5] }), Some("it has no `run`"));
        check(json!({ "tool": ["Bash", "write_file"] }), Some("write `Write`"));
        check(json!({ "tool": ["Bash", "bash", "exec_custom"] }), None);
        check(json!({ "except": { "tool": "read" } }), Some("write `Read`"));
        check(json!({ "except": { "event": "Stopp" } }), Some("not an event"));
        check(json!({ "command": "PGHOST=x psql" }), Some("variable"));
        check(json!({ "command": "make ENV=prod" }), None);
        check(json!({ "command": "git commit -m 'wip'" }), Some("quotes"));
        check(json!({ "command": "echo > a" }), Some("redirection"));
        check(json!({ "command": "cat ~/a" }), Some("`path`"));
        check(json!({ "command": "git reset HEAD~1" }), None);
        check(json!({ "path": "$HOME/notes/**" }), Some("`path` is a glob"));
        check(json!({ "path": "$id/route.ts" }), None);
        check(json!({ "path": ["src/**", "!src/a"] }), Some("`path` is a glob"));
        check(json!({ "branch": "^main" }), Some("`branch` is a short name"));
        check(json!({ "branch": "refs/heads/main" }), Some("`branch` is a short name"));
    }

    #[test]
    fn events() {
        check(json!({ "prompt": "a" }), None);
        check(json!({ "event": "PreTool" }), Some("`PreTool` is not an event"));
        check(json!({ "event": "Stop", "command": "a" }), Some("asks about a tool"));
        check(
            json!({ "event": "PostToolUse", "prompt": "a" }),
            Some("asks about a prompt"),
        );
    }

    #[test]
    fn actions_and_approvals() {
        check(json!({ "deny": null, "run": "tests" }), None);
        check(json!({ "run": "npm test" }), Some("not the command itself"));
        check(json!({ "append": "log" }), Some("needs a `text`"));
        check(json!({ "text": "a" }), Some("it has none"));
        check(json!({ "once": "change" }), Some("needs `changed`"));
        check(json!({ "approve": true }), Some("cannot both"));
        check(
            json!({ "deny": null, "approve": true, "tool": "Bash" }),
            Some("needs `command`"),
        );
        check(
            json!({ "deny": null, "approve": "Fine.", "command": "git ** log" }),
            Some("any subcommand"),
        );
        check(json!({ "command": "ls [-l a]" }), Some("only options"));
    }

    #[test]
    fn files_quotes_and_requests() {
        check(
            json!({ "edited": "*.py", "event": "PreToolUse" }),
            Some("`edited` is for"),
        );
        check(json!({ "output": "a", "event": "Stop" }), Some("a tool's output"));
        check(json!({ "exists": "*.lock" }), Some("a plain path"));
        check(json!({ "changed": "!docs" }), Some("`changed` is a glob"));
        check(json!({ "prompt": "(?P<id>a)", "deny": "{match.id}" }), None);
        check(
            json!({ "prompt": "(?P<id>a)", "deny": "{match.di}" }),
            Some("no regex has"),
        );
        check(json!({ "deny": "{paths}" }), Some("has no `edited`"));
        let http = |when: Json| json!({ "http": { "endpoint": "a", "get": "b", "when": when } });
        check(
            http(json!({ "status": [404, 410], "fields": { "state": "^open$" } })),
            None,
        );
        check(http(json!({ "status": 302 })), Some("a redirect"));
        check(http(json!({ "open": true })), Some("takes a regex"));
        check(http(json!({ "state": "(" })), Some("not a valid regex"));
    }

    #[test]
    fn counts_and_queries() {
        let count = |more_than: u16, within: &str| json!({ "count": { "more_than": more_than, "within": within } });
        check(count(500, "1h"), None);
        check(count(0, "1h"), Some("1 to 500"));
        check(count(1, "soon"), Some("`within`"));
        let sql = |query: &str| json!({ "sql": { "query": query, "params": ["a"], "table": "t" } });
        check(sql("SELECT '?' FROM t WHERE a = ?"), None);
        check(sql("SELECT 1 FROM t"), Some("for each ?"));
        check(json!({ "sql": { "query": "SELECT 1" } }), Some("needs the `table`"));
    }
}
