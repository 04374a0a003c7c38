//! Codex's settings files.

use serde_json::json;

use crate::agents::settings::json::{FailClosedSwitch, JsonFormat, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout};
use crate::os::folders;

pub static LAYOUT: Layout = Layout {
    project_folder: ".codex",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: true,
    project_marker: ".codex",
    user_folder: ".codex",
    moved_user_folder: || folders::from_env("CODEX_HOME"),
    entries_file: "hooks.json",
    root_expressions: &["$(git rev-parse --show-toplevel 2>/dev/null || pwd)"],
    root_expands_to: Anchor::Repository,
    root_variable: None,
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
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
        handler_keys: &[
            "type",
            "command",
            "commandWindows",
            "timeout",
            "onFailure",
            "statusMessage",
            "async",
        ],
        ..Schema::CAUTIOUS
    },
};
