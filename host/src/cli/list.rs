//! `wasmhook list`.

use std::io;
use std::process::ExitCode;

use console::Color;

use super::out::remark_all;
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::list::{self, Health, PolicyStatus, SourceStatus};
use crate::config::short_commit;
use crate::model::{Mode, OnFailure, Trigger};
use crate::util::text::list_or_none;

/// Show each policy's triggers, mode, grants, digest and health
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook list --json")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.dir.open()?;
    let policies = list::run(&catalog).await;
    remark_all(&catalog.config_stale);
    if args.json {
        out.json(&policies)?;
    } else if policies.is_empty() {
        out.line("There are no policies here.")?;
    } else {
        for policy in &policies {
            print(policy, out)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn print(policy: &PolicyStatus, out: &mut Out) -> io::Result<()> {
    let color = match policy.health {
        Health::Ok => Color::Green,
        Health::Stale => Color::Yellow,
        Health::Broken => Color::Red,
    };
    out.labelled(&policy.name, color, &policy.summary)?;
    out.field_if_some("source", policy.source.as_ref().map(describe_source))?;
    out.field("triggers", list_or_none(triggers(policy)))?;
    out.field("mode", list_or_none(mode_and_flags(policy)))?;
    out.field("grants", list_or_none(policy.grants.summary()))?;
    for permit in &policy.withheld {
        out.field("withheld", format!("until `wasmhook trust`, it may not {permit}"))?;
    }
    out.field("sha256", list_or_none(&policy.sha256))?;
    match &policy.problem {
        Some(problem) => out.field("health", format!("{}: {problem}", policy.health)),
        None => out.field("health", policy.health),
    }
}

fn describe_source(source: &SourceStatus) -> String {
    match (source.commit.as_deref().map(short_commit), &source.stale) {
        (None, _) => source.git.clone(),
        (Some(commit), None) => format!("{} at {commit}", source.git),
        (Some(commit), Some(cause)) => format!("{} at {commit}, its last good revision, because {cause}", source.git),
    }
}

fn triggers(policy: &PolicyStatus) -> Vec<String> {
    let mut triggers: Vec<String> = policy.triggers.iter().map(Trigger::to_string).collect();
    if !policy.tools.is_empty() {
        triggers.push(format!("only for {}", policy.tools.join(", ")));
    }
    triggers
}

fn mode_and_flags(policy: &PolicyStatus) -> Vec<String> {
    let mut words = vec![policy.mode.into_str().to_owned()];
    if policy.mode == Mode::Enforce && policy.on_failure == OnFailure::Block {
        words.push("blocks on failure".into());
    }
    if policy.source.as_ref().is_some_and(|source| source.skipped) {
        words.push("skipped".into());
    }
    if policy.locked {
        words.push("locked".into());
    }
    if policy.pinned {
        words.push("pinned".into());
    }
    for rule in &policy.paused_rules {
        words.push(format!("rule {rule} paused"));
    }
    if let Some(until) = &policy.paused_until {
        words.push(format!("paused until {until}"));
    }
    words
}
