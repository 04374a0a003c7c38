//! `wasmhook stats`.

use std::io;
use std::process::ExitCode;

use console::Color;

use super::out::remark_skipped;
use super::shared_args::SelectionArgs;
use super::{CommandResult, Out};
use crate::commands::stats::{self, Durations, Fuel, PolicyStats};
use crate::util::text::{list_or_none, one_line};

const BAR_WIDTH: usize = 20;

/// Sum up the audit log for each policy: verdicts, the gate's branches, time and fuel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook stats --since 7d")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let (stats, skipped) = stats::run(&args.selection.open_catalog(), args.selection.selection())?;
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
    for (decision, count) in &policy.verdicts {
        print_count(decision.into_str(), *count, runs, out)?;
    }
    for (branch, count) in &policy.gate {
        print_count(&format!("gate {}", one_line(branch)), *count, runs, out)?;
    }
    print_count("would block", policy.would_block, runs, out)?;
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
