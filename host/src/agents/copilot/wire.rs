//! Copilot's payloads and replies.

use crate::agents::Event;
use crate::agents::wire::{Field, JsonReply, ReplyBody, Vocabulary};
use crate::model::{Abilities, Answer, EventName, Moment, Tool};
use crate::util::json::Object;

const MAX_MCP_READINGS: usize = 32;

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
        ("view", "Read"),
        ("create", "Write"),
        ("edit", "Edit"),
        ("apply_patch", "Edit"),
        ("grep", "Grep"),
        ("rg", "Grep"),
        ("glob", "Glob"),
        ("web_fetch", "WebFetch"),
        ("task", "Agent"),
    ],
    keys: &[
        (Field::EventName, &["hookName"]),
        (Field::Session, &["sessionId"]),
        (Field::ToolName, &["toolName"]),
        (Field::ToolInput, &["toolArgs", "toolInput"]),
        (Field::ToolOutput, &["tool_result", "toolResult"]),
        (Field::FileText, &["file_text"]),
        (Field::Replacement, &["new_str"]),
    ],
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

/// Copilot joins server and tool with a hyphen, which both may hold. Any split can select the tool.
pub fn name_mcp_tool(tool: &mut Tool) {
    if tool.native.starts_with("mcp__") {
        return;
    }
    let separator = if tool.native.contains('/') { '/' } else { '-' };
    let mut readings = Vec::new();
    for (at, _) in tool.native.rmatch_indices(separator).take(MAX_MCP_READINGS) {
        readings.push(Tool::mcp_name(&tool.native[..at], &tool.native[at + 1..]));
    }
    if let Some((likeliest, others)) = readings.split_first() {
        tool.name = likeliest.clone();
        tool.aliases = others.to_vec();
    }
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other && event.name != EventName::PostToolUseFailure,
        ask: moment == Moment::BeforeTool,
        approve: moment.precedes_tool(),
        rewrite: moment == Moment::BeforeTool,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt)
            || event.name == EventName::SessionStart,
        ..Abilities::default()
    }
}

/// Always exit 0: any other code loses the reason.
pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut json = JsonReply::default();
    json.set("additionalContext", answer.joined_context());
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
