//! Gemini's settings files, and its list of trusted folders.

use std::path::Path;

use serde_json::json;

use super::Gemini;
use crate::agents::settings::json::{JsonFormat, Schema, Syntax, read_value};
use crate::agents::settings::{Anchor, Layout, SettingsScope, note_untrusted_folder};
use crate::model::{Findings, Topic};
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
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: false,
    handler: |command, seconds| json!({ "type": "command", "command": command, "timeout": seconds * 1000 }),
    timeout_seconds: |handler| Some(handler["timeout"].as_f64()? / 1000.0),
    fail_closed: None,
    schema: Schema {
        own_events: &["BeforeModel", "AfterModel", "BeforeToolSelection"],
        handler_keys: &["type", "command", "timeout", "name", "description", "env"],
        ..Schema::CAUTIOUS
    },
};

pub fn check_folder_trust(project: &Path, findings: &mut Findings) {
    let user_folder = SettingsScope::User.folder(&Gemini).unwrap_or_default();
    let rules = read_value(&user_folder.join("trustedFolders.json"));
    let nearest_rule = project
        .ancestors()
        .find_map(|folder| rules[&*folder.to_string_lossy()].as_str());
    match nearest_rule {
        Some("DO_NOT_TRUST") => {
            let message = "gemini distrusts this folder, and runs no hooks in it";
            findings.problem(Topic::Untrusted, message.into(), "Use /permissions in Gemini.");
        }
        Some(_) => {}
        None => note_untrusted_folder(&Gemini, findings),
    }
}
