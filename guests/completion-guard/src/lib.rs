//! Refuses to mark a task completed before its result is stored.

mod messages;
mod task_id;

use serde::Deserialize;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict, db, reply};

use messages::Language;
use task_id::TaskId;

const DEFAULT_TABLE: &str = "task_results";
const DEFAULT_QUERY: &str = "SELECT COUNT(*) FROM task_results WHERE task_id = ?";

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

impl Default for CompletionGuard {
    fn default() -> Self {
        Self {
            tool: "mcp__mcp-tasks__tasks_status".into(),
            id_field: "id".into(),
            status_field: "status".into(),
            status: "completed".into(),
            query: DEFAULT_QUERY.into(),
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
        if let Some(table) = self.table() {
            setup.needs_table(self.database.as_deref(), table);
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if !self.is_completion(event) {
            return Ok(Verdict::Pass);
        }
        let id = match field(event, &self.id_field) {
            Ok(id) => TaskId::read(&id),
            // An id that nests too deeply to parse is as invalid as any other list.
            Err(_) => TaskId::Invalid,
        };
        match id {
            TaskId::Missing => Ok(Verdict::Pass),
            TaskId::Invalid => {
                reply::rule("invalid-id");
                Ok(Verdict::Deny(self.invalid_id_message()))
            }
            TaskId::Number(id) => {
                if self.has_result(id)? {
                    return Ok(Verdict::Pass);
                }
                reply::rule("no-result");
                Ok(Verdict::Deny(self.no_result_message(id)))
            }
        }
    }
}

impl CompletionGuard {
    /// The table that the query reads, if that is known.
    fn table(&self) -> Option<&str> {
        let default = self.query.split_whitespace().find(|word| *word == DEFAULT_TABLE);
        self.table.as_deref().or(default)
    }

    fn is_completion(&self, event: &Event) -> bool {
        match field(event, &self.status_field) {
            Ok(Json::String(status)) => status.to_lowercase() == self.status.to_lowercase(),
            _ => false,
        }
    }

    fn has_result(&self, id: i64) -> Result<bool> {
        let mut statement = db::sql(&self.query).bind(id);
        if let Some(database) = &self.database {
            statement = statement.database(database);
        }
        let count: Option<i64> = statement.value()?;
        Ok(count.unwrap_or(0) > 0)
    }
}

/// A top-level field of the tool input.
fn field(event: &Event, name: &str) -> Result<Json> {
    // A JSON Pointer's two escapes.
    let escaped = name.replace('~', "~0").replace('/', "~1");
    event.field(&format!("/{escaped}"))
}

wasmhook_sdk::export!(CompletionGuard);
