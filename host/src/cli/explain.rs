//! `wasmhook explain`.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use bytesize::ByteSize;
use console::Color;

use super::out::{remark, remark_all};
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::agents::AgentRef;
use crate::agents::wire::Hints;
use crate::catalog::Catalog;
use crate::commands::CommandError;
use crate::commands::explain::{self, Explanation, RunReport, Subject};
use crate::commands::policy_dir;
use crate::hook::read_event;
use crate::model::{Note, Status};
use crate::util::text::{cut_chars, one_line, shell_word};

/// Show each policy's verdict on a call, and why. Changes nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook explain --bash 'git reset --hard'")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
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
    /// Also show each lookup, the limits, and the reply as the agent gets it
    #[arg(long, short)]
    verbose: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.dir.open()?;
    let subject = read_subject(&args, &catalog)?;
    let explanation = explain::run(&catalog, subject, args.dir.offline_reason(&catalog)).await;
    if let Some(own) = policy_dir::users_own_beside(&catalog.dir, None) {
        remark(format!(
            "your own directory judges calls here too. For its verdicts, run this again with --dir {}",
            shell_word(&own.dir)
        ));
    }
    if args.json {
        // Through a value, so that a guest's own JSON is written like the rest.
        out.json(&serde_json::json!(explanation))?;
    } else {
        print(&explanation, args.verbose, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_subject(args: &Args, catalog: &Catalog) -> Result<Subject, CommandError> {
    let hints = Hints {
        agent: args.agent,
        event: args.event.clone(),
    };
    if let Some(command) = &args.bash {
        return Ok(Subject::from_shell_command(command, &hints)?);
    }
    match args.call.as_deref() {
        None | Some("-") => Ok(Subject::from_event(read_event(&hints, None))),
        Some(payload) if payload.starts_with('{') => Ok(Subject::from_payload(payload.as_bytes(), &hints)),
        Some(file) if Path::new(file).exists() => Ok(Subject::from_file(Path::new(file), &hints)?),
        Some(call_id) => {
            // While wasmhook.toml is broken, the recordings that are searched are the default ones.
            remark_all(&catalog.config_mistake);
            Subject::from_recording(catalog, call_id)
        }
    }
}

fn print(explanation: &Explanation, verbose: bool, out: &mut Out) -> io::Result<()> {
    let Explanation {
        agent,
        event,
        tool,
        policies,
        reply,
        answer,
        ..
    } = explanation;
    let tool = tool.as_ref().map(|tool| format!(", tool {tool}")).unwrap_or_default();
    out.line(format!("{event} from {agent}{tool}\n"))?;
    for policy in policies {
        out.labelled(&policy.name, Color::Green, &policy.why)?;
        if let Some(run) = &policy.run {
            print_outcome(run, out)?;
            print_effects(run, out)?;
            if verbose && run.started_a_guest {
                print_work(run, out)?;
            }
        }
    }
    out.line(format!(
        "\nReply: {}, exit {}",
        answer.verdict.into_str(),
        reply.exit_code
    ))?;
    if verbose {
        out.field_unless_empty("stdout", &reply.stdout)?;
        out.field_unless_empty("stderr", &reply.stderr)?;
    } else {
        out.field_if_some("context", answer.joined_context())?;
        out.field_if_some("message", answer.message())?;
        out.field_if_some("rewrite", answer.rewrite.as_ref())?;
    }
    out.field_unless_empty("degraded", &answer.degraded.join("\n"))
}

fn print_outcome(run: &RunReport, out: &mut Out) -> io::Result<()> {
    let label = if run.has_failed { "failure" } else { "verdict" };
    let caveat = if run.counts { "" } else { " (observed, not enforced)" };
    out.field(label, format!("{}{caveat}", run.outcome))?;
    out.field_if_some("rule", run.rule.as_ref())?;
    out.field_if_some("reason", run.message.as_ref())?;
    out.field_if_some("gate", run.gate.map(|branch| branch.into_str()))?;
    out.field_if_some("stale", run.stale.as_ref())
}

fn print_work(run: &RunReport, out: &mut Out) -> io::Result<()> {
    out.field("fuel", format!("{} of {}", run.fuel, run.fuel_limit))?;
    out.field(
        "time",
        format!("{} ms of {} ms", run.duration_ms, run.timeout_ms.trunc()),
    )?;
    out.field(
        "memory",
        format!("{} of {}", ByteSize(run.memory), ByteSize(run.memory_limit)),
    )?;
    for lookup in &run.lookups {
        let (request, answer) = lookup.describe();
        out.field("lookup", format!("{request}\n-> {}", cut_chars(&answer, 1000)))?;
    }
    Ok(())
}

/// What the policy has said for its author, and what it would have done.
fn print_effects(run: &RunReport, out: &mut Out) -> io::Result<()> {
    out.field_unless_empty("log", &run.log)?;
    for record in &run.records {
        let (status, effect) = match record {
            Note::Event { name, data } => {
                out.field("emitted", format!("{name} {data}"))?;
                continue;
            }
            Note::Db { .. } => continue,
            Note::Run {
                name,
                command,
                paths,
                status,
                ..
            } => {
                let line = command
                    .as_deref()
                    .unwrap_or_default()
                    .replace("{paths}", &paths.join(" "));
                (status, format!("run {name}: {line}"))
            }
            Note::Http {
                endpoint,
                method,
                path,
                status,
                ..
            } => (status, format!("{method} {endpoint}/{path}")),
            Note::Write {
                action, path, status, ..
            } => (status, format!("{action} {path}")),
            Note::Snapshot { paths, status, .. } => (status, format!("a snapshot; paths: {paths}")),
            Note::Redact { texts, status } => (status, format!("a redaction; texts: {texts}")),
        };
        let label = match status {
            Status::Skipped => "not done",
            Status::Denied => "denied",
            Status::Success | Status::Error => "recorded",
        };
        out.field(label, one_line(&effect))?;
    }
    Ok(())
}
