//! Finds the mistakes in a rule that its types alone let through.

use wasmhook_sdk::{Error, Result};

use crate::events;
use crate::rule::Rule;
use crate::sql::Sql;

/// Fails with the first mistake.
pub fn check(rule: &Rule) -> Result<()> {
    if let Some(event) = rule.when.event.iter().find(|event| !events::exists(event)) {
        return Err(Error::new(format!("`{event}` is not an event")));
    }
    if rule.name.is_empty() || rule.name.len() > 100 {
        return Err(Error::new("its name must have 1 to 100 characters"));
    }
    check_messages(rule)?;
    check_conditions(rule)?;
    if let Some(count) = &rule.count
        && !(1..=500).contains(&count.more_than)
    {
        return Err(Error::new("`more_than` is 1 to 500"));
    }
    match &rule.sql {
        Some(sql) => check_sql(sql),
        None if rule.quotes("row.") => Err(Error::new("it quotes a row, but has no `sql`")),
        None => Ok(()),
    }
}

fn check_messages(rule: &Rule) -> Result<()> {
    if rule.deny.is_some() && rule.ask.is_some() {
        return Err(Error::new("it cannot both `deny` and `ask`"));
    }
    if rule.messages().next().is_none() {
        return Err(Error::new("it needs a `deny`, `ask`, `context` or `notify` message"));
    }
    Ok(())
}

fn check_conditions(rule: &Rule) -> Result<()> {
    let mut tools = rule.all_conditions().flat_map(|when| &when.tool);
    if tools.any(|tool| looks_like_regex(tool)) {
        return Err(Error::new(
            "`tool` is a name or a list of names, with `*` as a wildcard, and not a regex",
        ));
    }
    let when = &rule.when;
    if when.is_about_tools() && !when.event.iter().all(|event| events::has_tool(event)) {
        return Err(Error::new("it asks about a tool at an event that has none"));
    }
    if when.prompt.is_some() && when.event.iter().any(|event| events::has_tool(event)) {
        return Err(Error::new("it asks about a prompt at an event that has none"));
    }
    Ok(())
}

fn looks_like_regex(tool: &str) -> bool {
    tool.contains(".*") || tool.contains(|c| "|^$+?()[]{}\\, ".contains(c))
}

fn check_sql(sql: &Sql) -> Result<()> {
    if placeholders(&sql.query) != sql.params.len() {
        return Err(Error::new("its query needs one of `params` for each ?"));
    }
    if sql.table.is_empty() {
        return Err(Error::new("its `sql` needs the `table` that it reads"));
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
        let mistake = Rule::read(&table).err().map(|error| error.to_string());
        match (mistake, expected) {
            (Some(mistake), Some(expected)) => assert!(mistake.contains(expected), "{mistake}"),
            (mistake, expected) => assert_eq!(mistake.as_deref(), expected),
        }
    }

    #[test]
    fn names_and_messages() {
        check(json!({}), None);
        check(json!({ "name": "" }), Some("1 to 100 characters"));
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
