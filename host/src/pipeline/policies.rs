//! Loads and runs the policies that ask for an event. They take turns on one thread.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::{join, join_all, join3};
use tokio::sync::SetOnce;

use super::{Evaluation, Pipeline, gate};
use crate::agents::{Event, wire};
use crate::audit::Rewrite;
use crate::catalog::{CompileWait, Drafts, Policy};
use crate::config::Draft;
use crate::decide::carries_rewrite;
use crate::model::{Cause, EventName, Failure, Mode, Notice, PolicyOutput, Run, Verdict};
use crate::sandbox::{Guest, ParserChannel};
use crate::services::{Context, Deadline, Services};
use crate::state_folder::trusted::Permit;

pub struct PolicyRun {
    pub run: Run,
    /// `None` if no guest was started.
    pub services: Option<Services>,
}

/// What one policy adds to an evaluation.
#[derive(Default)]
struct Contribution {
    /// `None` if, once loaded, it did not ask for the event.
    ran: Option<PolicyRun>,
    notices: Vec<Notice>,
    /// Its name, and what kept it from loading as it stands.
    problem: Option<(String, String)>,
}

impl Pipeline<'_> {
    /// The runs are in order of name.
    pub async fn run_policies(&self, drafts: &Drafts, event: &Arc<Event>) -> Evaluation {
        let is_rewriter = |draft: &&Draft| drafts.rewriter.as_ref() == Some(&draft.name);
        let active = || drafts.policies.iter().filter(|draft| !draft.is_off());

        // At most one policy may rewrite the tool's input, and it goes first. The others load meanwhile, and wait
        // for the event that it leaves. With no rewriter, they get the agent's event at once.
        let event_for_others = SetOnce::new();
        let first = self.run_rewriter(active().find(is_rewriter), event, &event_for_others);
        let others = active().filter(|draft| !is_rewriter(draft));
        let others =
            join_all(others.map(|draft| self.load_and_run(draft, self.timetable.compile_wait(), &event_for_others)));
        // `warm_gate` must be polled last, when the others have found out whether the cache is cold.
        let (mut evaluation, others, ()) = join3(first, others, self.warm_gate(event)).await;

        for contribution in others {
            evaluation.add(contribution);
        }
        evaluation.runs.sort_by(|one, other| one.name.cmp(&other.name));
        gate::apply(self.catalog, &mut evaluation.runs, self.timetable.end_of_gate()).await;
        evaluation
    }

    /// Runs one policy alone, if it asks for the event, as `test` and `replay` do. The failure gate is not asked.
    pub async fn run_one(&self, policy: &Policy, event: Event) -> Option<PolicyRun> {
        self.run_policy(policy, &Arc::new(event), self.timetable.end_of_policies())
            .await
    }

    async fn run_rewriter(
        &self,
        draft: Option<&Draft>,
        event: &Arc<Event>,
        event_for_others: &SetOnce<Arc<Event>>,
    ) -> Evaluation {
        let mut evaluation = Evaluation::default();
        if let Some(draft) = draft {
            let original = SetOnce::from(Arc::clone(event));
            evaluation.add(
                self.load_and_run(draft, self.timetable.rewriter_compile_wait(), &original)
                    .await,
            );
            evaluation.rewrite = evaluation
                .runs
                .first()
                .and_then(|run| self.effective_rewrite(run, event));
        }
        let judged_event = match &evaluation.rewrite {
            Some(rewrite) => Arc::new(wire::with_input(event, &rewrite.input)),
            None => Arc::clone(event),
        };
        event_for_others.set(judged_event).ok();
        evaluation
    }

    /// A run's rewrite, only if that is what the agent would go on to use.
    fn effective_rewrite(&self, run: &Run, event: &Event) -> Option<Rewrite> {
        let output = run.output()?;
        let input = output.rewrite.as_ref()?;
        let is_enforced = self.waivers.effective_mode(&run.name, run.mode, run.locked) == Mode::Enforce;
        let verdict = if self.waivers.pauses_verdict(run) {
            &Verdict::Pass
        } else {
            &output.verdict
        };
        if !is_enforced || !carries_rewrite(event.moment(), event.abilities(), verdict) {
            return None;
        }
        Some(Rewrite {
            policy: run.name.clone(),
            input: input.get().into(),
        })
    }

    async fn load_and_run(&self, draft: &Draft, wait: CompileWait, event: &SetOnce<Arc<Event>>) -> Contribution {
        // The longer wait is all of this policy's share of the call, so its run must end by then too.
        let clock = &self.timetable.clock;
        let share = wait.without_fallback - clock.start_without_waits();
        let policy = self.catalog.load(draft, wait).await;
        let event = event.wait().await;
        let deadline = clock.start_without_waits() + share;
        let ran = self.run_policy(&policy, event, deadline).await;
        if let Some(ran) = &ran {
            (self.on_run)(&ran.run);
        }
        // A session starts by compiling every policy, so that its first tool call need not wait.
        if event.name == EventName::SessionStart
            && let Ok(module) = &policy.module
        {
            self.catalog.loader.guest(module, wait.with_fallback).await.ok();
        }
        Contribution {
            ran,
            notices: notices_about_files(draft, &policy),
            problem: policy
                .problem()
                .map(|problem| (policy.name.clone(), problem.to_string())),
        }
    }

    /// Compiles the gate beside the policies, since its own share of the deadline is too short for that.
    async fn warm_gate(&self, event: &Event) {
        let loader = &self.catalog.loader;
        if (loader.had_to_compile() || event.name == EventName::SessionStart)
            && let Ok(gate) = self.catalog.gate()
        {
            loader
                .guest(&gate, self.timetable.compile_wait().with_fallback)
                .await
                .ok();
        }
    }

    /// `None` if the policy does not ask for the event.
    async fn run_policy(&self, policy: &Policy, event: &Arc<Event>, deadline: Instant) -> Option<PolicyRun> {
        let asked_as = policy.asks_for(event)?;
        let config = &policy.config;
        let started = Instant::now();
        let run_with = |outcome| Run {
            locked: config.locked,
            stop_tries: config.stop_tries.unwrap_or(1),
            has_unknown_triggers: policy.description.is_none(),
            duration: started.elapsed(),
            sha256: policy.sha256().map(String::from),
            config_sha256: policy.config_sha256.clone(),
            stale: policy.stale.as_ref().map(Failure::to_string),
            ..Run::new(
                &policy.name,
                config.mode,
                config.on_failure(&self.catalog.host_config),
                outcome,
            )
        };
        let guest = match self.guest_for(policy, event, deadline).await {
            Ok(guest) => guest,
            Err(failure) => {
                return Some(PolicyRun {
                    run: run_with(Err(failure)),
                    services: None,
                });
            }
        };
        let context = Context {
            environment: Arc::clone(&self.environment),
            event: Arc::clone(event),
            policy: policy.name.clone(),
            is_observing: self.waivers.effective_mode(&policy.name, config.mode, config.locked) != Mode::Enforce,
            grants: self.consent.narrow(&policy.name, &config.grants),
            withheld: self.consent.withheld_grants(&policy.name, &config.grants),
            deadline: Deadline::at(deadline),
        };
        let settings = policy.settings_json(self.waivers.paused_rules_of(&policy.name, config.locked));
        let (shell, shell_requests) = ParserChannel::open();
        let evaluating = guest.evaluate(
            Services::new(context),
            shell,
            asked_as,
            &settings,
            config.limits,
            deadline,
        );
        let (mut finished, ()) = join(evaluating, self.serve_shell_requests(shell_requests)).await;
        if let Ok(output) = &mut finished.result
            && output.verdict.is_approval()
            && !self.consent.covers(&policy.name, &Permit::Approve)
        {
            output.verdict = Verdict::Pass;
        }
        let run = Run {
            usage: Some(finished.usage),
            notes: finished.services.notes.clone(),
            hidden: std::mem::take(&mut finished.services.hidden),
            ..run_with(limit_to_what_was_read(finished.result, policy, event))
        };
        Some(PolicyRun {
            run,
            services: Some(finished.services),
        })
    }

    /// The guest, or the first reason why it cannot judge this event.
    async fn guest_for(&self, policy: &Policy, event: &Event, deadline: Instant) -> Result<Guest, Failure> {
        match (&policy.module, &event.fault) {
            // Before a bad payload, since a mistake blocks whatever `on_failure` says.
            (Err(mistake), _) if mistake.cause == Cause::Config => Err(mistake.clone()),
            (_, Some(fault)) => Err(Failure::new(Cause::Input, fault)),
            (Err(failure), None) => Err(failure.clone()),
            (Ok(module), None) => self.catalog.loader.guest(module, deadline).await,
        }
    }
}

