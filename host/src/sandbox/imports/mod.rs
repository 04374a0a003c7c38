//! The host's side of the WIT interfaces.

mod event;
mod lookups;
mod speech;

use std::time::Instant;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::limits::Memory;
use super::log::Log;
use crate::model::{Description, PolicyOutput};
use crate::services::Services;

/// Everything that one instance can reach.
pub struct Host {
    pub services: Services,
    event_name: String,
    pub description: Description,
    pub output: PolicyOutput,
    pub log: Log,
    pub memory: Memory,
    pub slice_start: Instant,
    wasi: Option<(WasiCtx, ResourceTable)>,
}

impl Host {
    pub fn new(services: Services, event_name: &str, memory_limit: u64) -> Self {
        Self {
            services,
            event_name: event_name.into(),
            description: Description::default(),
            output: PolicyOutput::default(),
            log: Log::default(),
            memory: Memory {
                limit: memory_limit,
                used: 0,
            },
            slice_start: Instant::now(),
            wasi: None,
        }
    }
}

impl WasiView for Host {
    /// No files, environment or network.
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = self.wasi.get_or_insert_with(|| {
            let mut builder = WasiCtx::builder();
            builder
                .stdout(self.log.clone())
                .stderr(self.log.clone())
                .max_random_size(1 << 20);
            let mut table = ResourceTable::new();
            table.set_max_capacity(10_000);
            (
                builder
                    .allow_tcp(false)
                    .allow_udp(false)
                    .allow_ip_name_lookup(false)
                    .build(),
                table,
            )
        });
        WasiCtxView { ctx, table }
    }
}
