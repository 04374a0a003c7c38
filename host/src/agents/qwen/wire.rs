//! Qwen's payloads and replies.

use crate::agents::wire::{Field, ReplyBody, Vocabulary, output};
use crate::agents::{Event, claude};
use crate::model::{Abilities, Access, Answer, EventName, Moment, Verdict};
use crate::util::json::Object;

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[
        ("run_shell_command", "Bash"),
        ("monitor", "Monitor"),
        ("read_file", "Read"),
        ("write_file", "Write"),
        ("edit", "Edit"),
        ("notebook_edit", "NotebookEdit"),
        ("grep_search", "Grep"),
        ("glob", "Glob"),
        ("list_directory", "LS"),
        ("web_fetch", "WebFetch"),
        ("web_search", "WebSearch"),
        ("agent", "Agent"),
    ],
    keeps_tool_names: true,
    keys: &[
        (Field::Path, &["file_path"]),
        (Field::SearchPath, &["path"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["new_string"]),
    ],
    carried_files: &[
        ("artifact", "file_path", Access::Read),
        ("display_image", "file_path", Access::Read),
        ("zoom_image", "file_path", Access::Read),
        ("lsp", "filePath", Access::Read),
        ("workflow", "scriptPath", Access::Read),
    ],
    command_folder_keys: &["directory"],
    ..Vocabulary::COMMON
};

/// It fires UserPromptSubmit again with each tool's result, and an empty prompt. No person has submitted that.
pub fn common_event(native: &str, payload: &Object<'_>) -> EventName {
    let event = EventName::from(native);
    if event == EventName::UserPromptSubmit && payload.text("prompt").is_none() && !payload.has("submitted_prompt") {
        return "ToolResultSubmit".into();
    }
    event
}

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other,
        ask: moment == Moment::BeforeTool,
        approve: moment == Moment::Permission,
        replace_output: event.name == EventName::PostToolUse,
        context: matches!(moment, Moment::AfterTool | Moment::Prompt) || event.name == EventName::SessionStart,
        message: event.name == EventName::Stop,
        stop_limit: Some(8),
        ..Abilities::default()
    }
}

pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    if event.moment() == Moment::AfterTool {
        return reply_after_tool(event, answer);
    }
    let mut json = claude::wire::reply_json(event, answer);
    // The decision alone would lose to a later hook's approval.
    if event.moment() == Moment::BeforeTool
        && let Verdict::Deny(reason) = &answer.verdict
    {
        json.set("continue", false);
        json.set("stopReason", reason);
    }
    json.into()
}

/// It ignores a denial there. `continue: false` does not end the turn, and gives the model a text in the output's place.
fn reply_after_tool(event: &Event, answer: &Answer) -> ReplyBody {
    let context = answer.context_with_reason();
    let as_context = Answer {
        context: Vec::from_iter(context.clone()),
        ..Answer::default()
    };
    let mut json = claude::wire::reply_json(event, &as_context);
    if let Some(text) = output::edited_text(event, answer, &["/llmContent"]) {
        let context = context.unwrap_or_default();
        json.set("continue", false);
        json.set("stopReason", format!("{}\n\n{context}", output::introduced(&text)));
    }
    json.into()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::super::Qwen;
    use crate::agents::wire::testing::{call, check_reading, check_replies};

    #[test]
    fn payloads() {
        check_reading(&Qwen, &[
            (call("run_shell_command", json!({ "command": "ls", "directory": "/web" })), "PreToolUse Bash `ls` in /web"),
            (call("monitor", json!({ "command": "tail -f log" })), "PreToolUse Monitor `tail -f log` in /shop"),
            (call("edit", json!({ "file_path": "/a", "new_string": "x" })), "PreToolUse Edit Write(/a) +x"),
            (call("notebook_edit", json!({ "notebook_path": "/a", "new_source": "x" })), "PreToolUse NotebookEdit Write(/a) +x"),
            (call("artifact", json!({ "file_path": "/a" })), "PreToolUse artifact Read(/a)"),
            (json!({ "hook_event_name": "UserPromptSubmit", "prompt": "hello" }), "UserPromptSubmit"),
            (json!({ "hook_event_name": "UserPromptSubmit", "prompt": "" }), "ToolResultSubmit"),
        ]);
    }

    #[test]
    fn replies() {
        check_replies(&Qwen, &[
            ("PreToolUse", "deny", 0, json!({ "continue": false, "stopReason": "why", "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "why",
            } })),
            ("PostToolUse", "deny", 0, json!({ "hookSpecificOutput": { "hookEventName": "PostToolUse", "additionalContext": "why" } })),
            ("Stop", "deny notice", 0, json!({ "decision": "block", "reason": "why", "systemMessage": "hello" })),
        ]);
    }
}
