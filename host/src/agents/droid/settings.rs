//! Droid's settings files, and what it makes of a mistake in one.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::Droid;
use crate::agents::settings::json::{Consequence, JsonFormat, JsonType, Schema, Syntax, items, read_value};
use crate::agents::settings::{
    Anchor, Layout, MatcherRules, REPOSITORY_ROOT, RegexDialect, Registration, SettingsError,
};
use crate::os::folders;

pub const HOOKS_FILE: &str = "hooks.json";
/// It is read only where there is no [`HOOKS_FILE`].
pub const OLD_HOOKS_FILE: &str = "hooks/hooks.json";
/// An event's hooks there are read only if the hooks file does not have that event.
pub const SETTINGS_FILE: &str = "settings.json";
pub const FILES: [&str; 3] = [HOOKS_FILE, OLD_HOOKS_FILE, SETTINGS_FILE];

pub static LAYOUT: Layout = Layout {
    project_folder: ".factory",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: true,
    project_marker: ".factory",
    user_folder: ".factory",
    moved_user_folder: || Some(folders::from_env("FACTORY_HOME_OVERRIDE")?.join(".factory")),
    entries_file: HOOKS_FILE,
    // Its own variable names the subfolder that it has started in.
    root_expressions: &[REPOSITORY_ROOT],
    root_expands_to: Anchor::Repository,
    root_variable: None,
    root_variable_names_project: false,
    protected_files: include_str!("protected.txt"),
};

static HOOKS_FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::WithComments,
    has_events_at_top: true,
    has_matcher_groups: true,
    version: None,
    needs_hooks_key: false,
    handler: |command, seconds| json!({ "type": "command", "command": command, "timeout": seconds }),
    timeout_seconds: |handler| handler["timeout"].as_f64(),
    fail_closed: None,
    schema: Schema {
        events: EVENTS,
        other_hooks_keys: &["hooksDisabled", "showHookOutput"],
        handler_keys: &[("timeout", JsonType::Number)],
        matcher_rules: |_| Some(&MATCHER_RULES),
        after_event_not_a_list: |_| Consequence::FileLost,
        after_group_without_hooks: |_| Consequence::FileLost,
        after_matcher_not_text: |_| Consequence::FileLost,
        after_invalid_entry: |_| Consequence::FileLost,
        ..Schema::LENIENT
    },
};

static SETTINGS_FORMAT: JsonFormat = JsonFormat {
    has_events_at_top: false,
    ..HOOKS_FORMAT
};

#[rustfmt::skip]
const EVENTS: &[&str] = &[
    "PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop", "SubagentStop", "SessionStart", "SessionEnd", "PreCompact",
    "Notification",
];

static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "",
    regex: RegexDialect::JavaScript,
    is_anchored: false,
    has_wildcard: true,
    shell_tools: &["Execute"],
    other_tools: &["Read", "Create", "Edit", "ApplyPatch", "Glob", "Grep", "FetchUrl"],
};

pub fn format_of(path: &Path) -> &'static JsonFormat {
    if path.ends_with(SETTINGS_FILE) {
        &SETTINGS_FORMAT
    } else {
        &HOOKS_FORMAT
    }
}

/// The hooks file that Droid reads in a settings folder, if there is one.
pub fn hooks_file(folder: &Path) -> Option<PathBuf> {
    let mut candidates = [HOOKS_FILE, OLD_HOOKS_FILE].into_iter().map(|name| folder.join(name));
    candidates.find(|file| file.exists())
}

/// A new file would hide the hooks in an older one, so ours go where the others are.
pub fn entries_file(folder: &Path) -> PathBuf {
    match hooks_file(folder) {
        Some(file) => file,
        None if events_in_settings(folder).is_empty() => folder.join(HOOKS_FILE),
        None => folder.join(SETTINGS_FILE),
    }
}

/// Where hooks stand in both files, adding an event to the hooks file could switch some of them off.
pub fn check_that_no_hook_gets_hidden(file: &Path) -> Result<(), SettingsError> {
    let levels = if file.ends_with(OLD_HOOKS_FILE) { 2 } else { 1 };
    let Some(folder) = file.ancestors().nth(levels).filter(|_| !file.ends_with(SETTINGS_FILE)) else {
        return Ok(());
    };
    let present = read_value(file);
    for event in events_in_settings(folder) {
        let is_added =
            present.get(event).is_none() && Registration::events(&Droid).any(|ours| ours.to_string() == event);
        if is_added {
            return Err(SettingsError::WouldHide {
                path: file.into(),
                event: event.into(),
                hidden: folder.join(SETTINGS_FILE),
            });
        }
    }
    Ok(())
}

fn events_in_settings(folder: &Path) -> Vec<&'static str> {
    let settings = read_value(&folder.join(SETTINGS_FILE));
    let has_hooks = |event: &&str| !items(&settings["hooks"][event]).is_empty();
    EVENTS.iter().copied().filter(has_hooks).collect()
}
