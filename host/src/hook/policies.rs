//! `wasmhook run`.

use std::io;

use futures_util::future::join_all;

use super::{Call, block_on, last_resort, warn};
use crate::agents::wire;
use crate::agents::{self, probe::SESSION as PROBE_SESSION};
use crate::audit::{Recorded, RecordedRun};
use crate::config::Draft;
use crate::decide::decide;
use crate::model::{Answer, Decision, Mode, Notice, Reply, Run, Verdict};
use crate::pipeline::{Judgement, Pipeline};
use crate::services::Backend;

pub fn run(call: &Call) -> io::Result<Reply> {
    let Call { catalog, event, .. } = call;
    if event.session.as_deref() == Some(PROBE_SESSION) {
        // A refusal, so that posing as a probe gains nothing.
        let verdict = Verdict::Deny(agents::probe::receipt(&catalog.dir));
        return Ok(wire::render(
            event,
            &Answer {
                verdict,
                ..Answer::default()
            },
        ));
    }
    // SessionStart loads every policy, to warm the cache.
    let mut drafts = if event.name == crate::model::EventName::SessionStart {
        catalog.all_drafts()
    } else {
        catalog.drafts_for(event)
    };
    drafts
        .policies
        .retain(|draft| !draft.parses || draft.config.mode != Mode::Off && event.fits_tools(&draft.config.tools));
    let answer = if drafts.policies.is_empty() {
        call.conclude(&mut [], Vec::new())
    } else {
        let blocks = |draft: &Draft| {
            draft.config.blocks_on_failure(&catalog.host)
                || draft.config.mode == Mode::Enforce && draft.mistake.is_some()
        };
        last_resort::prepare(event, drafts.policies.iter().any(blocks));
        let mut pipeline = Pipeline::new(catalog, Backend::Live, catalog.host.audit.record, None, call.timetable);
        let hold_denial = |run: &Run| {
            if run.counts() && run.decision() == Decision::Blocked {
                last_resort::settle(
                    event,
                    &crate::decide::fit(
                        event,
                        event.abilities(),
                        decide(event, std::slice::from_ref(run), &call.id),
                    ),
                );
            }
        };
        (pipeline.pauses, pipeline.on_run) = (call.desk().pauses(), &hold_denial);
        block_on(async { finish(call, pipeline.judge(&drafts, event).await).await })?
    };
    let reply = wire::render(event, &call.without_repeats(answer));
    last_resort::hold(reply.clone());
    catalog.save_index();
    Ok(reply)
}

async fn finish(call: &Call, mut judgement: Judgement) -> Answer {
    let mut runs: Vec<Run> = judgement.judged.iter().map(|judged| judged.run.clone()).collect();
    let mut answer = call.conclude(&mut runs, std::mem::take(&mut judgement.notices));
    if !runs.is_empty()
        && let Err(error) = record(call, &mut judgement)
    {
        warn(
            &mut answer,
            Notice::once("recording", format!("wasmhook: this call was not recorded: {error}")),
        );
    }
    let until = call.timetable.cleanup();
    let goodbyes = judgement
        .judged
        .into_iter()
        .filter_map(|judged| Some(judged.services?.finish(until)));
    for fault in join_all(goodbyes).await.into_iter().flatten() {
        warn(&mut answer, Notice::once("log_table", format!("wasmhook: {fault}")));
    }
    answer
}

fn record(call: &Call, judgement: &mut Judgement) -> io::Result<()> {
    if !call.catalog.host.audit.record {
        // Recordings outlive the setting, and still expire.
        _ = call
            .journal()
            .map(|journal| journal.recordings().expire(call.event.time));
        return Ok(());
    }
    let mut recorded = Recorded::new(&call.id, &call.catalog.dir, &call.event);
    recorded.rewrite = judgement.rewrite.take();
    for judged in &mut judgement.judged {
        let answers = judged
            .services
            .as_mut()
            .map(|services| std::mem::take(&mut services.lookups))
            .unwrap_or_default();
        let fuel = judged.run.usage.as_ref().map_or(0, |usage| usage.fuel);
        recorded.policies.insert(
            judged.run.name.clone(),
            RecordedRun {
                outcome: judged.run.word().into(),
                fuel,
                answers,
            },
        );
    }
    call.journal()?.recordings().append(call.event.time, &recorded.line())
}
