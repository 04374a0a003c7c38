//! Codex's settings files, and what it makes of a mistake in one.

use serde_json::json;

use crate::agents::settings::json::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout, MatcherRules, REPOSITORY_ROOT, RegexDialect};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".codex",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: true,
    project_marker: ".codex",
    user_folder: ".codex",
    moved_user_folder: || folders::from_env("CODEX_HOME"),
    entries_file: "hooks.json",
    root_expressions: &[REPOSITORY_ROOT],
    root_expands_to: Anchor::Repository,
    root_variable: None,
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_events_at_top: false,
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: true,
    handler: |command, seconds| json!({ "type": "command", "command": command, "timeout": seconds }),
    timeout_seconds: |handler| handler["timeout"].as_f64(),
    fail_closed: Some(FailClosedSwitch {
        key: "onFailure",
        on: || json!("block"),
    }),
    schema: Schema {
        top_level_keys: Some(&["description"]),
        events: EVENTS,
        handler_types: &[
            ("command", &["command"]),
            ("mcp_tool", &["tool"]),
            ("prompt", &[]),
            ("agent", &[]),
        ],
        handler_keys: HANDLER_KEYS,
        null_is_absent: true,
        matcher_rules: |_| Some(&MATCHER_RULES),
        after_event_not_a_list: |_| Consequence::FileLost,
        after_matcher_not_text: |_| Consequence::FileLost,
        after_invalid_entry: |_| Consequence::FileLost,
        ..Schema::LENIENT
    },
};

/// `config.toml` and its like may hold hooks among their other settings.
pub static TOML_FORMAT: JsonFormat = JsonFormat {
    schema: Schema {
        top_level_keys: None,
        other_hooks_keys: &["state", "managed_dir", "windows_managed_dir"],
        after_bad_syntax: Consequence::ClientStops,
        after_hooks_not_an_object: Consequence::ClientStops,
        after_event_not_a_list: |_| Consequence::ClientStops,
        after_matcher_not_text: |_| Consequence::ClientStops,
        after_invalid_entry: |_| Consequence::ClientStops,
        ..FORMAT.schema
    },
    ..FORMAT
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "PreToolUse", "PermissionRequest", "PostToolUse", "UserPromptSubmit", "Stop", "SubagentStart", "SubagentStop",
    "SessionStart", "SessionEnd", "PreCompact", "PostCompact", "Interrupt",
];

pub const HANDLER_KEYS: &[(&str, JsonType)] = &[
    ("type", JsonType::Any),
    ("command", JsonType::Any),
    ("timeout", JsonType::WholeNumber),
    ("onFailure", JsonType::BlockOrContinue),
    ("statusMessage", JsonType::Text),
    ("async", JsonType::Boolean),
    ("additionalContextLimit", JsonType::WholeNumber),
];

static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "|",
    regex: RegexDialect::Rust,
    is_anchored: false,
    has_wildcard: true,
    shell_tools: &["Bash"],
    other_tools: &["apply_patch", "Write", "Edit"],
};
