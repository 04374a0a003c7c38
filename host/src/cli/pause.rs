use std::time::Duration;

use super::dir::{Dir, audit_action};
use super::out::remark;
use super::{Error, Out, Outcome};
use crate::config::{self, HOST};
use crate::util::clock;
use crate::{
    audit::Action,
    state_folder::{blocked_calls, pauses},
};

/// Observe instead of enforcing, for a while
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook pause shell-guard --for 15m --reason 'rewriting history on purpose'")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// A policy or a wrapped script [default: all that are not locked]
    name: Option<String>,
    /// How long, up to 7 days
    #[arg(long = "for", value_name = "TIME", default_value = "15m", value_parser = crate::util::units::parse_duration)]
    length: Duration,
    /// Why, for the audit log
    #[arg(long, required_unless_present = "end", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: Option<String>,
    /// End the pause now
    #[arg(long)]
    end: bool,
}

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open_or_empty();
    let drafts = catalog.all_drafts().policies;
    let draft = args
        .name
        .as_ref()
        .and_then(|name| drafts.iter().find(|draft| draft.name == config::canonical_name(name)));
    let name = draft.map(|draft| draft.name.as_str()).or(args.name.as_deref());
    if args.end {
        pauses::end(&catalog.dir, name)?;
        audit_action(
            &catalog,
            name.unwrap_or(HOST),
            Action::PauseEnd {
                reason: args.reason.as_deref(),
            },
        );
        let remains = name.is_some_and(|name| pauses::as_waivers(&catalog.dir).pauses(name));
        out.line(if remains {
            "It is still paused along with all the others; `wasmhook pause --end` ends that."
        } else {
            "Enforcing again."
        })?;
        return Ok(!remains);
    }
    match (draft, name) {
        (Some(draft), _) if catalog.is_locked(draft) => return Err(Error::Locked(draft.name.clone())),
        // A wrapped script has no file here, and is known by having blocked a call.
        (None, Some(name))
            if blocked_calls::find(|ticket| ticket.policies.iter().any(|policy| policy == name))?.is_none() =>
        {
            return Err(Error::NoPolicy(name.into()));
        }
        (_, None) => drafts
            .iter()
            .filter(|draft| catalog.is_locked(draft))
            .for_each(|draft| remark(format!("{} is locked, and stays on", draft.name))),
        _ => {}
    }
    let leave = pauses::start(
        &catalog.dir,
        name,
        args.length,
        args.reason.as_deref().unwrap_or_default(),
    )?;
    let until = clock::rfc3339(leave.until);
    audit_action(
        &catalog,
        name.unwrap_or(HOST),
        Action::Pause {
            reason: &leave.reason,
            until: &until,
        },
    );
    out.line(format!(
        "{} will only observe until {until}.",
        name.unwrap_or("Every policy that is not locked")
    ))?;
    Ok(true)
}
