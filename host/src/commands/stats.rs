//! `wasmhook stats`.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

use super::CommandError;
use super::records::{Records, Selection, Skipped};
use crate::audit::{Caller, Entry, Kind, Objection};
use crate::catalog::Catalog;
use crate::model::{Branch, Decision};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    pub policies: Vec<PolicyStats>,
    pub skipped_lines: u64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyStats {
    pub hook_name: String,
    pub runs: u64,
    /// Of the runs that gave a verdict, whatever came of it.
    pub verdicts: BTreeMap<Decision, u64>,
    /// The objections that acted on a call. A failure that blocks is one.
    pub enforced: Objections,
    /// Those in observe mode.
    pub observed: Objections,
    /// Those that `allow` or `pause` set aside.
    pub overridden: u64,
    #[serde(serialize_with = "every_known_branch")]
    pub gate: BTreeMap<String, u64>,
    pub causes: BTreeMap<String, u64>,
    /// Denials in observe mode or during a pause.
    pub would_block: u64,
    pub duration_ms: Durations,
    pub fuel: Fuel,
}

#[derive(Default, Serialize)]
pub struct Objections {
    pub blocked: u64,
    pub asked: u64,
}

#[derive(Default, Serialize)]
pub struct Durations {
    pub median: f64,
    pub p99: f64,
}

#[derive(Default, Serialize)]
pub struct Fuel {
    pub median: u64,
    pub max: u64,
    /// The latest one.
    pub limit: Option<u64>,
}

pub async fn run(catalog: &Catalog, selection: Selection) -> Result<(Stats, Skipped), CommandError> {
    let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
    let count = |mut entry: Entry<'_>, _: &Rc<Caller>, _: &[u8]| {
        if entry.kind == Kind::Decision {
            let policy = entry.hook_name.take().unwrap_or_default();
            tallies.entry(policy).or_default().add(entry);
        }
        Ok(())
    };
    let skipped = Records::open(catalog, selection)?.read(count).await?;
    let policies = tallies.into_iter().map(|(name, tally)| tally.finish(name)).collect();
    Ok((
        Stats {
            policies,
            skipped_lines: skipped.lines.total(),
        },
        skipped,
    ))
}

/// One policy's figures, while the log is being read.
#[derive(Default)]
struct Tally {
    stats: PolicyStats,
    microseconds: Histogram,
    fuel: Histogram,
}

impl Tally {
    fn add(&mut self, entry: Entry<'_>) {
        let stats = &mut self.stats;
        stats.runs += 1;
        if entry.was_observed() && entry.decision == Some(Decision::Blocked) {
            stats.would_block += 1;
        }
        match entry.objection() {
            Some(Objection::Refused) => stats.enforced.blocked += 1,
            Some(Objection::Asked) => stats.enforced.asked += 1,
            Some(Objection::WouldRefuse) => stats.observed.blocked += 1,
            Some(Objection::WouldAsk) => stats.observed.asked += 1,
            Some(Objection::Overridden) => stats.overridden += 1,
            None => {}
        }
        if let Some(cause) = entry.cause {
            *stats.causes.entry(cause).or_default() += 1;
        } else if let Some(decision) = entry.decision {
            *stats.verdicts.entry(decision).or_default() += 1;
        }
        if let Some(branch) = entry.gate {
            *stats.gate.entry(branch).or_default() += 1;
        }
        if let Some(millis) = entry.duration_ms {
            self.microseconds.add((millis * 1000.0).round() as u64);
        }
        if let Some(fuel) = entry.fuel {
            self.fuel.add(fuel);
            stats.fuel.max = stats.fuel.max.max(fuel);
        }
        stats.fuel.limit = entry.fuel_limit.or(stats.fuel.limit);
    }

    fn finish(self, name: String) -> PolicyStats {
        let mut stats = self.stats;
        stats.hook_name = name;
        for decision in Decision::iter() {
            stats.verdicts.entry(decision).or_default();
        }
        let millis = |percent| self.microseconds.percentile(percent) as f64 / 1000.0;
        stats.duration_ms = Durations {
            median: millis(50),
            p99: millis(99),
        };
        stats.fuel.median = self.fuel.percentile(50);
        stats
    }
}

/// Counts values to three significant digits, so that its size does not grow with their number.
#[derive(Default)]
struct Histogram {
    counts: BTreeMap<u64, u64>,
}

impl Histogram {
    fn add(&mut self, value: u64) {
        let dropped_digits = value.checked_ilog10().unwrap_or(0).saturating_sub(2);
        let step = 10_u64.pow(dropped_digits);
        *self.counts.entry(value / step * step).or_default() += 1;
    }

    fn percentile(&self, percent: u64) -> u64 {
        let total: u64 = self.counts.values().sum();
        let rank = (total * percent).div_ceil(100);
        let mut seen = 0;
        for (value, count) in &self.counts {
            seen += count;
            if seen >= rank {
                return *value;
            }
        }
        0
    }
}

/// The JSON has the same five keys whatever the log holds.
fn every_known_branch<S: Serializer>(counts: &BTreeMap<String, u64>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut known = BTreeMap::new();
    for branch in Branch::iter() {
        known.insert(branch.into_str(), counts.get(branch.into_str()).unwrap_or(&0));
    }
    known.serialize(serializer)
}
