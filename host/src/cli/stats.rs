use std::collections::BTreeMap;

use console::Color;
use serde_json::json;

use super::out::joined;
use super::records::{Records, Selection};
use super::{Out, Outcome};
use crate::audit::Entry;
use crate::model::Decision;
use crate::util::text::one_line;

const BAR: usize = 20;

/// Sum up the audit log for each policy: verdicts, the gate's branches, time and fuel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook stats --since 7d")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Counts values to three significant digits, so that its size does not grow with their number.
#[derive(Default)]
struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    fn add(&mut self, value: u64) {
        let step = 10_u64.pow(value.checked_ilog10().unwrap_or(0).saturating_sub(2));
        *self.0.entry(value / step * step).or_default() += 1;
    }

    fn percentile(&self, percent: u64) -> u64 {
        let (rank, mut seen) = ((self.0.values().sum::<u64>() * percent).div_ceil(100), 0);
        let reached = self.0.iter().find(|(_, count)| {
            seen += *count;
            seen >= rank
        });
        reached.map_or(0, |(value, _)| *value)
    }
}

#[derive(Default)]
struct Tally {
    runs: u64,
    /// Of runs that gave a verdict.
    verdicts: [u64; 4],
    gate: BTreeMap<String, u64>,
    causes: BTreeMap<String, u64>,
    would_block: u64,
    micros: Histogram,
    fuel: Histogram,
    most_fuel: u64,
    fuel_limit: Option<u64>,
}

impl Tally {
    fn add(&mut self, entry: Entry<'_>) {
        self.runs += 1;
        self.would_block += u64::from(entry.was_observed() && entry.decision == Some(Decision::Blocked));
        match (entry.cause, entry.decision) {
            (Some(cause), _) => *self.causes.entry(cause).or_default() += 1,
            (None, Some(decision)) => self.verdicts[decision as usize] += 1,
            (None, None) => {}
        }
        entry
            .gate
            .into_iter()
            .for_each(|branch| *self.gate.entry(branch).or_default() += 1);
        entry
            .duration_ms
            .into_iter()
            .for_each(|millis| self.micros.add((millis * 1000.0).round() as u64));
        entry.fuel.into_iter().for_each(|fuel| self.fuel.add(fuel));
        (self.most_fuel, self.fuel_limit) = (
            self.most_fuel.max(entry.fuel.unwrap_or(0)),
            entry.fuel_limit.or(self.fuel_limit),
        );
    }

    fn verdicts(&self) -> impl Iterator<Item = (&'static str, u64)> {
        [
            Decision::Allowed,
            Decision::Approved,
            Decision::Asked,
            Decision::Blocked,
        ]
        .map(|d| d.into_str())
        .into_iter()
        .zip(self.verdicts)
    }

    fn millis(&self, percent: u64) -> f64 {
        self.micros.percentile(percent) as f64 / 1000.0
    }

    fn json(&self, name: &str) -> serde_json::Value {
        let branches = ["schema", "not_block_mode", "timeout_block", "allow", "block"];
        json!({
            "hookName": name,
            "runs": self.runs,
            "verdicts": self.verdicts().collect::<BTreeMap<_, _>>(),
            "gate": BTreeMap::from(branches.map(|branch| (branch, self.gate.get(branch).unwrap_or(&0)))),
            "causes": self.causes,
            "wouldBlock": self.would_block,
            "durationMs": { "median": self.millis(50), "p99": self.millis(99) },
            "fuel": { "median": self.fuel.percentile(50), "max": self.most_fuel, "limit": self.fuel_limit },
        })
    }

    fn show(&self, name: &str, out: &mut Out<'_>) -> std::io::Result<()> {
        out.labelled(
            &one_line(name),
            Color::Green,
            format!(
                "{} runs, median {} ms, 99th percentile {} ms",
                self.runs,
                self.millis(50),
                self.millis(99)
            ),
        )?;
        let branches = self
            .gate
            .iter()
            .map(|(branch, count)| (format!("gate {}", one_line(branch)), *count));
        let counts = self
            .verdicts()
            .map(|(word, count)| (word.to_owned(), count))
            .chain(branches)
            .chain([("would block".into(), self.would_block)]);
        for (label, count) in counts.filter(|count| count.1 > 0) {
            out.line(format!("  {label:<19} {} {count}", bar(count, self.runs)))?;
        }
        if let Some(limit) = self.fuel_limit {
            let (median, most) = (self.fuel.percentile(50), self.most_fuel);
            out.line(format!(
                "  {:<19} {} at most {most} of {limit}, median {median}",
                "fuel",
                bar(most, limit)
            ))?;
        }
        if !self.causes.is_empty() {
            out.line(format!(
                "  {:<19} {}",
                "failures",
                joined(
                    self.causes
                        .iter()
                        .map(|(cause, count)| format!("{count} {}", one_line(cause)))
                )
            ))?;
        }
        Ok(())
    }
}

fn bar(part: u64, whole: u64) -> String {
    let filled = ((part as f64 / whole.max(1) as f64 * BAR as f64).ceil() as usize).min(BAR);
    "█".repeat(filled) + &"·".repeat(BAR - filled)
}

pub fn run(args: &Args, out: &mut Out<'_>) -> Outcome {
    let mut tallies = BTreeMap::<String, Tally>::new();
    let torn = Records::open(&args.selection, args.selection.all)?.read(false, |mut entry, _| {
        if entry.kind == crate::audit::Kind::Decision {
            tallies
                .entry(entry.hook_name.take().unwrap_or_default())
                .or_default()
                .add(entry);
        }
        Ok(())
    })?;
    if args.json {
        let policies: Vec<_> = tallies.iter().map(|(name, tally)| tally.json(name)).collect();
        out.json(&json!({ "policies": policies, "skippedLines": torn }))?;
    } else if tallies.is_empty() {
        out.line("No policy has run in that time.")?;
    } else {
        tallies.iter().try_for_each(|(name, tally)| tally.show(name, out))?;
    }
    Ok(true)
}
