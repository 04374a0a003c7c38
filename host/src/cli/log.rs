//! `wasmhook log`.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use console::Color;
use serde_json::Value;

use super::out::{remark_skipped, remark_unread};
use super::shared_args::SelectionArgs;
use super::{CommandResult, Out};
use crate::audit::{Entry, Kind};
use crate::commands::log::Log;
use crate::commands::records::Skipped;
use crate::model::Decision;
use crate::util::text::{cut_chars, one_line};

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
    #[arg(long, short)]
    follow: bool,
    /// Print the records as JSON Lines
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let catalog = args.selection.open_catalog();
    let mut log = Log::open(&catalog, args.selection.selection(), args.decision, args.call.clone())?;
    if !args.follow {
        remark_skipped(&print_new_records(&mut log, &args, out)?);
        return Ok(ExitCode::SUCCESS);
    }
    log.records.follow();
    loop {
        remark_unread(print_new_records(&mut log, &args, out)?.lines);
        out.flush()?;
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn print_new_records(log: &mut Log, args: &Args, out: &mut Out) -> io::Result<Skipped> {
    log.read(|entry, line| {
        if args.json {
            return out.json_text(&String::from_utf8_lossy(line));
        }
        let record = serde_json::from_slice(line).unwrap_or_default();
        print(entry, &record, shown_keys(&entry.kind, args), out)
    })
}

fn shown_keys(kind: &Kind, args: &Args) -> &'static [&'static str] {
    match kind {
        Kind::Call if args.selection.all => &["user", "host", "dir", "agent", "event", "tool", "subject", "degraded"],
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
        Kind::Event | Kind::Action | Kind::Session | Kind::Change | Kind::Unknown(_) => &["hookName", "name", "data"],
    }
}

fn print(entry: &Entry<'_>, record: &Value, keys: &[&str], out: &mut Out) -> io::Result<()> {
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
    let indent = if entry.kind == Kind::Call { "" } else { "  " };
    let label = one_line(&format!("{} {} {indent}{word:<8}", entry.time, entry.call));

    let mut details = Vec::new();
    if entry.enforced == Some(false) {
        details.push("(not enforced)".to_owned());
    }
    details.extend(keys.iter().filter_map(|key| record.get(key)).map(short_text));
    out.labelled(&label, color, details.join("  "))
}

fn short_text(value: &Value) -> String {
    let text = match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    one_line(cut_chars(&text, 200))
}
