//! `wasmhook explain`: what each policy makes of a call, with nothing changed.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use super::CommandError;
use super::replay::find_recording;
use crate::agents::wire::{self, Hints, PAYLOAD_LIMIT};
use crate::agents::{AgentRef, Event};
use crate::catalog::{Catalog, Compiled, Policy};
use crate::decide::{Enforcement, Situation, decide};
use crate::model::{Answer, Branch, Decision, EventName, Mode, Note, Reply, Run};
use crate::pipeline::{Pipeline, StopCount, environment};
use crate::project::Consent;
use crate::sandbox::Limits;
use crate::services::{Backend, Environment, Lookup};
use crate::state_folder::pauses;
use crate::util::clock::{self, fractional_ms};
use crate::util::disk;
use crate::util::text::list_or_none;

/// The call to explain, and where its lookups get their answers.
pub struct Subject {
    event: Event,
    backend: Backend,
}

impl Subject {
    pub fn from_event(event: Event) -> Self {
        Self {
            event,
            backend: Backend::DryRun,
        }
    }

    pub fn from_payload(payload: &[u8], hints: &Hints) -> Self {
        Self::from_event(wire::read(payload, hints, clock::now()))
    }

    pub fn from_file(path: &Path, hints: &Hints) -> io::Result<Self> {
        let payload = disk::read(path, PAYLOAD_LIMIT as u64).map_err(|error| disk::naming(path, &error))?;
        Ok(Self::from_payload(&payload, hints))
    }

    /// A call that would run this command in the working directory.
    pub fn from_shell_command(command: &str, hints: &Hints) -> io::Result<Self> {
        let cwd = std::env::current_dir()?;
        let payload =
            json!({ "cwd": cwd.to_string_lossy(), "tool_name": "Bash", "tool_input": { "command": command } });
        Ok(Self::from_payload(payload.to_string().as_bytes(), hints))
    }

    pub fn from_recording(catalog: &Catalog, call_id: &str) -> Result<Self, CommandError> {
        let mut recording = find_recording(catalog, call_id)?;
        Ok(Self {
            event: recording.event(),
            backend: recording.take_backend(),
        })
    }
}

#[derive(Serialize)]
pub struct Explanation {
    pub agent: AgentRef,
    pub event: EventName,
    pub tool: Option<String>,
    pub policies: Vec<PolicyReport>,
    pub decision: Decision,
    pub reply: Reply,
    #[serde(skip)]
    pub answer: Answer,
}

#[derive(Serialize)]
pub struct PolicyReport {
    pub name: String,
    pub matched: bool,
    pub why: String,
    #[serde(flatten)]
    pub run: Option<RunReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RunReport {
    pub mode: Mode,
    pub outcome: &'static str,
    pub rule: Option<String>,
    pub message: Option<String>,
    pub gate: Option<Branch>,
    pub stale: Option<String>,
    pub fuel: u64,
    pub fuel_limit: u64,
    pub duration_ms: f64,
    pub timeout_ms: f64,
    pub memory: u64,
    pub memory_limit: u64,
    pub lookups: Vec<Lookup>,
    pub records: Vec<Note>,
    pub log: String,
    #[serde(skip)]
    pub has_failed: bool,
    #[serde(skip)]
    pub counts: bool,
    #[serde(skip)]
    pub started_a_guest: bool,
}

pub async fn run(catalog: &Catalog, subject: Subject, offline_reason: Option<String>) -> Explanation {
    let event = Arc::new(subject.event);
    // First, so that compiling does not use up the call's deadline.
    let policies = catalog.compile_all().await;

    let environment = Environment {
        offline_reason,
        keeps_lookups: true,
        is_explaining: true,
        ..environment(catalog, subject.backend)
    };
    let consent = Consent::to_named(catalog);
    let pipeline = Pipeline {
        consent: &consent,
        waivers: pauses::as_waivers(&catalog.dir),
        ..Pipeline::new(catalog, environment)
    };
    let mut evaluation = pipeline.run_policies(&catalog.all_drafts(), &event).await;
    let mut situation = Situation::new("explain", &event);
    let spent = StopCount::read(&catalog.dir, situation).spent(&evaluation.runs);
    situation.spent = &spent;
    let ruling = decide(situation, &evaluation.runs, &pipeline.waivers);

    let mut reports = Vec::new();
    for Compiled { policy, .. } in &policies {
        let mut report = None;
        if let Some(index) = evaluation.runs.iter().position(|run| run.name == policy.name) {
            let services = evaluation.services.get_mut(&policy.name);
            let lookups = services
                .map(|services| std::mem::take(&mut services.lookups))
                .unwrap_or_default();
            report = Some(RunReport::new(
                &evaluation.runs[index],
                ruling.enforcement[index],
                policy.config.limits,
                lookups,
            ));
        }
        reports.push(PolicyReport::new(policy, &event, report));
    }
    evaluation.finish_services(pipeline.timetable.end_of_cleanup()).await;

    Explanation {
        agent: event.agent,
        event: event.name.clone(),
        tool: event.tool_name().map(String::from),
        policies: reports,
        decision: ruling.answer.verdict.decision(),
        reply: wire::render(&event, &ruling.answer),
        answer: ruling.answer,
    }
}

impl PolicyReport {
    fn new(policy: &Policy, event: &Event, run: Option<RunReport>) -> Self {
        let asks_for = match &policy.description {
            // The triggers for other events would bury the verdict.
            Some(description) if run.is_some() => {
                let fired = description.triggers.iter().filter(|trigger| event.fires(trigger));
                format!("it asks for {}", list_or_none(fired))
            }
            Some(description) => format!("it asks for {}", list_or_none(&description.triggers)),
            None => "its triggers are unknown, so it fails at every event and can block only before a tool".into(),
        };
        let why = if run.is_some() {
            format!("matched: {asks_for}")
        } else if policy.config.mode == Mode::Off {
            "did not match: its mode is off".into()
        } else if !event.fits_tools(&policy.config.tools) {
            format!("did not match: its `tools` are {}", list_or_none(&policy.config.tools))
        } else {
            format!("did not match: {asks_for}")
        };
        Self {
            name: policy.name.clone(),
            matched: run.is_some(),
            why,
            run,
        }
    }
}

impl RunReport {
    fn new(run: &Run, enforcement: Enforcement, limits: Limits, lookups: Vec<Lookup>) -> Self {
        let usage = run.usage.clone().unwrap_or_default();
        Self {
            mode: enforcement.mode,
            outcome: run.outcome_name(),
            rule: run.rule().map(String::from),
            message: run.message().map(String::from),
            gate: run.gate,
            stale: run.stale.clone(),
            fuel: usage.fuel,
            fuel_limit: limits.fuel.get(),
            duration_ms: fractional_ms(run.duration),
            timeout_ms: fractional_ms(limits.timeout),
            memory: usage.memory,
            memory_limit: limits.memory,
            lookups,
            records: run.notes.clone(),
            log: usage.log,
            has_failed: run.failure().is_some(),
            counts: enforcement.counts(),
            started_a_guest: run.usage.is_some(),
        }
    }
}
