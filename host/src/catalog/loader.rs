//! Turns a module into a guest that can run: from the cache, after having it compiled if need be.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::TryLockError;
use std::process::{Child, ExitStatus};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::cache::{Cache, Section};
use super::{Module, compiler};
use crate::model::{Cause, Failure};
use crate::sandbox::{self, Description, Guest, Limits, Sandbox};
use crate::util::digest;

const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub struct Loader {
    pub cache: Cache,
    /// Started at first use, which a call that no policy asks for never reaches.
    sandbox: OnceCell<Result<Sandbox, Failure>>,
    /// By their modules' digests.
    guests: RefCell<HashMap<String, Guest>>,
    /// What this process compiles itself, by digest, so that policies which share a module share that work.
    compiled_here: RefCell<HashMap<String, Rc<tokio::sync::OnceCell<Guest>>>>,
    had_to_compile: Cell<bool>,
}

/// What to do about a module whose code is not in the cache.
enum Step {
    /// A worker is at it: ours, or another call's.
    Wait,
    Started(Child),
    /// The cache cannot be written, or no process can be started.
    CompileHere,
}

impl Loader {
    pub fn new(cache: Cache) -> Self {
        Self {
            cache,
            sandbox: OnceCell::new(),
            guests: RefCell::default(),
            compiled_here: RefCell::default(),
            had_to_compile: Cell::new(false),
        }
    }

    /// Whether this call has met a module that was not compiled yet.
    pub fn had_to_compile(&self) -> bool {
        self.had_to_compile.get()
    }

    /// Whether [`Self::guest`] would answer at once, if only with a failure.
    pub fn is_ready(&self, module: &Module) -> bool {
        let guest = self.sandbox().and_then(|sandbox| self.ready_guest(sandbox, module));
        !matches!(guest, Ok(None))
    }

    /// Waits until `until` for the module to be compiled. A worker goes on compiling after that.
    pub async fn guest(&self, module: &Module, until: Instant) -> Result<Guest, Failure> {
        let sandbox = self.sandbox()?;
        let mut worker: Option<Child> = None;
        loop {
            // Before the cache is looked at, or a worker that ends in between would seem to have left nothing.
            let worker_status = worker.as_mut().and_then(|worker| worker.try_wait().ok()?);
            if let Some(guest) = self.ready_guest(sandbox, module)? {
                return Ok(guest);
            }
            let step = match worker_status {
                Some(status) => after_worker_left_nothing(status)?,
                None if worker.is_some() => Step::Wait,
                None => self.start_worker(sandbox, module)?,
            };
            self.had_to_compile.set(true);
            match step {
                Step::Wait => {}
                Step::Started(child) => worker = Some(child),
                Step::CompileHere => return self.compile_here(sandbox, module, until).await,
            }
            if Instant::now() >= until {
                return Err(still_compiling());
            }
            tokio::time::sleep_until(until.min(Instant::now() + POLL_INTERVAL).into()).await;
        }
    }

    /// What the guest says of itself with these settings, or why it rejects them.
    pub async fn describe(
        &self,
        module: &Module,
        settings: &str,
        limits: Limits,
        until: Instant,
    ) -> Result<Result<Description, String>, Failure> {
        // Limits that are tight for a call should show there, and not as a policy that cannot be loaded.
        let limits = limits.at_least(Limits::default());
        let key = digest::key(&[
            module.sha256.as_bytes(),
            settings.as_bytes(),
            &limits.fuel.get().to_le_bytes(),
            &limits.memory.to_le_bytes(),
        ]);
        if let Some(described) = self.cache.get(Section::Facts, &key) {
            return Ok(described);
        }
        if let Some(failure) = compiler::recent_failure(&self.cache, &module.sha256) {
            return Err(failure);
        }
        let guest = self.guest(module, until).await?;
        let described = guest.describe(settings, limits, until).await?;
        self.cache.put(Section::Facts, &key, &described).ok();
        Ok(described)
    }

    fn sandbox(&self) -> Result<&Sandbox, Failure> {
        self.sandbox.get_or_init(Sandbox::new).as_ref().map_err(Failure::clone)
    }

    /// `None` if the module is still to be compiled.
    fn ready_guest(&self, sandbox: &Sandbox, module: &Module) -> Result<Option<Guest>, Failure> {
        if let Some(guest) = self.guests.borrow().get(&module.sha256) {
            return Ok(Some(guest.clone()));
        }
        if let Some(path) = self.cache.verified_code(&compiler::code_name(sandbox, &module.sha256)) {
            // SAFETY: the checksum shows that a worker wrote this file, in a folder that only this user can write to,
            // and entries are replaced only by rename.
            let guest = unsafe { sandbox.load_file(&path) }?;
            return Ok(Some(self.keep(module, guest)));
        }
        match compiler::recent_failure(&self.cache, &module.sha256) {
            Some(failure) => Err(failure),
            None => Ok(None),
        }
    }

    /// Of all the calls that need a module, the one that gets its lock starts the worker.
    fn start_worker(&self, sandbox: &Sandbox, module: &Module) -> Result<Step, Failure> {
        let name = compiler::code_name(sandbox, &module.sha256);
        let Ok(lock) = self.cache.lock_file(&name) else {
            return Ok(Step::CompileHere);
        };
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(Step::Wait),
            Err(TryLockError::Error(_)) => return Ok(Step::CompileHere),
        }
        // Another call's worker may have finished just now.
        if self.cache.verified_code(&name).is_some() {
            return Ok(Step::Wait);
        }
        let bytes = module.bytes(&self.cache)?;
        sandbox::check_sections(&bytes)?;
        match compiler::start_worker(&self.cache, &module.sha256, &bytes, lock) {
            Ok(child) => Ok(Step::Started(child)),
            Err(_) => Ok(Step::CompileHere),
        }
    }

    async fn compile_here(&self, sandbox: &Sandbox, module: &Module, until: Instant) -> Result<Guest, Failure> {
        let shared = Rc::clone(
            self.compiled_here
                .borrow_mut()
                .entry(module.sha256.clone())
                .or_default(),
        );
        let compiling = shared.get_or_try_init(|| async { sandbox.compile_and_load(module.bytes(&self.cache)?).await });
        let guest = tokio::time::timeout_at(until.into(), compiling)
            .await
            .map_err(|_| not_compiled_here())??;
        Ok(self.keep(module, guest.clone()))
    }

    fn keep(&self, module: &Module, guest: Guest) -> Guest {
        self.guests.borrow_mut().insert(module.sha256.clone(), guest.clone());
        guest
    }
}

fn after_worker_left_nothing(status: ExitStatus) -> Result<Step, Failure> {
    if status.success() || status.code() == Some(compiler::CACHE_UNUSABLE.into()) {
        return Ok(Step::CompileHere);
    }
    Err(Failure::new(
        Cause::Load,
        format!("cannot be compiled: the compiler ended with {status}"),
    ))
}

fn still_compiling() -> Failure {
    Failure::new(
        Cause::Compile,
        "is still being compiled, and will run once that is done",
    )
}

/// The work ends with this process, so the next call fares no better.
fn not_compiled_here() -> Failure {
    Failure::new(
        Cause::Compile,
        "was not compiled in time, and cannot be compiled for later calls: wasmhook cannot write to its cache, or \
         cannot start a process. Set XDG_CACHE_HOME to a folder that it can write to",
    )
}
