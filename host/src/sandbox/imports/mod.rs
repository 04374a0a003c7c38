//! The host's side of the WIT interfaces that need no grant. The others are services.

mod audit;
mod hook;
mod reply;
mod setup;
mod shell;

use std::time::Instant;

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub use shell::{ParserChannel, ShellRequest};

use super::Description;
use super::limits::MemoryBudget;
use super::log::Log;
use crate::model::{EventName, PolicyOutput};
use crate::services::{self, Services};
use crate::wit;

/// Everything that one instance can reach.
pub struct HostState {
    pub services: Services,
    /// The event that the policy's trigger names. `None` outside `evaluate`.
    asked_as: Option<EventName>,
    /// What the guest has said so far, in `describe` and in `evaluate`.
    pub description: Description,
    pub output: PolicyOutput,
    /// The reason that stands if the guest fails from now on.
    pub held_denial: Option<String>,
    /// `None` outside `evaluate`.
    pub shell: Option<ParserChannel>,
    pub log: Log,
    pub memory: MemoryBudget,
    pub slice_start: Instant,
    /// Made at first use.
    wasi: Option<Wasi>,
}

struct Wasi {
    context: WasiCtx,
    table: ResourceTable,
}

impl HostState {
    pub fn new(services: Services, asked_as: Option<EventName>) -> Self {
        Self {
            services,
            asked_as,
            description: Description::default(),
            output: PolicyOutput::default(),
            held_denial: None,
            shell: None,
            log: Log::default(),
            memory: MemoryBudget::default(),
            slice_start: Instant::now(),
            wasi: None,
        }
    }
}

/// Adds every interface of ours.
pub fn link(linker: &mut Linker<HostState>) -> wasmtime::Result<()> {
    wit::hook::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    wit::setup::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    wit::reply::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    wit::audit::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    wit::shell::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
    services::link_all(linker, |state| &mut state.services)
}

impl WasiView for HostState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let wasi = self.wasi.get_or_insert_with(|| Wasi::new(&self.log));
        WasiCtxView {
            ctx: &mut wasi.context,
            table: &mut wasi.table,
        }
    }
}

impl Wasi {
    /// No files, environment or network. What the guest prints goes to its log.
    fn new(log: &Log) -> Self {
        let context = WasiCtx::builder()
            .stdout(log.clone())
            .stderr(log.clone())
            .max_random_size(1 << 20)
            .allow_tcp(false)
            .allow_udp(false)
            .allow_ip_name_lookup(false)
            .build();
        let mut table = ResourceTable::new();
        table.set_max_capacity(10_000);
        Self { context, table }
    }
}
