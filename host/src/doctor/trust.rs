//! Agents that skip a hook until its user has trusted it.

use std::path::Path;

use serde_json::{Value, json};

use super::Findings;
use super::entries::Ours;
use crate::agents::{Scope, Settings};
use crate::config::{TomlFile, to_json};
use crate::model::Agent;
use crate::util::digest;

pub fn check(agent: Agent, entries: &[Ours<'_>], findings: &mut Findings) {
    let home = Scope::User.folder(agent).unwrap_or_default();
    let project = entries.iter().find_map(|entry| {
        if let Scope::Project(root) = entry.scope {
            Some(root)
        } else {
            None
        }
    });
    // Read with comments allowed, which Copilot writes into its own file.
    let read = |name: &str| {
        Settings::read(&home.join(name), Agent::Gemini)
            .map(|settings| settings.value)
            .unwrap_or_default()
    };
    let trusted = match (agent, project) {
        (Agent::Codex, _) => return codex(&home, entries, findings),
        (Agent::Gemini, Some(root)) => {
            let folders = read("trustedFolders.json");
            let rule = root
                .ancestors()
                .find_map(|folder| folders[&*folder.to_string_lossy()].as_str());
            if rule == Some("DO_NOT_TRUST") {
                return findings.problem(
                    "untrusted",
                    "gemini distrusts this folder, and runs no hooks in it".into(),
                    "Use /permissions in Gemini.",
                );
            }
            rule.is_some()
        }
        (Agent::Copilot, Some(root)) => {
            let config = read("config.json");
            let folders = ["trustedFolders", "trusted_folders"]
                .into_iter()
                .filter_map(|key| config[key].as_array())
                .flatten();
            folders.filter_map(Value::as_str).any(|folder| root.starts_with(folder))
        }
        _ => true,
    };
    if !trusted {
        let message = format!("{agent} has not been told to trust this folder, and skips its hooks until then");
        findings.note(
            "untrusted",
            message,
            "Start the agent here, and trust the folder when it asks.",
        );
    }
}

fn codex(home: &Path, entries: &[Ours<'_>], findings: &mut Findings) {
    let file = TomlFile::read(&home.join("config.toml"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let config = to_json(&file.salvage().into());
    if ["hooks", "codex_hooks"]
        .iter()
        .any(|feature| config["features"][feature] == false)
    {
        findings.problem(
            "disabled",
            format!("{} turns codex's hooks off", file.path.display()),
            "Remove that line from [features].",
        );
    }
    let untrusted = entries.iter().filter(|Ours { settings, hook, .. }| {
        let words = hook
            .event
            .chars()
            .flat_map(|c| [c.is_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
        let event: String = words.flatten().skip(1).collect();
        let state =
            &config["hooks"]["state"][format!("{}:{event}:{}:{}", settings.path.display(), hook.group, hook.index)];
        state["enabled"] == false || state["trusted_hash"] != codex_hash(&event, hook.matcher.as_deref(), &hook.handler)
    });
    let events: Vec<&str> = untrusted.map(|entry| entry.hook.event.as_str()).collect();
    if !events.is_empty() {
        let message = format!(
            "codex skips these entries, which are untrusted, disabled, or changed since they were trusted: {}",
            events.join(", ")
        );
        findings.problem("untrusted", message, "Start codex here, and approve them under /hooks.");
    }
}

/// What Codex stores when a hook is approved: a digest of the entry with its defaults filled in.
fn codex_hash(event: &str, matcher: Option<&str>, handler: &Value) -> String {
    let mut filled = json!({ "async": false, "timeout": 600 });
    for (key, value) in handler.as_object().into_iter().flatten() {
        filled[key] = value.clone();
    }
    let mut identity = json!({ "event_name": event, "hooks": [filled] });
    if let Some(matcher) = matcher {
        identity["matcher"] = matcher.into();
    }
    identity.sort_all_objects();
    format!("sha256:{}", digest::sha256(identity.to_string()))
}
