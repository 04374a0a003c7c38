//! This process, and the ones that it starts.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, io};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process_group, setrlimit};

pub(super) fn effective_user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// The user's login name, or else their number.
pub fn user_name() -> String {
    env::var("USER")
        .or_else(|_| env::var("LOGNAME"))
        .unwrap_or_else(|_| rustix::process::getuid().as_raw().to_string())
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into()
}

/// Keeps large blocks on the heap, where the next allocation reuses pages that are already faulted in.
pub fn reuse_freed_memory() {
    #[cfg(target_env = "gnu")]
    for setting in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: it only sets a number in the allocator, under the allocator's own lock.
        unsafe { libc::mallopt(setting, 1 << 20) };
    }
}

/// As under `ulimit -v`.
pub fn address_space_is_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

/// Lowers this process's memory limit to `bytes`, if the system lets it.
pub fn limit_memory(bytes: u64) {
    let present = getrlimit(Resource::Data).current.unwrap_or(u64::MAX);
    let limit = Some(present.min(bytes));
    setrlimit(
        Resource::Data,
        Rlimit {
            current: limit,
            maximum: limit,
        },
    )
    .ok();
}

/// For work that nobody waits for.
pub fn lower_priority() {
    rustix::process::nice(10).ok();
}

/// Closes what the parent left open, apart from the three standard streams.
///
/// # Safety
/// Nothing in this process may have opened a file yet.
pub unsafe fn close_inherited_files() {
    for descriptor in 3..1024 {
        // SAFETY: by the caller's promise, no value in this process owns the descriptor.
        unsafe { libc::close(descriptor) };
    }
}

/// The PATH for starting git. A relative entry, or an empty one, would find a `git` that the repository holds.
pub fn absolute_search_path() -> Option<OsString> {
    let search_path = env::var_os("PATH")?;
    let absolute = env::split_paths(&search_path).filter(|folder| folder.is_absolute());
    env::join_paths(absolute).ok().filter(|joined| !joined.is_empty())
}

/// A command line, run as an agent runs a hook entry.
pub fn shell(line: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", line]);
    shell
}

/// The child will lead a group of its own, which can be killed whole and does not get our signals.
pub fn start_in_new_group(command: &mut Command) {
    command.process_group(0);
}

/// This binary in the role `name`, holding none of our streams and no folder that the person may want to remove.
pub fn worker(name: &str) -> io::Result<Command> {
    let mut worker = Command::new(env::current_exe()?);
    worker.arg(name).current_dir("/");
    worker.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(worker)
}

/// Starts a [`worker`] that has no terminal, so that nothing that it starts can prompt there.
pub fn start_worker(name: &str, argument: &OsStr, stdin: Stdio) -> io::Result<Child> {
    let mut worker = worker(name)?;
    worker.arg(argument).stdin(stdin);
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe { worker.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    worker.spawn()
}

/// Kills the group that the process `leader` leads, if it is still there. Safe in a signal handler.
pub fn kill_group(leader: u32) {
    if let Some(group) = Pid::from_raw(leader as i32) {
        kill_process_group(group, Signal::KILL).ok();
    }
}

/// The exit code, or minus the number of the signal that ended the process.
pub fn exit_code(status: ExitStatus) -> i32 {
    match status.code() {
        Some(code) => code,
        None => -status.signal().unwrap_or(libc::SIGKILL),
    }
}
