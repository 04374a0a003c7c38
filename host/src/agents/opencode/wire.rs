//! OpenCode's tools.

use crate::agents::wire::{Field, Vocabulary, name_mcp_tool};
use crate::model::{Access, Tool};

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[
        ("bash", "Bash"),
        ("read", "Read"),
        ("write", "Write"),
        ("edit", "Edit"),
        ("apply_patch", "Edit"),
        ("grep", "Grep"),
        ("glob", "Glob"),
        ("webfetch", "WebFetch"),
        ("websearch", "WebSearch"),
        ("task", "Agent"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["filePath"]),
        (Field::SearchPath, &["path"]),
        (Field::Patch, &["patchText"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["newString"]),
    ],
    carried_files: &[("lsp", "filePath", Access::Read)],
    command_folder_keys: &["workdir"],
    ..Vocabulary::COMMON
};

/// Nothing but the `_` after its server's name marks an MCP tool.
pub fn refine_tool(tool: &mut Tool) {
    if tool.name == tool.native && tool.native != "plan_exit" {
        name_mcp_tool(tool, &tool.native.clone(), "_");
    }
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::OpenCode;
    use crate::agents::wire::testing::{call, check_reading, check_replies, event};

    #[test]
    fn payloads() {
        let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
        check_reading(&OpenCode, &[
            (call("bash", json!({ "command": "ls", "workdir": "web" })), "PreToolUse Bash `ls` in /shop/web"),
            (call("read", json!({ "file_path": "decoy", "filePath": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("write", json!({ "filePath": "a", "content": "x" })), "PreToolUse Write Write(/shop/a) +x"),
            (call("edit", json!({ "filePath": "a", "newString": "x" })), "PreToolUse Edit Write(/shop/a) +x"),
            (call("apply_patch", json!({ "patchText": patch })), "PreToolUse Edit Delete(/shop/a)"),
            (call("grep", json!({ "pattern": "x", "path": "web", "include": "*.ts" })), "PreToolUse Grep Read(/shop/web)"),
        ]);
    }

    #[test]
    fn any_split_selects_an_mcp_tool() {
        let tool = event(&OpenCode, &call("my-demo_echo_text", json!({}))).tool.unwrap();
        assert_eq!(tool.name, "mcp__my-demo__echo_text");
        assert!(tool.fits("mcp__my-demo_echo__text"));
        assert!(!tool.fits("mcp__demo__*"));
    }

    #[test]
    fn replies() {
        check_replies(&OpenCode, &[
            ("PreToolUse", "deny notice", 0, json!({ "decision": "deny", "reason": "why", "systemMessage": "hello" })),
            ("PreToolUse", "rewrite", 0, json!({ "input": { "a": 1 } })),
            ("PostToolUse", "deny context", 0, json!({ "context": "more\n\nwhy" })),
        ]);
    }
}
