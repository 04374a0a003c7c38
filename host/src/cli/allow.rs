//! `wasmhook allow`.

use std::process::ExitCode;

use super::out::remark_all;
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::allow::{self, Allowed};

/// Let a blocked call's exact input through, once, within ten minutes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook allow 3f9c2a71b0de --reason 'the branch is merged upstream'")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// The call id in the refusal
    call: String,
    /// Why, for the audit log
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let Allowed {
        policies,
        until,
        warnings,
    } = allow::run(&args.call, &args.reason)?;
    remark_all(warnings);
    let policies = policies.join(", ");
    out.line(format!(
        "The same input will pass {policies} once, until {until}. Ask the agent to try again."
    ))?;
    Ok(ExitCode::SUCCESS)
}
