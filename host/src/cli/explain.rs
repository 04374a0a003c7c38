use std::path::Path;
use std::sync::Arc;

use bytesize::ByteSize;
use console::Color;
use serde_json::{Value, json};

use super::dir::{self, Dir};
use super::out::joined;
use super::{Error, Out, Outcome};
use crate::agents::wire::{self, Hints, PAYLOAD_LIMIT};
use crate::agents::{AgentRef, Event};
use crate::audit::Recording;
use crate::catalog::{Catalog, Policy};
use crate::decide::{Situation, decide};

use crate::model::{Mode, Note, Run};
use crate::pipeline::{Pipeline, environment};
struct Judged {
    run: Run,
    counts: bool,
    limits: crate::sandbox::Limits,
    services: Option<crate::services::Services>,
}
use crate::services::Backend;
use crate::util::clock::{self, fractional_ms};
use crate::util::disk;
use crate::util::text::cut_chars;

/// Show what each policy makes of a call, and the reply. Changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook explain --bash 'git reset --hard'")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// A payload, a file that holds one, or a recorded call's id [default: a payload on standard input]
    #[arg(value_name = "PAYLOAD|FILE|CALL")]
    call: Option<String>,
    /// A shell command to judge. It is not run
    #[arg(long, value_name = "COMMAND", conflicts_with = "call", allow_hyphen_values = true)]
    bash: Option<String>,
    /// The agent's dialect [default: told from the payload]
    #[arg(long)]
    agent: Option<AgentRef>,
    /// The event, for a payload that names none
    #[arg(long)]
    event: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    let (event, backend) = subject(&args, &catalog)?;
    let (event, policies) = (Arc::new(event), catalog.compile_all().await);
    let mut pipeline = Pipeline::new(
        &catalog,
        crate::services::Environment {
            keeps_lookups: true,
            offline_reason: args.dir.offline(&catalog),
            ..environment(&catalog, backend)
        },
    );
    pipeline.waivers = crate::state_folder::pauses::as_waivers(&catalog.dir);
    let mut evaluation = pipeline.run_policies(&catalog.all_drafts(), &event).await;
    let ruling = decide(Situation::new("explain", &event), &evaluation.runs, &pipeline.waivers);
    let answer = ruling.answer;
    let mut judged = Vec::new();
    for (run, enforcement) in evaluation.runs.into_iter().zip(ruling.enforcement) {
        let limits = policies
            .iter()
            .find(|found| found.policy.name == run.name)
            .map(|found| found.policy.config.limits)
            .unwrap_or_default();
        judged.push(Judged {
            limits,
            counts: enforcement.counts(),
            services: evaluation.services.remove(&run.name),
            run,
        });
    }
    let reply = wire::render(&event, &answer);
    let tool = event.tool.as_ref().map(|tool| tool.name.as_str());
    let reports = policies.iter().map(|crate::catalog::Compiled { policy, .. }| {
        (policy, judged.iter().find(|judged| judged.run.name == policy.name))
    });
    if args.json {
        let policies: Vec<Value> = reports.map(|(policy, judged)| report(policy, judged, &event)).collect();
        let decision = answer.verdict.decision();
        out.json(&json!({ "agent": event.agent, "event": event.name, "tool": tool, "policies": policies, "decision": decision, "reply": reply }))?;
    } else {
        out.line(format!(
            "{} from {}{}\n",
            event.name,
            event.agent,
            tool.map(|tool| format!(", tool {tool}")).unwrap_or_default()
        ))?;
        for (policy, judged) in reports {
            out.labelled(&policy.name, Color::Green, why(policy, judged.is_some(), &event))?;
            judged.iter().try_for_each(|judged| show(judged, out))?;
        }
        out.line(format!(
            "\nReply: {}, exit {}",
            answer.verdict.into_str(),
            reply.exit_code
        ))?;
        let streams = [
            ("stdout", reply.stdout),
            ("stderr", reply.stderr),
            ("degraded", answer.degraded.join("\n")),
        ];
        streams
            .iter()
            .filter(|stream| !stream.1.is_empty())
            .try_for_each(|(name, text)| out.field(name, text.trim_end()))?;
    }
    for services in judged.into_iter().filter_map(|judged| judged.services) {
        services.finish(pipeline.timetable.end_of_cleanup()).await;
    }
    Ok(true)
}

