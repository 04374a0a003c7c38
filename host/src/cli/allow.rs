//! `wasmhook allow`.

use std::process::ExitCode;

use super::out::remark_all;
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::allow;
use crate::util::text::one_line;

/// Let a blocked call's input through, once, within ten minutes
#[derive(clap::Args)]
#[command(after_help = "Example:
  wasmhook allow 3f9c2a71b0de --reason 'the branch is merged upstream'
  wasmhook allow --last --reason 'the branch is merged upstream'")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// The call id in the refusal
    #[arg(required_unless_present = "last")]
    call: Option<String>,
    /// The latest call that this project's or your own policies have blocked
    #[arg(long, conflicts_with = "call")]
    last: bool,
    /// Why, for the audit log
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let allowed = match &args.call {
        Some(call_id) => allow::by_id(call_id, &args.reason)?,
        None => allow::last(args.dir.named(), &args.reason)?,
    };
    remark_all(&allowed.warnings);
    if args.last {
        let subject = allowed
            .subject
            .as_deref()
            .map(|subject| format!(": {}", one_line(subject)));
        out.line(format!("Allowed call {}{}", allowed.call, subject.unwrap_or_default()))?;
    }
    out.line(format!(
        "The same input will pass {} once, until {}. Ask the agent to try again.",
        allowed.policies.join(", "),
        allowed.until
    ))?;
    Ok(ExitCode::SUCCESS)
}
