//! A guest on plain wit-bindgen and WIT 1.0.0 that calls every import. It denies every shell command.

wit_bindgen::generate!({ path: "../../../wit/1.0.0", world: "policy" });

use exports::wasmhook::policy::guest::{Event, Guest, Verdict};
use wasmhook::policy::{audit, db, reply, setup};

struct Plain;

impl Guest for Plain {
    fn describe(settings: String) -> Result<(), String> {
        setup::summary("Denies every shell command");
        setup::on("PreToolUse", &["Bash".into()]);
        if settings.contains("tasks") {
            setup::needs_table(None, "task_results");
        }
        Ok(())
    }

    fn evaluate(event: Event, settings: String) -> Result<Verdict, String> {
        log_event(&event)?;
        let command = event.shell_command().unwrap_or_default();
        if settings.contains("tasks") {
            call_other_imports(&event)?;
        }
        Ok(Verdict::Deny(format!("plain refuses {command}")))
    }
}

fn log_event(event: &Event) -> Result<(), String> {
    let files = event.files()?;
    let files: Vec<_> = files
        .iter()
        .map(|file| (file.path(), file.access(), file.new_text()))
        .collect();
    let call = (
        event.name(),
        event.agent(),
        event.session(),
        event.cwd(),
        event.time(),
        event.prompt(),
    );
    let tool = (
        event.tool(),
        event.is_tool("Bash"),
        event.tool_input(),
        event.input_field("/command"),
    );
    audit::log(&format!("{call:?} {tool:?} {files:?} {:?}", event.tool_output()));
    Ok(())
}

/// The database, the audit log and each part of the reply.
fn call_other_imports(event: &Event) -> Result<(), String> {
    let found = db::query(&db::QueryRequest {
        query: "SELECT task_id FROM task_results WHERE task_id = ?".into(),
        params: vec![db::Value::Integer(425)],
        database: None,
        max_rows: None,
    });
    let deleted = db::execute(&db::ExecuteRequest {
        statement: "DELETE FROM task_results".into(),
        params: vec![],
        database: None,
    });
    audit::emit("payload", &event.raw())?;
    reply::rule("every-command");
    reply::add_context(&format!("{:?} {}", found.map(|found| found.rows), deleted.is_ok()));
    reply::notify(&format!("rewritten: {}", reply::rewrite_input("{}").is_ok()));
    Ok(())
}

export!(Plain);
