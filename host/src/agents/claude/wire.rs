//! Claude Code's payloads and replies.

use crate::agents::Event;
use crate::agents::wire::{Field, JsonReply, ReplyBody, Vocabulary, output};
use crate::model::{Abilities, Access, Answer, EventName, Moment, TextLimit};

pub static VOCABULARY: Vocabulary = Vocabulary {
    keys: &[
        (Field::EventName, &["hook_event_name"]),
        (Field::Session, &["session_id"]),
        (Field::Turn, &["prompt_id"]),
        (Field::Transcript, &["transcript_path", "agent_transcript_path"]),
        (Field::ToolName, &["tool_name"]),
        (Field::ToolInput, &["tool_input"]),
        (Field::ToolOutput, &["tool_response"]),
        (Field::Command, &["command"]),
        (Field::Path, &["file_path"]),
        (Field::NotebookPath, &["notebook_path"]),
        (Field::SearchPath, &["path"]),
        (Field::FileText, &["content"]),
        (Field::Replacement, &["new_string"]),
        (Field::CellText, &["new_source"]),
    ],
    carried_files: &[
        ("Artifact", "file_path", Access::Read),
        ("Artifact", "file_paths", Access::Read),
        ("Artifact", "out_dir", Access::Write),
        ("DesignSync", "localDir", Access::Read),
        ("LSP", "filePath", Access::Read),
        // Its `path` is a document's name on the server.
        ("Projects", "local_path", Access::Read),
        ("SendFile", "files", Access::Read),
        ("SendUserFile", "files", Access::Read),
        ("SendUserMessage", "attachments", Access::Read),
        ("Workflow", "scriptPath", Access::Read),
    ],
    ..Vocabulary::COMMON
};

/// Besides the events about a tool, a prompt or stopping.
const OTHER_BLOCKING_EVENTS: &[EventName] = &[
    EventName::PostToolBatch,
    EventName::UserPromptExpansion,
    EventName::ConfigChange,
    EventName::PreCompact,
    EventName::WorktreeCreate,
    EventName::PreModelSwitch,
    EventName::TaskCreated,
    EventName::TaskCompleted,
    EventName::TeammateIdle,
    EventName::Elicitation,
    EventName::ElicitationResult,
];

const EVENTS_WITH_CONTEXT: &[EventName] = &[
    EventName::PreToolUse,
    EventName::PostToolUse,
    EventName::PostToolUseFailure,
    EventName::PostToolBatch,
    EventName::UserPromptSubmit,
    EventName::UserPromptExpansion,
    EventName::Stop,
    EventName::SubagentStop,
    EventName::SubagentStart,
    EventName::SessionStart,
    EventName::Setup,
    EventName::Notification,
    EventName::PostModelSwitch,
];

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other || OTHER_BLOCKING_EVENTS.contains(&event.name),
        ask: moment == Moment::BeforeTool,
        approve: moment.precedes_tool(),
        rewrite: moment.precedes_tool() && event.name != EventName::PreSkillShellCommand,
        replace_output: event.name == EventName::PostToolUse,
        context: EVENTS_WITH_CONTEXT.contains(&event.name),
        context_limit: Some(TextLimit::Characters(10_000)),
        reason_limit: Some(TextLimit::Characters(50_000)),
        message: true,
        message_beside_exit_2: true,
        ignores_exit_2: moment == Moment::Permission,
        stop_limit: None,
        idle_stop_limit: Some(8),
    }
}

pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut body = ReplyBody::from(reply_json(event, answer));
    // Where exit 2 is ignored, the JSON is ignored along with it. An edited output must not depend on that either.
    if answer.verdict.is_denial() && !abilities(event).ignores_exit_2 && answer.hidden.is_empty() {
        body.exit_code = 2;
    }
    body
}

