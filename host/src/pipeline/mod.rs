//! An event and a directory go in, and each policy's run comes out. `run`, `test`, `explain` and `replay` all use it.

mod gate;
mod timetable;

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::{join, join_all};

pub use gate::{classify, gate_failures};
pub use timetable::Timetable;

use crate::agents::Event;
use crate::agents::wire;
use crate::catalog::{Catalog, CompileWait, Drafts, Policy};
use crate::config::Draft;
use crate::desk::Leave;
use crate::model::{Cause, Exemption, Failure, Mode, Notice, Run};
use crate::sandbox::Limits;
use crate::services::{Backend, Environment, Services};

pub struct Pipeline<'a> {
    pub catalog: &'a Catalog,
    pub world: Arc<Environment>,
    pub timetable: Timetable,
    pub pauses: Vec<Leave>,
    /// Hears of each run as it ends, before the others have.
    pub on_run: &'a dyn Fn(&Run),
}

/// A run, with the services that it used: their connections are still open.
pub struct Judged {
    pub run: Run,
    pub limits: Limits,
    pub services: Option<Services>,
}

#[derive(Default)]
pub struct Judgement {
    /// In order of name.
    pub judged: Vec<Judged>,
    /// The rewriting policy and the input that the others judged.
    pub rewrite: Option<(String, String)>,
    pub notices: Vec<Notice>,
}

impl Judgement {
    /// The event for the other policies: the rewritten one only if that is what the agent would run.
    fn apply_rewrite(&mut self, rewriter: &str, event: &Arc<Event>) -> Arc<Event> {
        let run = self
            .judged
            .iter_mut()
            .map(|judged| &mut judged.run)
            .find(|run| run.name == rewriter && run.counts());
        let Some(output) = run.and_then(|run| run.outcome.as_mut().ok()) else {
            return event.clone();
        };
        match output.rewrite.as_ref().map(|input| input.get().to_owned()) {
            Some(input) if crate::decide::carries_rewrite(event.moment(), event.abilities(), &output.verdict) => {
                return wire::with_input(event, &self.rewrite.insert((rewriter.into(), input)).1).into();
            }
            // Another policy's approval must not carry an input that nobody has judged.
            Some(_) if event.abilities().rewrite => output.rewrite = None,
            _ => {}
        }
        event.clone()
    }
}

impl<'a> Pipeline<'a> {
    pub fn new(
        catalog: &'a Catalog,
        backend: Backend,
        traced: bool,
        offline: Option<String>,
        timetable: Timetable,
    ) -> Self {
        let world = Environment {
            dir: catalog.dir.clone(),
            databases: catalog.host.databases.clone(),
            offline_reason: offline,
            backend,
            keeps_lookups: traced,
        };
        Self {
            catalog,
            world: world.into(),
            timetable,
            pauses: Vec::new(),
            on_run: &|_| {},
        }
    }

    /// Runs one policy alone, as `test` and `replay` do.
    pub async fn judge_one(&self, policy: &Policy, event: Event) -> Option<Judged> {
        self.evaluate(policy, &event.into(), self.timetable.policies()).await
    }

    pub async fn judge(&self, drafts: &Drafts, event: &Arc<Event>) -> Judgement {
        let judgement = RefCell::new(Judgement::default());
        let wanted = drafts
            .policies
            .iter()
            .filter(|draft| !draft.parses || draft.config.mode != Mode::Off);
        let (rewriter, others): (Vec<_>, Vec<_>) =
            wanted.partition(|draft| Some(&draft.name) == drafts.rewriter.as_ref());
        let rewritten = async {
            let Some(draft) = rewriter.first() else {
                return event.clone();
            };
            self.take_part(draft, self.timetable.first_half(), async { event.clone() }, &judgement)
                .await;
            judgement.borrow_mut().apply_rewrite(&draft.name, event)
        }
        .shared();
        let patience = self.timetable.patience();
        let others = join_all(
            others
                .iter()
                .map(|draft| self.take_part(draft, patience, rewritten.clone(), &judgement)),
        );
        join(join(rewritten.clone(), others), self.warm_gate(event)).await;
        drop(rewritten);
        let mut judgement = judgement.take();
        judgement.judged.sort_by(|a, b| a.run.name.cmp(&b.run.name));
        gate_failures(
            self.catalog,
            judgement.judged.iter_mut().map(|judged| &mut judged.run),
            self.timetable.gate(),
        )
        .await;
        judgement
    }

