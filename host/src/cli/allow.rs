use serde_json::{Value, json};

use super::dir::{self, Dir};
use super::out::remark;
use super::{Error, Out, Outcome};
use crate::audit::{self, Caller};
use crate::base::clock;
use crate::catalog::Catalog;
use crate::desk::{ALLOWANCE_LIFE, Leave, Ticket};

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
    let ticket =
        Ticket::find(|ticket| ticket.call == args.call)?.ok_or_else(|| Error::NoBlockedCall(args.call.clone()))?;
    if !ticket.locked.is_empty() {
        return Err(Error::Locked(ticket.locked.join(", ")));
    }
    let leave = Leave::new(Some(ticket.policies.clone()), ALLOWANCE_LIFE, &args.reason);
    ticket.allow(&leave)?;
    let (catalog, until) = (Catalog::open(&ticket.dir, true), clock::rfc3339(leave.until));
    for policy in &ticket.policies {
        audit_action(&catalog, policy, "allow", &json!({ "call": ticket.call, "reason": args.reason, "until": until }));
    }
    out.line(format!(
        "The same input will pass {} once, until {until}. Ask the agent to try again.",
        ticket.policies.join(", ")
    ))?;
    Ok(true)
}

/// A log that cannot be written must not close a way out.
pub fn audit_action(catalog: &Catalog, policy: &str, name: &str, data: &Value) {
    let caller = Caller { call: &crate::hook::new_call_id(), time: clock::now(), dir: &catalog.dir };
    let record = audit::action(&caller, policy, &[json!({ "kind": "action", "name": name, "data": data })]);
    if let Err(error) = dir::journal(catalog).and_then(|journal| journal.append(caller.time, &record)) {
        remark(format!("this is not in the audit log: {error}"));
    }
}
