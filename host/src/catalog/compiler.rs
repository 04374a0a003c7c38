//! The process that compiles one module into the cache, and outlives the call if it has to.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, io, thread};

use bytesize::ByteSize;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::Module;
use super::cache::{Cache, Shelf};
use crate::base::{clock, disk};
use crate::model::{Cause, Failure};
use crate::sandbox::Sandbox;

pub const WORKER_COMMAND: &str = "__compile";
/// The worker's exit code when it cannot write to the cache.
pub const UNWRITABLE: u8 = 75;
const LIMIT_VARIABLE: &str = "WASMHOOK_CACHE_LIMIT";
const TIME_LIMIT: Duration = Duration::from_secs(600);
const MEMORY_LIMIT: u64 = 4 << 30;
/// A failure may have come from the machine and not the module, so it is tried again after this many milliseconds.
const FAILURE_LIFE: u64 = 600_000;

/// The name of a module's compiled code in the cache.
pub fn code_name(sandbox: &Sandbox, sha256: &str) -> String {
    format!("{sha256}-{:016x}", sandbox.fingerprint())
}

pub fn recent_failure(cache: &Cache, sha256: &str) -> Option<Failure> {
    let (time, failure): (u64, Failure) = cache.get(Shelf::Notes, &format!("{sha256}.failed"))?;
    (clock::now().abs_diff(time) < FAILURE_LIFE).then_some(failure)
}

fn note_failure(cache: &Cache, sha256: &str, failure: &Failure) -> io::Result<()> {
    cache.put(Shelf::Notes, &format!("{sha256}.failed"), &(clock::now(), failure))
}

/// `lock` becomes the worker's standard input, so that the module stays locked for exactly as long as it lives.
pub fn start(cache: &Cache, sha256: &str, bytes: &[u8], lock: File) -> io::Result<Child> {
    disk::publish(&cache.path(Shelf::Sources, sha256)?, bytes, disk::PRIVATE)?;
    let mut command = Command::new(env::current_exe()?);
    command
        .arg(WORKER_COMMAND)
        .args(&cache.root)
        .arg(sha256)
        .current_dir(Path::new("/"))
        .process_group(0);
    command
        .env_clear()
        .envs(env::var_os(LIMIT_VARIABLE).map(|limit| (LIMIT_VARIABLE, limit)));
    command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// The worker's whole life. Gives its exit code.
pub fn work(root: PathBuf, sha256: &str) -> u8 {
    // SAFETY: nothing in this process has opened a file yet. What the agent left open must not be held.
    unsafe { (3..1024).for_each(|fd| _ = libc::close(fd)) };
    let ceiling = getrlimit(Resource::Data)
        .current
        .map_or(MEMORY_LIMIT, |limit| limit.min(MEMORY_LIMIT));
    _ = setrlimit(
        Resource::Data,
        Rlimit {
            current: Some(ceiling),
            maximum: Some(ceiling),
        },
    );
    let cache = Cache { root: Some(root) };
    let stored = match compile(&cache, sha256) {
        Ok(stored) => stored,
        Err(failure) => note_failure(&cache, sha256, &failure),
    };
    let limit = env::var(LIMIT_VARIABLE)
        .ok()
        .and_then(|limit| limit.parse().ok())
        .unwrap_or(ByteSize::gib(1));
    cache.trim(limit.0);
    if stored.is_ok() { 0 } else { UNWRITABLE }
}

fn compile(cache: &Cache, sha256: &str) -> Result<io::Result<()>, Failure> {
    let sandbox = Sandbox::new()?;
    let Ok(bytes) = Module::known(sha256, None).bytes(cache) else {
        return Ok(Err(io::ErrorKind::NotFound.into()));
    };
    // One at a time, but a Rust guest never queues behind a Python one.
    let lane = cache.lock_file(if bytes.len() as u64 > disk::MIB {
        "large"
    } else {
        "small"
    });
    _ = lane.as_ref().map(File::lock);
    let (timed, digest) = (
        Cache {
            root: cache.root.clone(),
        },
        sha256.to_owned(),
    );
    _ = thread::Builder::new().spawn(move || {
        thread::sleep(TIME_LIMIT);
        _ = note_failure(
            &timed,
            &digest,
            &Failure::new(Cause::Load, "cannot be compiled within ten minutes"),
        );
        std::process::exit(0);
    });
    let code = sandbox.compilation(bytes)()?;
    Ok(cache.put_sealed(Shelf::Code, &code_name(&sandbox, sha256), code))
}
