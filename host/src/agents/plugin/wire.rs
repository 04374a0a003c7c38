//! What passes between a plugin and wasmhook.
//!
//! A payload has Claude Code's keys, with the agent's name under `plugin`. A reply has `decision`, `reason`, `input`,
//! `output`, `context` and `systemMessage`, each only if there is something to say. Plugins are committed, so a later
//! release may add keys, but must keep these.

use crate::agents::Event;
use crate::agents::wire::{Evidence, JsonReply, ReplyBody, output};
use crate::model::{Abilities, Answer, EventName, Moment, Verdict};
use crate::util::json::Object;

pub fn recognize(agent: &str, payload: &Object<'_>) -> Option<Evidence> {
    (payload.text("plugin")? == agent).then_some(Evidence::Certain)
}

/// Whether the agent runs with no person at it.
pub fn is_headless(event: &Event) -> bool {
    Object::of(&event.raw).get("headless") == Some(true)
}

/// What every plugin can do.
pub fn abilities(event: &Event) -> Abilities {
    let moment = event.moment();
    Abilities {
        block: matches!(moment, Moment::BeforeTool | Moment::AfterTool | Moment::Prompt),
        rewrite: moment == Moment::BeforeTool,
        replace_output: moment == Moment::AfterTool,
        context: matches!(moment, Moment::AfterTool | Moment::Prompt) || event.name == EventName::SessionStart,
        message: true,
        ..Abilities::default()
    }
}

pub fn write_reply(event: &Event, answer: &Answer) -> ReplyBody {
    let mut json = JsonReply::default();
    json.set("input", &answer.rewrite);
    json.set("output", output::edited(event, answer));
    if event.moment() == Moment::AfterTool {
        json.set("context", answer.context_with_reason());
        return json.into();
    }
    json.set("context", answer.joined_context());
    if answer.verdict != Verdict::Pass {
        json.set("decision", answer.verdict.into_str());
        json.set("reason", answer.verdict.reason());
    }
    json.into()
}
