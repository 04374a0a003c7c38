//! Memory and time, as wasmtime asks about them.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use wasmtime::{CallHook, CallHookHandler, ResourceLimiter, Result, StoreContextMut};

use super::imports::Host;
use crate::model::{Cause, Failure};

const SLICE: Duration = Duration::from_millis(2);

/// One budget for all of a guest's memories and tables.
pub struct Memory {
    pub limit: u64,
    pub used: u64,
}

impl Memory {
    /// An error and not a refusal, so that the guest cannot turn it into some other failure or a pass.
    fn take(&mut self, bytes: usize) -> Result<bool> {
        let wanted = self.used.saturating_add(bytes as u64);
        if wanted > self.limit {
            return Err(Failure::new(
                Cause::Memory,
                format!("passed its memory limit of {}", ByteSize(self.limit)),
            )
            .into());
        }
        self.used = wanted;
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.take(desired.saturating_sub(current))
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(Failure::new(Cause::Memory, format!("cannot get more memory: {error}")).into())
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.take(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        1000
    }

    fn tables(&self) -> usize {
        100
    }

    fn memories(&self) -> usize {
        8
    }
}

/// Host calls burn no fuel, so a guest that loops over costly ones would never reach a yield point.
pub struct TimeSlices;

#[async_trait::async_trait]
impl CallHookHandler<Host> for TimeSlices {
    async fn handle_call_event(&self, mut store: StoreContextMut<'_, Host>, hook: CallHook) -> Result<()> {
        if matches!(hook, CallHook::ReturningFromHost) && store.data().slice_start.elapsed() > SLICE {
            tokio::task::yield_now().await;
            store.data_mut().slice_start = Instant::now();
        }
        Ok(())
    }
}
