//! Gemini's settings files, and what it makes of a mistake in one.

use serde_json::json;

use crate::agents::settings::json::{Consequence, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout, MatcherRules, RegexDialect};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".gemini",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".gemini",
    user_folder: ".gemini",
    moved_user_folder: || Some(folders::from_env("GEMINI_CLI_HOME")?.join(".gemini")),
    entries_file: "settings.json",
    root_expressions: &["${GEMINI_PROJECT_DIR}"],
    root_expands_to: Anchor::Project,
    root_variable: Some("GEMINI_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

/// Its timeouts are in milliseconds.
pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::WithComments,
    has_events_at_top: false,
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: false,
    handler: |command, seconds| json!({ "type": "command", "command": command, "timeout": seconds * 1000 }),
    timeout_seconds: |handler| Some(handler["timeout"].as_f64()? / 1000.0),
    fail_closed: None,
    schema: Schema {
        events: EVENTS,
        other_hooks_keys: &["enabled", "disabled", "notifications"],
        handler_keys: &[("timeout", JsonType::Any)],
        null_is_absent: true,
        matcher_rules: |_| Some(&MATCHER_RULES),
        after_bad_syntax: Consequence::ClientStops,
        after_hooks_not_an_object: Consequence::AllLost,
        after_matcher_not_text: |_| Consequence::EventLost,
        ..Schema::LENIENT
    },
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "BeforeModel", "AfterModel", "BeforeToolSelection",
    "SessionStart", "SessionEnd", "PreCompress", "Notification",
];

static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "",
    regex: RegexDialect::JavaScript,
    is_anchored: false,
    has_wildcard: true,
    shell_tools: &["run_shell_command"],
    other_tools: &["read_file", "write_file", "replace", "glob", "grep_search", "web_fetch"],
};
