//! Ends the process with prepared output when it crashes, is told to stop, or overruns its time.

use std::os::fd::BorrowedFd;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rustix::io::Errno;

/// Time for a process that has reached its deadline to write its real output.
const GRACE: Duration = Duration::from_millis(250);
/// The same for a process that was not running at its deadline, and for the output itself.
const FRESH_GRACE_SECONDS: u32 = 1;
const FATAL_SIGNALS: [libc::c_int; 10] = [
    libc::SIGALRM,
    libc::SIGABRT,
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    // On Arm, an abort and a failed assertion in the system's libraries raise this in the place of SIGILL.
    libc::SIGTRAP,
    libc::SIGFPE,
    libc::SIGTERM,
    libc::SIGINT,
    libc::SIGHUP,
];

/// Each value is leaked, since a signal handler may be reading the one before.
static HELD: AtomicPtr<Exit> = AtomicPtr::new(null_mut());
/// Outside `exit`, so that a signal which interrupts it still ends with the right code.
static EXIT_CODE: AtomicI32 = AtomicI32::new(0);
/// The leader of a child's process group, or 0.
static CHILD_GROUP: AtomicU32 = AtomicU32::new(0);
static INSTALLED_AT: OnceLock<Instant> = OnceLock::new();
/// When the alarm is to ring, in milliseconds after [`INSTALLED_AT`].
static ALARM_DUE: AtomicU64 = AtomicU64::new(0);
static HAD_FRESH_GRACE: AtomicBool = AtomicBool::new(false);

/// How the process is to end.
pub struct Exit {
    pub stdout: String,
    pub stderr: String,
    pub code: u8,
    /// The code for when `stdout` cannot be written.
    pub code_if_undelivered: u8,
}

/// From now on, a crash or the end of `deadline` calls [`exit`]. Until something is held, it ends with `default_code`.
pub fn install(deadline: Duration, default_code: u8) {
    EXIT_CODE.store(default_code.into(), Ordering::Relaxed);
    INSTALLED_AT.get_or_init(Instant::now);
    // SAFETY: the handler makes only calls that are safe in one. wasmtime passes on the faults that are not a guest's.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESTART;
        for signal in FATAL_SIGNALS {
            libc::sigaction(signal, &action, null_mut());
        }
        // Under `ulimit -f` a write then fails, and the person is told.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    set_deadline(deadline);
}

/// Moves the deadline to this long from now.
pub fn set_deadline(from_now: Duration) {
    ALARM_DUE.store((running_for() + from_now + GRACE).as_millis() as u64, Ordering::Relaxed);
    let timer = libc::itimerval {
        it_value: timeval(from_now + GRACE),
        it_interval: timeval(Duration::ZERO),
    };
    // SAFETY: both pointers are valid for the call.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, null_mut()) };
}

/// Replaces what [`exit`] will write.
pub fn hold(exit: Exit) {
    HELD.store(Box::into_raw(Box::new(exit)), Ordering::Release);
}

/// Names a child whose process group must not outlive us, or says that there is none any more.
pub fn watch_child(group_leader: Option<u32>) {
    CHILD_GROUP.store(group_leader.unwrap_or(0), Ordering::Relaxed);
}

/// Writes what is held, and ends the process. Safe in a signal handler.
pub fn exit() -> ! {
    // The old alarm must not cut the output short. The new one ends a write that nobody reads.
    HAD_FRESH_GRACE.store(true, Ordering::Relaxed);
    give_fresh_grace();
    super::process::kill_group(CHILD_GROUP.load(Ordering::Relaxed));
    // SAFETY: the pointer is null or from a leaked box.
    if let Some(held) = unsafe { HELD.swap(null_mut(), Ordering::Acquire).as_ref() } {
        EXIT_CODE.store(held.code_if_undelivered.into(), Ordering::Relaxed);
        if write_all(rustix::stdio::stdout(), &held.stdout).is_ok() {
            EXIT_CODE.store(held.code.into(), Ordering::Relaxed);
        }
        write_all(rustix::stdio::stderr(), &held.stderr).ok();
    }
    // SAFETY: nothing is left to flush.
    unsafe { libc::_exit(EXIT_CODE.load(Ordering::Relaxed)) }
}

extern "C" fn on_signal(signal: libc::c_int) {
    // An alarm this late means that the process was stopped. It has had no chance to time out and to record that.
    let due = Duration::from_millis(ALARM_DUE.load(Ordering::Relaxed));
    if signal == libc::SIGALRM && running_for() > due + GRACE && !HAD_FRESH_GRACE.swap(true, Ordering::Relaxed) {
        give_fresh_grace();
        return;
    }
    exit()
}

fn give_fresh_grace() {
    // SAFETY: it only replaces this process's timer.
    unsafe { libc::alarm(FRESH_GRACE_SECONDS) };
}

fn running_for() -> Duration {
    INSTALLED_AT.get().map(Instant::elapsed).unwrap_or_default()
}

fn timeval(time: Duration) -> libc::timeval {
    libc::timeval {
        tv_sec: time.as_secs() as _,
        tv_usec: time.subsec_micros() as _,
    }
}

/// The standard library's streams take a lock, which a signal handler must not.
fn write_all(stream: BorrowedFd<'_>, text: &str) -> Result<(), Errno> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match rustix::io::write(stream, rest) {
            Ok(count) => rest = &rest[count..],
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
