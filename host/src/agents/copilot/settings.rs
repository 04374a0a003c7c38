//! Copilot's settings files, and its list of trusted folders.

use std::path::Path;

use serde_json::{Value, json};

use super::Copilot;
use crate::agents::settings::json::{JsonFormat, Schema, Syntax, items, read_value};
use crate::agents::settings::{Anchor, Layout, SettingsScope, note_untrusted_folder};
use crate::model::Findings;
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
    root_expressions: &["$COPILOT_PROJECT_DIR"],
    root_expands_to: Anchor::Repository,
    root_variable: Some("COPILOT_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_matcher_groups: false,
    version: Some(1),
    needs_hooks_key: true,
    handler: |command, seconds| json!({ "type": "command", "bash": command, "timeoutSec": seconds }),
    timeout_seconds: |handler| handler["timeoutSec"].as_f64(),
    fail_closed: None,
    schema: Schema {
        own_events: &["errorOccurred", "userPromptTransformed"],
        takes_common_event_names: true,
        handler_keys: HANDLER_KEYS,
        type_is_optional: true,
        ..Schema::CAUTIOUS
    },
};

#[rustfmt::skip]
const HANDLER_KEYS: &[&str] = &[
    "type", "bash", "powershell", "command", "exec", "args", "timeoutSec", "matcher", "cwd", "env", "comment",
];

pub fn check_folder_trust(project: &Path, findings: &mut Findings) {
    let user_folder = SettingsScope::User.folder(&Copilot).unwrap_or_default();
    let config = read_value(&user_folder.join("config.json"));
    let trusted = items(&config["trustedFolders"])
        .iter()
        .chain(items(&config["trusted_folders"]));
    if !trusted
        .filter_map(Value::as_str)
        .any(|folder| project.starts_with(folder))
    {
        note_untrusted_folder(&Copilot, findings);
    }
}
