//! One call into a fresh instance, inside its limits.

use std::time::{Duration, Instant};

use wasmtime::component::Resource;
use wasmtime::{Store, Trap};

use super::engine::{Guest, unloadable};
use super::gate::GatePre;
use super::gate::exports::wasmhook::policy::judge;
use super::imports::Host;
use super::limits::TimeSlices;
use super::policy::PolicyPre;
use super::policy::wasmhook::policy::hook;
use crate::config::Limits;
use crate::model::{Branch, Cause, Description, Failure, PolicyOutput, Usage, Verdict};
use crate::services::Services;
use crate::util::text::{TEXT_LIMIT, cut_bytes};

/// About a quarter of a millisecond, after which the other policies and the timers have their turn.
const FUEL_SLICE: u64 = 1_000_000;

pub struct Finished<T> {
    pub result: Result<T, Failure>,
    pub usage: Usage,
    pub services: Services,
}

impl Guest {
    /// The inner error is the guest's own, about its settings.
    pub async fn describe(
        &self,
        settings: &str,
        limits: Limits,
        deadline: Instant,
    ) -> Result<Result<Description, String>, Failure> {
        let policy = PolicyPre::new(self.linked.clone())
            .map_err(|error| unloadable(format!("it is not a policy: {error:#}")))?;
        let call = async |store: &mut Store<Host>| {
            let accepted = policy
                .instantiate_async(&mut *store)
                .await?
                .wasmhook_policy_guest()
                .call_describe(&mut *store, settings)
                .await?;
            Ok(accepted
                .map(|()| std::mem::take(&mut store.data_mut().description))
                .map_err(cut))
        };
        self.run(Services::none(), "", limits, deadline, call).await.result
    }

    /// `event_name` is the name that the guest asked for the event under.
    pub async fn evaluate(
        &self,
        services: Services,
        event_name: &str,
        settings: &str,
        limits: Limits,
        deadline: Instant,
    ) -> Finished<PolicyOutput> {
        let call = async |store: &mut Store<Host>| {
            let policy = PolicyPre::new(self.linked.clone())?
                .instantiate_async(&mut *store)
                .await?;
            let returned = policy
                .wasmhook_policy_guest()
                .call_evaluate(&mut *store, Resource::new_own(0), settings)
                .await?;
            let host = store.data_mut();
            let verdict = match returned.map_err(|message| Failure::new(Cause::Error, cut(message)))? {
                hook::Verdict::Pass => Verdict::Pass,
                hook::Verdict::Approve(_) if !host.services.grants.approve => {
                    return Err(Failure::new(Cause::Error, "approved the call without the `approve` grant").into());
                }
                hook::Verdict::Approve(reason) => Verdict::Approve(cut(reason)),
                hook::Verdict::Ask(reason) => Verdict::Ask(cut(reason)),
                hook::Verdict::Deny(reason) => Verdict::Deny(cut(reason)),
            };
            Ok(PolicyOutput {
                verdict,
                ..std::mem::take(&mut host.output)
            })
        };
        self.run(services, event_name, limits, deadline, call).await
    }

    pub async fn classify(&self, callback_result: &str, deadline: Instant) -> Finished<Branch> {
        let call = async |store: &mut Store<Host>| {
            let gate = GatePre::new(self.linked.clone())
                .map_err(|error| unloadable(format!("it is not a gate: {error:#}")))?;
            let gate = gate.instantiate_async(&mut *store).await?;
            Ok(
                match gate
                    .wasmhook_policy_judge()
                    .call_classify(store, callback_result)
                    .await?
                {
                    judge::Branch::Schema => Branch::Schema,
                    judge::Branch::NotBlockMode => Branch::NotBlockMode,
                    judge::Branch::TimeoutBlock => Branch::TimeoutBlock,
                    judge::Branch::Allow => Branch::Allow,
                    judge::Branch::Block => Branch::Block,
                },
            )
        };
        self.run(Services::none(), "", Limits::default(), deadline, call).await
    }

    async fn run<T>(
        &self,
        mut services: Services,
        event_name: &str,
        limits: Limits,
        deadline: Instant,
        call: impl AsyncFnOnce(&mut Store<Host>) -> wasmtime::Result<T>,
    ) -> Finished<T> {
        let started = Instant::now();
        let allowed = limits.timeout.min(deadline.saturating_duration_since(started));
        services.deadline = started + allowed;
        let mut store = Store::new(self.linked.engine(), Host::new(services, event_name, limits.memory));
        store.limiter(|host| &mut host.memory);
        store.call_hook_async(TimeSlices);
        let armed = async {
            store.set_fuel(limits.fuel.get())?;
            store.fuel_async_yield_interval(Some(FUEL_SLICE))?;
            call(&mut store).await
        };
        let result = tokio::time::timeout(allowed, armed).await;
        let fuel = limits.fuel.get() - store.get_fuel().unwrap_or(0);
        let host = store.into_data();
        let usage = Usage {
            fuel,
            memory: host.memory.used,
            log: host.log.text(),
        };
        let result = match result {
            // wasmtime looks at the fuel only in loops and calls, so a short guest can overdraw it.
            Ok(Ok(_)) if fuel == limits.fuel.get() => Err(failure(Trap::OutOfFuel.into(), limits, "")),
            Ok(result) => result.map_err(|error| failure(error, limits, &usage.log)),
            Err(_) => Err(timed_out(allowed, limits)),
        };
        Finished {
            result,
            usage,
            services: host.services,
        }
    }
}

fn cut(text: String) -> String {
    if text.len() > TEXT_LIMIT {
        cut_bytes(&text, TEXT_LIMIT).into()
    } else {
        text
    }
}

fn timed_out(allowed: Duration, limits: Limits) -> Failure {
    let message = match allowed == limits.timeout {
        true => format!("timed out after {}", humantime::format_duration(allowed)),
        false => format!(
            "timed out after {} ms, which was its share of the call's deadline",
            allowed.as_millis()
        ),
    };
    Failure::new(Cause::Timeout, message)
}

fn failure(error: wasmtime::Error, limits: Limits, log: &str) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    let cause = match (
        error.downcast_ref::<Trap>(),
        error.downcast_ref::<wasmtime_wasi::I32Exit>(),
    ) {
        (Some(Trap::OutOfFuel), _) => {
            return Failure::new(Cause::Fuel, format!("ran out of fuel after {} units", limits.fuel));
        }
        (_, Some(exit)) => format!("exited with status {}", exit.0),
        _ => error.root_cause().to_string(),
    };
    // A panic's message is the last thing in the log.
    let tail = &log[log.ceil_char_boundary(log.len().saturating_sub(1000))..];
    Failure::new(
        Cause::Trap,
        if tail.is_empty() {
            cause
        } else {
            format!("{cause}; its log ends: {tail}")
        },
    )
}
