//! `wasmhook report`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::out::{remark, remark_unread};
use super::shared_args::OriginArgs;
use super::{CommandResult, Out};
use crate::commands::records::Selection;
use crate::commands::report;
use crate::report::render;

/// Write one HTML page about what was stopped and which machines are guarded. Without --dir, it covers every directory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook report --since 7d -o week.html")]
pub struct Args {
    #[command(flatten)]
    origin: OriginArgs,
    /// The machines that should be there: a file with a host name on each line, or names with commas between them
    #[arg(long, value_name = "HOSTS")]
    expect: Option<String>,
    /// The file to write, or - for standard output
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let expected_hosts = args.expect.as_deref().map(report::read_hosts).transpose()?;
    if let Some([only]) = expected_hosts.as_deref()
        && args.expect.as_ref() == Some(only)
    {
        remark(format!(
            "there is no file {only}, so that is taken for the name of one host"
        ));
    }
    let catalog = args.origin.open_catalog()?;
    let selection = Selection {
        all_directories: args.origin.dir.named().is_none(),
        ..args.origin.selection()
    };
    let (report, skipped) = report::run(&catalog, selection, expected_hosts.unwrap_or_default()).await?;
    remark_unread(skipped.lines);
    let page = render(&report).map_err(io::Error::from)?;
    if args.output.as_os_str() == "-" {
        out.verbatim(page.as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    report::save(&page, &args.output)?;
    let (counts, machines) = (report.totals.counts, &report.machines);
    out.line(format!(
        "wrote {} (records: {}, calls refused: {}, machines that need attention: {} of {})",
        args.output.display(),
        report.records,
        counts.refused,
        machines.iter().filter(|machine| machine.needs_attention()).count(),
        machines.len()
    ))?;
    Ok(ExitCode::SUCCESS)
}