impl Evaluation {
    fn add(&mut self, contribution: Contribution) {
        self.notices.extend(contribution.notices);
        self.problems.extend(contribution.problem);
        let Some(PolicyRun { run, services }) = contribution.ran else {
            return;
        };
        if let Some(services) = services {
            self.services.insert(run.name.clone(), services);
        }
        self.runs.push(run);
    }
}

/// A policy's objection always stands. Its consent is only as good as the reading of the call that it was given.
fn limit_to_what_was_read(
    result: Result<PolicyOutput, Failure>,
    policy: &Policy,
    event: &Event,
) -> Result<PolicyOutput, Failure> {
    let objects = |output: &PolicyOutput| matches!(output.verdict, Verdict::Deny(_) | Verdict::Ask(_));
    if let Some(fault) = &event.input_fault
        && !result.as_ref().is_ok_and(objects)
    {
        return Err(Failure::new(Cause::Input, fault));
    }
    let mut output = result?;
    // A policy that approves reads has not approved an upload, and one that rewrites Bash cannot write PowerShell.
    if let Some(plain_event) = event.without_resemblances()
        && policy.asks_for(&plain_event).is_none()
    {
        output.rewrite = None;
        if !objects(&output) {
            output.verdict = Verdict::Pass;
        }
    }
    Ok(output)
}

fn notices_about_files(draft: &Draft, policy: &Policy) -> Vec<Notice> {
    let mut notices = Vec::new();
    if policy.config.mode != Mode::Enforce && draft.config.mode != Mode::Enforce {
        return notices;
    }
    let name = &policy.name;
    if let Some(failure) = &policy.stale {
        let text = format!("wasmhook: [{name}] runs its last good version, because {failure}");
        notices.push(Notice::once(format!("{name} stale {}", failure.cause), text));
    }
    for path in &draft.files.shadowed {
        let path = path.display();
        let text =
            format!("wasmhook: [{name}] ignores {path}, since a newer file has the same name but for `_` and `-`.");
        notices.push(Notice::once(format!("{name} shadowed"), text));
    }
    notices
}
