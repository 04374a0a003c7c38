//! Cursor's settings files.

use serde_json::json;

use crate::agents::settings::json::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout};

pub static LAYOUT: Layout = Layout {
    project_folder: ".cursor",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".cursor",
    user_folder: ".cursor",
    moved_user_folder: || None,
    entries_file: "hooks.json",
    root_expressions: &["${CURSOR_PROJECT_DIR:-$PWD}"],
    root_expands_to: Anchor::Project,
    root_variable: Some("CURSOR_PROJECT_DIR"),
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_events_at_top: false,
    has_matcher_groups: false,
    version: Some(1),
    needs_hooks_key: true,
    handler: |command, seconds| json!({ "command": command, "timeout": seconds }),
    timeout_seconds: |handler| handler["timeout"].as_f64(),
    fail_closed: Some(FailClosedSwitch {
        key: "failClosed",
        on: || json!(true),
    }),
    schema: Schema {
        takes_byte_order_mark: true,
        events: EVENTS,
        handler_types: &[("command", &["command"]), ("prompt", &["prompt"])],
        type_is_optional: true,
        handler_keys: &[
            ("timeout", JsonType::PositiveNumber),
            ("failClosed", JsonType::Boolean),
            ("matcher", JsonType::Any),
        ],
        after_unknown_event: Consequence::FileLost,
        after_event_not_a_list: |_| Consequence::FileMayBeLost,
        after_matcher_not_text: |_| Consequence::FileMayBeLost,
        after_invalid_entry: |_| Consequence::FileMayBeLost,
        ..Schema::LENIENT
    },
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "preToolUse", "beforeShellExecution", "beforeMCPExecution", "beforeReadFile", "postToolUse", "postToolUseFailure",
    "afterShellExecution", "afterMCPExecution", "afterFileEdit", "beforeSubmitPrompt", "stop", "subagentStart",
    "subagentStop", "sessionStart", "sessionEnd", "preCompact", "afterAgentResponse", "afterAgentThought",
    "beforeTabFileRead", "afterTabFileEdit", "workspaceOpen",
];
