//! Refuses to mark a task completed before its result is stored.

use serde::Deserialize;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict, db, reply};

const QUERY: &str = "SELECT COUNT(*) FROM task_results WHERE task_id = ?";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CompletionGuard {
    tool: String,
    id_field: String,
    status_field: String,
    status: String,
    query: String,
    database: Option<String>,
    table: Option<String>,
    language: Language,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Language {
    En,
    De,
}

impl Default for CompletionGuard {
    fn default() -> Self {
        Self {
            tool: "mcp__mcp-tasks__tasks_status".into(),
            id_field: "id".into(),
            status_field: "status".into(),
            status: "completed".into(),
            query: QUERY.into(),
            database: None,
            table: None,
            language: Language::En,
            message: None,
        }
    }
}

impl Policy for CompletionGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup.summary("Refuses to complete a task that has no stored result");
        setup.on("PreToolUse", &[&self.tool]);
        if self.query.contains("%s") && !self.query.contains('?') {
            return Err(Error::new("`query` has %s for the id: use ?"));
        }
        let usual = self.query.split_whitespace().find(|word| *word == "task_results");
        if let Some(table) = self.table.as_deref().or(usual) {
            setup.needs_table(self.database.as_deref(), table);
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let completes = matches!(field(event, &self.status_field),
            Ok(Json::String(status)) if status.to_lowercase() == self.status.to_lowercase());
        if !completes {
            return Ok(Verdict::Pass);
        }
        // An id too deep to parse is as invalid as any other list.
        let id = match field(event, &self.id_field) {
            Ok(Json::Null) => return Ok(Verdict::Pass),
            Ok(id) if id == "" || id.as_f64() == Some(0.0) => return Ok(Verdict::Pass),
            id => id.ok().as_ref().and_then(whole_number),
        };
        let Some(id) = id else {
            reply::rule("invalid-id");
            return Ok(Verdict::Deny(self.invalid_id()));
        };
        let mut results = db::sql(&self.query).bind(id);
        if let Some(database) = &self.database {
            results = results.database(database);
        }
        if results.value::<Option<i64>>()?.unwrap_or(0) > 0 {
            return Ok(Verdict::Pass);
        }
        reply::rule("no-result");
        Ok(Verdict::Deny(self.no_result(id)))
    }
}

impl CompletionGuard {
    fn no_result(&self, id: i64) -> String {
        if let Some(template) = &self.message {
            return template.replace("{id}", &id.to_string());
        }
        let Self {
            id_field,
            status_field,
            status,
            ..
        } = self;
        let tool = self.tool.rsplit("__").next().unwrap_or_default();
        let store = format!(r#"tasks_result(id={id}, response="…", executor="claude", executor_type="claude")"#);
        let complete = format!(r#"{tool}({id_field}={id}, {status_field}="{status}")"#);
        match self.language {
            Language::En => format!(
                "BLOCKED: task {id} cannot be set to \"{status}\" yet.\n\
                 REASON: no result is stored for it.\n\
                 FIX: first call {store}, then {complete}."
            ),
            Language::De => format!(
                "BLOCKIERT: Task {id} kann noch nicht auf \"{status}\" gesetzt werden.\n\
                 GRUND: Für diesen Task ist kein Ergebnis gespeichert.\n\
                 LÖSUNG: Zuerst {store} aufrufen, danach {complete}."
            ),
        }
    }

    fn invalid_id(&self) -> String {
        let field = &self.id_field;
        match self.language {
            Language::En => format!(
                "BLOCKED: the task id is invalid.\n\
                 REASON: `{field}` is not a whole number.\n\
                 FIX: call again with the task's number alone."
            ),
            Language::De => format!(
                "BLOCKIERT: Die Task-ID ist ungültig.\n\
                 GRUND: `{field}` ist keine ganze Zahl.\n\
                 LÖSUNG: Den Aufruf nur mit der Nummer des Tasks wiederholen."
            ),
        }
    }
}

fn field(event: &Event, name: &str) -> Result<Json> {
    event.field(&format!("/{}", name.replace('~', "~0").replace('/', "~1")))
}

fn whole_number(id: &Json) -> Option<i64> {
    // Beyond 2^53 a float no longer says which integer was meant.
    let exact = |x: &f64| x.fract() == 0.0 && x.abs() < 9_007_199_254_740_992.0;
    match id {
        Json::String(text) => text.parse().ok(),
        id => id.as_i64().or_else(|| id.as_f64().filter(exact).map(|x| x as i64)),
    }
}

wasmhook_sdk::export!(CompletionGuard);
