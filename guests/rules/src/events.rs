//! The events that a rule can name.

/// The host checks these too, but cannot name the rule.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "PreToolUse", "PreSkillShellCommand", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "UserPromptSubmit", "UserPromptExpansion", "Stop", "SubagentStop", "SubagentStart", "SessionStart", "SessionEnd",
    "Interrupt", "Setup", "InstructionsLoaded", "ConfigChange", "CwdChanged", "FileChanged", "MessageDisplay",
    "PreCompact", "PostCompact", "WorktreeCreate", "WorktreeRemove", "PreModelSwitch", "PostModelSwitch",
    "TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult", "PermissionDenied",
    "Notification", "StopFailure", "DirectoryAdded",
];

pub fn exists(event: &str) -> bool {
    NAMES.contains(&event)
}

pub fn has_tool(event: &str) -> bool {
    event.contains("ToolUse") || event.starts_with("Permission") || event == "PreSkillShellCommand"
}

/// A rule for `PreToolUse` also sees the shell commands in a skill.
pub fn includes(named: &str, actual: &str) -> bool {
    named == actual || (named == "PreToolUse" && actual == "PreSkillShellCommand")
}

pub const STOPS: [&str; 2] = ["Stop", "SubagentStop"];

/// The tool has not run yet, so a denial prevents it.
pub fn precedes_tool(event: &str) -> bool {
    matches!(event, "PreToolUse" | "PreSkillShellCommand" | "PermissionRequest")
}

pub fn follows_tool(event: &str) -> bool {
    matches!(event, "PostToolUse" | "PostToolUseFailure")
}
