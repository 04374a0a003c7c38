//! `wasmhook doctor`.

use std::path::PathBuf;

use super::shared_args::DirArg;
use super::{CommandResult, Out, exit_code};
use crate::agents::AgentRef;
use crate::commands::check::{DoctorReport, doctor, named_settings};

/// Answer "am I guarded?", with a fix for each finding. Exits 1 if not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook doctor --settings .claude/settings.json")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Look at this settings file, and not those of the project and the user
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Whose settings file it is [default: told from its path, else claude]
    #[arg(long, requires = "settings")]
    agent: Option<AgentRef>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let only = args
        .settings
        .map(|path| named_settings(&path, args.agent))
        .transpose()?;
    let catalog = args.dir.open_or_empty();
    let report = doctor(&catalog, only.as_ref(), args.dir.offline_reason(&catalog).as_deref()).await?;
    if args.json {
        out.json(&report)?;
    } else {
        out.findings(&report.findings)?;
        out.line(format!("\n{}", conclusion(&report)))?;
    }
    Ok(exit_code(report.guarded))
}

fn conclusion(report: &DoctorReport) -> &'static str {
    if !report.guarded {
        "You are not guarded until the problems above are mended."
    } else if report.awaits_trust() {
        "You are guarded, but only in the agents that trust this folder."
    } else {
        "You are guarded."
    }
}
