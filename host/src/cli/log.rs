use std::time::Duration;

use console::Color;
use serde_json::Value;

use super::records::{Records, Selection};
use super::{Out, Outcome};
use crate::audit::Entry;
use crate::model::Decision;
use crate::util::text::{cut_chars, one_line, printable_json};

/// Show audit records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook log --since 2h --decision blocked")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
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

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let mut records = Records::open(&args.selection, args.selection.all || args.call.is_some())?;
    loop {
        records.read(args.follow, |entry, line| {
            let wanted = args.decision.is_none_or(|decision| entry.decision == Some(decision))
                && args.call.as_ref().is_none_or(|call| *call == entry.call);
            match (wanted, args.json) {
                (false, _) => Ok(()),
                (true, true) => writeln!(out.0, "{}", printable_json(&String::from_utf8_lossy(line))),
                (true, false) => show(
                    &entry,
                    &serde_json::from_slice(line).unwrap_or_default(),
                    args.selection.all,
                    out,
                ),
            }
        })?;
        out.0.flush()?;
        if !args.follow {
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn show(entry: &Entry<'_>, record: &Value, with_origin: bool, out: &mut Out<'_>) -> std::io::Result<()> {
    let kind = entry.kind.to_string();
    let (word, color) = match entry.decision {
        Some(Decision::Blocked) => ("blocked", Color::Red),
        Some(Decision::Asked) => ("asked", Color::Yellow),
        Some(decision) => (decision.into_str(), Color::Green),
        None => (&*kind, Color::Cyan),
    };
    let keys: &[&str] = match &*kind {
        "call" if with_origin => &["user", "host", "dir", "agent", "event", "tool", "subject", "degraded"],
        "call" => &["agent", "event", "tool", "subject", "degraded"],
        "decision" => &["hookName", "rule", "cause", "gate", "exemption", "message"],
        "db" => &["hookName", "database", "status", "request", "error"],
        _ => &["hookName", "name", "data"],
    };
    let text = |value: &Value| {
        one_line(cut_chars(
            &value.as_str().map_or_else(|| value.to_string(), String::from),
            200,
        ))
    };
    let unenforced = (entry.enforced == Some(false)).then(|| "(not enforced)".to_owned());
    let details: Vec<String> = unenforced
        .into_iter()
        .chain(keys.iter().filter_map(|key| record.get(key)).map(text))
        .collect();
    let indent = if kind == "call" { "" } else { "  " };
    out.labelled(
        &one_line(&format!("{} {} {indent}{word:<8}", entry.time, entry.call)),
        color,
        details.join("  "),
    )
}
