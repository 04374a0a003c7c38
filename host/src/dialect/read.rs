use path_clean::PathClean;
use serde::de::IgnoredAny;

use super::{common_event, tools};
use crate::model::{Agent, Event};
use crate::util::json::{self, Object};

pub const PAYLOAD_LIMIT: usize = 16 << 20;

/// What the command line says about a payload.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub agent: Option<Agent>,
    pub event: Option<String>,
}

/// Always gives an event. One that could not be read has a `fault`, and the fields that came before it.
pub fn read(bytes: &[u8], fault: Option<String>, hints: &Hints, time: u64) -> Event {
    let text = String::from_utf8_lossy(bytes);
    let text =
        json::replace_lone_surrogates(text.trim_start_matches(|c: char| c == '\u{feff}' || c.is_ascii_whitespace()));
    let payload = Object::of(&text);
    let error = serde_json::Deserializer::from_str(&text)
        .into_iter::<IgnoredAny>()
        .next()
        .map(Result::err);
    let agent = agent(&payload, hints);
    let native_name = payload
        .first_text(&["hook_event_name", "hookName", "event"])
        .or_else(|| hints.event.clone())
        .unwrap_or_else(|| guess_event(agent, &payload).into());
    let first = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| payload.raw(key))
            .filter(|json| *json != "null")
    };
    let roots = || payload.get::<Vec<String>>("workspace_roots")?.into_iter().next();
    let mut event = Event {
        name: common_event(agent, &native_name).into(),
        agent,
        session: payload.first_text(&["session_id", "sessionId", "conversation_id"]),
        cwd: payload.first_text(&["cwd"]).or_else(roots),
        time,
        tool: tools::identify(agent, &native_name, &payload),
        tool_use_id: payload.first_text(&["tool_use_id"]),
        output: first(&[
            "tool_response",
            "tool_result",
            "toolResult",
            "tool_output",
            "result_json",
            "output",
        ])
        .map(|json| unwrap_text(agent, json)),
        prompt: payload.get("prompt"),
        stop_hook_active: payload.get("stop_hook_active") == Some(true) || payload.get("loop_count") > Some(0_u64),
        raw: text.trim_end().into(),
        native_name,
        ..Event::default()
    };
    let input = first(&["tool_input", "toolArgs", "toolInput"]).map(|json| unwrap_text(agent, json));
    // Cursor's events for one kind of tool hold the input at the top level.
    let input = input.or_else(|| (agent == Agent::Cursor && event.tool.is_some()).then(|| event.raw.clone()));
    let nameless = event.tool.is_none() && event.moment().has_tool();
    event.fault = fault.or(match error {
        None => Some("the payload is empty".into()),
        Some(Some(error)) if error.is_eof() => Some(format!("the payload is cut short: {error}")),
        Some(Some(error)) => Some(format!("the payload is not JSON: {error}")),
        Some(None) if !text.starts_with('{') => Some("the payload is not a JSON object".into()),
        Some(None) => nameless.then(|| format!("the {} payload names no tool", event.name)),
    });
    if let Some(input) = input {
        tools::describe_input(&mut event, input);
        follow_working_folder(&mut event);
    }
    event
}

/// The same call with another tool input.
pub fn with_input(event: &Event, input: &str) -> Event {
    let mut event = event.clone();
    event.cwd = Object::of(&event.raw).first_text(&["cwd"]).or(event.cwd);
    tools::describe_input(&mut event, input.into());
    follow_working_folder(&mut event);
    event
}

/// Gemini and Cursor let a shell call name the folder that it runs in.
fn follow_working_folder(event: &mut Event) {
    if matches!(event.agent, Agent::Gemini | Agent::Cursor)
        && event.shell_command.is_some()
        && let Some(folder) = Object::of(event.input.as_deref().unwrap_or_default()).first_text(&["dir_path", "cwd"])
    {
        let base = std::path::Path::new(event.cwd.as_deref().unwrap_or("/"));
        event.cwd = Some(base.join(folder).clean().to_string_lossy().into());
    }
}

/// Copilot and Cursor also run the hooks in Claude Code's files, so their marks outrank `--agent claude`.
fn agent(payload: &Object<'_>, hints: &Hints) -> Agent {
    let event = payload
        .first_text(&["hook_event_name"])
        .or_else(|| hints.event.clone())
        .unwrap_or_default();
    let stamped = payload.has("timestamp");
    let marked = if payload.has("cursor_version") {
        Agent::Cursor
    } else if payload.has("sessionId") {
        Agent::Copilot
    } else if event.starts_with("Before")
        || event.starts_with("After")
        || stamped && payload.has("transcript_path") && !event.ends_with("Stop")
    {
        Agent::Gemini
    } else if stamped || event.starts_with(char::is_lowercase) {
        Agent::Copilot
    } else if payload.has("turn_id") && event != "MessageDisplay" {
        Agent::Codex
    } else {
        Agent::Claude
    };
    match hints.agent {
        Some(Agent::Claude) if matches!(marked, Agent::Copilot | Agent::Cursor) => marked,
        named => named.unwrap_or(marked),
    }
}

/// Copilot's payloads do not name their event.
fn guess_event(agent: Agent, payload: &Object<'_>) -> &'static str {
    let marks: [(&[&str], &str); 7] = [
        (&["toolResult"], "postToolUse"),
        (&["toolName", "error"], "postToolUseFailure"),
        (&["toolName"], "preToolUse"),
        (&["stopReason"], "agentStop"),
        (&["source"], "sessionStart"),
        (&["reason"], "sessionEnd"),
        (&["prompt"], "userPromptSubmitted"),
    ];
    let found = marks
        .iter()
        .find(|(keys, _)| agent == Agent::Copilot && keys.iter().all(|key| payload.has(key)));
    found.map_or("PreToolUse", |mark| mark.1)
}

/// Cursor, and older Copilots, send some objects as JSON inside a string.
fn unwrap_text(agent: Agent, json: &str) -> String {
    let inner = matches!(agent, Agent::Cursor | Agent::Copilot).then(|| serde_json::from_str::<String>(json).ok());
    let inner = inner
        .flatten()
        .map(|inner| json::replace_lone_surrogates(inner.trim()).into_owned());
    let is_object = |inner: &String| inner.starts_with('{') && serde_json::from_str::<IgnoredAny>(inner).is_ok();
    inner.filter(is_object).unwrap_or_else(|| json.into())
}
