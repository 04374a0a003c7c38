//! Turns a module into a guest that can run, from the cache if it can.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::TryLockError;
use std::process::Child;
use std::time::{Duration, Instant};

use super::cache::{Cache, Section};
use super::{Module, compiler};
use crate::config::Limits;
use crate::model::{Cause, Description, Failure};
use crate::sandbox::{self, Guest, Sandbox};
use crate::util::digest;

const POLL: Duration = Duration::from_millis(10);

pub struct Store {
    pub cache: Cache,
    sandbox: OnceCell<Result<Sandbox, Failure>>,
    guests: RefCell<HashMap<String, Guest>>,
    /// This call has met a module that was not compiled yet.
    pub cold: Cell<bool>,
}

enum Step {
    Wait,
    Started(Child),
    /// The cache cannot be written, or no process can be started.
    CompileHere,
}

impl Store {
    pub fn new(cache: Cache) -> Self {
        Self {
            cache,
            sandbox: OnceCell::new(),
            guests: RefCell::default(),
            cold: Cell::new(false),
        }
    }

    /// Waits until `until` for the module to be compiled. The compiling goes on after that.
    pub async fn guest(&self, module: &Module, until: Instant) -> Result<Guest, Failure> {
        let sandbox = self
            .sandbox
            .get_or_init(Sandbox::new)
            .as_ref()
            .map_err(Failure::clone)?;
        let late = || {
            Failure::new(
                Cause::Compile,
                "is still being compiled, and will run once that is done",
            )
        };
        let mut worker: Option<Child> = None;
        let component = loop {
            if let Some(guest) = self.guests.borrow().get(&module.sha256) {
                return Ok(guest.clone());
            }
            // Before the cache is looked at, or a worker that ends in between would seem to have left nothing.
            let ended = worker.as_mut().and_then(|worker| worker.try_wait().ok()?);
            let name = compiler::code_name(sandbox, &module.sha256);
            if let Some(path) = self.cache.verified_code(&name) {
                // SAFETY: the checksum shows that a worker wrote this file, in a folder that only this user can
                // write to, and entries are replaced only by rename.
                break unsafe { sandbox.load_file(&path) }?;
            }
            if let Some(failure) = compiler::recent_failure(&self.cache, &module.sha256) {
                return Err(failure);
            }
            let step = match ended.map(|status| (status, status.code().map(|code| code as u8))) {
                Some((_, Some(0 | compiler::CACHE_UNUSABLE))) => Step::CompileHere,
                Some((status, _)) => {
                    return Err(Failure::new(
                        Cause::Load,
                        format!("cannot be compiled: the compiler ended with {status}"),
                    ));
                }
                None if worker.is_some() => Step::Wait,
                None => self.start(module, &name)?,
            };
            self.cold.set(true);
            match step {
                Step::Wait => {}
                Step::Started(child) => worker = Some(child),
                Step::CompileHere => {
                    let compiling = sandbox.compile_here(module.bytes(&self.cache)?);
                    break tokio::time::timeout_at(until.into(), compiling)
                        .await
                        .map_err(|_| late())??;
                }
            }
            if Instant::now() >= until {
                return Err(late());
            }
            tokio::time::sleep_until(until.min(Instant::now() + POLL).into()).await;
        };
        let guest = sandbox.link(&component)?;
        self.guests.borrow_mut().insert(module.sha256.clone(), guest.clone());
        Ok(guest)
    }

    fn start(&self, module: &Module, name: &str) -> Result<Step, Failure> {
        let Ok(lock) = self.cache.lock_file(name) else {
            return Ok(Step::CompileHere);
        };
        match lock.try_lock() {
            Ok(()) if self.cache.verified_code(name).is_none() => {}
            Ok(()) | Err(TryLockError::WouldBlock) => return Ok(Step::Wait),
            Err(TryLockError::Error(_)) => return Ok(Step::CompileHere),
        }
        let bytes = module.bytes(&self.cache)?;
        sandbox::check_sections(&bytes)?;
        Ok(compiler::start_worker(&self.cache, &module.sha256, &bytes, lock).map_or(Step::CompileHere, Step::Started))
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
        let default = Limits::default();
        let limits = Limits {
            fuel: limits.fuel.max(default.fuel),
            timeout: limits.timeout.max(default.timeout),
            memory: limits.memory.max(default.memory),
        };
        let (fuel, memory) = (limits.fuel.get().to_le_bytes(), limits.memory.to_le_bytes());
        let name = digest::key(&[module.sha256.as_bytes(), settings.as_bytes(), &fuel, &memory]);
        if let Some(described) = self.cache.get(Section::Notes, &name) {
            return Ok(described);
        }
        if let Some(failure) = compiler::recent_failure(&self.cache, &module.sha256) {
            return Err(failure);
        }
        let described = self
            .guest(module, until)
            .await?
            .describe(settings, limits, until)
            .await?;
        _ = self.cache.put(Section::Notes, &name, &described);
        Ok(described)
    }
}
