//! `wasmhook run`: the policies judge the call.

use std::io;

use futures_util::future::join_all;

use super::lineup::{self, Lineup};
use super::part::Part;
use super::{Call, Directory, last_resort, sources};
use crate::agents::{probe, wire};
use crate::catalog::FIRST_COMPILE_WAIT;
use crate::decide::{Ruling, Situation, combine};
use crate::forward;
use crate::model::{Answer, EventName, Notice, OnFailure, Reply, Verdict};
use crate::pipeline::{Evaluation, StopCount, Timetable};
use crate::services::snapshot;
use crate::state_folder::told;
use crate::util::runtime::block_on;

pub fn answer(call: &mut Call, named: Directory) -> io::Result<Reply> {
    let named_dir = named.catalog.dir.clone();
    let Lineup { directories, notice } = lineup::of(call, named);
    let fetched = directories
        .into_iter()
        .map(|one| sources::fetch_at_session_start(call, one));
    // Never dropped: the process is about to end, and unmapping guests takes time.
    let directories: &[Directory] = fetched.collect::<Vec<_>>().leak();
    if directories.is_empty() {
        return Ok(wire::render(&call.event, &Answer::default()));
    }
    if probe::is_probe(&call.event) {
        return Ok(wire::render(&call.event, &receipts(directories)));
    }

    let mut parts: Vec<Part<'_>> = directories.iter().map(|one| Part::prepare(call, one)).collect();
    let mut answer = if parts.iter().any(Part::needs_turn) {
        judge(call, &mut parts)?
    } else {
        // Most calls end here, with no runtime started.
        conclude_without_policies(call, &mut parts)
    };
    if let Some(mut notice) = notice {
        if let (Some(session), Some(key)) = (&call.event.session, &notice.once_key) {
            notice.is_repeat = told::mark(&named_dir, session, key);
        }
        answer.notices.push(notice);
    }

    let reply = wire::render(&call.event, &answer);
    last_resort::hold(reply.clone());
    for directory in directories {
        directory.catalog.save_index();
        forward::start_if_due(&directory.catalog);
    }
    if call.event.name == EventName::SessionStart {
        snapshot::store::expire();
    }
    Ok(reply)
}

/// A refusal, so that posing as `doctor` gains nothing.
fn receipts(directories: &[Directory]) -> Answer {
    let receipts: Vec<String> = directories.iter().map(|one| probe::receipt(&one.catalog.dir)).collect();
    Answer {
        verdict: Verdict::Deny(receipts.join("\n")),
        ..Answer::default()
    }
}

fn judge(call: &mut Call, parts: &mut [Part<'_>]) -> io::Result<Answer> {
    let blocks = parts.iter().any(Part::blocks_on_breakdown);
    call.set_on_breakdown(if blocks { OnFailure::Block } else { OnFailure::Continue });
    for part in parts.iter_mut() {
        part.take_turn(call);
        if part.repeated.is_denial() {
            let verdict = part.repeated.clone();
            let answer = Answer {
                verdict,
                ..Answer::default()
            };
            last_resort::hold(wire::render(&call.event, &answer));
        }
    }
    if !parts.iter().any(Part::has_policies) {
        return Ok(conclude_without_policies(call, parts));
    }
    wait_for_first_compiles(call, parts)?;

    let call = &*call;
    block_on(async {
        let mut evaluations = join_all(parts.iter().map(|part| part.evaluate(call))).await;
        let mut rulings = conclude(call, parts, &mut evaluations);
        let finishing = parts.iter().zip(evaluations).zip(&mut rulings);
        join_all(finishing.map(|((part, evaluation), ruling)| finish_services(call, part, evaluation, ruling))).await;
        final_answer(call, parts, rulings)
    })
}

/// Under an entry that does not say how long the agent would wait, the policies have only their deadline for this.
fn wait_for_first_compiles(call: &Call, parts: &[Part<'_>]) -> io::Result<()> {
    if call.clock.spare(FIRST_COMPILE_WAIT).is_zero() {
        return Ok(());
    }
    let modules: Vec<_> = parts.iter().flat_map(|part| part.modules_to_await(call)).collect();
    if modules.is_empty() {
        return Ok(());
    }
    // The directories share one loader.
    let catalog = &parts[parts.len() - 1].directory.catalog;
    call.clock.excuse(FIRST_COMPILE_WAIT, |until| {
        block_on(catalog.await_modules(modules, until))
    })
}

fn conclude_without_policies(call: &Call, parts: &mut [Part<'_>]) -> Answer {
    let mut evaluations: Vec<Evaluation> = parts.iter().map(|_| Evaluation::default()).collect();
    let rulings = conclude(call, parts, &mut evaluations);
    final_answer(call, parts, rulings)
}

/// Every directory rules before any writes, so that the verdict is fixed whatever becomes of the writing.
fn conclude(call: &Call, parts: &mut [Part<'_>], evaluations: &mut [Evaluation]) -> Vec<Ruling> {
    let mut rulings = Vec::new();
    for (index, part) in parts.iter_mut().enumerate() {
        let other = evaluations.iter().enumerate().find(|(other, _)| *other != index);
        let situation = Situation {
            other_runs: other.map_or(&[], |(_, evaluation)| &evaluation.runs),
            ..call.situation()
        };
        rulings.push(part.rule(situation, &evaluations[index]));
    }
    if evaluations.iter().any(|evaluation| !evaluation.runs.is_empty()) {
        let answers = rulings.iter().map(|ruling| ruling.answer.clone());
        last_resort::hold_answer(&call.event, &combined(call, answers));
    }
    note_if_let_stop(call, parts, &rulings);
    for ((part, evaluation), ruling) in parts.iter_mut().zip(evaluations).zip(&mut rulings) {
        part.write_down(call, evaluation, ruling);
    }
    rulings
}

/// Not while any directory sends the agent back, or two could take turns at that for ever.
fn note_if_let_stop(call: &Call, parts: &[Part<'_>], rulings: &[Ruling]) {
    let is_sent_back =
        parts.iter().any(|part| part.was_sent_back) || rulings.iter().any(|ruling| ruling.answer.sends_back());
    if is_sent_back {
        return;
    }
    for part in parts.iter().filter(|part| part.has_policies()) {
        StopCount::read(&part.directory.catalog.dir, call.situation()).note_let_stop();
    }
}

async fn finish_services(call: &Call, part: &Part<'_>, evaluation: Evaluation, ruling: &mut Ruling) {
    let timetable = Timetable::new(&call.clock, part.directory.deadline);
    for fault in evaluation.finish_services(timetable.end_of_cleanup()).await {
        ruling
            .answer
            .warn(Notice::once("log_table", format!("wasmhook: {fault}")));
    }
}

fn final_answer(call: &Call, parts: &[Part<'_>], mut rulings: Vec<Ruling>) -> Answer {
    for (part, ruling) in parts.iter().zip(&mut rulings) {
        part.directory.mark_repeats(call, &mut ruling.answer);
    }
    combined(call, rulings.into_iter().map(|ruling| ruling.answer))
}

fn combined(call: &Call, answers: impl Iterator<Item = Answer>) -> Answer {
    let both = |first, second| combine(call.situation(), first, second);
    answers.reduce(both).unwrap_or_default()
}
