use std::time::Duration;

use console::Color;
use serde_json::Value;

use super::dir::{self, Dir};
use super::out::remark_skipped;
use super::{Out, Outcome};
use crate::audit::Entry;
use crate::base::clock;
use crate::base::text::{cut_chars, one_line, printable_json};
use crate::config::canonical_name;
use crate::model::Decision;

/// Show audit records
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook log --since 2h --decision blocked")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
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

/// The filters that `log` and `stats` share.
#[derive(clap::Args)]
pub struct Selection {
    /// From this age (2h, 7d), date or UTC time on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    pub since: Option<u64>,
    /// Before this age, date or UTC time
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<u64>,
    /// Only this hookName
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
}

impl Selection {
    pub fn takes(&self, entry: &Entry<'_>) -> bool {
        let time = || humantime::parse_rfc3339_weak(&entry.time).map_or(0, clock::of);
        self.since.is_none_or(|since| time() >= since)
            && self.until.is_none_or(|until| time() < until)
            && self
                .policy
                .as_deref()
                .is_none_or(|policy| entry.hook_name.as_deref().map(canonical_name) == Some(canonical_name(policy)))
    }
}

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let mut lines = dir::journal(&args.dir.open_or_empty())?.lines(args.selection.since);
    loop {
        let mut torn = 0;
        while let Some(line) = lines.next(args.follow)? {
            let Ok(entry) = serde_json::from_slice::<Entry<'_>>(line) else {
                torn += 1;
                continue;
            };
            let wanted = args.selection.takes(&entry)
                && args.decision.is_none_or(|decision| entry.decision == Some(decision))
                && args.call.as_ref().is_none_or(|call| *call == entry.call);
            if wanted && args.json {
                writeln!(out.0, "{}", printable_json(&String::from_utf8_lossy(line)))?;
            } else if wanted {
                show(&entry, &serde_json::from_slice(line).unwrap_or_default(), out)?;
            }
        }
        out.0.flush()?;
        remark_skipped(torn);
        if !args.follow {
            return Ok(true);
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn show(entry: &Entry<'_>, record: &Value, out: &mut Out<'_>) -> std::io::Result<()> {
    let (word, color) = match entry.decision {
        Some(Decision::Blocked) => ("blocked", Color::Red),
        Some(Decision::Asked) => ("asked", Color::Yellow),
        Some(decision) => (decision.word(), Color::Green),
        None => (&*entry.kind, Color::Cyan),
    };
    let keys: &[&str] = match &*entry.kind {
        "call" => &["agent", "event", "tool", "subject", "degraded"],
        "decision" => &["hookName", "rule", "cause", "gate", "exemption", "message"],
        "db" => &["hookName", "database", "status", "request", "error"],
        _ => &["hookName", "name", "data"],
    };
    let text =
        |value: &Value| one_line(cut_chars(&value.as_str().map_or_else(|| value.to_string(), String::from), 200));
    let unenforced = (entry.enforced == Some(false)).then(|| "(not enforced)".to_owned());
    let details: Vec<String> =
        unenforced.into_iter().chain(keys.iter().filter_map(|key| record.get(key)).map(text)).collect();
    let indent = if entry.kind == "call" { "" } else { "  " };
    out.labelled(&one_line(&format!("{} {} {indent}{word:<8}", entry.time, entry.call)), color, details.join("  "))
}
