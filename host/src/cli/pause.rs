//! `wasmhook pause`.

use std::process::ExitCode;
use std::time::Duration;

use super::out::{remark, remark_all};
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::pause::{self, Paused, Resumed};
use crate::util::units::parse_duration;

/// Observe instead of enforcing, for a while
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook pause shell-guard --for 15m --reason 'rewriting history on purpose'")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// A policy or a wrapped script [default: all that are not locked]
    name: Option<String>,
    /// How long, up to 7 days
    #[arg(long = "for", value_name = "TIME", default_value = "15m", value_parser = parse_duration)]
    length: Duration,
    /// Why, for the audit log
    #[arg(long, required_unless_present = "end", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// End the pause now
    #[arg(long)]
    end: bool,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.dir.open_or_empty();
    let name = args.name.as_deref();
    let reason = args.reason.as_deref();
    if args.end {
        print_resumed(&pause::end(&catalog, name, reason)?, out)
    } else {
        print_paused(
            &pause::start(&catalog, name, args.length, reason.unwrap_or_default())?,
            out,
        )
    }
}

fn print_paused(paused: &Paused, out: &mut Out) -> CommandResult {
    for name in &paused.locked {
        remark(format!("{name} is locked, and stays on"));
    }
    remark_all(&paused.warnings);
    let subject = paused.policy.as_deref().unwrap_or("Every policy that is not locked");
    out.line(format!("{subject} will only observe until {}.", paused.until))?;
    Ok(ExitCode::SUCCESS)
}

fn print_resumed(resumed: &Resumed, out: &mut Out) -> CommandResult {
    remark_all(&resumed.warnings);
    if resumed.is_still_paused {
        out.line("It is still paused along with all the others; `wasmhook pause --end` ends that.")?;
        return Ok(ExitCode::FAILURE);
    }
    out.line("Enforcing again.")?;
    Ok(ExitCode::SUCCESS)
}
