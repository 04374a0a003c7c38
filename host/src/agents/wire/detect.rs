//! Which agent sent a payload.

use super::Hints;
use crate::agents::{AGENTS, AgentRef, default_agent};
use crate::util::json::Object;

/// How strongly a payload points to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It has a mark that others share.
    Possible,
    Likely,
    /// It has a key that only this agent sends.
    Certain,
}

/// `--agent` decides, unless the payload comes from an agent that runs the named one's entries.
pub fn agent(payload: &Object<'_>, hints: &Hints) -> AgentRef {
    let marked = by_marks(payload, hints);
    match hints.agent {
        Some(named) if !marked.also_runs_entries_of().contains(&named) => named,
        _ => marked,
    }
}

fn by_marks(payload: &Object<'_>, hints: &Hints) -> AgentRef {
    let event = payload
        .text("hook_event_name")
        .or(hints.event.clone())
        .unwrap_or_default();
    let mut best = default_agent();
    let mut best_evidence = None;
    for &agent in AGENTS {
        let evidence = agent.recognize(payload, &event);
        if evidence.is_some() && evidence >= best_evidence {
            best = agent;
            best_evidence = evidence;
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::named;

    #[test]
    fn marks_and_the_flag_name_the_agent() {
        for (payload, flag, expected) in [
            (r#"{}"#, None, "claude"),
            (r#"{"turn_id": "1"}"#, None, "codex"),
            (
                r#"{"turn_id": "1", "hook_event_name": "MessageDisplay"}"#,
                None,
                "claude",
            ),
            (r#"{"hook_event_name": "BeforeTool"}"#, None, "gemini"),
            (
                r#"{"hook_event_name": "SessionStart", "timestamp": 1, "transcript_path": ""}"#,
                None,
                "gemini",
            ),
            (
                r#"{"hook_event_name": "Stop", "timestamp": 1, "transcript_path": ""}"#,
                None,
                "copilot",
            ),
            (r#"{"turn_id": "1", "timestamp": 1}"#, None, "copilot"),
            (
                r#"{"sessionId": "s", "hook_event_name": "BeforeTool"}"#,
                None,
                "copilot",
            ),
            (r#"{"sessionId": "s", "cursor_version": "2"}"#, None, "cursor"),
            (
                r#"{"timestamp": 1, "hook_event_name": "Stop"}"#,
                Some("copilot"),
                "vscode",
            ),
            (
                r#"{"timestamp": 1, "hook_event_name": "Stop"}"#,
                Some("claude"),
                "vscode",
            ),
            (
                r#"{"cwd": "/", "timestamp": 1, "permission_mode": "yolo"}"#,
                None,
                "qwen",
            ),
            (r#"{"transcript_path": "/home/dev/.factory/sessions/a"}"#, None, "droid"),
            (r#"{"client_type": "kimi_code_cli"}"#, None, "kimi"),
            (r#"{"plugin": "pi"}"#, None, "pi"),
            (r#"{}"#, Some("gemini"), "gemini"),
            (r#"{"turn_id": "1"}"#, Some("claude"), "claude"),
            (r#"{"sessionId": "s"}"#, Some("claude"), "copilot"),
            (r#"{"cursor_version": "2"}"#, Some("claude"), "cursor"),
            (r#"{"cursor_version": "2"}"#, Some("codex"), "codex"),
        ] {
            let hints = Hints {
                agent: flag.and_then(named),
                event: None,
            };
            assert_eq!(
                agent(&Object::of(payload), &hints).name(),
                expected,
                "{payload} with {flag:?}"
            );
        }
    }
}
