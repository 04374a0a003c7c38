//! `wasmhook sync`.

use std::io;

use console::Color;
use serde_json::json;

use super::out::remark_all;
use super::replay::print_difference;
use super::shared_args::{DirArg, ManagedArgs};
use super::{CommandResult, Out, exit_code};
use crate::catalog::Catalog;
use crate::commands::forward;
use crate::commands::managed::Root;
use crate::commands::replay::Totals;
use crate::commands::sync::{self, Options, Outcome, PolicyReplay, SourceReport};
use crate::config::short_commit;
use crate::sync::Goal;
use crate::util::clock;
use crate::util::text::one_line;

/// Fetch the sources at the commits that wasmhook.lock names, or move them to others. Exits 1 if a source
/// fails, or if --replay finds a change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook sync --update --replay")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    #[command(flatten)]
    managed: ManagedArgs,
    /// A source [default: all]
    name: Option<String>,
    /// Move to the head of its `ref`
    #[arg(long)]
    update: bool,
    /// Move to this commit, tag or branch, which may be an older one
    #[arg(long, value_name = "REV", conflicts_with = "update")]
    to: Option<String>,
    /// First run the recorded calls against the new revision, and move only if no verdict changes
    #[arg(long)]
    replay: bool,
    /// Replay only from this age (2h, 7d), date or time on
    #[arg(long, value_name = "TIME", value_parser = clock::parse, requires = "replay")]
    since: Option<u64>,
    /// Show what would change, and keep the revision that runs
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let root = args.managed.root()?;
    let catalog = match &root {
        Some(root) => Catalog::open_managed(&root.folder()),
        None => args.dir.open()?,
    };
    let options = Options {
        source: args.name,
        goal: match args.to {
            Some(revision) => Goal::Named(revision),
            None if args.update => Goal::Head,
            None => Goal::AsConfigured,
        },
        replay: args.replay,
        replay_since: args.since,
        dry_run: args.dry_run,
    };
    let mut reports = Vec::new();
    let mut on_source = |report| {
        if !args.json {
            print(&report, out)?;
        }
        reports.push(report);
        out.flush()
    };
    sync::run(&catalog, &options, &mut on_source).await?;
    // No hook runs as root, to send its records.
    if matches!(root, Some(Root::ThisMachine)) && !args.dry_run {
        remark_all(forward::send_briefly(&catalog).await);
    }
    let is_ok = reports.iter().all(|report| report.ok);
    if args.json {
        out.json(&json!({ "ok": is_ok, "sources": reports }))?;
    } else if reports.is_empty() {
        out.line("There are no sources in wasmhook.toml.")?;
    }
    Ok(exit_code(is_ok))
}

fn print(report: &SourceReport, out: &mut Out) -> io::Result<()> {
    let color = if report.ok { Color::Green } else { Color::Red };
    out.labelled(&report.name, color, headline(report))?;
    for change in &report.changes {
        let details = change.details.iter().map(|detail| format!("\n  {}", one_line(detail)));
        out.field(
            &change.change.to_string(),
            one_line(&change.policy) + &details.collect::<String>(),
        )?;
    }
    for destination in &report.destinations {
        out.field("reaches", one_line(destination))?;
    }
    for replayed in &report.replay {
        print_replay(replayed, out)?;
    }
    for grant in &report.withheld {
        out.field("withheld", one_line(grant))?;
    }
    out.field_if_some("problem", report.problem.as_ref())?;
    if report.replay.iter().any(|replayed| !replayed.differences.is_empty()) {
        out.line("If those verdicts are meant to change, run this again without --replay.")?;
    } else if !report.withheld.is_empty() && report.outcome != Outcome::Held {
        out.line("To give those grants, run `wasmhook trust`.")?;
    }
    Ok(())
}

fn headline(report: &SourceReport) -> String {
    let to = short_commit(report.to.as_deref().unwrap_or_default());
    match (report.outcome, report.from.as_deref().map(short_commit)) {
        (Outcome::Unchanged, _) => format!("stays at {to}"),
        (Outcome::Moved, Some(from)) => format!("moved from {from} to {to}"),
        (Outcome::Moved, None) => format!("now runs {to}"),
        (Outcome::Held, Some(from)) => format!("stays at {from}, and would move to {to}"),
        (Outcome::Held, None) => format!("would run {to}"),
        (Outcome::Failed, Some(from)) => format!("stays at its last good revision, {from}"),
        (Outcome::Failed, None) => "has not been fetched".into(),
    }
}

fn print_replay(replayed: &PolicyReplay, out: &mut Out) -> io::Result<()> {
    let Totals {
        calls,
        changed,
        unknown,
        ..
    } = replayed.totals;
    let summary = format!(
        "{}: {calls} calls, {changed} changed, {unknown} unknown",
        one_line(&replayed.policy)
    );
    out.field("replayed", summary)?;
    for difference in &replayed.differences {
        print_difference(difference, out)?;
    }
    let unlisted = changed + unknown - replayed.differences.len() as u64;
    if unlisted > 0 {
        out.line(format!("and {unlisted} more"))?;
    }
    Ok(())
}