pub fn reply_json(event: &Event, answer: &Answer) -> JsonReply {
    let mut json = JsonReply::default();
    let mut specific = JsonReply::default();
    specific.set("additionalContext", answer.joined_context());
    specific.set("updatedToolOutput", output::edited(event, answer));
    match event.moment() {
        Moment::BeforeTool => {
            specific.set_permission_decision(&answer.verdict);
            specific.set("updatedInput", &answer.rewrite);
        }
        Moment::Permission => {
            let mut decision = JsonReply::default();
            decision.set_behavior(answer);
            if !decision.is_empty() {
                specific.set("decision", decision);
            }
        }
        _ => json.set_block(&answer.verdict),
    }
    json.set_hook_specific(event, specific);
    json
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::{Value, json};

    use super::super::Claude;
    use crate::agents::wire::testing::{call, check_reading, check_replies};

    #[test]
    fn payloads() {
        check_reading(&Claude, &[
            (call("Bash", json!({ "command": "ls", "cwd": "web" })), "PreToolUse Bash `ls` in /shop"),
            (call("Monitor", json!({ "command": "tail -f log" })), "PreToolUse Monitor `tail -f log` in /shop"),
            (call("PowerShell", json!({ "command": "git status" })), "PreToolUse PowerShell `git status` in /shop"),
            (call("Artifact", json!({ "file_paths": ["a", "b"], "out_dir": "c" })), "PreToolUse Artifact Read(/shop/a) Read(/shop/b) Write(/shop/c)"),
            (call("Projects", json!({ "path": "notes", "local_path": "a" })), "PreToolUse Projects Read(/shop/a)"),
            (call("exec", json!({ "command": "ls" })), "PreToolUse Bash `ls` in /shop"),
            (call("read", json!({ "file_path": "/a" })), "PreToolUse Read Read(/a)"),
            (call("mcp__box__Bash", json!({ "command": "ls" })), "PreToolUse mcp__box__Bash"),
            (call("Read", json!({ "file_path": "web/../.env" })), "PreToolUse Read Read(/shop/.env)"),
            (call("Grep", json!({ "pattern": "x" })), "PreToolUse Grep Read(/shop)"),
            (call("Write", json!({ "file_path": "/a", "content": "x" })), "PreToolUse Write Write(/a) +x"),
            (call("NotebookEdit", json!({ "notebook_path": "/a", "new_source": "x" })), "PreToolUse NotebookEdit Write(/a) +x"),
            (call("MultiEdit", json!({ "file_path": "/a", "edits": [{ "new_string": "x" }, { "new_string": "y" }] })), "PreToolUse MultiEdit Write(/a) +x\ny"),
            (json!({ "hook_event_name": "SomethingNew" }), "SomethingNew"),
        ]);
    }

    #[test]
    fn replies() {
        let specific = |event: &str, mut fields: Value| {
            fields["hookEventName"] = event.into();
            json!({ "hookSpecificOutput": fields })
        };
        check_replies(&Claude, &[
            ("PreToolUse", "", 0, Value::Null),
            ("PreToolUse", "notice", 0, json!({ "systemMessage": "hello" })),
            ("PreToolUse", "deny", 2, specific("PreToolUse", json!({ "permissionDecision": "deny", "permissionDecisionReason": "why" }))),
            ("PreToolUse", "ask", 0, specific("PreToolUse", json!({ "permissionDecision": "ask", "permissionDecisionReason": "why" }))),
            ("PreToolUse", "rewrite context", 0, specific("PreToolUse", json!({ "updatedInput": { "a": 1 }, "additionalContext": "more" }))),
            ("PermissionRequest", "deny", 0, specific("PermissionRequest", json!({ "decision": { "behavior": "deny", "message": "why" } }))),
            ("PermissionRequest", "approve rewrite", 0, specific("PermissionRequest", json!({ "decision": { "behavior": "allow", "updatedInput": { "a": 1 } } }))),
            ("PermissionRequest", "ask", 0, Value::Null),
            ("Stop", "deny", 2, json!({ "decision": "block", "reason": "why" })),
        ]);
    }
}
