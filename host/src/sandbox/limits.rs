//! A guest's limits, and what holds it to those on memory and time.

use std::num::NonZeroU64;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use serde::Deserialize;
use wasmtime::{CallHook, CallHookHandler, ResourceLimiter, Result, StoreContextMut};

use super::imports::HostState;
use crate::model::{Cause, Failure};
use crate::util::units::{read_duration, read_size};

const TIME_SLICE: Duration = Duration::from_millis(2);

/// A policy's `[limits]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// About one unit for each WebAssembly instruction.
    pub fuel: NonZeroU64,
    #[serde(deserialize_with = "read_duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "read_size")]
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: const { NonZeroU64::new(1_000_000_000).unwrap() },
            timeout: Duration::from_secs(2),
            memory: 128 << 20,
        }
    }
}

impl Limits {
    /// The looser of the two, for each limit.
    pub fn at_least(self, other: Self) -> Self {
        Self {
            fuel: self.fuel.max(other.fuel),
            timeout: self.timeout.max(other.timeout),
            memory: self.memory.max(other.memory),
        }
    }
}

/// One budget, in bytes, for all of a guest's memories and tables.
#[derive(Default)]
pub struct MemoryBudget {
    pub limit: u64,
    pub used: u64,
}

impl MemoryBudget {
    /// An error and not a refusal, so that the guest cannot turn it into some other failure or a pass.
    fn take(&mut self, bytes: usize) -> Result<bool> {
        let wanted = self.used.saturating_add(bytes as u64);
        if wanted > self.limit {
            let message = format!("passed its memory limit of {}", ByteSize(self.limit));
            return Err(Failure::new(Cause::Memory, message).into());
        }
        self.used = wanted;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryBudget {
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

/// Makes a guest yield now and then. Host calls burn no fuel, so one that loops over costly calls never would.
pub struct TimeSlices;

#[async_trait::async_trait]
impl CallHookHandler<HostState> for TimeSlices {
    async fn handle_call_event(&self, mut store: StoreContextMut<'_, HostState>, hook: CallHook) -> Result<()> {
        if matches!(hook, CallHook::ReturningFromHost) && store.data().slice_start.elapsed() > TIME_SLICE {
            tokio::task::yield_now().await;
            store.data_mut().slice_start = Instant::now();
        }
        Ok(())
    }
}
