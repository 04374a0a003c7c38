//! Audit records, format 1.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mask::mask;
use crate::agents::Event;
use crate::config::GATE;
use crate::decide::takes_effect;
use crate::model::{Answer, Decision, Run};
use crate::util::clock::{self, fractional_ms};
use crate::util::text::cut_chars;

const VERSION: u8 = 1;

/// What all the records of one append share.
pub struct Caller<'a> {
    pub call: &'a str,
    pub time: u64,
    pub dir: &'a Path,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Stamped<'a, T> {
    v: u8,
    time: &'a str,
    call: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_name: Option<&'a str>,
    #[serde(flatten)]
    body: T,
}

impl Caller<'_> {
    fn write(&self, out: &mut Vec<u8>, hook_name: Option<&str>, body: impl Serialize) {
        let record = Stamped {
            v: VERSION,
            time: &clock::rfc3339(self.time),
            call: self.call,
            hook_name,
            body,
        };
        // Writing maps with text keys to memory cannot fail.
        _ = serde_json::to_writer(&mut *out, &record);
        out.push(b'\n');
    }
}

/// A field that does not apply is left out.
fn without_nulls(mut record: Value) -> Value {
    record
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    record
}

pub fn new_call_id() -> String {
    format!(
        "{:012x}",
        (fastrand::u64(..) ^ u64::from(std::process::id()) << 16) >> 16
    )
}

/// All the records of one hook call, the `call` record first.
pub fn call(caller: &Caller<'_>, event: &Event, runs: &[Run], answer: &Answer, duration: Duration) -> Vec<u8> {
    let short = |text: Option<&str>| text.map(|text| cut_chars(text, 500).to_owned());
    let tool = short(event.tool.as_ref().map(|tool| tool.name.as_str()));
    let enforced =
        |run: &Run| takes_effect(event, run) && (run.decision() < Decision::Asked || event.abilities().block);
    let strictest = runs.iter().map(Run::decision).max().unwrap_or(Decision::Allowed);
    let (decision, in_force) = match answer.verdict.decision() {
        Decision::Allowed if !runs.iter().any(enforced) => (strictest, false),
        decision => (decision, true),
    };
    let subject = event.subject().filter(|_| strictest != Decision::Allowed);
    let mut out = Vec::new();
    let call = json!({
        "kind": "call",
        "version": env!("CARGO_PKG_VERSION"),
        "user": crate::os::process::user_name(),
        "host": crate::os::process::host_name(),
        "dir": caller.dir.to_string_lossy(),
        "agent": event.agent,
        "event": short(Some(&event.name.to_string())),
        "decision": decision,
        "enforced": in_force,
        "durationMs": fractional_ms(duration),
        "session": short(event.session.as_deref()),
        "cwd": short(event.cwd.as_deref()),
        "tool": tool,
        "agentTool": short(event.tool.as_ref().map(|tool| tool.native.as_str())),
        "toolUseId": short(event.tool_use_id.as_deref()),
        // Masked before the last cut, which could split a credential out of its form.
        "subject": short(subject.map(|subject| mask(cut_chars(subject, 2000))).as_deref()),
        "degraded": (!answer.degraded.is_empty()).then(|| answer.degraded.join("; ")),
    });
    caller.write(&mut out, None, without_nulls(call));
    for run in runs {
        let (blocked, failure) = (run.decision() == Decision::Blocked, run.outcome.as_ref().err());
        let decision = json!({
            "kind": "decision",
            "event": short(Some(&event.name.to_string())),
            "tool": tool,
            "mode": run.mode,
            "decision": run.decision(),
            "enforced": enforced(run),
            "onFailure": run.on_failure,
            "exitCode": failure.map_or(if blocked { 2 } else { 0 }, |failure| failure.exit_code),
            "timedOut": failure.is_some_and(|failure| failure.cause.timed_out()),
            "durationMs": fractional_ms(run.duration),
            "sha256": run.sha256,
            "configSha256": run.config_sha256,
            "fuel": run.usage.as_ref().map(|usage| usage.fuel),
            "fuelLimit": run.fuel_limit,
            "reason": blocked.then_some(if failure.is_some() { "hook_callback_failed" } else { "policy_denied" }),
            "rule": run.rule(),
            "message": run.message().map(mask),
            "gate": run.gate,
            "cause": failure.map(|failure| failure.cause),
            "exemption": run.exemption,
            "stale": run.stale,
            "gateError": run.gate_fault,
        });
        caller.write(&mut out, Some(&run.name), without_nulls(decision));
        run.notes
            .iter()
            .for_each(|note| caller.write(&mut out, Some(&run.name), note));
        run.gate_notes
            .iter()
            .for_each(|note| caller.write(&mut out, Some(GATE), note));
    }
    out
}

/// An `allow` or a `pause`.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "action")]
pub struct Action<'a> {
    pub name: &'a str,
    pub data: &'a Value,
}

#[derive(Serialize)]
struct Signed<T> {
    #[serde(flatten)]
    body: T,
    #[serde(flatten)]
    by: Value,
}

/// Records of what a person did by a command.
pub fn by_person(caller: &Caller<'_>, hook_name: &str, bodies: &[impl Serialize]) -> Vec<u8> {
    let mut out = Vec::new();
    for body in bodies {
        let by = json!({ "user": crate::os::process::user_name(), "dir": caller.dir.to_string_lossy() });
        caller.write(&mut out, Some(hook_name), Signed { body, by });
    }
    out
}

/// The fields of a record that `log` and `stats` read. Others, and unknown kinds, pass through.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry<'a> {
    #[serde(borrow)]
    pub time: Cow<'a, str>,
    #[serde(borrow)]
    pub call: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    pub dir: Option<String>,
    pub hook_name: Option<String>,
    pub decision: Option<Decision>,
    pub enforced: Option<bool>,
    pub mode: Option<String>,
    pub gate: Option<String>,
    pub cause: Option<String>,
    pub duration_ms: Option<f64>,
    pub fuel: Option<u64>,
    pub fuel_limit: Option<u64>,
}
