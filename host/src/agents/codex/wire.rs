//! Codex's payloads and replies.

use crate::agents::wire::{Field, ReplyBody, Vocabulary, output};
use crate::agents::{Event, claude};
use crate::model::{Abilities, Access, Answer, EventName, Moment, TextLimit, Verdict};

pub static VOCABULARY: Vocabulary = Vocabulary {
    tools: &[("apply_patch", "Edit"), ("view_image", "Read")],
    keys: &[
        (Field::Turn, &["turn_id"]),
        (Field::Path, &["path"]),
        (Field::Patch, &["command"]),
    ],
    carried_files: &[("*imagegen", "referenced_image_paths", Access::Read)],
    ..Vocabulary::COMMON
};

pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: moment != Moment::Other,
        approve: moment == Moment::Permission,
        rewrite: moment == Moment::BeforeTool,
        replace_output: event.name == EventName::PostToolUse,
        context: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt)
            || event.name == EventName::SessionStart,
        // It counts tokens, at four bytes each.
        context_limit: Some(TextLimit::Bytes(10_000)),
        reason_limit: Some(TextLimit::Bytes(if moment.precedes_tool() { 48_000 } else { 10_000 })),
        message: true,
        ..Abilities::default()
    }
}

/// Claude Code's form with exit 0: after exit 2 Codex reads standard error alone, and the person would be told nothing.
pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut answer = output::as_refusal(event, answer, &["/content"]);
    // Codex takes a new input only beside `allow`, which there skips no approval.
    if answer.rewrite.is_some() && answer.verdict == Verdict::Pass {
        answer.verdict = Verdict::Approve("wasmhook rewrote the input".into());
    }
    claude::wire::reply_json(event, &answer).into()
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::{Value, json};

    use super::super::Codex;
    use crate::agents::wire::testing::{call, check_reading, check_replies, event};

    #[test]
    fn payloads() {
        let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b\n*** End Patch";
        check_reading(&Codex, &[
            (call("Bash", json!({ "command": ["sh", "-c", "ls -l"] })), "PreToolUse Bash `sh -c 'ls -l'` in /shop"),
            (call("apply_patch", json!({ "command": patch })), "PreToolUse Edit Write(/shop/a) +x Delete(/shop/b)"),
            (call("view_image", json!({ "path": "a.png" })), "PreToolUse Read Read(/shop/a.png)"),
        ]);
    }

    #[test]
    fn a_pattern_with_hyphens_selects_an_mcp_tool() {
        let tool = event(&Codex, &call("mcp__my_tasks__status", json!({}))).tool.unwrap();
        assert!(tool.fits("mcp__my-tasks__*"));
        assert!(!tool.fits("mcp__your-tasks__*"));
    }

    #[test]
    fn replies() {
        check_replies(&Codex, &[
            ("PreToolUse", "", 0, Value::Null),
            ("PreToolUse", "deny", 0, json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "why",
            } })),
            ("PreToolUse", "rewrite", 0, json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "updatedInput": { "a": 1 },
                "permissionDecision": "allow", "permissionDecisionReason": "wasmhook rewrote the input",
            } })),
            ("Stop", "deny notice", 0, json!({ "decision": "block", "reason": "why", "systemMessage": "hello" })),
        ]);
    }
}
