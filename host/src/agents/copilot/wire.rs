//! Copilot's payloads and replies.

use serde_json::json;

use crate::agents::Event;
use crate::agents::wire::{Field, JsonReply, ReplyBody, Vocabulary, name_mcp_tool, output};
use crate::model::{Abilities, Access, Answer, EventName, Moment, TextLimit, Tool};
use crate::util::json::Object;

/// One tool that views, creates or edits a file, as its `command` says.
const EDITOR_TOOL: &str = "str_replace_editor";

pub static VOCABULARY: Vocabulary = Vocabulary {
    events: &[
        ("preToolUse", EventName::PreToolUse),
        ("permissionRequest", EventName::PermissionRequest),
        ("postToolUse", EventName::PostToolUse),
        ("postToolUseFailure", EventName::PostToolUseFailure),
        ("userPromptSubmitted", EventName::UserPromptSubmit),
        ("agentStop", EventName::Stop),
        ("subagentStart", EventName::SubagentStart),
        ("subagentStop", EventName::SubagentStop),
        ("sessionStart", EventName::SessionStart),
        ("sessionEnd", EventName::SessionEnd),
        ("preCompact", EventName::PreCompact),
        ("notification", EventName::Notification),
    ],
    tools: &[
        ("bash", "Bash"),
        ("local_shell", "Bash"),
        ("powershell", Tool::POWERSHELL),
        ("view", "Read"),
        ("create", "Write"),
        ("edit", "Edit"),
        ("apply_patch", "Edit"),
        (EDITOR_TOOL, "Edit"),
        ("grep", "Grep"),
        ("rg", "Grep"),
        ("glob", "Glob"),
        ("web_fetch", "WebFetch"),
        ("web_search", "WebSearch"),
        ("task", "Agent"),
    ],
    keys: &[
        (Field::EventName, &["hookName"]),
        (Field::Session, &["sessionId"]),
        (Field::Transcript, &["transcriptPath"]),
        (Field::ToolName, &["toolName"]),
        (Field::ToolInput, &["toolArgs", "toolInput"]),
        (Field::ToolOutput, &["tool_result", "toolResult"]),
        // The second is that of a permission request.
        (Field::Path, &["path", "file_path"]),
        (Field::SearchPath, &["paths", "path"]),
        (Field::Patch, &["input", "patch"]),
        (Field::FileText, &["file_text"]),
        (Field::Replacement, &["new_str"]),
    ],
    carried_files: &[("lsp", "file", Access::Read)],
    quotes_json: true,
    ..Vocabulary::COMMON
};

/// Most of Copilot's own payloads do not name their event, but their keys give it away.
pub fn guess_event(payload: &Object<'_>) -> Option<&'static str> {
    const KEYS_OF_EVENTS: [(&[&str], &str); 7] = [
        (&["toolResult"], "postToolUse"),
        (&["toolName", "error"], "postToolUseFailure"),
        (&["toolName"], "preToolUse"),
        (&["stopReason"], "agentStop"),
        (&["source"], "sessionStart"),
        (&["reason"], "sessionEnd"),
        (&["prompt"], "userPromptSubmitted"),
    ];
    for (keys, event) in KEYS_OF_EVENTS {
        if keys.iter().all(|key| payload.has(key)) {
            return Some(event);
        }
    }
    None
}

pub fn refine_tool(tool: &mut Tool, payload: &Object<'_>) {
    // Through Claude Code's entries, the editor tool is called `Edit` whatever it does.
    if tool.native == EDITOR_TOOL || tool.native == "Edit" {
        name_editor_command(tool, payload);
    }
    // Policies of release 0.1 could ask for these only by Copilot's names.
    if matches!(&*tool.native, EDITOR_TOOL | "local_shell" | "powershell" | "web_search") {
        tool.aliases.push(tool.native.clone());
    }
    if !tool.native.starts_with("mcp__") {
        let joined = tool.native.clone();
        name_mcp_tool(tool, &joined, if joined.contains('/') { "/" } else { "-" });
    }
}

fn name_editor_command(tool: &mut Tool, payload: &Object<'_>) {
    let input = payload.raw("toolArgs").or(payload.raw("tool_input"));
    let input = Object::of(input.unwrap_or_default());
    let edits = input.has("old_str") || input.has("new_str");
    match input.text("command").as_deref() {
        Some("view") if !edits => tool.name = "Read".into(),
        Some("create") if !edits => tool.name = "Write".into(),
        _ => {}
    }
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other && event.name != EventName::PostToolUseFailure,
        ask: moment == Moment::BeforeTool,
        approve: moment.precedes_tool(),
        rewrite: moment == Moment::BeforeTool,
        replace_output: event.name == EventName::PostToolUse,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt)
            || event.name == EventName::SessionStart,
        context_limit: (moment == Moment::AfterTool).then_some(TextLimit::Bytes(10_240)),
        // Twice as much has ended its run in an error.
        reason_limit: Some(TextLimit::Bytes(100_000)),
        stop_limit: Some(8),
        ..Abilities::default()
    }
}

