//! Codex skips a project's settings until the person has trusted the folder, and any hook but a managed one until they
//! have approved it. It notes both in its `config.toml`.

use std::path::Path;

use serde_json::{Value, json};

use super::settings::HANDLER_KEYS;
use crate::agents::settings::{Anchor, Hook, Obstacle, Origin, Reach, Source};
use crate::model::{Finding, Topic};
use crate::util::digest;
use crate::util::worktree::shared_path;

/// The nearest verdict counts: on the folder that holds `.codex`, on the repository, or on its main checkout.
pub fn trusts_folder_of<'a>(source: &Source, start: &Path, configs: impl Iterator<Item = &'a Source> + Clone) -> bool {
    if source.origin != Origin::Project {
        return true;
    }
    let top = Anchor::Repository.resolve(start);
    let holder = source.path.ancestors().nth(2).unwrap_or(top);
    let verdict_on = |folder: &Path| {
        let folder = folder.to_string_lossy();
        let verdicts = configs.clone().map(|config| &config.settings["projects"][&*folder]);
        verdicts.filter_map(|project| project["trust_level"].as_str()).last()
    };
    [holder, top, &shared_path(top)].into_iter().find_map(verdict_on) == Some("trusted")
}

pub fn unapproved_entries<'a>(source: &Source, configs: impl Iterator<Item = &'a Source> + Clone) -> Option<Obstacle> {
    let is_skipped = |hook: &&Hook| !configs.clone().any(|config| is_approved(hook, &config.settings));
    let skipped: Vec<&Hook> = source.wasmhook_entries().filter(is_skipped).collect();
    if source.origin == Origin::Managed || skipped.is_empty() {
        return None;
    }
    let events: Vec<&str> = skipped.iter().map(|hook| hook.event.as_str()).collect();
    let message = format!(
        "{}: codex skips these entries, which are untrusted, disabled, or changed since they were trusted: {}",
        source.path.display(),
        events.join(", ")
    );
    let finding = Finding::problem(
        Topic::Untrusted,
        message,
        "Start codex here, and approve them under /hooks.",
    );
    Some(Obstacle::stopping(Reach::hooks(skipped), finding))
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
    for (key, _) in HANDLER_KEYS {
        if !hook.handler[key].is_null() {
            handler[key] = hook.handler[key].clone();
        }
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
