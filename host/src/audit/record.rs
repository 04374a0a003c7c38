//! Writing audit records, format 1.

use std::io;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::format::VERSION;
use super::mask::mask;
use super::{Journal, Session};
use crate::agents::Event;
use crate::config::{GATE, HostConfig};
use crate::decide::{Enforcement, Ruling};
use crate::model::{Decision, Run};
use crate::os;
use crate::util::clock::{self, fractional_ms};
use crate::util::hiding::Hider;
use crate::util::text::cut_chars;

/// The most that is kept of a text from the payload, in characters.
const MAX_FIELD: usize = 500;

/// Twelve hexadecimal digits. The process id is mixed in, in case two calls draw the same random number.
pub fn new_call_id() -> String {
    let id = (fastrand::u64(..) >> 16) ^ u64::from(std::process::id());
    format!("{id:012x}")
}

/// Records that share a call id and a time, and are written at once.
pub struct Batch<'a> {
    call_id: &'a str,
    time: u64,
    /// The policy directory.
    dir: &'a Path,
    lines: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a, T> {
    v: u64,
    time: String,
    call: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_name: Option<&'a str>,
    #[serde(flatten)]
    body: T,
}

/// What a person did by a command.
#[derive(Serialize)]
#[serde(tag = "name", content = "data", rename_all = "snake_case")]
pub enum Action<'a> {
    Allow {
        call: &'a str,
        reason: &'a str,
        until: &'a str,
    },
    Pause {
        #[serde(skip_serializing_if = "Option::is_none")]
        rule: Option<&'a str>,
        reason: &'a str,
        until: &'a str,
    },
    PauseEnd {
        #[serde(skip_serializing_if = "Option::is_none")]
        rule: Option<&'a str>,
        reason: Option<&'a str>,
    },
    Undo {
        snapshot: &'a str,
    },
    Trust {
        /// A sentence for each.
        grants: Vec<String>,
    },
    TrustRevoke {},
    Sync {
        source: &'a str,
        git: &'a str,
        /// The commit that ran before, and the one that runs now.
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        to: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a str>,
        /// The start of a session did it.
        automatic: bool,
    },
    Uninstall {
        agents: Vec<&'a str>,
        /// Every agent's entries were taken out, and not only those of some that were named.
        all: bool,
    },
}

/// The body of an `action` record.
#[derive(Serialize)]
#[serde(tag = "kind", rename = "action")]
pub struct ActionBody<'a> {
    #[serde(flatten)]
    pub action: Action<'a>,
}

#[derive(Serialize)]
struct ByPerson<'a, T> {
    #[serde(flatten)]
    body: T,
    user: String,
    host: String,
    dir: &'a str,
}

impl<'a> Batch<'a> {
    pub fn new(call_id: &'a str, time: u64, dir: &'a Path) -> Self {
        Self {
            call_id,
            time,
            dir,
            lines: Vec::new(),
        }
    }

    /// All the records of one hook call: the `call` record, then each run's `decision` with its notes.
    pub fn add_call(&mut self, event: &Event, runs: &[Run], ruling: &Ruling, duration: Duration) {
        self.add(None, call_body(self.dir, event, ruling, duration));
        let hidden: Vec<String> = runs.iter().flat_map(|run| run.hidden.clone()).collect();
        let hider = (!hidden.is_empty()).then(|| Hider::new(&hidden));
        for (run, enforcement) in runs.iter().zip(&ruling.enforcement) {
            self.add(Some(&run.name), decision_body(event, run, *enforcement, hider.as_ref()));
            for note in &run.notes {
                self.add(Some(&run.name), note);
            }
            for note in &run.gate_notes {
                self.add(Some(GATE), note);
            }
        }
    }

    pub fn add_session(&mut self, event: &Event, session: &Session) {
        let body = json!({
            "kind": "session",
            "version": env!("CARGO_PKG_VERSION"),
            "user": os::process::user_name(),
            "host": os::process::host_name(),
            "dir": self.dir.to_string_lossy(),
            "agent": event.agent,
            "session": event.session.as_deref().map(short),
            "cwd": event.cwd.as_deref().map(short),
            "policies": session.policies,
            "sources": (!session.sources.is_empty()).then_some(&session.sources),
            "problem": session.problem,
        });
        self.add(None, without_nulls(body));
    }

    fn add_by_person(&mut self, policy: &str, body: impl Serialize) {
        let dir = self.dir.to_string_lossy();
        self.add(
            Some(policy),
            ByPerson {
                body,
                user: os::process::user_name(),
                host: os::process::host_name(),
                dir: &dir,
            },
        );
    }

