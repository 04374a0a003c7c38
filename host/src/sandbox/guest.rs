//! One call into a fresh instance of a guest, inside its limits.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use wasmtime::component::{InstancePre, Resource};
use wasmtime::{Store, Trap};

use super::imports::{HostState, ParserChannel, ShellRequest};
use super::limits::TimeSlices;
use super::{Description, Limits};
use crate::model::{Branch, Cause, EventName, Failure, PolicyOutput, Usage, Verdict};
use crate::services::{Deadline, Services};
use crate::util::text::{TEXT_LIMIT, cut_bytes, cut_chars, last_bytes};
use crate::wit::{GatePre, PolicyPre, hook, judge, shell};

/// About a quarter of a millisecond, after which the other policies and the timers have their turn.
const FUEL_SLICE: u64 = 1_000_000;
/// How much of a guest's log goes into the message about its trap.
const LOG_TAIL: usize = 1000;

/// A compiled guest whose imports the host can satisfy.
#[derive(Clone)]
pub struct Guest {
    pub(super) linked: InstancePre<HostState>,
}

pub struct Finished<T> {
    pub result: Result<T, Failure>,
    pub usage: Usage,
    /// What the guest wants to stand if it fails.
    held: Option<PolicyOutput>,
    /// Given back, with their notes and their open connections.
    pub services: Services,
}

impl Guest {
    /// Asks a policy about itself. The inner error is the guest's own, about its settings.
    pub async fn describe(
        &self,
        settings: &str,
        limits: Limits,
        deadline: Instant,
    ) -> Result<Result<Description, String>, Failure> {
        let policy = PolicyPre::new(self.linked.clone());
        let policy = policy.map_err(|error| unloadable(format!("it is not a policy: {error:#}")))?;
        let call = async |store: &mut Store<HostState>| {
            let instance = policy.instantiate_async(&mut *store).await?;
            match instance
                .wasmhook_policy_guest()
                .call_describe(&mut *store, settings)
                .await?
            {
                Ok(()) => Ok(Ok(std::mem::take(&mut store.data_mut().description))),
                Err(problem) => Ok(Err(shortened(&problem))),
            }
        };
        self.run(HostState::new(Services::without_grants(), None), limits, deadline, call)
            .await
            .result
    }

    /// Has a policy judge the event that `services` holds. `asked_as` is the event that its trigger names.
    pub async fn evaluate(
        &self,
        services: Services,
        shell: ParserChannel,
        asked_as: &EventName,
        settings: &str,
        limits: Limits,
        deadline: Instant,
    ) -> Finished<PolicyOutput> {
        let call = async |store: &mut Store<HostState>| {
            let instance = PolicyPre::new(self.linked.clone())?
                .instantiate_async(&mut *store)
                .await?;
            // An instance sees only one event, so any handle will do. `imports/hook.rs` answers for it.
            let event = Resource::new_own(0);
            let returned = instance
                .wasmhook_policy_guest()
                .call_evaluate(&mut *store, event, settings)
                .await?;
            let state = store.data_mut();
            let verdict = read_verdict(returned, state.services.has_overrun)?;
            if verdict.is_approval() && !state.services.context().grants.approve {
                return Err(Failure::new(Cause::Error, "approved the call without the `approve` grant").into());
            }
            Ok(PolicyOutput {
                verdict,
                ..std::mem::take(&mut state.output)
            })
        };
        let mut state = HostState::new(services, Some(asked_as.clone()));
        state.shell = Some(shell);
        let mut finished = self.run(state, limits, deadline, call).await;
        if let Err(failure) = &finished.result
            && let Some(mut held) = finished.held.take()
        {
            held.notices.push(format!(
                "The denial stands, but the policy then failed ({}): {failure}",
                failure.cause
            ));
            finished.result = Ok(held);
        }
        finished
    }

    /// Has the shell parser read a line, with fuel and memory of its own but within the policy's time.
    pub async fn parse_shell(&self, request: &ShellRequest) -> Result<Result<shell::Script, String>, Failure> {
        let call = async |store: &mut Store<HostState>| {
            let instance = self.linked.instantiate_async(&mut *store).await?;
            let parse = instance.get_typed_func::<_, (Result<shell::Script, String>,)>(&mut *store, "parse")?;
            let folders = &request.folders;
            let [pattern, cwd, home, temp, project] = [
                &request.pattern,
                &folders.cwd,
                &folders.home,
                &folders.temp,
                &folders.project,
            ]
            .map(Option::as_deref);
            let arguments = (request.line.as_str(), pattern, cwd, home, temp, project);
            Ok(parse.call_async(store, arguments).await?.0)
        };
        let deadline = request.deadline.get();
        let limits = Limits {
            timeout: deadline.saturating_duration_since(Instant::now()),
            ..Limits::default()
        };
        let state = HostState::new(Services::without_grants(), None);
        self.run(state, limits, deadline, call).await.result
    }

