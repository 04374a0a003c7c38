//! Cline's tools. It runs many forms of input besides those that it offers the model, and shows each as it came.

use serde_json::{Value, json};

use super::commands;
use crate::agents::wire::{Field, Vocabulary, name_mcp_tool, patch};
use crate::model::Tool;

const PATH_KEYS: [&str; 6] = ["files", "paths", "file_paths", "path", "file_path", "filePath"];

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[
        ("run_commands", "Bash"),
        ("read_files", "Read"),
        ("editor", "Edit"),
        ("apply_patch", "Edit"),
        ("search_codebase", "Grep"),
        ("fetch_web_content", "WebFetch"),
        ("web_search", "WebSearch"),
        ("spawn_agent", "Agent"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["path"]),
        (Field::Patch, &["input"]),
        (Field::Replacement, &["new_text"]),
    ],
    ..Vocabulary::COMMON
};

pub fn refine_tool(tool: &mut Tool) {
    // It creates files too.
    if tool.native == "editor" {
        tool.aliases.push("Write".into());
    }
    name_mcp_tool(tool, &tool.native.clone(), "__");
}

pub fn flatten_input(tool: &Tool, input: &str) -> Option<Value> {
    // Input that is too deep to parse has no command or path that we can vouch for.
    let parsed = || serde_json::from_str::<Value>(input).unwrap_or_default();
    match tool.native.as_str() {
        "run_commands" => Some(json!({ "command": commands::as_one_line(&parsed()) })),
        "read_files" => {
            let mut paths = Vec::new();
            collect_paths(&parsed(), &mut paths);
            Some(json!({ "path": paths }))
        }
        "apply_patch" => Some(json!({ "input": with_markers(&parsed())? })),
        // It searches the whole project, whatever else the input holds.
        "search_codebase" => Some(json!({})),
        _ => None,
    }
}

fn collect_paths(input: &Value, paths: &mut Vec<String>) {
    match input {
        Value::String(path) => paths.push(path.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_paths(item, paths)),
        Value::Object(_) => PATH_KEYS.iter().for_each(|key| collect_paths(&input[key], paths)),
        _ => {}
    }
}

/// Cline also applies a patch that lacks its first and last lines.
fn with_markers(input: &Value) -> Option<String> {
    let text = input.as_str().or(input["input"].as_str())?;
    if text.lines().any(|line| line.trim() == patch::BEGINNING) {
        return Some(text.into());
    }
    Some(format!("{}\n{text}\n*** End Patch", patch::BEGINNING))
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::Cline;
    use crate::agents::wire::testing::{call, check_reading};

    #[test]
    fn payloads() {
        check_reading(&Cline, &[
            (call("run_commands", json!({ "commands": ["ls"] })), "PreToolUse Bash `ls` in /shop"),
            (call("read_files", json!({ "files": [{ "path": "a" }, "b"] })), "PreToolUse Read Read(/shop/a) Read(/shop/b)"),
            (call("read_files", json!({ "files": 5, "file_paths": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("read_files", json!([{ "filePath": "a" }])), "PreToolUse Read Read(/shop/a)"),
            (call("editor", json!({ "path": "a", "new_text": "x" })), "PreToolUse Edit Write(/shop/a) +x"),
            (call("apply_patch", json!({ "input": "*** Delete File: a" })), "PreToolUse Edit Delete(/shop/a)"),
            (call("search_codebase", json!({ "queries": ["x"], "path": "web" })), "PreToolUse Grep Read(/shop)"),
            (call("my-demo__echo_text", json!({})), "PreToolUse mcp__my-demo__echo_text"),
        ]);
    }
}
