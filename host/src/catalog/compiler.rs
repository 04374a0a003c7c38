//! The worker process that compiles one module into the cache, and outlives the call if it has to.

use std::fs::File;
use std::path::PathBuf;
use std::process::Child;
use std::time::Duration;
use std::{env, io, thread};

use bytesize::ByteSize;

use super::Module;
use super::cache::{Cache, Section};
use crate::model::{Cause, Failure};
use crate::os;
use crate::sandbox::Sandbox;
use crate::util::{clock, disk};

/// The hidden command that makes the binary a worker.
pub const WORKER_COMMAND: &str = "__compile";
/// The worker's exit code when it cannot use the cache.
pub const CACHE_UNUSABLE: u8 = 75;
const CACHE_LIMIT_VARIABLE: &str = "WASMHOOK_CACHE_LIMIT";
const TIME_LIMIT: Duration = Duration::from_secs(600);
const MEMORY_LIMIT: u64 = 4 << 30;
/// A failure may have come from the machine and not the module, so it is tried again after this long.
const FAILURE_LIFE_MS: u64 = 600_000;

/// The name of a module's compiled code in the cache.
pub fn code_name(sandbox: &Sandbox, sha256: &str) -> String {
    format!("{sha256}-{:016x}", sandbox.fingerprint())
}

pub fn recent_failure(cache: &Cache, sha256: &str) -> Option<Failure> {
    let (time, failure): (u64, Failure) = cache.get(Section::Facts, &format!("{sha256}.failed"))?;
    (clock::now().abs_diff(time) < FAILURE_LIFE_MS).then_some(failure)
}

fn store_failure(cache: &Cache, sha256: &str, failure: &Failure) -> io::Result<()> {
    cache.put(Section::Facts, &format!("{sha256}.failed"), &(clock::now(), failure))
}

/// `lock` becomes the worker's standard input, so that the module stays locked for exactly as long as it lives.
pub fn start_worker(cache: &Cache, sha256: &str, bytes: &[u8], lock: File) -> io::Result<Child> {
    disk::publish_private(&cache.path(Section::Modules, sha256)?, bytes)?;
    let mut command = os::process::worker(WORKER_COMMAND)?;
    command.args(&cache.root).arg(sha256).env_clear();
    if let Some(limit) = env::var_os(CACHE_LIMIT_VARIABLE) {
        command.env(CACHE_LIMIT_VARIABLE, limit);
    }
    os::process::start_in_new_group(&mut command);
    command.stdin(lock).spawn()
}

/// The worker's whole life. Gives its exit code.
pub fn run_worker(cache_root: PathBuf, sha256: &str) -> u8 {
    // SAFETY: nothing in this process has opened a file yet. What the agent left open must not be held.
    unsafe { os::process::close_inherited_files() };
    os::process::limit_memory(MEMORY_LIMIT);
    let cache = Cache::at(cache_root);
    let stored = compile_into(&cache, sha256);
    cache.trim(cache_limit().as_u64());
    if stored.is_ok() { 0 } else { CACHE_UNUSABLE }
}

/// Stores the compiled code, or else why there is none.
fn compile_into(cache: &Cache, sha256: &str) -> io::Result<()> {
    let sandbox = match Sandbox::new() {
        Ok(sandbox) => sandbox,
        Err(failure) => return store_failure(cache, sha256, &failure),
    };
    let module = Module::known(sha256, None);
    let bytes = module.bytes(cache).map_err(io::Error::other)?;
    // The built-in ones are few and small, and a first call waits for them all.
    let _turn = module
        .builtin_name()
        .is_none()
        .then(|| wait_for_turn(cache, bytes.len()));
    give_up_at_time_limit(cache.clone(), sha256.into());
    match sandbox.compile(&bytes) {
        Ok(code) => cache.put_bytes(Section::Code, &code_name(&sandbox, sha256), code),
        Err(failure) => store_failure(cache, sha256, &failure),
    }
}

/// Other workers compile one at a time, in two queues, so that a Rust guest never waits behind a Python one.
fn wait_for_turn(cache: &Cache, module_size: usize) -> Option<File> {
    let queue = if module_size as u64 > disk::MIB {
        "large"
    } else {
        "small"
    };
    let lock = cache.lock_file(queue).ok()?;
    lock.lock().ok()?;
    Some(lock)
}

fn give_up_at_time_limit(cache: Cache, sha256: String) {
    let timer = move || {
        thread::sleep(TIME_LIMIT);
        let failure = Failure::new(Cause::Load, "cannot be compiled within ten minutes");
        store_failure(&cache, &sha256, &failure).ok();
        std::process::exit(0);
    };
    // Where no thread can be started, compiling without a limit beats not compiling.
    thread::Builder::new().spawn(timer).ok();
}

fn cache_limit() -> ByteSize {
    let chosen = env::var(CACHE_LIMIT_VARIABLE).ok().and_then(|limit| limit.parse().ok());
    chosen.unwrap_or(ByteSize::gib(1))
}
