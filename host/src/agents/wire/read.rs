//! From a payload's bytes to an event.

use serde::de::IgnoredAny;

use super::vocabulary::{Field, keys};
use super::{detect, tools};
use crate::agents::{AgentRef, Event};
use crate::model::EventName;
use crate::util::json::{self, Object};

pub const PAYLOAD_LIMIT: usize = 16 << 20;

/// What the command line says about a payload.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub agent: Option<AgentRef>,
    /// The agent's own name for the event, for a payload that names none.
    pub event: Option<String>,
}

#[derive(Debug, thiserror::Error)]
enum BadPayload {
    #[error("the payload is empty")]
    Empty,
    #[error("the payload is cut short: {0}")]
    CutShort(serde_json::Error),
    #[error("the payload is not JSON: {0}")]
    NotJson(serde_json::Error),
    #[error("the payload is not a JSON object")]
    NotAnObject,
    #[error("the {0} payload names no tool")]
    NoTool(EventName),
}

/// Always gives an event. One that could not be read has a `fault`, and the fields that came before it.
pub fn read(bytes: &[u8], hints: &Hints, time: u64) -> Event {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches(|c: char| c == '\u{feff}' || c.is_ascii_whitespace());
    let text = json::replace_lone_surrogates(text);
    let mut event = read_fields(&text, hints, time);
    event.fault = check(&text, &event).err().map(|fault| fault.to_string());
    tools::interpret_input(&mut event);
    event
}

/// The same for bytes that may already be known not to be the whole payload.
pub fn read_with_fault(bytes: &[u8], fault: Option<String>, hints: &Hints, time: u64) -> Event {
    let mut event = read(bytes, hints, time);
    event.fault = fault.or(event.fault);
    event
}

fn read_fields(text: &str, hints: &Hints, time: u64) -> Event {
    let payload = Object::of(text);
    let agent = detect::agent(&payload, hints);
    let native_name = event_name(agent, &payload, hints);
    let raw = text.trim_end().to_owned();
    let tool = tools::identify(agent, &native_name, &payload);
    let mut input = json_field(agent, &payload, Field::ToolInput);
    if input.is_none() && tool.is_some() && agent.vocabulary().input_at_top_level {
        input = Some(raw.clone());
    }
    Event {
        agent,
        name: agent.common_event(&native_name, &payload),
        native_name,
        session: payload.first_text(&keys(agent, &[Field::Session])),
        cwd: payload.text("cwd").or_else(|| first_project_root(agent, &payload)),
        time,
        tool,
        tool_use_id: payload.first_text(&["tool_use_id", "tool_call_id"]),
        input,
        output: json_field(agent, &payload, Field::ToolOutput),
        prompt: prompt(&payload),
        stop_hook_active: is_repeated_stop(agent, &payload),
        turn: payload.first_text(&keys(agent, &[Field::Turn])),
        subagent: payload.text("agent_id"),
        transcripts: transcripts(agent, &payload),
        raw,
        ..Event::default()
    }
}

fn check(text: &str, event: &Event) -> Result<(), BadPayload> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    match values.next() {
        None => return Err(BadPayload::Empty),
        Some(Err(error)) if error.is_eof() => return Err(BadPayload::CutShort(error)),
        Some(Err(error)) => return Err(BadPayload::NotJson(error)),
        Some(Ok(_)) => {}
    }
    if !text.starts_with('{') {
        return Err(BadPayload::NotAnObject);
    }
    if event.tool.is_none() && event.moment().has_tool() {
        return Err(BadPayload::NoTool(event.name.clone()));
    }
    Ok(())
}

/// The agent's own name for the event.
fn event_name(agent: AgentRef, payload: &Object<'_>, hints: &Hints) -> String {
    // No agent sends `event`, but a payload that is written by hand may.
    let in_payload = payload
        .first_text(&keys(agent, &[Field::EventName]))
        .or_else(|| payload.text("event"));
    if let Some(named) = in_payload.or(hints.event.clone()) {
        return named;
    }
    match agent.guess_event(payload) {
        Some(guessed) => guessed.into(),
        None => EventName::PreToolUse.to_string(),
    }
}

/// A prompt is a text, or a list of parts of which some hold text.
fn prompt(payload: &Object<'_>) -> Option<String> {
    let written = payload.raw("prompt")?;
    if !written.starts_with('[') {
        return payload.get("prompt");
    }
    let parts = json::items(written).into_iter();
    let texts: Vec<String> = parts.filter_map(|part| Object::of(part).text("text")).collect();
    Some(texts.join("\n"))
}

