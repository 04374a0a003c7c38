//! The helpers behind each agent's tables of tests.

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Hints, read, render};
use crate::agents::{AgentRef, Event};
use crate::model::{Answer, Notice, Verdict};

/// A call in `/shop`, under Claude Code's keys.
pub fn call(tool: &str, input: Value) -> Value {
    serde_json::json!({ "cwd": "/shop", "tool_name": tool, "tool_input": input })
}

pub fn event(agent: AgentRef, payload: &Value) -> Event {
    let hints = Hints {
        agent: Some(agent),
        event: None,
    };
    let event = read(payload.to_string().as_bytes(), &hints, 0);
    assert_eq!(event.fault, None, "{payload}");
    event
}

/// Checks how each payload is read: its event, its tool, and then its command and folder, or its files.
#[track_caller]
pub fn check_reading(agent: AgentRef, cases: &[(Value, &str)]) {
    for (payload, expected) in cases {
        let event = event(agent, payload);
        let mut parts = vec![event.name.to_string()];
        parts.extend(event.tool_name().map(String::from));
        if let Some(command) = &event.shell_command {
            parts.push(format!("`{command}` in {}", event.cwd.as_deref().unwrap_or("?")));
        }
        for file in &event.files {
            parts.push(format!("{:?}({})", file.access, file.path));
            parts.extend(file.new_text.as_ref().map(|text| format!("+{}", text.trim_end())));
        }
        assert_eq!(parts.join(" "), *expected, "{payload}");
    }
}

/// Checks the exit code and the output for each answer at an event, which has the agent's own name.
///
/// An answer is written as words: `deny`, `ask`, `approve`, `context`, `notice` and `rewrite`.
#[track_caller]
pub fn check_replies(agent: AgentRef, cases: &[(&str, &str, u8, Value)]) {
    for (native_event, words, exit_code, stdout) in cases {
        let payload = serde_json::json!({ "hook_event_name": native_event, "tool_name": "Bash" });
        let reply = render(&event(agent, &payload), &answer(words));
        let printed: Value = if reply.stdout.is_empty() {
            Value::Null
        } else {
            reply.stdout.parse().unwrap()
        };
        assert_eq!(
            (reply.exit_code, &printed),
            (*exit_code, stdout),
            "{words} at {native_event}"
        );
    }
}

fn answer(words: &str) -> Answer {
    let mut answer = Answer::default();
    for word in words.split_whitespace() {
        match word {
            "deny" => answer.verdict = Verdict::Deny("why".into()),
            "ask" => answer.verdict = Verdict::Ask("why".into()),
            "approve" => answer.verdict = Verdict::Approve("why".into()),
            "context" => answer.context.push("more".into()),
            "notice" => answer.notices.push(Notice::always("hello")),
            "rewrite" => answer.rewrite = RawValue::from_string(r#"{"a":1}"#.into()).ok(),
            _ => panic!("{word} is no part of an answer"),
        }
    }
    answer
}
