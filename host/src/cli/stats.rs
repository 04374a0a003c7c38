//! `wasmhook stats`.

use std::io;
use std::process::ExitCode;

use console::Color;

use super::breakdown::{print_csv, print_table};
use super::out::remark_skipped;
use super::shared_args::SelectionArgs;
use super::{CommandResult, Out};
use crate::catalog::Catalog;
use crate::commands::breakdown::{self, Grouping};
use crate::commands::stats::{self, Durations, Fuel, PolicyStats};
use crate::model::Decision;
use crate::util::text::{list_or_none, one_line};

const BAR_WIDTH: usize = 20;

/// Sum up the audit log for each policy: verdicts, the gate's branches, time and fuel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook stats --since 7d --by rule")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Count the calls that were stopped, observed or overridden, for each of these
    #[arg(long, value_name = "GROUP")]
    by: Option<Grouping>,
    /// Print that table for a spreadsheet [default group: policy]
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.selection.origin.open_catalog()?;
    match args.by {
        Some(by) => run_grouped(&catalog, &args, by, out).await,
        None if args.csv => run_grouped(&catalog, &args, Grouping::Policy, out).await,
        None => run_for_policies(&catalog, &args, out).await,
    }
}

async fn run_grouped(catalog: &Catalog, args: &Args, by: Grouping, out: &mut Out) -> CommandResult {
    let (breakdown, skipped) = breakdown::run(catalog, args.selection.selection(), by).await?;
    remark_skipped(&skipped);
    if args.json {
        out.json(&breakdown)?;
    } else if args.csv {
        print_csv(&breakdown, out)?;
    } else {
        print_table(&breakdown, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn run_for_policies(catalog: &Catalog, args: &Args, out: &mut Out) -> CommandResult {
    let (stats, skipped) = stats::run(catalog, args.selection.selection()).await?;
    remark_skipped(&skipped);
    if args.json {
        out.json(&stats)?;
    } else if stats.policies.is_empty() {
        out.line("No policy has run in that time.")?;
    } else {
        for policy in &stats.policies {
            print(policy, out)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print(policy: &PolicyStats, out: &mut Out) -> io::Result<()> {
    let runs = policy.runs;
    let Durations { median, p99 } = policy.duration_ms;
    let heading = format!("{runs} runs, median {median} ms, 99th percentile {p99} ms");
    out.labelled(&one_line(&policy.hook_name), Color::Green, heading)?;
    for (label, count) in [
        ("allowed", policy.verdicts[&Decision::Allowed]),
        ("approved", policy.verdicts[&Decision::Approved]),
        ("asked", policy.enforced.asked),
        ("blocked", policy.enforced.blocked),
        ("would ask", policy.observed.asked),
        ("would block", policy.observed.blocked),
        ("overridden", policy.overridden),
    ] {
        print_count(label, count, runs, out)?;
    }
    for (branch, count) in &policy.gate {
        print_count(&format!("gate {}", one_line(branch)), *count, runs, out)?;
    }
    if let Fuel {
        median,
        max,
        limit: Some(limit),
    } = policy.fuel
    {
        print_row(
            "fuel",
            &format!("{} at most {max} of {limit}, median {median}", bar(max, limit)),
            out,
        )?;
    }
    if !policy.causes.is_empty() {
        let causes = policy
            .causes
            .iter()
            .map(|(cause, count)| format!("{count} {}", one_line(cause)));
        print_row("failures", &list_or_none(causes), out)?;
    }
    Ok(())
}

fn print_count(label: &str, count: u64, runs: u64, out: &mut Out) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    print_row(label, &format!("{} {count}", bar(count, runs)), out)
}

fn print_row(label: &str, text: &str, out: &mut Out) -> io::Result<()> {
    out.line(format!("  {label:<19} {text}"))
}

fn bar(part: u64, whole: u64) -> String {
    let share = part as f64 / whole.max(1) as f64;
    let filled = BAR_WIDTH.min((share * BAR_WIDTH as f64).ceil() as usize);
    "█".repeat(filled) + &"·".repeat(BAR_WIDTH - filled)
}
