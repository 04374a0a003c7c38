//! `wasmhook run`: the policies judge the call.

use std::io;

use super::{Call, last_resort};
use crate::agents::settings::has_own_entry;
use crate::agents::{AgentRef, probe, wire};
use crate::audit::{RecordedRun, Recording};
use crate::catalog::Drafts;
use crate::config::Draft;
use crate::decide::{Waivers, decide};
use crate::model::{Answer, Decision, EventName, Mode, Notice, OnFailure, Reply, Run, Verdict};
use crate::pipeline::{Evaluation, Pipeline};
use crate::state_folder::pauses;
use crate::util::runtime::block_on;

/// `entry_agent` is the agent that the hook entry was written for, if it says.
pub fn answer(call: &Call, entry_agent: Option<AgentRef>) -> io::Result<Reply> {
    let event = &call.event;
    // Copilot, for one, runs Claude Code's entries as well as its own. The call is judged once, through its own.
    if let Some(entry_agent) = entry_agent
        && entry_agent != event.agent
        && has_own_entry(event, &call.catalog.dir, entry_agent)
    {
        return Ok(wire::render(event, &Answer::default()));
    }
    if probe::is_probe(event) {
        // A refusal, so that posing as `doctor` gains nothing.
        let verdict = Verdict::Deny(probe::receipt(&call.catalog.dir));
        return Ok(wire::render(
            event,
            &Answer {
                verdict,
                ..Answer::default()
            },
        ));
    }

    let drafts = drafts_to_run(call);
    let mut answer = if drafts.policies.is_empty() {
        // Most calls end here, with no runtime started.
        call.conclude(&Evaluation::default(), Waivers::default()).answer
    } else {
        call.set_on_breakdown(strictest_on_failure(call, &drafts));
        block_on(judge(call, &drafts))?
    };
    call.mark_repeats(&mut answer);
    Ok(call.finish(wire::render(event, &answer)))
}

/// The policies that may ask for the event. Only loading one can tell for sure.
fn drafts_to_run(call: &Call) -> Drafts {
    // SessionStart loads every policy, to warm the cache.
    let mut drafts = if call.event.name == EventName::SessionStart {
        call.catalog.all_drafts()
    } else {
        call.catalog.drafts_for(&call.event)
    };
    // `mode` and `tools` are believed only if the TOML parses.
    let opts_out =
        |draft: &Draft| draft.parses && (draft.config.mode == Mode::Off || !call.event.fits_tools(&draft.config.tools));
    drafts.policies.retain(|draft| !opts_out(draft));
    drafts
}

/// If wasmhook breaks down, every policy has failed.
fn strictest_on_failure(call: &Call, drafts: &Drafts) -> OnFailure {
    let blocks = |draft: &Draft| {
        let has_enforced_mistake = draft.config.mode == Mode::Enforce && draft.mistake.is_some();
        has_enforced_mistake || draft.config.blocks_on_failure(&call.catalog.host_config)
    };
    if drafts.policies.iter().any(blocks) {
        OnFailure::Block
    } else {
        OnFailure::Continue
    }
}

async fn judge(call: &Call, drafts: &Drafts) -> Answer {
    let waivers = pauses::as_waivers(&call.catalog.dir);
    let on_run = |run: &Run| hold_if_denial(call, run, &waivers);
    let pipeline = Pipeline {
        on_run: &on_run,
        ..call.pipeline(&waivers)
    };
    let mut evaluation = pipeline.run_policies(drafts, &call.event).await;

    let mut answer = call.conclude(&evaluation, waivers.clone()).answer;

    if !evaluation.runs.is_empty() {
        answer.notices.extend(call.event.notice());
    }
    if !evaluation.runs.is_empty()
        && let Err(error) = record(call, &mut evaluation)
    {
        answer.warn(Notice::once(
            "recording",
            format!("wasmhook: this call was not recorded: {error}"),
        ));
    }
    for fault in evaluation.finish_services(call.timetable.end_of_cleanup()).await {
        answer.warn(Notice::once("log_table", format!("wasmhook: {fault}")));
    }
    answer
}

/// A denial must survive a crash in the policies that are still running.
fn hold_if_denial(call: &Call, run: &Run, waivers: &Waivers) {
    if run.decision() != Decision::Blocked {
        return;
    }
    let alone = decide(call.situation(), std::slice::from_ref(run), waivers);
    if alone.enforcement[0].counts() {
        last_resort::hold_answer(&call.event, &alone.answer);
    }
}

/// Keeps the whole call for `replay`, if the directory asks for that. The lookups are taken from `evaluation`.
fn record(call: &Call, evaluation: &mut Evaluation) -> io::Result<()> {
    if !call.catalog.host_config.audit.record {
        // Recordings outlive the setting, and still expire.
        if let Ok(journal) = call.journal() {
            journal.recordings().start_expiry(call.event.time);
        }
        return Ok(());
    }
    let mut recording = Recording::new(&call.id, &call.catalog.dir, &call.event);
    recording.rewrite = evaluation.rewrite.take();
    for run in &evaluation.runs {
        let answers = match evaluation.services.get_mut(&run.name) {
            Some(services) => std::mem::take(&mut services.lookups),
            None => Vec::new(),
        };
        let recorded = RecordedRun {
            outcome: run.outcome_name().into(),
            fuel: run.fuel(),
            answers,
        };
        recording.policies.insert(run.name.clone(), recorded);
    }
    recording.append_to(&call.journal()?.recordings())
}
