//! Claude Code's settings files, and what it makes of a mistake in one.

use serde_json::json;
use strum::VariantNames;
use wildmatch::WildMatch;

use crate::agents::settings::json::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};
use crate::agents::settings::{Anchor, Layout, MatcherRules, RegexDialect, listed_names};
use crate::model::EventName;
use crate::os::folders;

pub const LOCAL_FILE: &str = "settings.local.json";

pub static LAYOUT: Layout = Layout {
    project_folder: ".claude",
    project_folder_in: Anchor::Project,
    loads_project_file_in_subfolder: false,
    project_marker: ".claude",
    user_folder: ".claude",
    moved_user_folder: || folders::from_env("CLAUDE_CONFIG_DIR"),
    entries_file: "settings.json",
    // VS Code and older releases of Devin run these entries without the variable, at the top of the project.
    root_expressions: &[
        "${CLAUDE_PROJECT_DIR:-$PWD}",
        "$CLAUDE_PROJECT_DIR",
        "${CLAUDE_PROJECT_DIR}",
    ],
    root_expands_to: Anchor::Project,
    root_variable: Some("CLAUDE_PROJECT_DIR"),
    root_variable_names_project: true,
    protected_files: include_str!("protected.txt"),
};

pub static FORMAT: JsonFormat = JsonFormat {
    syntax: Syntax::Strict,
    has_events_at_top: false,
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
        takes_byte_order_mark: true,
        typed_settings: TYPED_SETTINGS,
        events: EventName::VARIANTS,
        handler_types: &[
            ("command", &["command"]),
            ("http", &["url"]),
            ("prompt", &["prompt"]),
            ("agent", &["prompt"]),
            ("mcp_tool", &["tool"]),
        ],
        handler_keys: HANDLER_KEYS,
        matcher_rules: |_| Some(&MATCHER_RULES),
        merges_equal_commands: true,
        after_misplaced_event: after_mistake,
        after_event_not_a_list: after_mistake,
        after_group_without_hooks: after_mistake,
        after_matcher_not_text: after_mistake,
        after_invalid_entry: after_mistake,
        ..Schema::LENIENT
    },
};

/// It forgives a managed file a setting of the wrong type, and refuses to start where it would drop another file.
pub static MANAGED_FORMAT: JsonFormat = JsonFormat {
    schema: Schema {
        typed_settings: &[],
        after_bad_syntax: Consequence::ClientStops,
        after_misplaced_event: after_managed_mistake,
        after_event_not_a_list: after_managed_mistake,
        after_group_without_hooks: after_managed_mistake,
        after_matcher_not_text: after_managed_mistake,
        after_invalid_entry: after_managed_mistake,
        ..FORMAT.schema
    },
    ..FORMAT
};

static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "-, |",
    regex: RegexDialect::JavaScript,
    is_anchored: false,
    has_wildcard: true,
    shell_tools: &["Bash"],
    other_tools: &["Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "Agent", "Skill"],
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

const HANDLER_KEYS: &[(&str, JsonType)] = &[
    ("args", JsonType::List),
    ("timeout", JsonType::PositiveNumber),
    ("onFailure", JsonType::BlockOrContinue),
    ("if", JsonType::Text),
    ("statusMessage", JsonType::Text),
    ("once", JsonType::Boolean),
    ("async", JsonType::Boolean),
    ("asyncRewake", JsonType::Boolean),
];

/// A mistake among the hooks that guard a tool takes the whole file with it.
fn after_mistake(event: &str) -> Consequence {
    if EventName::from(event).moment().precedes_tool() {
        Consequence::FileLost
    } else {
        Consequence::EntryLost
    }
}

fn after_managed_mistake(event: &str) -> Consequence {
    match after_mistake(event) {
        Consequence::FileLost => Consequence::ClientStops,
        lesser => lesser,
    }
}

/// Whether a matcher is a list of plain names, none of which fits a pattern. No patterns means every tool.
pub fn matcher_excludes(matcher: &str, patterns: &[String]) -> bool {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_wanted = |name: &str| patterns.is_empty() || patterns.iter().any(|tool| WildMatch::new(tool).matches(name));
    listed_names(matcher).all(|name| is_plain(name) && !is_wanted(name))
}
