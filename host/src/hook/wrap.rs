//! `wasmhook wrap`: a team's own script judges the call, under our timeout, failure gate and audit log.

use std::io;

use serde_json::json;

use super::{Call, Directory, last_resort};
use crate::agents::wire;
use crate::config::HOST;
use crate::decide::{Exemption, Ruling};
use crate::forward;
use crate::model::{Abilities, Answer, Mode, OnFailure, Reply, Run};
use crate::pipeline::{Printed, Script};
use crate::state_folder::pauses;
use crate::util::runtime::block_on;
use crate::util::text::printable;

pub fn answer(call: &Call, directory: &Directory, script: &Script) -> io::Result<Reply> {
    let mut waivers = pauses::as_waivers(&directory.catalog.dir);
    let is_paused = waivers.pauses(&script.name);
    if is_paused {
        // A mistake in wasmhook.toml blocks only on the script's behalf, so it is paused along with it.
        waivers.paused.push(HOST.into());
    }
    let is_enforced = script.mode == Mode::Enforce && !is_paused;
    call.set_on_breakdown(if is_enforced {
        script.on_failure(&directory.catalog.host_config)
    } else {
        OnFailure::Continue
    });

    let pipeline = directory.pipeline(call, directory.environment(call), &waivers);
    let (evaluation, printed) = block_on(pipeline.run_script(script, &call.event))?;
    let mut ruling = directory.rule(call.situation(), &evaluation, &mut waivers);
    last_resort::hold_answer(&call.event, &ruling.answer);
    directory.write_audit_log(call, &evaluation.runs, &mut ruling);
    directory.mark_repeats(call, &mut ruling.answer);

    let reply = match exit_code_to_pass_on(&evaluation.runs, &ruling) {
        Some(exit_code) => scripts_own_reply(exit_code, printed, call.event.abilities(), &ruling.answer),
        None => wire::render(&call.event, &ruling.answer),
    };
    last_resort::hold(reply.clone());
    directory.catalog.save_index();
    forward::start_if_due(&directory.catalog);
    Ok(reply)
}

/// A script that ends as hooks should, with 0 or 2, speaks to the agent itself. `None` if we have to answer for it.
fn exit_code_to_pass_on(runs: &[Run], ruling: &Ruling) -> Option<u8> {
    let enforcement = ruling.enforcement[0];
    let has_config_mistake = runs.len() > 1;
    let blocked_by_config_mistake = has_config_mistake && ruling.answer.verdict.is_denial();
    match runs[0].script_exit_code? {
        0 if enforcement.counts() && !blocked_by_config_mistake => Some(0),
        2 if enforcement.counts() => Some(2),
        2 if enforcement.exemption == Some(Exemption::Ignored) && !blocked_by_config_mistake => Some(2),
        _ => None,
    }
}

/// Our notices for the person go with it only where they cannot change its meaning.
fn scripts_own_reply(exit_code: u8, printed: Printed, abilities: Abilities, answer: &Answer) -> Reply {
    let refuses = exit_code == 2;
    let mut reply = Reply {
        stdout: printed.stdout,
        stderr: printed.stderr,
        exit_code,
        refuses,
    };
    // After exit 2, standard error is the script's reason for the model.
    if !refuses {
        reply
            .stderr
            .extend(answer.warnings().map(|warning| printable(warning) + "\n"));
    }
    let can_show_message = if refuses {
        abilities.message_beside_exit_2
    } else {
        abilities.message
    };
    if can_show_message
        && reply.stdout.trim().is_empty()
        && let Some(message) = answer.message()
    {
        reply.stdout = json!({ "systemMessage": message }).to_string() + "\n";
    }
    reply
}
