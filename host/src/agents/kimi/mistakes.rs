//! The mistakes in `config.toml` that cost Kimi its hooks. One bad table costs all of them.

use std::path::Path;

use serde_json::Value;

use super::LONGEST_TIMEOUT_SECONDS;
use super::config_file::{ConfigFile, MATCHER_RULES};
use crate::agents::settings::json::Consequence;
use crate::agents::settings::{Hook, Obstacle, Origin, Reach, SettingsFile, Source};
use crate::model::{Finding, Topic};

const KEYS: [&str; 4] = ["event", "command", "matcher", "timeout"];
#[rustfmt::skip]
const EVENTS: [&str; 20] = [
    "PreToolUse", "PermissionRequest", "PermissionResult", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit",
    "UserPromptQueued", "TurnStarted", "TaskStarted", "Stop", "StopFailure", "Interrupt", "SubagentStart",
    "SubagentStop", "SessionStart", "SessionHeartbeat", "SessionEnd", "PreCompact", "PostCompact", "Notification",
];

pub fn read_source(path: &Path, origin: Origin) -> Source {
    let mut source = Source {
        path: path.into(),
        origin,
        is_borrowed: false,
        settings: Value::Null,
        hooks: Vec::new(),
        mistakes: Vec::new(),
    };
    match ConfigFile::open(path) {
        Ok(file) => {
            source.hooks = file.hooks();
            source.mistakes = source.hooks.iter().filter_map(mistake_in).collect();
            source.settings = file.settings;
        }
        Err(error) => source.mistakes.push(costing_all(&error.to_string(), "Mend the file.")),
    }
    source
}

fn costing_all(problem: &str, fix: &str) -> Obstacle {
    let finding = Finding::problem(Topic::Schema, format!("{problem}; {}", Consequence::AllLost), fix);
    Obstacle::stopping(Reach::All, finding)
}

fn mistake_in(hook: &Hook) -> Option<Obstacle> {
    if let Some(problem) = schema_problem(&hook.handler) {
        let fix = format!(
            "A hook has `event` and `command`, and may have `matcher`, and a `timeout` of up to {LONGEST_TIMEOUT_SECONDS}."
        );
        return Some(costing_all(&format!("{}: {problem}", hook.place()), &fix));
    }
    let matcher = hook
        .matcher
        .as_deref()
        .filter(|matcher| !MATCHER_RULES.is_valid(matcher))?;
    let message = format!(
        "{}: the matcher `{matcher}` is not a valid regex; {}",
        hook.place(),
        Consequence::EntryLost
    );
    let finding = Finding::problem(Topic::Schema, message, "Mend or remove the matcher.");
    Some(Obstacle::stopping(Reach::hooks([hook]), finding))
}

fn schema_problem(table: &Value) -> Option<String> {
    let mut keys = table.as_object().into_iter().flatten().map(|(key, _)| key);
    if let Some(unknown) = keys.find(|key| !KEYS.contains(&key.as_str())) {
        return Some(format!("`{unknown}` is not a key"));
    }
    let is_valid = |key: &str, value: &Value| match key {
        "event" => value.as_str().is_some_and(|event| EVENTS.contains(&event)),
        "command" => value.as_str().is_some_and(|command| !command.is_empty()),
        "matcher" => value.is_null() || value.is_string(),
        _ => {
            value.is_null()
                || value
                    .as_u64()
                    .is_some_and(|seconds| (1..=LONGEST_TIMEOUT_SECONDS).contains(&seconds))
        }
    };
    let invalid = KEYS.into_iter().find(|key| !is_valid(key, &table[key]))?;
    Some(format!("`{invalid}` is {}", table[invalid]))
}
