//! Compiling and loading guests.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use super::imports::Host;
use super::policy::Policy;
use crate::model::{Cause, Failure};

pub struct Sandbox {
    engine: Engine,
    /// Without and with WASI, which few guests need and which costs a fifth of a millisecond to link.
    linkers: [OnceCell<Linker<Host>>; 2],
}

/// A compiled guest whose imports the host can satisfy.
#[derive(Clone)]
pub struct Guest {
    pub(super) linked: InstancePre<Host>,
}

pub(super) fn unloadable(error: impl std::fmt::Display) -> Failure {
    let cause = format!("{error:#}");
    Failure::new(
        Cause::Load,
        format!("cannot be loaded: {}", crate::util::text::cut_chars(&cause, 600)),
    )
}

/// Finds a file that is not WebAssembly, or is cut short, without compiling it.
pub fn check_sections(bytes: &[u8]) -> Result<(), Failure> {
    if !bytes.starts_with(b"\0asm") {
        return Err(unloadable("it is not a WebAssembly file"));
    }
    let broken = |error: wasmparser::BinaryReaderError| unloadable(format!("it is cut short or damaged: {error}"));
    wasmparser::Parser::new(0)
        .parse_all(bytes)
        .try_for_each(|section| section.map(drop))
        .map_err(broken)
}

impl Sandbox {
    pub fn new() -> Result<Self, Failure> {
        let mut config = Config::new();
        config
            .consume_fuel(true)
            .wasm_backtrace_details(WasmBacktraceDetails::Disable);
        // None is used, and all make each compiled file larger and slower to load.
        config
            .native_unwind_info(false)
            .generate_address_map(false)
            .debug_symbols(false);
        // Host calls run on what the guest leaves of this, and the SQL parser recurses.
        config.async_stack_size(8 << 20);
        if crate::os::process::address_space_is_limited() {
            config
                .memory_reservation(0)
                .memory_guard_size(64 << 10)
                .memory_reservation_for_growth(16 << 20);
            config.parallel_compilation(false);
        }
        Ok(Self {
            engine: Engine::new(&config).map_err(unloadable)?,
            linkers: Default::default(),
        })
    }

    /// Differs between engines that cannot run each other's compiled code.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut hasher);
        hasher.finish()
    }

    pub fn compile(&self, bytes: &[u8]) -> Result<Vec<u8>, Failure> {
        compile(&self.engine, bytes)
    }

    /// # Safety
    /// The file must be the output of [`Self::compile`], and must not be changed in place.
    pub unsafe fn load_file(&self, path: &Path) -> Result<Component, Failure> {
        // SAFETY: passed on to the caller.
        unsafe { Component::deserialize_file(&self.engine, path) }.map_err(unloadable)
    }

    /// For when the cache cannot be written.
    pub async fn compile_here(&self, bytes: Vec<u8>) -> Result<Component, Failure> {
        let engine = self.engine.clone();
        let compiled = tokio::task::spawn_blocking(move || compile(&engine, &bytes))
            .await
            .map_err(unloadable)??;
        // SAFETY: this engine has just made these bytes.
        unsafe { Component::deserialize(&self.engine, compiled) }.map_err(unloadable)
    }

    pub fn link(&self, component: &Component) -> Result<Guest, Failure> {
        let uses_wasi = component
            .component_type()
            .imports(&self.engine)
            .any(|(name, _)| name.starts_with("wasi:"));
        let cell = &self.linkers[usize::from(uses_wasi)];
        let linker = match cell.get() {
            Some(linker) => linker,
            None => {
                let mut linker = Linker::new(&self.engine);
                Policy::add_to_linker::<_, HasSelf<_>>(&mut linker, |host| host).map_err(unloadable)?;
                if uses_wasi {
                    wasmtime_wasi::p2::add_to_linker_async(&mut linker).map_err(unloadable)?;
                }
                cell.get_or_init(|| linker)
            }
        };
        Ok(Guest {
            linked: linker.instantiate_pre(component).map_err(unloadable)?,
        })
    }
}

fn compile(engine: &Engine, bytes: &[u8]) -> Result<Vec<u8>, Failure> {
    engine.precompile_component(&as_component(bytes)?).map_err(unloadable)
}

/// Wraps the core module that cargo leaves, by the metadata that wit-bindgen put in it.
fn as_component(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Failure> {
    if !wasmparser::Parser::is_core_wasm(bytes) {
        return Ok(bytes.into());
    }
    let encoder = wit_component::ComponentEncoder::default().module(bytes);
    encoder
        .and_then(|encoder| encoder.validate(true).encode())
        .map(Cow::Owned)
        .map_err(unloadable)
}
