//! `wasmhook replay`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use console::Color;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::json;

use super::out::{remark_all, remark_unread};
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::replay::{self, Difference, Options, Step, Totals};
use crate::util::clock;
use crate::util::text::{cut_chars, one_line};

/// Run recorded calls against a policy, with no database, and list those whose verdict changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook replay no-publish --with new.wasm --since 7d")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    name: String,
    /// A .wasm module or a .toml file to try in the place of the policy's own
    #[arg(long, value_name = "FILE")]
    with: Option<PathBuf>,
    /// From this age (2h, 7d), date or time (2026-12-25T10:00+01:00) on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<u64>,
    /// Turn this call into a test case, and replay nothing
    #[arg(long, value_name = "CALL", conflicts_with_all = ["with", "since"])]
    save: Option<String>,
    /// Print JSON Lines: each call that differs, then the totals
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.dir.open()?;
    // While wasmhook.toml is broken, the recordings that are read are the default ones.
    remark_all(&catalog.config_mistake);
    if let Some(call_id) = &args.save {
        let path = replay::save(&catalog, &args.name, call_id).await?;
        out.line(format!("wrote {}", path.display()))?;
        out.line("It holds the whole payload and the lookups' answers: read it before you commit it.")?;
        return Ok(ExitCode::SUCCESS);
    }

    let options = Options {
        policy: args.name.clone(),
        with: args.with.clone(),
        since: args.since,
    };
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").map_err(io::Error::other)?;
    let progress = ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr()).with_style(style);
    let (totals, unread) = replay::run(&catalog, &options, &mut |step| print_step(step, &args, &progress, out)).await?;
    progress.finish_and_clear();
    remark_unread(unread);
    if args.json {
        out.json(&json!({ "totals": totals }))?;
    } else {
        print_totals(&totals, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_step(step: Step, args: &Args, progress: &ProgressBar, out: &mut Out) -> io::Result<()> {
    match step {
        Step::Started { total_bytes } => progress.set_length(total_bytes),
        Step::Advanced { bytes_read } => progress.set_position(bytes_read),
        Step::Differs(difference) => progress.suspend(|| {
            if args.json {
                out.json(&difference)?;
            } else {
                print_difference(&difference, out)?;
            }
            out.flush()
        })?,
    }
    Ok(())
}

pub(super) fn print_difference(difference: &Difference, out: &mut Out) -> io::Result<()> {
    let Difference {
        call,
        time,
        before,
        after,
        subject,
        message,
    } = difference;
    out.labelled(
        &format!("{time} {call} {before} -> {after}"),
        Color::Yellow,
        one_line(subject),
    )?;
    if let Some(message) = message {
        out.line(format!("    {}", one_line(cut_chars(message, 200))))?;
    }
    Ok(())
}

fn print_totals(totals: &Totals, out: &mut Out) -> io::Result<()> {
    let Totals {
        calls,
        unchanged,
        changed,
        unknown,
        fuel_before,
        fuel_after,
        ..
    } = *totals;
    out.line(format!(
        "{calls} calls: {unchanged} unchanged, {changed} changed, {unknown} unknown"
    ))?;
    let mut fuel = format!("fuel: {fuel_before} before, {fuel_after} now");
    if fuel_before > 0 {
        let percent = (fuel_after as f64 / fuel_before as f64 - 1.0) * 100.0;
        fuel += &format!(" ({percent:+.1}%)");
    }
    out.line(fuel)
}
