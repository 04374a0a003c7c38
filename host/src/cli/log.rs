//! `wasmhook log`.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use console::Color;
use serde_json::Value;

use super::out::{remark_skipped, remark_unread};
use super::shared_args::SelectionArgs;
use super::{CommandResult, Out};
use crate::audit::{Change, Entry, Kind, Session, SessionPolicy};
use crate::commands::CommandError;
use crate::commands::log::Log;
use crate::commands::records::{Selection, Skipped};
use crate::model::{Decision, Mode};
use crate::util::text::{cut_chars, list_or_none, one_line};

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Show audit records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook log --since 2h --decision blocked")]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Only records with this decision
    #[arg(long)]
    decision: Option<Decision>,
    /// Only this call's records
    #[arg(long)]
    call: Option<String>,
    /// Keep printing records as they come
    #[arg(long, short, conflicts_with = "from")]
    follow: bool,
    /// Print the records as JSON Lines
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.selection.origin.open_catalog()?;
    let selection = Selection {
        call: args.call.clone(),
        ..args.selection.selection()
    };
    let mut log = Log::open(&catalog, selection, args.decision)?;
    if !args.follow {
        remark_skipped(&print_new_records(&mut log, &args, out).await?);
        return Ok(ExitCode::SUCCESS);
    }
    log.records.follow();
    loop {
        remark_unread(print_new_records(&mut log, &args, out).await?.lines);
        out.flush()?;
        std::thread::sleep(POLL_INTERVAL);
    }
}

async fn print_new_records(log: &mut Log, args: &Args, out: &mut Out) -> Result<Skipped, CommandError> {
    let is_of_many = args.selection.all || args.selection.origin.from.is_some();
    let print_record = |entry: &Entry<'_>, line: &[u8]| {
        if args.json {
            return out.json_text(&String::from_utf8_lossy(line));
        }
        print(entry, &details(entry, line, is_of_many), out)
    };
    log.read(print_record).await
}

/// `is_of_many` says that the records come from several directories or machines.
fn details(entry: &Entry<'_>, line: &[u8], is_of_many: bool) -> Vec<String> {
    let record: Value = serde_json::from_slice(line).unwrap_or_default();
    let place: &[&str] = match entry.kind {
        Kind::Call | Kind::Session | Kind::Change | Kind::Action if is_of_many => &["user", "host", "dir"],
        Kind::Action => &["user"],
        _ => &[],
    };
    let mut details = Vec::new();
    if entry.enforced == Some(false) {
        details.push("(not enforced)".to_owned());
    }
    let keys = place.iter().chain(shown_keys(&entry.kind));
    details.extend(keys.filter_map(|key| record.get(key)).map(short_text));
    if entry.kind == Kind::Session
        && let Ok(session) = serde_json::from_slice::<Session>(line)
    {
        details.push(one_line(&list_or_none(session.policies.iter().map(policy_and_mode))));
    }
    if entry.kind == Kind::Change
        && let Ok(change) = serde_json::from_slice::<Change>(line)
    {
        details.extend(change.details().iter().map(|detail| one_line(detail)));
    }
    details
}

fn policy_and_mode(policy: &SessionPolicy) -> String {
    match (policy.mode, &policy.paused_until) {
        (Mode::Enforce, None) => policy.name.clone(),
        (Mode::Enforce, Some(_)) => format!("{} (paused)", policy.name),
        (mode, _) => format!("{} ({})", policy.name, mode.into_str()),
    }
}

fn shown_keys(kind: &Kind) -> &'static [&'static str] {
    match kind {
        Kind::Call => &["agent", "event", "tool", "subject", "degraded"],
        Kind::Decision => &["hookName", "rule", "cause", "gate", "exemption", "message"],
        Kind::Db => &["hookName", "database", "status", "request", "error"],
        Kind::Run => &["hookName", "name", "status", "exitCode", "command", "paths", "error"],
        Kind::Http => &[
            "hookName",
            "endpoint",
            "status",
            "httpStatus",
            "method",
            "path",
            "error",
        ],
        Kind::Write => &["hookName", "action", "status", "path", "error"],
        Kind::Session => &["agent", "version", "problem"],
        Kind::Change => &["hookName", "change"],
        Kind::Event | Kind::Action | Kind::Unknown(_) => &["hookName", "name", "data"],
    }
}

fn print(entry: &Entry<'_>, details: &[String], out: &mut Out) -> io::Result<()> {
    let color = match entry.decision {
        Some(Decision::Blocked) => Color::Red,
        Some(Decision::Asked) => Color::Yellow,
        Some(Decision::Allowed | Decision::Approved) => Color::Green,
        None => Color::Cyan,
    };
    let word = match entry.decision {
        Some(decision) => decision.into_str().to_owned(),
        None => entry.kind.to_string(),
    };
    let indent = if matches!(entry.kind, Kind::Call | Kind::Session) {
        ""
    } else {
        "  "
    };
    let label = one_line(&format!("{} {} {indent}{word:<8}", entry.time, entry.call));
    out.labelled(&label, color, details.join("  "))
}

fn short_text(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    one_line(cut_chars(&text, 200))
}
