//! `wasmhook check`.

use super::shared_args::DirArg;
use super::{CommandResult, Out, exit_code};
use crate::commands::check::check;

/// Load and compile every policy, and exit 1 on a mistake. Needs no database or agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook check --dir .wasmhook")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let report = check(&args.dir.open()?).await;
    if args.json {
        out.json(&report)?;
    } else if report.findings.all().is_empty() {
        out.line("There are no policies here.")?;
    } else {
        out.findings(&report.findings)?;
    }
    Ok(exit_code(report.ok))
}
