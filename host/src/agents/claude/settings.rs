//! Claude Code's settings files, and what it makes of a mistake in one.

use serde_json::json;
use wildmatch::WildMatch;

use crate::agents::settings::json::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout};
use crate::model::EventName;
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".claude",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".claude",
    user_folder: ".claude",
    moved_user_folder: || folders::from_env("CLAUDE_CONFIG_DIR"),
    entries_file: "settings.json",
    root_expressions: &["$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}"],
    root_expands_to: Anchor::Project,
    root_variable: Some("CLAUDE_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: false,
    handler: |command, seconds| json!({ "type": "command", "command": command, "timeout": seconds }),
    timeout_seconds: |handler| handler["timeout"].as_f64(),
    fail_closed: Some(FailClosedSwitch {
        key: "onFailure",
        on: || json!("block"),
    }),
    schema: Schema {
        typed_settings: TYPED_SETTINGS,
        handler_keys: HANDLER_KEYS,
        after_invalid_entry,
        matcher_has_dead_part,
        merges_equal_commands: true,
        ..Schema::CAUTIOUS
    },
};

/// The settings that people edit most.
const TYPED_SETTINGS: &[(&str, JsonType)] = &[
    ("/model", JsonType::Text),
    ("/outputStyle", JsonType::Text),
    ("/apiKeyHelper", JsonType::Text),
    ("/env", JsonType::Object),
    ("/statusLine", JsonType::Object),
    ("/sandbox", JsonType::Object),
    ("/enabledPlugins", JsonType::Object),
    ("/permissions", JsonType::Object),
    ("/permissions/allow", JsonType::List),
    ("/permissions/ask", JsonType::List),
    ("/permissions/deny", JsonType::List),
    ("/permissions/additionalDirectories", JsonType::List),
    ("/cleanupPeriodDays", JsonType::Number),
    ("/disableAllHooks", JsonType::Boolean),
    ("/includeCoAuthoredBy", JsonType::Boolean),
    ("/alwaysThinkingEnabled", JsonType::Boolean),
    ("/enableAllProjectMcpServers", JsonType::Boolean),
];

#[rustfmt::skip]
const HANDLER_KEYS: &[&str] = &[
    "type", "command", "args", "timeout", "onFailure", "if", "shell", "statusMessage", "once", "async", "asyncRewake",
    "url", "headers", "allowedEnvVars", "prompt", "model", "server", "tool", "input",
];

/// An invalid entry that guards a tool takes the whole file with it.
fn after_invalid_entry(event: &str) -> Consequence {
    match EventName::from(event) {
        EventName::PreToolUse | EventName::PermissionRequest => Consequence::FileLost,
        _ => Consequence::EntryLost,
    }
}

/// A matcher of plain characters is a list of whole names. Any other is a regex.
fn matcher_has_dead_part(matcher: &str) -> bool {
    let is_list = matcher.chars().all(|c| c.is_alphanumeric() || "_- ,|".contains(c));
    if !is_list {
        return matcher.contains([',', ' ']) || matcher.contains("_*_");
    }
    listed_names(matcher).any(|name| {
        let names_only_a_server = name.starts_with("mcp__") && name.matches("__").count() < 2;
        names_only_a_server || name.contains(' ')
    })
}

/// Whether a matcher is a list of plain names, none of which fits a pattern. No patterns means every tool.
pub fn matcher_excludes(matcher: &str, patterns: &[String]) -> bool {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_wanted = |name: &str| patterns.is_empty() || patterns.iter().any(|tool| WildMatch::new(tool).matches(name));
    listed_names(matcher).all(|name| is_plain(name) && !is_wanted(name))
}

fn listed_names(matcher: &str) -> impl Iterator<Item = &str> {
    matcher.split(['|', ',']).map(str::trim)
}