/// Always exit 0: any other code loses the reason.
pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut json = JsonReply::default();
    json.set("additionalContext", answer.joined_context());
    if let Some(text) = output::edited_text(event, answer, &["/textResultForLlm", "/text_result_for_llm"]) {
        json.set(
            "modifiedResult",
            json!({ "resultType": "success", "textResultForLlm": text }),
        );
    }
    match event.moment() {
        Moment::BeforeTool => {
            json.set_permission_decision(&answer.verdict);
            json.set("modifiedArgs", &answer.rewrite);
        }
        Moment::Permission => json.set_behavior(answer),
        _ => json.set_block(&answer.verdict),
    }
    json.into()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::{Value, json};

    use super::super::Copilot;
    use crate::agents::wire::testing::{check_reading, check_replies, event};

    fn call(tool: &str, input: Value) -> Value {
        json!({ "cwd": "/shop", "toolName": tool, "toolArgs": input })
    }

    #[test]
    fn payloads() {
        check_reading(&Copilot, &[
            (call("bash", json!({ "command": "ls" })), "PreToolUse Bash `ls` in /shop"),
            (call("bash", json!(r#"{"command": "ls"}"#)), "PreToolUse Bash `ls` in /shop"),
            (call("create", json!({ "path": "a", "file_text": "x" })), "PreToolUse Write Write(/shop/a) +x"),
            (call("edit", json!({ "path": "a", "diff": "+++ b/a\n@@\n-old\n+new" })), "PreToolUse Edit Write(/shop/a) +new"),
            (call("apply_patch", json!("*** Begin Patch\n*** Delete File: a\n*** End Patch")), "PreToolUse Edit Delete(/shop/a)"),
            (call("Edit", json!({ "input": "*** Begin Patch\n*** Delete File: a\n*** End Patch" })), "PreToolUse Edit Delete(/shop/a)"),
            (call("powershell", json!({ "command": "ls" })), "PreToolUse PowerShell `ls` in /shop"),
            (call("grep", json!({ "paths": ["a", "b"] })), "PreToolUse Grep Read(/shop/a) Read(/shop/b)"),
            (call("lsp", json!({ "operation": "hover", "file": "a" })), "PreToolUse lsp Read(/shop/a)"),
            (call("str_replace_editor", json!({ "command": "view", "path": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("str_replace_editor", json!({ "command": "create", "path": "a", "file_text": "x" })), "PreToolUse Write Write(/shop/a) +x"),
            (call("str_replace_editor", json!({ "command": "insert", "path": "a", "new_str": "x" })), "PreToolUse Edit Write(/shop/a) +x"),
            (call("Edit", json!({ "command": "view", "path": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("Edit", json!({ "command": "view", "path": "a", "new_str": "x" })), "PreToolUse Edit Write(/shop/a) +x"),
            (call("my-tasks/get-status", json!({})), "PreToolUse mcp__my-tasks__get-status"),
            (json!({ "toolName": "view", "toolResult": {} }), "PostToolUse Read"),
            (json!({ "toolName": "view", "error": "no" }), "PostToolUseFailure Read"),
            (json!({ "stopReason": "end_turn" }), "Stop"),
            (json!({ "prompt": "hello" }), "UserPromptSubmit"),
        ]);
    }

    #[test]
    fn any_split_selects_an_mcp_tool() {
        let tool = event(&Copilot, &call("my-tasks-status", json!({}))).tool.unwrap();
        assert!(tool.fits("mcp__my-tasks__status"));
        assert!(tool.fits("mcp__my__tasks-status"));
        assert!(!tool.fits("mcp__tasks__status"));
    }

    #[test]
    fn replies() {
        check_replies(&Copilot, &[
            ("preToolUse", "notice", 0, Value::Null),
            ("preToolUse", "deny", 0, json!({ "permissionDecision": "deny", "permissionDecisionReason": "why" })),
            ("preToolUse", "rewrite context", 0, json!({ "modifiedArgs": { "a": 1 }, "additionalContext": "more" })),
            ("permissionRequest", "approve", 0, json!({ "behavior": "allow" })),
            ("agentStop", "deny", 0, json!({ "decision": "block", "reason": "why" })),
        ]);
    }
}