    /// Compiles the gate beside the policies, since its own share of the deadline is too short for that.
    async fn warm_gate(&self, event: &Event) {
        if (self.catalog.loader.had_to_compile() || event.name == crate::model::EventName::SessionStart)
            && let Ok(gate) = self.catalog.gate()
        {
            _ = self
                .catalog
                .loader
                .guest(&gate, self.timetable.patience().with_fallback)
                .await;
        }
    }

    async fn take_part(
        &self,
        draft: &Draft,
        patience: CompileWait,
        event: impl Future<Output = Arc<Event>>,
        judgement: &RefCell<Judgement>,
    ) {
        let policy = self.catalog.load(draft, patience).await;
        let event = event.await;
        let judged = self.evaluate(&policy, &event, patience.without_fallback).await;
        judged.iter().for_each(|judged| (self.on_run)(&judged.run));
        if let Some(module) = policy
            .module
            .as_ref()
            .ok()
            .filter(|_| event.name == crate::model::EventName::SessionStart)
        {
            _ = self.catalog.loader.guest(module, patience.with_fallback).await;
        }
        let mut judgement = judgement.borrow_mut();
        if policy.config.mode == Mode::Enforce || draft.config.mode == Mode::Enforce {
            judgement.notices.extend(upkeep(draft, &policy));
        }
        judgement.judged.extend(judged);
    }

    /// Runs one policy, if it asks for the event. A failure has not been through the gate yet.
    async fn evaluate(&self, policy: &Policy, event: &Arc<Event>, until: Instant) -> Option<Judged> {
        let (event_name, config, started) = (policy.asks_for(event)?, &policy.config, Instant::now());
        let paused = !config.locked && config.mode == Mode::Enforce && Leave::any_covers(&self.pauses, &policy.name);
        let mode = if paused { Mode::Observe } else { config.mode };
        let guest = match (&policy.module, &event.fault) {
            (Err(mistake), _) if mistake.cause == Cause::Config => Err(mistake.clone()),
            (_, Some(fault)) => Err(Failure::new(Cause::Input, fault)),
            (Err(failure), _) => Err(failure.clone()),
            (Ok(module), None) => self.catalog.loader.guest(module, until).await,
        };
        let (outcome, usage, services) = match guest {
            Err(failure) => (Err(failure), None, None),
            Ok(guest) => {
                let services = Services::new(
                    crate::services::Context {
                        environment: self.world.clone(),
                        event: event.clone(),
                        policy: policy.name.clone(),
                        is_observing: mode != Mode::Enforce,
                        deadline: until,
                    },
                    config.grants.clone(),
                );
                let finished = guest
                    .evaluate(services, event_name, &config.settings_json(), config.limits, until)
                    .await;
                (finished.result, Some(finished.usage), Some(finished.services))
            }
        };
        let run = Run {
            locked: config.locked,
            exemption: paused.then_some(Exemption::Pause),
            duration: started.elapsed(),
            fuel_limit: usage.as_ref().map(|_| config.limits.fuel.get()),
            usage,
            notes: services
                .as_ref()
                .map(|services| services.notes.clone())
                .unwrap_or_default(),
            sha256: policy.module.as_ref().ok().map(|module| module.sha256.clone()),
            config_sha256: policy.config_sha256.clone(),
            stale: policy.stale.as_ref().map(Failure::to_string),
            ..Run::new(
                &policy.name,
                mode,
                config.on_failure.unwrap_or(self.catalog.host.on_failure),
                outcome,
            )
        };
        Some(Judged {
            run,
            limits: config.limits,
            services,
        })
    }
}

/// What the person should know about a policy's files, though it runs.
fn upkeep(draft: &Draft, policy: &Policy) -> impl Iterator<Item = Notice> {
    let name = &policy.name;
    let stale = policy.stale.iter().map(move |failure| {
        let text = format!("wasmhook: [{name}] runs its last good version, because {failure}");
        Notice::once(format!("{name} stale {}", failure.cause.into_str()), text)
    });
    stale.chain(draft.files.shadowed.iter().map(move |path| {
        let text = format!(
            "wasmhook: [{name}] ignores {}, since a newer file has the same name but for `_` and `-`.",
            path.display()
        );
        Notice::once(format!("{name} shadowed"), text)
    }))
}
