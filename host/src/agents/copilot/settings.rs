//! Copilot's settings files, and what it makes of a mistake in one.

use std::path::Path;

use serde_json::json;

use crate::agents::settings::json::{Consequence, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout, MatcherRules, Origin, RegexDialect};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".github",
    project_folder_in: Anchor::Repository,
    loads_project_file_in_subfolder: true,
    // Most repositories have a `.github`, whether or not anyone uses Copilot.
    project_marker: ".github/hooks",
    user_folder: ".copilot",
    moved_user_folder: || folders::from_env("COPILOT_HOME"),
    entries_file: "hooks/wasmhook.json",
    // VS Code sets no variable, and starts the hook at the top of its workspace.
    root_expressions: &["${COPILOT_PROJECT_DIR:-$PWD}", "$COPILOT_PROJECT_DIR"],
    root_expands_to: Anchor::Repository,
    root_variable: Some("COPILOT_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

/// A file in a `hooks` folder.
pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_events_at_top: false,
    has_matcher_groups: false,
    version: Some(1),
    needs_hooks_key: true,
    handler: |command, seconds| json!({ "type": "command", "bash": command, "timeoutSec": seconds }),
    timeout_seconds: |handler| handler["timeoutSec"].as_f64().or(handler["timeout"].as_f64()),
    fail_closed: None,
    schema: Schema {
        typed_settings: &[("/version", JsonType::One), ("/disableAllHooks", JsonType::Boolean)],
        events: EVENTS,
        takes_optional_groups: true,
        handler_types: &[
            ("command", &["bash", "command", "exec", "powershell"]),
            ("http", &["url"]),
            ("prompt", &["prompt"]),
        ],
        type_is_optional: true,
        handler_keys: &[
            ("timeoutSec", JsonType::PositiveNumber),
            ("timeout", JsonType::PositiveNumber),
            ("args", JsonType::List),
            ("matcher", JsonType::Any),
        ],
        matcher_rules: |event| {
            Some(if is_own_name(event) {
                &MATCHER_RULES
            } else {
                &CLAUDE_STYLE_RULES
            })
        },
        after_event_not_a_list: |event| {
            if is_own_name(event) {
                Consequence::FileLost
            } else {
                Consequence::EntryLost
            }
        },
        ..Schema::LENIENT
    },
};

/// A repository's `settings.json`, where one invalid entry costs the others.
static SETTINGS_FORMAT: JsonFormat = JsonFormat {
    schema: Schema {
        typed_settings: &[],
        after_invalid_entry: |_| Consequence::FileLost,
        ..FORMAT.schema
    },
    ..FORMAT
};

static USER_SETTINGS_FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::WithComments,
    ..SETTINGS_FORMAT
};

static MANAGED_SETTINGS_FORMAT: JsonFormat = JsonFormat {
    schema: Schema {
        after_bad_syntax: Consequence::ClientStops,
        ..SETTINGS_FORMAT.schema
    },
    ..SETTINGS_FORMAT
};

/// Its own names, and then those in Claude Code's style, which get payloads in that style.
#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "preToolUse", "preMcpToolCall", "permissionRequest", "postToolUse", "postToolUseFailure", "userPromptSubmitted",
    "userPromptTransformed", "agentStop", "subagentStart", "subagentStop", "sessionStart", "sessionEnd", "preCompact",
    "notification", "errorOccurred", "postResult", "prePRDescription",
    "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop", "SubagentStart",
    "SubagentStop", "SessionStart", "SessionEnd", "PreCompact", "Notification", "ErrorOccurred",
];

static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "",
    regex: RegexDialect::JavaScript,
    is_anchored: true,
    has_wildcard: false,
    shell_tools: &["bash"],
    other_tools: &["view", "create", "edit", "glob", "grep", "web_fetch"],
};

static CLAUDE_STYLE_RULES: MatcherRules = MatcherRules {
    has_wildcard: true,
    shell_tools: &["Bash", "bash"],
    other_tools: &[
        "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "edit", "glob", "grep",
    ],
    ..MATCHER_RULES
};

fn is_own_name(event: &str) -> bool {
    event.starts_with(char::is_lowercase)
}

/// Whether a file holds all kinds of settings, and not hooks alone.
pub fn is_general(path: &Path) -> bool {
    let names = ["settings.json", "settings.local.json", "managed-settings.json"];
    let is_in_hooks_folder = path.parent().is_some_and(|folder| folder.ends_with("hooks"));
    names.iter().any(|name| path.ends_with(name)) && !is_in_hooks_folder
}

pub fn format_of(path: &Path, origin: Origin) -> &'static JsonFormat {
    match origin {
        _ if !is_general(path) => &FORMAT,
        Origin::Project => &SETTINGS_FORMAT,
        Origin::User => &USER_SETTINGS_FORMAT,
        Origin::Managed => &MANAGED_SETTINGS_FORMAT,
    }
}
