//! Compiling and loading guests.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine, WasmBacktraceDetails};

use super::guest::{Guest, unloadable};
use super::imports::{self, HostState};
use crate::model::Failure;
use crate::os;
use crate::util::disk;

pub struct Sandbox {
    engine: Engine,
    /// Two, since few guests need WASI and it costs a fifth of a millisecond to link.
    linker: OnceCell<Linker<HostState>>,
    linker_with_wasi: OnceCell<Linker<HostState>>,
}

/// Finds a file that is not WebAssembly, or is cut short, without compiling it.
pub fn check_sections(bytes: &[u8]) -> Result<(), Failure> {
    if !bytes.starts_with(b"\0asm") {
        return Err(unloadable("it is not a WebAssembly file"));
    }
    for section in wasmparser::Parser::new(0).parse_all(bytes) {
        section.map_err(|error| unloadable(format!("it is cut short or damaged: {error}")))?;
    }
    Ok(())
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
        // Signals take no thread, and reach the watchdog when a fault is not a guest's.
        config.macos_use_mach_ports(false);
        // Host calls run on what the guest leaves of this, and the SQL parser recurses.
        config.async_stack_size(8 << 20);
        // By default, each memory reserves more than 4 GiB of addresses.
        if os::process::address_space_is_limited() {
            config
                .memory_reservation(0)
                .memory_guard_size(64 << 10)
                .memory_reservation_for_growth(16 << 20);
            config.parallel_compilation(false);
        }
        let engine = Engine::new(&config).map_err(unloadable)?;
        Ok(Self {
            engine,
            linker: OnceCell::new(),
            linker_with_wasi: OnceCell::new(),
        })
    }

    /// Differs between engines that cannot run each other's compiled code.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut hasher);
        hasher.finish()
    }

    /// Gives a module's native code, to be stored.
    pub fn compile(&self, bytes: &[u8]) -> Result<Vec<u8>, Failure> {
        compile(&self.engine, bytes)
    }

    /// Maps the file, or reads it into memory where code may not run from a file, as on a `noexec` mount.
    ///
    /// # Safety
    /// The file must hold the output of [`Self::compile`], and must not be changed in place.
    pub unsafe fn load_file(&self, path: &Path) -> Result<Guest, Failure> {
        // SAFETY: passed on to the caller.
        if let Ok(component) = unsafe { Component::deserialize_file(&self.engine, path) } {
            return self.link(&component).map_err(unloadable);
        }
        let code = std::fs::read(path).map_err(|error| unloadable(disk::naming(path, &error)))?;
        // SAFETY: passed on to the caller.
        unsafe { self.load_bytes(&code) }
    }

    /// Compiles on another thread of this process, for when the cache cannot be used.
    pub async fn compile_and_load(&self, bytes: Vec<u8>) -> Result<Guest, Failure> {
        check_sections(&bytes)?;
        let engine = self.engine.clone();
        let code = tokio::task::spawn_blocking(move || compile(&engine, &bytes))
            .await
            .map_err(unloadable)??;
        // SAFETY: this engine has just made these bytes.
        unsafe { self.load_bytes(&code) }
    }

    /// # Safety
    /// `code` must be the output of [`Self::compile`].
    unsafe fn load_bytes(&self, code: &[u8]) -> Result<Guest, Failure> {
        // SAFETY: passed on to the caller.
        let component = unsafe { Component::deserialize(&self.engine, code) }.map_err(unloadable)?;
        self.link(&component).map_err(unloadable)
    }

    fn link(&self, component: &Component) -> wasmtime::Result<Guest> {
        let uses_wasi = component
            .component_type()
            .imports(&self.engine)
            .any(|(name, _)| name.starts_with("wasi:"));
        let cell = if uses_wasi {
            &self.linker_with_wasi
        } else {
            &self.linker
        };
        let linker = match cell.get() {
            Some(linker) => linker,
            None => {
                let mut linker = Linker::new(&self.engine);
                imports::link(&mut linker)?;
                if uses_wasi {
                    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
                }
                cell.get_or_init(|| linker)
            }
        };
        Ok(Guest {
            linked: linker.instantiate_pre(component)?,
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
    let encoder = wit_component::ComponentEncoder::default()
        .module(bytes)
        .map_err(unloadable)?;
    Ok(encoder.validate(true).encode().map_err(unloadable)?.into())
}
