//! The reply that goes out if the process hangs, panics or crashes: agents read any other end as "go ahead".

use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, Ordering};
use std::time::Duration;

use crate::dialect;
use crate::model::{Answer, Event, Notice, Reply, Verdict};

/// Time for a call that has used up its deadline to write its real reply.
const GRACE: Duration = Duration::from_millis(250);

/// Each is leaked, since a signal handler may be reading the one before.
static REPLY: AtomicPtr<Reply> = AtomicPtr::new(null_mut());
static BLOCKS: AtomicBool = AtomicBool::new(true);
/// A wrapped script's process group, or 0.
pub static SCRIPT: AtomicI32 = AtomicI32::new(0);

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
        answer.warnings.push(text);
    }
    dialect::render(event, &answer)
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
        Notice::always("wasmhook: this call was cut short, and may not be in the audit log".into()),
    );
    hold(dialect::render(event, &answer));
}

pub fn hold(reply: Reply) {
    REPLY.store(Box::into_raw(Box::new(reply)), Ordering::Release);
}

pub fn install() {
    // SAFETY: the handler makes only calls that are safe in one. wasmtime passes on the faults that are not a guest's.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as usize, libc::SA_ONSTACK | libc::SA_NODEFER);
        for signal in [
            libc::SIGALRM,
            libc::SIGABRT,
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGILL,
            libc::SIGTERM,
        ] {
            libc::sigaction(signal, &action, null_mut());
        }
        // Under `ulimit -f` the write then fails, and the person is told.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    set_alarm(crate::config::HostConfig::default().deadline);
}

pub fn set_alarm(after: Duration) {
    let time = |time: Duration| libc::timeval {
        tv_sec: time.as_secs() as _,
        tv_usec: time.subsec_micros() as _,
    };
    // It repeats, in case nobody reads the reply.
    let timer = libc::itimerval {
        it_value: time(after + GRACE),
        it_interval: time(GRACE),
    };
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, null_mut()) };
}

extern "C" fn on_signal(_: libc::c_int) {
    send()
}

/// Writes the held reply and ends the process. Safe in a signal handler.
pub fn send() -> ! {
    static EXIT_CODE: AtomicI32 = AtomicI32::new(2);
    if let Some(group) = rustix::process::Pid::from_raw(SCRIPT.load(Ordering::Relaxed)) {
        _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    // SAFETY: the pointer is null or from a leaked box.
    if let Some(reply) = unsafe { REPLY.swap(null_mut(), Ordering::Acquire).as_ref() } {
        // If the reply cannot be delivered, only the exit code can still refuse.
        EXIT_CODE.store(
            if reply.refuses { 2 } else { reply.exit_code.into() },
            Ordering::Relaxed,
        );
        if write_all(rustix::stdio::stdout(), &reply.stdout) {
            EXIT_CODE.store(reply.exit_code.into(), Ordering::Relaxed);
        }
        write_all(rustix::stdio::stderr(), &reply.stderr);
    }
    // SAFETY: nothing is left to flush.
    unsafe { libc::_exit(EXIT_CODE.load(Ordering::Relaxed)) }
}

fn write_all(stream: std::os::fd::BorrowedFd<'_>, text: &str) -> bool {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(stream, rest) {
            Ok(count) => rest = &rest[count..],
            Err(rustix::io::Errno::INTR | rustix::io::Errno::AGAIN) => {}
            Err(_) => return false,
        }
    }
    true
}