    pub fn append_to(&self, journal: &Journal) -> io::Result<()> {
        journal.append(self.time, &self.lines)
    }

    fn add(&mut self, hook_name: Option<&str>, body: impl Serialize) {
        let record = Record {
            v: VERSION,
            time: clock::rfc3339(self.time),
            call: self.call_id,
            hook_name,
            body,
        };
        // Writing maps with text keys to memory cannot fail.
        serde_json::to_writer(&mut self.lines, &record).ok();
        self.lines.push(b'\n');
    }
}

/// Writes records that belong to no hook call: what a person did by a command, or has changed in a policy's files.
///
/// Each body comes with the name of the policy that it is about.
pub fn append_by_person<'a>(
    dir: &Path,
    host: &HostConfig,
    records: impl IntoIterator<Item = (&'a str, impl Serialize)>,
) -> io::Result<()> {
    let call_id = new_call_id();
    let mut batch = Batch::new(&call_id, clock::now(), dir);
    for (policy, body) in records {
        batch.add_by_person(policy, body);
    }
    batch.append_to(&Journal::audit(dir, host)?)
}

fn call_body(dir: &Path, event: &Event, ruling: &Ruling, duration: Duration) -> Value {
    // What a call was about is logged only if some policy had something to say.
    let subject = if ruling.strictest == Decision::Allowed {
        None
    } else {
        subject(event)
    };
    let degraded = &ruling.answer.degraded;
    without_nulls(json!({
        "kind": "call",
        "version": env!("CARGO_PKG_VERSION"),
        "user": os::process::user_name(),
        "host": os::process::host_name(),
        "dir": dir.to_string_lossy(),
        "agent": event.agent,
        "event": short(&event.name.to_string()),
        "decision": ruling.decision,
        "enforced": ruling.enforced,
        "durationMs": fractional_ms(duration),
        "session": event.session.as_deref().map(short),
        "cwd": event.cwd.as_deref().map(short),
        "tool": event.tool_name().map(short),
        "agentTool": event.tool.as_ref().map(|tool| short(&tool.native)),
        "toolUseId": event.tool_use_id.as_deref().map(short),
        "subject": subject,
        "degraded": if degraded.is_empty() { None } else { Some(degraded.join("; ")) },
    }))
}

/// What a call is about, as far as that may be stored.
pub fn subject(event: &Event) -> Option<String> {
    // Masked before the last cut, which could split a credential out of its form.
    let masked = mask(cut_chars(event.subject()?, 4 * MAX_FIELD));
    Some(short(&masked).into())
}

fn decision_body(event: &Event, run: &Run, enforcement: Enforcement, hider: Option<&Hider>) -> Value {
    let message = run.message().map(|message| match hider {
        Some(hider) => mask(&hider.hide(message)),
        None => mask(message),
    });
    let is_blocked = run.decision() == Decision::Blocked;
    let (exit_code, reason) = match run.failure() {
        Some(failure) if is_blocked => (failure.exit_code, Some("hook_callback_failed")),
        Some(failure) => (failure.exit_code, None),
        None if is_blocked => (2, Some("policy_denied")),
        None => (0, None),
    };
    without_nulls(json!({
        "kind": "decision",
        "event": short(&event.name.to_string()),
        "tool": event.tool_name().map(short),
        "mode": enforcement.mode,
        "decision": run.decision(),
        "enforced": enforcement.enforced,
        "onFailure": run.on_failure,
        "exitCode": exit_code,
        "timedOut": run.failure().is_some_and(|failure| failure.cause.timed_out()),
        "durationMs": fractional_ms(run.duration),
        "sha256": run.sha256,
        "configSha256": run.config_sha256,
        "fuel": run.usage.as_ref().map(|usage| usage.fuel),
        "fuelLimit": run.usage.as_ref().map(|usage| usage.fuel_limit),
        "reason": reason,
        "rule": run.rule(),
        "message": message,
        "gate": run.gate,
        "cause": run.failure().map(|failure| failure.cause),
        "exemption": enforcement.exemption,
        "stale": run.stale.as_deref().map(mask),
        "gateError": run.gate_fault.as_deref().map(mask),
    }))
}

fn short(text: &str) -> &str {
    cut_chars(text, MAX_FIELD)
}

/// A field that does not apply is left out.
fn without_nulls(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}
