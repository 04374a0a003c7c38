use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::abilities;
use crate::model::{Agent, Answer, Event, Moment, Notice, Reply, Verdict};
use crate::util::text::printable;

/// A JSON object that never holds a null: one makes Claude Code drop the whole reply.
#[derive(Default, Serialize)]
pub struct Output(BTreeMap<&'static str, Box<RawValue>>);

impl Output {
    pub fn set(&mut self, key: &'static str, value: impl Serialize) -> &mut Self {
        self.0.extend(
            to_raw_value(&value)
                .ok()
                .filter(|json| json.get() != "null")
                .map(|json| (key, json)),
        );
        self
    }

    /// Adds `hookSpecificOutput`, unless that would say nothing.
    pub fn nest(&mut self, event: &Event, mut specific: Self) {
        if !specific.0.is_empty() {
            self.set("hookSpecificOutput", specific.set("hookEventName", &event.native_name));
        }
    }

    pub fn permission(&mut self, verdict: &Verdict) -> &mut Self {
        let decision = match verdict {
            Verdict::Pass => None,
            Verdict::Approve(_) => Some("allow"),
            Verdict::Ask(_) => Some("ask"),
            Verdict::Deny(_) => Some("deny"),
        };
        self.set("permissionDecision", decision)
            .set("permissionDecisionReason", verdict.reason())
    }

    /// The answer to a permission request. With none, the person is asked.
    pub fn behavior(&mut self, answer: &Answer) -> Option<&mut Self> {
        match &answer.verdict {
            Verdict::Deny(reason) => Some(self.set("behavior", "deny").set("message", reason)),
            Verdict::Approve(_) => Some(self.set("behavior", "allow").set("updatedInput", &answer.rewrite)),
            Verdict::Pass | Verdict::Ask(_) => None,
        }
    }

    pub fn block(&mut self, verdict: &Verdict) -> &mut Self {
        match verdict {
            Verdict::Deny(reason) => self.set("decision", "block").set("reason", reason),
            _ => self,
        }
    }
}

pub fn context(answer: &Answer) -> Option<String> {
    (!answer.context.is_empty()).then(|| answer.context.join("\n\n"))
}

/// Whether the agent would run the rewritten input, given this verdict.
pub fn carries_rewrite(event: &Event, verdict: &Verdict) -> bool {
    abilities(event).rewrite && (event.moment() != Moment::Permission || matches!(verdict, Verdict::Approve(_)))
}

/// Brings an answer within what the agent can do, never towards a pass, and notes what was lost.
pub fn fit(event: &Event, mut answer: Answer) -> Answer {
    let can = abilities(event);
    let Answer {
        verdict,
        context,
        notices,
        rewrite,
        degraded,
        ..
    } = &mut answer;
    let mut cannot = |what: &str| degraded.push(format!("{} cannot {what} at {}", event.agent, event.name));
    if rewrite.is_some() && can.rewrite && !carries_rewrite(event, verdict) {
        // The policies judged the new input, and without an approval the old one would go on unjudged.
        *rewrite = None;
        cannot("rewrite without approving");
        *verdict = Verdict::Deny("wasmhook: a policy rewrote this call, and the new input was not approved.".into());
    } else if rewrite.is_some() && !can.rewrite {
        *rewrite = None;
        cannot("rewrite");
        let text = format!(
            "wasmhook: {} cannot take a rewritten input at {}.",
            event.agent, event.name
        );
        notices.push(Notice::once("rewrite".into(), text));
        // An approval was meant for the other input.
        if matches!(verdict, Verdict::Approve(_)) {
            *verdict = Verdict::Pass;
        }
    }
    match verdict {
        Verdict::Ask(reason) if event.moment() == Moment::Permission => notices.push(Notice::always(reason.clone())),
        Verdict::Ask(reason) if !can.ask => {
            cannot("ask");
            *verdict = Verdict::Deny(format!(
                "{reason}\nThis needs a person's consent, which cannot be asked for here."
            ));
        }
        Verdict::Approve(_) if !can.approve => {
            cannot("approve");
            *verdict = Verdict::Pass;
        }
        _ => {}
    }
    if let Verdict::Deny(reason) = verdict
        && !can.block
    {
        cannot("block");
        notices.push(Notice::always(std::mem::take(reason)));
        *verdict = Verdict::Pass;
    }
    if !context.is_empty() && !can.context {
        cannot("add context");
        context.clear();
    }
    if !notices.is_empty() && !super::of(event.agent).tells {
        cannot("show a message");
    }
    answer
}

/// Writes an answer that has been through [`fit`].
pub fn render(event: &Event, answer: &Answer) -> Reply {
    let dialect = super::of(event.agent);
    let mut output = Output::default();
    let exit_code = (dialect.write)(event, answer, &mut output);
    let refuses = matches!(answer.verdict, Verdict::Deny(_));
    let mut lines: Vec<&str> = answer.verdict.reason().filter(|_| refuses).into_iter().collect();
    lines.extend(answer.warnings.iter().map(String::as_str));
    if dialect.tells {
        output.set("systemMessage", answer.message());
    } else {
        // These agents get exit 0, when standard error goes to their logs and not to the model.
        let unsaid = answer
            .notices
            .iter()
            .filter(|notice| !answer.warnings.contains(&notice.text));
        lines.extend(unsaid.map(|notice| notice.text.as_str()));
    }
    // Under `failClosed`, Cursor takes no output for a failure.
    let speaks = !output.0.is_empty() || event.agent == Agent::Cursor && event.moment().precedes_tool();
    let stdout = serde_json::to_string(&output)
        .ok()
        .filter(|_| speaks)
        .map(|json| json + "\n")
        .unwrap_or_default();
    Reply {
        stdout,
        stderr: lines.into_iter().map(|line| printable(line) + "\n").collect(),
        exit_code,
        refuses,
    }
}