    /// Has a failure gate rule on one callback result.
    pub async fn classify(&self, callback_result: &str, deadline: Instant) -> Finished<Branch> {
        let call = async |store: &mut Store<HostState>| {
            let gate = GatePre::new(self.linked.clone());
            let gate = gate.map_err(|error| unloadable(format!("it is not a gate: {error:#}")))?;
            let instance = gate.instantiate_async(&mut *store).await?;
            Ok(
                match instance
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
        self.run(
            HostState::new(Services::without_grants(), None),
            Limits::default(),
            deadline,
            call,
        )
        .await
    }

    /// Makes `call` on a new store, under every limit.
    async fn run<T>(
        &self,
        mut state: HostState,
        limits: Limits,
        deadline: Instant,
        call: impl AsyncFnOnce(&mut Store<HostState>) -> wasmtime::Result<T>,
    ) -> Finished<T> {
        let started = Instant::now();
        let time_allowed = limits.timeout.min(deadline.saturating_duration_since(started));
        let deadline = Deadline::new(started + limits.timeout, deadline);
        state.services.set_deadline(deadline.clone());
        state.memory.limit = limits.memory;
        let mut store = Store::new(self.linked.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.call_hook_async(TimeSlices);

        let call_with_fuel = async {
            store.set_fuel(limits.fuel.get())?;
            store.fuel_async_yield_interval(Some(FUEL_SLICE))?;
            call(&mut store).await
        };
        let ended = by_deadline(&deadline, call_with_fuel).await;

        let fuel_left = store.get_fuel().unwrap_or(0);
        let state = store.into_data();
        let usage = Usage {
            fuel: limits.fuel.get() - fuel_left,
            fuel_limit: limits.fuel.get(),
            memory: state.memory.used,
            log: state.log.text(),
        };
        let result = match ended {
            // wasmtime looks at the fuel only in loops and calls, so a short guest can overdraw it.
            Some(Ok(_)) if fuel_left == 0 => Err(out_of_fuel(limits)),
            Some(Ok(value)) => Ok(value),
            Some(Err(error)) => Err(to_failure(&error, limits, &usage.log)),
            None => Err(timed_out(time_allowed, limits)),
        };
        let held = state.held_denial.map(|reason| PolicyOutput {
            rule: state.output.rule,
            ..Verdict::Deny(reason).into()
        });
        Finished {
            result,
            usage,
            held,
            services: state.services,
        }
    }
}

/// As `tokio::time::timeout_at`, for a deadline that `work` may move.
async fn by_deadline<T>(deadline: &Deadline, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    let mut timer = pin!(tokio::time::sleep_until(deadline.get().into()));
    poll_fn(|task| {
        if let Poll::Ready(done) = work.as_mut().poll(task) {
            return Poll::Ready(Some(done));
        }
        let end = deadline.get().into();
        if timer.deadline() != end {
            timer.as_mut().reset(end);
        }
        // Work that uses up tokio's budget for a turn must not keep the timer from ringing.
        pin!(tokio::task::unconstrained(timer.as_mut()))
            .poll(task)
            .map(|()| None)
    })
    .await
}

pub(super) fn unloadable(error: impl std::fmt::Display) -> Failure {
    let cause = format!("{error:#}");
    Failure::new(Cause::Load, format!("cannot be loaded: {}", cut_chars(&cause, 600)))
}

fn read_verdict(returned: Result<hook::Verdict, String>, has_overrun: bool) -> Result<Verdict, Failure> {
    match returned {
        Ok(hook::Verdict::Pass) => Ok(Verdict::Pass),
        Ok(hook::Verdict::Approve(reason)) => Ok(Verdict::Approve(shortened(&reason))),
        Ok(hook::Verdict::Ask(reason)) => Ok(Verdict::Ask(shortened(&reason))),
        Ok(hook::Verdict::Deny(reason)) => Ok(Verdict::Deny(shortened(&reason))),
        Err(message) if has_overrun => Err(Failure::new(Cause::Timeout, shortened(&message))),
        Err(message) => Err(Failure::new(Cause::Error, shortened(&message))),
    }
}

fn shortened(text: &str) -> String {
    cut_bytes(text, TEXT_LIMIT).into()
}

fn out_of_fuel(limits: Limits) -> Failure {
    Failure::new(Cause::Fuel, format!("ran out of fuel after {} units", limits.fuel))
}

fn timed_out(time_allowed: Duration, limits: Limits) -> Failure {
    let message = if time_allowed == limits.timeout {
        format!("timed out after {}", humantime::format_duration(time_allowed))
    } else {
        format!(
            "timed out after {} ms, which was its share of the call's deadline",
            time_allowed.as_millis()
        )
    };
    Failure::new(Cause::Timeout, message)
}

fn to_failure(error: &wasmtime::Error, limits: Limits, log: &str) -> Failure {
    // One of our own, from an import or the memory limiter.
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    if error.downcast_ref::<Trap>() == Some(&Trap::OutOfFuel) {
        return out_of_fuel(limits);
    }
    let mut message = match error.downcast_ref::<wasmtime_wasi::I32Exit>() {
        Some(wasmtime_wasi::I32Exit(status)) => format!("exited with status {status}"),
        None => error.root_cause().to_string(),
    };
    // A panic's message is the last thing in the log.
    if !log.is_empty() {
        message += &format!("; its log ends: {}", last_bytes(log, LOG_TAIL));
    }
    Failure::new(Cause::Trap, message)
}
