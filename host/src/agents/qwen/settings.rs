//! Qwen's settings files, and what it makes of a mistake in one.

use serde_json::{Value, json};

use crate::agents::settings::json::{Consequence, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout, MatcherRules, RegexDialect};
use crate::os::folders;

/// From this number up, it takes a timeout for milliseconds, and below it for seconds.
const FIRST_IN_MILLISECONDS: u64 = 1000;

pub static LAYOUT: Layout = Layout {
    project_folder: ".qwen",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".qwen",
    user_folder: ".qwen",
    moved_user_folder: || folders::from_env("QWEN_HOME"),
    entries_file: "settings.json",
    // It pastes a variable's value into a command without quoting, but leaves the first form to the shell.
    root_expressions: &["${QWEN_PROJECT_DIR:-$PWD}", "$QWEN_PROJECT_DIR", "${QWEN_PROJECT_DIR}"],
    root_expands_to: Anchor::Project,
    root_variable: Some("QWEN_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::WithComments,
    has_events_at_top: false,
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: false,
    handler,
    timeout_seconds,
    fail_closed: None,
    schema: Schema {
        takes_byte_order_mark: true,
        events: EVENTS,
        other_hooks_keys: &["enabled", "disabled", "notifications"],
        handler_types: &[("command", &["command"]), ("http", &["url"]), ("prompt", &["prompt"])],
        handler_keys: &[("timeout", JsonType::Any), ("async", JsonType::Any)],
        null_is_absent: true,
        matcher_rules: |_| Some(&MATCHER_RULES),
        ..Schema::LENIENT
    },
};

pub static OUTSIDE_PROJECT_FORMAT: JsonFormat = JsonFormat {
    schema: Schema {
        after_bad_syntax: Consequence::ClientStops,
        ..FORMAT.schema
    },
    ..FORMAT
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "UserPromptSubmit", "UserPromptExpansion", "MessageDisplay", "Stop", "StopFailure", "SubagentStart", "SubagentStop",
    "SessionStart", "SessionEnd", "SessionDelete", "PreCompact", "PostCompact", "Notification", "TodoCreated",
    "TodoCompleted", "InstructionsLoaded",
];

/// A matcher may also use an alias, which is Claude Code's name for the tool.
static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "",
    regex: RegexDialect::JavaScript,
    is_anchored: false,
    has_wildcard: true,
    shell_tools: &["run_shell_command", "Bash"],
    other_tools: &[
        "read_file",
        "write_file",
        "edit",
        "glob",
        "grep_search",
        "web_fetch",
        "Read",
        "Write",
        "Edit",
        "Glob",
        "Grep",
        "WebFetch",
    ],
};

fn handler(command: &str, seconds: u64) -> Value {
    let timeout = if seconds < FIRST_IN_MILLISECONDS {
        seconds
    } else {
        seconds * 1000
    };
    json!({ "type": "command", "command": command, "timeout": timeout })
}

fn timeout_seconds(handler: &Value) -> Option<f64> {
    let timeout = handler["timeout"].as_f64()?;
    let is_in_seconds = timeout < FIRST_IN_MILLISECONDS as f64;
    Some(if is_in_seconds { timeout } else { timeout / 1000.0 })
}
