//! `wasmhook pause`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use super::out::{remark, remark_all};
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::pause::{self, Choice, Paused, Resumed, Subject};
use crate::commands::policy_dir;
use crate::util::text::shell_word;
use crate::util::units::parse_duration;

/// Observe instead of enforcing, for a while
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook pause shell-guard --for 15m --reason 'rewriting history on purpose'")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// A policy or a wrapped script [default: all that are not locked]
    name: Option<String>,
    /// Only this rule of the policy
    #[arg(long, requires = "name", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    rule: Option<String>,
    /// How long, up to 7 days
    #[arg(long = "for", value_name = "TIME", default_value = "15m", value_parser = parse_duration)]
    length: Duration,
    /// Why, for the audit log
    #[arg(long, required_unless_present = "end", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// End the pause now
    #[arg(long)]
    end: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let subject = Subject {
        policy: args.name.as_deref(),
        rule: args.rule.as_deref(),
    };
    let Choice {
        catalog,
        other,
        leaves_managed_on,
    } = pause::choose_directory(args.dir.named(), subject.policy);
    if args.dir.named().is_none() {
        remark(format!("using {}", catalog.dir.display()));
    }
    let reason = args.reason.as_deref();
    if args.end {
        let mut resumed = pause::end(&catalog, subject, reason)?;
        if let Some(other) = other {
            resumed.merge(pause::end(&other, subject, reason)?);
        }
        return print_resumed(&resumed, out);
    }
    if let Some(other) = other.or_else(|| policy_dir::users_own_beside(&catalog.dir, subject.policy)) {
        remark(format!(
            "your own directory judges calls here too. To do the same there, run this again with --dir {}",
            shell_word(&other.dir)
        ));
    }
    if leaves_managed_on {
        remark("your administrator's policies judge calls here too. They are locked, and stay on");
    }
    let paused = pause::start(&catalog, subject, args.length, reason.unwrap_or_default()).await?;
    print_paused(&paused, subject.rule, &catalog.dir, out)
}

fn print_paused(paused: &Paused, rule: Option<&str>, dir: &Path, out: &mut Out) -> CommandResult {
    for name in &paused.locked {
        remark(format!("{name} is locked, and stays on"));
    }
    remark_all(&paused.warnings);
    let subject = match (&paused.policy, rule) {
        (Some(policy), Some(rule)) => format!("The rule {rule} of {policy}"),
        (Some(policy), None) => policy.clone(),
        (None, _) => "Every policy that is not locked".into(),
    };
    out.line(format!(
        "{subject} will only observe until {}, in {}.",
        paused.until,
        dir.display()
    ))?;
    Ok(ExitCode::SUCCESS)
}

fn print_resumed(resumed: &Resumed, out: &mut Out) -> CommandResult {
    remark_all(&resumed.warnings);
    if resumed.is_still_paused {
        out.line("It is still paused along with all the others; `wasmhook pause --end` ends that.")?;
        return Ok(ExitCode::FAILURE);
    }
    if resumed.was_paused {
        out.line("Enforcing again.")?;
    } else {
        out.line("There was no such pause here. `wasmhook list` shows which policies are paused.")?;
    }
    Ok(ExitCode::SUCCESS)
}
