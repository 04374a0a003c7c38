//! What the model is told when it is refused, in each language.

use serde::Deserialize;

use crate::CompletionGuard;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    En,
    De,
}

impl CompletionGuard {
    pub fn no_result_message(&self, id: i64) -> String {
        if let Some(template) = &self.message {
            return template.replace("{id}", &id.to_string());
        }
        let Self {
            id_field,
            status_field,
            status,
            ..
        } = self;
        // Without the `mcp__server__` before it.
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

    pub fn invalid_id_message(&self) -> String {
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
