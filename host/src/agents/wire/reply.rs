//! From an answer to the bytes and the exit code that an agent reads.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::agents::Event;
use crate::model::{Answer, Reply, Verdict};
use crate::util::text::printable;

/// The part of a reply that each agent writes in its own way.
#[derive(Default)]
pub struct ReplyBody {
    pub json: JsonReply,
    pub exit_code: u8,
    /// Print `{}` where there is nothing to say.
    pub print_if_empty: bool,
}

impl From<JsonReply> for ReplyBody {
    fn from(json: JsonReply) -> Self {
        Self {
            json,
            ..Self::default()
        }
    }
}

/// `answer` must be within the agent's abilities, as `decide` leaves it.
pub fn render(event: &Event, answer: &Answer) -> Reply {
    let shows_messages = event.abilities().message;
    let mut body = event.agent.write_reply(event, answer);
    if shows_messages {
        body.json.set("systemMessage", answer.message());
    }
    let mut stdout = String::new();
    if !body.json.is_empty() || body.print_if_empty {
        stdout = serde_json::to_string(&body.json).unwrap_or_default() + "\n";
    }

    let mut stderr_lines: Vec<&str> = Vec::new();
    if let Verdict::Deny(reason) = &answer.verdict {
        stderr_lines.push(reason);
    }
    stderr_lines.extend(answer.warnings());
    // With exit 0, standard error goes to the agent's log. With exit 2 the model would read it.
    if !shows_messages && body.exit_code == 0 {
        stderr_lines.extend(answer.other_notices());
    }
    Reply {
        stdout,
        stderr: stderr_lines.into_iter().map(|line| printable(line) + "\n").collect(),
        exit_code: body.exit_code,
        refuses: answer.verdict.is_denial(),
    }
}

/// A JSON object that never holds a null: one makes Claude Code drop the whole reply.
///
/// Besides `set`, its methods write the parts of Claude Code's form that other agents have taken over.
#[derive(Default, Serialize)]
pub struct JsonReply(BTreeMap<&'static str, Box<RawValue>>);

impl JsonReply {
    /// Does nothing for `None`.
    pub fn set(&mut self, key: &'static str, value: impl Serialize) {
        if let Ok(json) = to_raw_value(&value)
            && json.get() != "null"
        {
            self.0.insert(key, json);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds `hookSpecificOutput`, unless that would say nothing.
    pub fn set_hook_specific(&mut self, event: &Event, mut specific: Self) {
        if !specific.is_empty() {
            specific.set("hookEventName", &event.native_name);
            self.set("hookSpecificOutput", specific);
        }
    }

    /// The verdict before a tool.
    pub fn set_permission_decision(&mut self, verdict: &Verdict) {
        let decision = match verdict {
            Verdict::Pass => return,
            Verdict::Approve(_) => "allow",
            Verdict::Ask(_) => "ask",
            Verdict::Deny(_) => "deny",
        };
        self.set("permissionDecision", decision);
        self.set("permissionDecisionReason", verdict.reason());
    }

    /// The verdict on a permission request. With none, the person is asked.
    pub fn set_behavior(&mut self, answer: &Answer) {
        match &answer.verdict {
            Verdict::Deny(reason) => {
                self.set("behavior", "deny");
                self.set("message", reason);
            }
            Verdict::Approve(_) => {
                self.set("behavior", "allow");
                self.set("updatedInput", &answer.rewrite);
            }
            Verdict::Pass | Verdict::Ask(_) => {}
        }
    }

    /// The verdict at any other event, where only a denial means anything.
    pub fn set_block(&mut self, verdict: &Verdict) {
        if let Verdict::Deny(reason) = verdict {
            self.set("decision", "block");
            self.set("reason", reason);
        }
    }
}
