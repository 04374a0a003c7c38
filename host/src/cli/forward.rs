//! `wasmhook forward`.

use std::process::ExitCode;

use super::out::{remark, remark_all, remark_unread};
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::{CommandError, forward};
use crate::forward::ForwardError;

/// Send this directory's unsent audit records to the database that `[audit] forward` names. Hooks do so by themselves
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook forward --init")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// First make the table wasmhook_audit, if it is missing
    #[arg(long)]
    init: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let mut catalog = args.dir.open()?;
    if args.dir.named().is_none()
        && let Some(managed) = forward::managed_in_place_of(&catalog)
    {
        remark(format!(
            "{} forwards nothing, so this is about {}",
            catalog.dir.display(),
            managed.dir.display()
        ));
        catalog = managed;
    }
    remark_all(&catalog.config_stale);
    let sent = match forward::run(&catalog, args.init).await {
        Err(CommandError::Forward(error @ ForwardError::Database { .. })) if !args.init => {
            remark(format!(
                "{error}\nIf the table has yet to be made, `wasmhook forward --init` makes it."
            ));
            return Ok(ExitCode::FAILURE);
        }
        sent => sent?,
    };
    remark_unread(sent.unread);
    if args.json {
        out.json(&sent)?;
    } else {
        out.line(format!(
            "Sent {} record(s) to {}. None is left to send.",
            sent.sent, sent.database
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}
