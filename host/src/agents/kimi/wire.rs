//! Kimi's payloads and replies.

use crate::agents::Event;
use crate::agents::wire::{Field, JsonReply, ReplyBody, Vocabulary};
use crate::model::{Abilities, Answer, EventName, Moment};

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[("ReadMediaFile", "Read"), ("FetchURL", "WebFetch")],
    keeps_tool_names: true,
    keys: &[
        (Field::ToolOutput, &["tool_output"]),
        (Field::Path, &["path"]),
        (Field::SearchPath, &["path"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["new_string"]),
    ],
    command_folder_keys: &["cwd"],
    ..Vocabulary::COMMON
};

/// It runs a tool that a hook asks about, and ignores every reply after one.
pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: matches!(moment, Moment::BeforeTool | Moment::Prompt) || event.name == EventName::Stop,
        context: moment == Moment::Prompt,
        stop_limit: Some(1),
        ..Abilities::default()
    }
}

/// At a prompt the model gets any other output as it is, so a pass prints nothing.
pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut json = JsonReply::default();
    if answer.verdict.is_denial() {
        let mut specific = JsonReply::default();
        specific.set_permission_decision(&answer.verdict);
        json.set_hook_specific(event, specific);
    } else {
        json.set("message", answer.joined_context());
    }
    json.into()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::{Value, json};

    use super::super::Kimi;
    use crate::agents::wire::testing::{call, check_reading, check_replies, event};

    #[test]
    fn payloads() {
        check_reading(&Kimi, &[
            (call("Bash", json!({ "command": "ls", "cwd": "web" })), "PreToolUse Bash `ls` in /shop/web"),
            (call("Read", json!({ "file_path": "decoy", "path": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("ReadMediaFile", json!({ "path": "a" })), "PreToolUse Read Read(/shop/a)"),
            (call("Edit", json!({ "path": "a", "new_string": "x" })), "PreToolUse Edit Write(/shop/a) +x"),
        ]);
    }

    #[test]
    fn a_prompt_comes_in_parts() {
        let parts = json!([{ "type": "text", "text": "a" }, { "type": "image_url" }, { "type": "text", "text": "b" }]);
        let event = event(&Kimi, &json!({ "hook_event_name": "UserPromptSubmit", "prompt": parts }));
        assert_eq!(event.prompt.as_deref(), Some("a\nb"));
    }

    #[test]
    fn replies() {
        check_replies(&Kimi, &[
            ("UserPromptSubmit", "notice", 0, Value::Null),
            ("UserPromptSubmit", "context", 0, json!({ "message": "more" })),
            ("Stop", "deny", 0, json!({ "hookSpecificOutput": {
                "hookEventName": "Stop", "permissionDecision": "deny", "permissionDecisionReason": "why",
            } })),
        ]);
    }
}