fn subject(args: &Args, catalog: &Catalog) -> Result<(Event, Backend), Error> {
    let hints = Hints {
        agent: args.agent,
        event: args.event.clone(),
    };
    let payload = match (&args.bash, args.call.as_deref()) {
        (Some(command), _) => {
            let cwd = std::env::current_dir()?;
            json!({ "cwd": cwd.to_string_lossy(), "tool_name": "Bash", "tool_input": { "command": command } })
                .to_string()
                .into()
        }
        (_, None | Some("-")) => return Ok((crate::hook::read_event(&hints, None), Backend::DryRun)),
        (_, Some(json)) if json.starts_with('{') => json.into(),
        (_, Some(file)) if Path::new(file).exists() => {
            disk::read(file.as_ref(), PAYLOAD_LIMIT as u64).map_err(|error| disk::naming(file.as_ref(), &error))?
        }
        (_, Some(call)) => {
            let mut recorded = Recording::find(&dir::journal(catalog)?.recordings(), call)?
                .ok_or_else(|| Error::NoRecording(call.into()))?;
            return Ok((recorded.event(), recorded.take_backend()));
        }
    };
    Ok((wire::read(&payload, &hints, clock::now()), Backend::DryRun))
}

fn why(policy: &Policy, matched: bool, event: &Event) -> String {
    let asks = policy
        .description
        .as_ref()
        .map(|description| format!("it asks for {}", joined(&description.triggers)));
    let asks = asks.unwrap_or_else(|| "its triggers are unknown, which counts as PreToolUse".into());
    match matched {
        true => format!("matched: {asks}"),
        false if policy.config.mode == Mode::Off => "did not match: its mode is off".into(),
        false if !event.fits_tools(&policy.config.tools) => {
            format!("did not match: its `tools` are {}", joined(&policy.config.tools))
        }
        false => format!("did not match: {asks}"),
    }
}

fn report(policy: &Policy, judged: Option<&Judged>, event: &Event) -> Value {
    let (name, why) = (&policy.name, why(policy, judged.is_some(), event));
    let Some(Judged {
        run, limits, services, ..
    }) = judged
    else {
        return json!({ "name": name, "matched": false, "why": why });
    };
    let usage = run.usage.clone().unwrap_or_default();
    json!({
        "name": name, "matched": true, "why": why, "mode": run.mode, "outcome": run.outcome_name(), "rule": run.rule(),
        "message": run.message(), "gate": run.gate, "stale": run.stale, "fuel": usage.fuel, "fuelLimit": limits.fuel,
        "durationMs": fractional_ms(run.duration), "timeoutMs": fractional_ms(limits.timeout), "memory": usage.memory,
        "memoryLimit": limits.memory, "lookups": services.as_ref().map_or(&[][..], |services| &services.lookups),
        "records": run.notes, "log": usage.log,
    })
}

fn show(
    Judged {
        run,
        limits,
        services,
        counts,
    }: &Judged,
    out: &mut Out<'_>,
) -> std::io::Result<()> {
    let label = if run.outcome.is_ok() { "verdict" } else { "failure" };
    out.field(
        label,
        format!(
            "{}{}",
            run.outcome_name(),
            if *counts { "" } else { " (observed, not enforced)" }
        ),
    )?;
    for (name, text) in [
        ("rule", run.rule()),
        ("reason", run.message()),
        ("gate", run.gate.map(|branch| branch.into_str())),
        ("stale", run.stale.as_deref()),
    ] {
        text.iter().try_for_each(|text| out.field(name, text))?;
    }
    let Some(usage) = &run.usage else { return Ok(()) };
    out.field("fuel", format!("{} of {}", usage.fuel, limits.fuel))?;
    out.field(
        "time",
        format!(
            "{} ms of {} ms",
            fractional_ms(run.duration),
            limits.timeout.as_millis()
        ),
    )?;
    out.field(
        "memory",
        format!("{} of {}", ByteSize(usage.memory), ByteSize(limits.memory)),
    )?;
    for exchange in services.iter().flat_map(|services| &services.lookups) {
        let (request, answer) = exchange.describe();
        out.field("lookup", format!("{}\n-> {}", request, cut_chars(&answer, 1000)))?;
    }
    for note in &run.notes {
        if let Note::Event { name, data } = note {
            out.field("emitted", format!("{name} {data}"))?;
        }
    }
    if usage.log.is_empty() {
        Ok(())
    } else {
        out.field("log", &usage.log)
    }
}