fn first_project_root(agent: AgentRef, payload: &Object<'_>) -> Option<String> {
    let roots: Vec<String> = keys(agent, &[Field::ProjectRoots])
        .iter()
        .find_map(|key| payload.get(key))?;
    roots.into_iter().next()
}

fn transcripts(agent: AgentRef, payload: &Object<'_>) -> Vec<String> {
    let keys = keys(agent, &[Field::Transcript]);
    keys.iter().filter_map(|key| payload.text(key)).collect()
}

fn is_repeated_stop(agent: AgentRef, payload: &Object<'_>) -> bool {
    let count: Option<u64> = keys(agent, &[Field::StopCount]).iter().find_map(|key| payload.get(key));
    payload.get("stop_hook_active") == Some(true) || count.unwrap_or(0) > 0
}

/// A field that holds any JSON but null, as text.
fn json_field(agent: AgentRef, payload: &Object<'_>, field: Field) -> Option<String> {
    let value = keys(agent, &[field]).iter().find_map(|key| payload.raw(key))?;
    if value == "null" {
        return None;
    }
    if agent.vocabulary().quotes_json
        && let Some(object) = quoted_object(value)
    {
        return Some(object);
    }
    Some(value.into())
}

/// The JSON object inside a JSON string.
fn quoted_object(value: &str) -> Option<String> {
    let inner: String = serde_json::from_str(value).ok()?;
    let inner = json::replace_lone_surrogates(inner.trim());
    (inner.starts_with('{') && json::is_valid(&inner)).then(|| inner.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_that_cannot_be_read_says_why() {
        for (payload, expected) in [
            ("\u{feff} {\"tool_name\": \"Bash\"}\r\n", None),
            (r#"{"hook_event_name": "Stop"}"#, None),
            (" ", Some("the payload is empty")),
            ("[]", Some("the payload is not a JSON object")),
            ("{}", Some("the PreToolUse payload names no tool")),
            (
                "{",
                Some("the payload is cut short: EOF while parsing an object at line 1 column 1"),
            ),
            (
                "{]",
                Some("the payload is not JSON: key must be a string at line 1 column 2"),
            ),
        ] {
            assert_eq!(
                read(payload.as_bytes(), &Hints::default(), 0).fault.as_deref(),
                expected,
                "{payload}"
            );
        }
    }

    #[test]
    fn of_rival_keys_the_agents_own_wins() {
        for (agent, tool, path, text) in [
            ("claude", "Write", "file_path", Some("content")),
            ("claude", "Edit", "file_path", Some("new_string")),
            ("claude", "NotebookEdit", "notebook_path", Some("new_source")),
            ("claude", "Grep", "path", None),
            ("codex", "view_image", "path", None),
            ("gemini", "write_file", "file_path", Some("content")),
            ("gemini", "replace", "file_path", Some("new_string")),
            ("gemini", "grep_search", "dir_path", None),
            ("copilot", "view", "path", None),
            ("copilot", "create", "path", Some("file_text")),
            ("copilot", "edit", "path", Some("new_str")),
            ("copilot", "grep", "paths", None),
            ("cursor", "Write", "file_path", Some("content")),
            ("cursor", "Grep", "file_path", None),
        ] {
            // Each key holds its own name.
            let keys = "file_path path paths notebook_path dir_path content file_text new_string new_str new_source";
            let input: serde_json::Map<_, _> = keys.split(' ').map(|key| (key.into(), key.into())).collect();
            let payload = serde_json::json!({ "tool_name": tool, "tool_input": input });
            let event = super::super::testing::event(crate::agents::named(agent).unwrap(), &payload);
            let [file] = event.files.as_slice() else {
                panic!("{agent}'s {tool} has {:?}", event.files);
            };
            assert_eq!(file.path, format!("/{path}"), "{agent}'s {tool}");
            assert_eq!(file.new_text.as_deref(), text, "{agent}'s {tool}");
        }
    }

    #[test]
    fn the_fields_before_a_fault_are_kept() {
        let event = read(
            br#"{"hook_event_name": "Stop", "session_id": "s", "cwd": "/sh"#,
            &Hints::default(),
            0,
        );
        assert!(event.fault.is_some());
        assert_eq!(event.name, EventName::Stop);
        assert_eq!(event.session.as_deref(), Some("s"));
        assert_eq!(event.cwd, None);
    }
}
