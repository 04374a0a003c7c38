//! Codex skips a hook until the person has approved it, and notes each approval in its `config.toml`.

use serde_json::{Value, json};

use super::Codex;
use crate::agents::settings::{Hook, SettingsScope};
use crate::model::{Findings, Topic};
use crate::util::digest;
use crate::util::toml_file::{TomlFile, to_json};

pub fn check(our_hooks: &[&Hook], findings: &mut Findings) {
    let path = SettingsScope::User
        .folder(&Codex)
        .unwrap_or_default()
        .join("config.toml");
    let file = TomlFile::read(&path).ok().flatten().unwrap_or_default();
    let config = to_json(&file.salvage().into());

    let features = &config["features"];
    if features["hooks"] == false || features["codex_hooks"] == false {
        let message = format!("{} turns codex's hooks off", path.display());
        findings.problem(Topic::Disabled, message, "Remove that line from [features].");
    }

    let mut skipped_events = Vec::new();
    for hook in our_hooks {
        if !is_approved(hook, &config) {
            skipped_events.push(hook.event.as_str());
        }
    }
    if !skipped_events.is_empty() {
        let message = format!(
            "codex skips these entries, which are untrusted, disabled, or changed since they were trusted: {}",
            skipped_events.join(", ")
        );
        findings.problem(
            Topic::Untrusted,
            message,
            "Start codex here, and approve them under /hooks.",
        );
    }
}

fn is_approved(hook: &Hook, config: &Value) -> bool {
    let event = snake_case(&hook.event);
    let key = format!("{}:{event}:{}:{}", hook.file.display(), hook.group, hook.index);
    let state = &config["hooks"]["state"][key];
    state["enabled"] != false && state["trusted_hash"] == approval_hash(&event, hook)
}

/// What Codex stores when a hook is approved: a digest of the entry with its defaults filled in.
fn approval_hash(event: &str, hook: &Hook) -> String {
    let mut handler = json!({ "async": false, "timeout": 600 });
    for (key, value) in hook.handler.as_object().into_iter().flatten() {
        handler[key] = value.clone();
    }
    let mut identity = json!({ "event_name": event, "hooks": [handler] });
    if let Some(matcher) = &hook.matcher {
        identity["matcher"] = matcher.as_str().into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", digest::sha256(identity.to_string()))
}

/// `PreToolUse` becomes `pre_tool_use`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}
