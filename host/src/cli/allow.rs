use super::dir::{Dir, audit_action};
use super::{Error, Out, Outcome};
use crate::catalog::Catalog;
use crate::util::clock;
use crate::{
    audit::Action,
    state_folder::{allowances, blocked_calls},
};

/// Let a blocked call's exact input through, once, within ten minutes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook allow 3f9c2a71b0de --reason 'the branch is merged upstream'")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// The call id in the refusal
    call: String,
    /// Why, for the audit log
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
}

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let ticket = blocked_calls::find(|ticket| ticket.call == args.call)?
        .ok_or_else(|| Error::NoBlockedCall(args.call.clone()))?;
    if !ticket.locked.is_empty() {
        return Err(Error::Locked(ticket.locked.join(", ")));
    }
    let leave = allowances::grant(&ticket, &args.reason)?;
    let (catalog, until) = (Catalog::open(&ticket.dir), clock::rfc3339(leave.until));
    for policy in &ticket.policies {
        audit_action(
            &catalog,
            policy,
            Action::Allow {
                call: &ticket.call,
                reason: &args.reason,
                until: &until,
            },
        );
    }
    out.line(format!(
        "The same input will pass {} once, until {until}. Ask the agent to try again.",
        ticket.policies.join(", ")
    ))?;
    Ok(true)
}
