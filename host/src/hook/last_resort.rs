//! Every reply leaves through here, so that one goes out even if the process hangs, panics or crashes. Agents read
//! silence as "go ahead".
//!
//! A reply is held at every moment, and each step of a call replaces it with a better one. [`send`] writes the last.

use crate::agents::{Event, wire};
use crate::config::HostConfig;
use crate::model::{Answer, Notice, OnFailure, Reply, Verdict};
use crate::os::watchdog;

/// The exit code that refuses, under most agents, without any output.
const REFUSE: u8 = 2;

pub fn install() {
    watchdog::install(HostConfig::DEFAULT_DEADLINE, REFUSE);
}

/// The reply for a call that wasmhook itself could not judge.
pub fn breakdown(event: &Event, on_failure: OnFailure, cause: &str) -> Reply {
    wire::render(event, &unjudged(event, on_failure, cause))
}

/// For while there is no verdict.
pub fn hold_breakdown(event: &Event, on_failure: OnFailure) {
    let mut answer = unjudged(event, on_failure, "it crashed, or overran its deadline");
    if answer.verdict.is_denial() {
        answer.notices.push(Notice::always(
            "wasmhook: if that goes on, run `wasmhook pause --reason WHY` in your own terminal.",
        ));
    }
    hold(wire::render(event, &answer));
}

fn unjudged(event: &Event, on_failure: OnFailure, cause: &str) -> Answer {
    let cause = cause.trim_end_matches('.');
    let notice = Notice::always(format!(
        "wasmhook could not check this call: {cause}. It is not in the audit log."
    ));
    let mut answer = Answer::default();
    if on_failure == OnFailure::Block && event.moment().precedes_tool() {
        answer.verdict = Verdict::Deny(notice.text.clone());
        answer.notices.push(notice);
    } else {
        answer.warn(notice);
    }
    answer
}

/// For when the verdict is fixed, but the call is not over.
pub fn hold_answer(event: &Event, answer: &Answer) {
    let mut answer = answer.clone();
    answer.warn(Notice::always(
        "wasmhook: this call was cut short, and may not be in the audit log",
    ));
    hold(wire::render(event, &answer));
}

pub fn hold(reply: Reply) {
    watchdog::hold(watchdog::Exit {
        stdout: reply.stdout,
        stderr: reply.stderr,
        code: reply.exit_code,
        // If the output cannot be delivered, only the exit code can still refuse.
        code_if_undelivered: if reply.refuses { REFUSE } else { reply.exit_code },
    });
}

/// Writes the held reply, and ends the process.
pub fn send() -> ! {
    watchdog::exit()
}
