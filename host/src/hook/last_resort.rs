//! The reply that goes out if the process hangs, panics or crashes: agents read any other end as "go ahead".

use std::sync::atomic::{AtomicBool, Ordering};

use crate::agents::Event;
use crate::agents::wire;
use crate::model::{Answer, Notice, Reply, Verdict};
use crate::os::watchdog;

static BLOCKS: AtomicBool = AtomicBool::new(true);

/// The reply for a call that wasmhook itself could not judge.
pub fn breakdown(event: &Event, blocks: bool, cause: &str) -> Reply {
    let text = format!("wasmhook could not check this call: {cause}");
    let mut answer = Answer {
        notices: vec![Notice::always(text.clone())],
        ..Answer::default()
    };
    if blocks && event.moment().precedes_tool() {
        answer.verdict = Verdict::Deny(text);
    } else {
        answer.notices[0].is_warning = true;
    }
    wire::render(event, &answer)
}

/// `blocks`: a policy has `on_failure = "block"`, or the configuration is still unread.
pub fn prepare(event: &Event, blocks: bool) {
    BLOCKS.store(blocks, Ordering::Relaxed);
    hold(breakdown(event, blocks, "it crashed, or overran its deadline"));
}

pub fn would_block() -> bool {
    BLOCKS.load(Ordering::Relaxed)
}

/// Once the verdict is fixed, nothing that follows can change it.
pub fn settle(event: &Event, answer: &Answer) {
    let mut answer = answer.clone();
    super::warn(
        &mut answer,
        Notice::always("wasmhook: this call was cut short, and may not be in the audit log"),
    );
    hold(wire::render(event, &answer));
}

pub fn hold(reply: Reply) {
    watchdog::hold(watchdog::Exit {
        code: reply.exit_code,
        code_if_undelivered: if reply.refuses { 2 } else { reply.exit_code },
        stdout: reply.stdout,
        stderr: reply.stderr,
    });
}

pub fn install() {
    watchdog::install(crate::config::HostConfig::default().deadline, 2);
}
