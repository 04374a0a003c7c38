//! Cursor's payloads and replies.

use crate::agents::Event;
use crate::agents::wire::{Field, JsonReply, ReplyBody, Vocabulary};
use crate::model::{Abilities, Answer, EventName, Moment, Tool};
use crate::util::json::Object;

pub static VOCABULARY: Vocabulary = Vocabulary {
    events: &[
        ("preToolUse", EventName::PreToolUse),
        ("beforeShellExecution", EventName::PreToolUse),
        ("beforeMCPExecution", EventName::PreToolUse),
        ("beforeReadFile", EventName::PreToolUse),
        ("postToolUse", EventName::PostToolUse),
        ("afterShellExecution", EventName::PostToolUse),
        ("afterMCPExecution", EventName::PostToolUse),
        ("afterFileEdit", EventName::PostToolUse),
        ("postToolUseFailure", EventName::PostToolUseFailure),
        ("beforeSubmitPrompt", EventName::UserPromptSubmit),
        ("stop", EventName::Stop),
        ("subagentStart", EventName::SubagentStart),
        ("subagentStop", EventName::SubagentStop),
        ("sessionStart", EventName::SessionStart),
        ("sessionEnd", EventName::SessionEnd),
        ("preCompact", EventName::PreCompact),
    ],
    tools: &[("Shell", "Bash"), ("List", "LS"), ("Task", "Agent")],
    keeps_tool_names: false,
    single_tool_events: &[
        ("beforeShellExecution", "Shell"),
        ("afterShellExecution", "Shell"),
        ("beforeReadFile", "Read"),
        ("afterFileEdit", "Write"),
    ],
    keys: &[
        (Field::Session, &["session_id", "conversation_id"]),
        (Field::ProjectRoots, &["workspace_roots"]),
        (Field::StopCount, &["loop_count"]),
        (Field::ToolOutput, &["tool_output", "result_json", "output"]),
        (Field::SearchPath, &["file_path"]),
    ],
    carried_files: &[],
    command_folder_keys: &["cwd"],
    quotes_json: true,
    input_at_top_level: true,
};

pub fn refine_tool(tool: &mut Tool, payload: &Object<'_>) {
    // Cursor reports an edit as a write.
    if tool.name == "Write" {
        tool.aliases.push("Edit".into());
    }
    let mcp_tool = tool.native.strip_prefix("MCP:");
    if let Some(server) = payload.text("mcp_server_name") {
        tool.name = Tool::mcp_name(&server, mcp_tool.unwrap_or(&tool.native));
    } else if let Some(name) = mcp_tool {
        tool.name = Tool::mcp_name("unknown", name);
        tool.name_without_server = Some(name.into());
    }
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    // `preToolUse` and `postToolUse`, as against the events for one kind of tool.
    let is_for_any_tool = event.native_name.ends_with("ToolUse");
    Abilities {
        block: is_for_any_tool || matches!(moment, Moment::BeforeTool | Moment::Prompt | Moment::Stop),
        ask: event.native_name == "beforeShellExecution",
        rewrite: is_for_any_tool && moment == Moment::BeforeTool,
        context: is_for_any_tool || moment == Moment::Prompt || event.name == EventName::SessionStart,
        ..Abilities::default()
    }
}

pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut json = JsonReply::default();
    json.set("additional_context", answer.joined_context());
    json.set("updated_input", &answer.rewrite);
    if let Some(reason) = answer.verdict.reason() {
        match event.moment() {
            Moment::Prompt => {
                json.set("continue", false);
                json.set("user_message", reason);
            }
            Moment::Stop => json.set("followup_message", reason),
            // The tool has run, so all that is left is to tell the model.
            Moment::AfterTool => json.set("additional_context", answer.context_with_reason()),
            _ => {
                json.set("permission", answer.verdict.into_str());
                json.set("user_message", reason);
                json.set("agent_message", reason);
            }
        }
    }
    // Under `failClosed`, Cursor takes no output for a failure.
    ReplyBody {
        json,
        exit_code: 0,
        print_if_empty: event.moment().precedes_tool(),
    }
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::{Value, json};

    use super::super::Cursor;
    use crate::agents::wire::testing::{check_reading, check_replies, event};

    fn call(tool: &str, input: Value) -> Value {
        json!({ "hook_event_name": "preToolUse", "workspace_roots": ["/shop"], "tool_name": tool, "tool_input": input })
    }

    #[test]
    fn payloads() {
        check_reading(&Cursor, &[
            (call("Shell", json!({ "command": "ls", "cwd": "web" })), "PreToolUse Bash `ls` in /shop/web"),
            (call("Delete", json!({ "path": "a" })), "PreToolUse Delete Delete(/shop/a)"),
            (json!({ "hook_event_name": "beforeShellExecution", "command": "ls", "cwd": "/web" }), "PreToolUse Bash `ls` in /web"),
            (json!({ "hook_event_name": "beforeReadFile", "file_path": "/a" }), "PreToolUse Read Read(/a)"),
            (json!({ "hook_event_name": "beforeMCPExecution", "tool_name": "status", "mcp_server_name": "tasks" }), "PreToolUse mcp__tasks__status"),
        ]);
    }

    #[test]
    fn patterns_select_tools_that_it_names_loosely() {
        for (tool, pattern, expected) in [
            ("Write", "Edit", true),
            ("Delete", "Write", true),
            ("MCP:status", "mcp__tasks__status", true),
            ("MCP:status", "mcp__tasks__result", false),
        ] {
            assert_eq!(event(&Cursor, &call(tool, json!({}))).tool.unwrap().fits(pattern), expected, "{tool}");
        }
    }

    #[test]
    fn replies() {
        check_replies(&Cursor, &[
            ("preToolUse", "", 0, json!({})),
            ("preToolUse", "deny", 0, json!({ "permission": "deny", "user_message": "why", "agent_message": "why" })),
            ("beforeShellExecution", "ask", 0, json!({ "permission": "ask", "user_message": "why", "agent_message": "why" })),
            ("postToolUse", "", 0, Value::Null),
            ("postToolUse", "deny context", 0, json!({ "additional_context": "more\n\nwhy" })),
            ("beforeSubmitPrompt", "deny", 0, json!({ "continue": false, "user_message": "why" })),
            ("stop", "deny", 0, json!({ "followup_message": "why" })),
        ]);
    }
}
