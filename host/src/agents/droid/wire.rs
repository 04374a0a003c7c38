//! Droid's payloads and replies.

use crate::agents::wire::{Field, ReplyBody, Vocabulary, name_mcp_tool};
use crate::agents::{Event, claude};
use crate::model::{Abilities, Access, Answer, EventName, Moment, Tool, Verdict};

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[
        ("Execute", "Bash"),
        ("Create", "Write"),
        ("ApplyPatch", "Edit"),
        ("FetchUrl", "WebFetch"),
        ("Task", "Agent"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["file_path"]),
        (Field::SearchPath, &["path", "folder", "directory_path"]),
        (Field::Patch, &["input"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["new_str"]),
    ],
    carried_files: &[
        ("GenerateImage", "input_image_paths", Access::Read),
        ("Task", "image_paths", Access::Read),
    ],
    ..Vocabulary::COMMON
};

pub fn refine_tool(tool: &mut Tool) {
    if tool.native == "ApplyPatch" {
        tool.aliases.push("apply_patch".into());
    }
    name_mcp_tool(tool, &tool.native.clone(), "___");
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    let is_stop = event.name == EventName::Stop;
    Abilities {
        block: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt) || is_stop,
        // It only logs a question, and runs the tool.
        ask: false,
        approve: moment == Moment::BeforeTool,
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::AfterTool | Moment::Prompt) || event.name == EventName::SessionStart,
        message: moment == Moment::AfterTool || is_stop,
        ..Abilities::default()
    }
}

pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut answer = answer.clone();
    if event.moment() == Moment::AfterTool {
        answer.context = Vec::from_iter(answer.context_with_reason());
        answer.verdict = Verdict::Pass;
    }
    let mut body = ReplyBody::from(claude::wire::reply_json(event, &answer));
    // A denial in JSON loses to an earlier hook's approval, and does not stop a prompt at all.
    if answer.verdict.is_denial() && event.moment() != Moment::Stop {
        body.exit_code = 2;
    }
    body
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::Droid;
    use crate::agents::wire::testing::{call, check_reading, check_replies};

    #[test]
    fn payloads() {
        let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
        check_reading(&Droid, &[
            (call("Execute", json!({ "command": "ls", "cwd": "web" })), "PreToolUse Bash `ls` in /shop"),
            (call("Create", json!({ "file_path": "a", "content": "x" })), "PreToolUse Write Write(/shop/a) +x"),
            (call("Edit", json!({ "file_path": "/a", "new_str": "x" })), "PreToolUse Edit Write(/a) +x"),
            (call("ApplyPatch", json!({ "input": patch })), "PreToolUse Edit Delete(/shop/a)"),
            (call("Glob", json!({ "patterns": ["*"], "folder": "/a" })), "PreToolUse Glob Read(/a)"),
            (call("LS", json!({ "directory_path": "/a" })), "PreToolUse LS Read(/a)"),
            (call("my-demo___echo_text", json!({})), "PreToolUse mcp__my-demo__echo_text"),
        ]);
    }

    #[test]
    fn replies() {
        check_replies(&Droid, &[
            ("PreToolUse", "deny notice", 2, json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "why",
            } })),
            ("PostToolUse", "deny", 0, json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "additionalContext": "why" } })),
            ("Stop", "deny notice", 0, json!({ "decision": "block", "reason": "why", "systemMessage": "hello" })),
        ]);
    }
}
