//! `wasmhook stats --by`: how many calls were stopped, for each user, host, rule and so on.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Serialize;

use super::CommandError;
use super::records::{Records, Selection, Skipped};
use crate::audit::{CallReader, Caller, Counts, Entry, JudgedCall, JudgedRun, Kind};
use crate::catalog::Catalog;
use crate::util::clock;

#[derive(Clone, Copy, PartialEq, Serialize, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    User,
    Host,
    Rule,
    Agent,
    Day,
    Policy,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Breakdown {
    pub by: Grouping,
    /// Days are in order. Otherwise, the group with the most stopped calls comes first.
    pub groups: Vec<Group>,
    pub skipped_lines: u64,
}

#[derive(Serialize)]
pub struct Group {
    #[serde(flatten)]
    pub key: Key,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Key {
    /// Only by rule, where two policies may use one name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// Empty where the records give none.
    pub name: String,
}

pub async fn run(catalog: &Catalog, selection: Selection, by: Grouping) -> Result<(Breakdown, Skipped), CommandError> {
    let mut counts = BTreeMap::new();
    let mut calls = CallReader::default();
    let read = |entry: Entry<'_>, caller: &Rc<Caller>, _: &[u8]| {
        if entry.kind == Kind::Decision
            && let Some(call) = calls.add(entry, caller)
        {
            count(&call, by, &mut counts);
        }
        Ok(())
    };
    let skipped = Records::open(catalog, selection)?.read(read).await?;
    for call in calls.flush() {
        count(&call, by, &mut counts);
    }

    let mut groups: Vec<Group> = counts.into_iter().map(|(key, counts)| Group { key, counts }).collect();
    if by != Grouping::Day {
        groups.sort_by_key(|group| Reverse((group.counts.stopped(), group.counts.observed())));
    }
    let breakdown = Breakdown {
        by,
        groups,
        skipped_lines: skipped.lines.total(),
    };
    Ok((breakdown, skipped))
}

fn count(call: &JudgedCall, by: Grouping, counts: &mut BTreeMap<Key, Counts>) {
    let mut groups: BTreeMap<Key, Vec<&JudgedRun>> = BTreeMap::new();
    for run in &call.runs {
        if let Some(key) = key_of(call, run, by) {
            groups.entry(key).or_default().push(run);
        }
    }
    for (key, runs) in groups {
        counts.entry(key).or_default().add(Counts::of_call(runs.into_iter()));
    }
}

/// `None` for a run that belongs to no rule, since it had nothing to say.
fn key_of(call: &JudgedCall, run: &JudgedRun, by: Grouping) -> Option<Key> {
    let name = match by {
        Grouping::User => call.caller().user.clone(),
        Grouping::Host => call.caller().host.clone(),
        Grouping::Agent => call.caller().agent.clone(),
        Grouping::Day => Some(clock::date(call.time)),
        Grouping::Policy => Some(run.policy.clone()),
        Grouping::Rule if run.rule.is_none() && run.objection.is_none() && run.cause.is_none() => return None,
        Grouping::Rule => run.rule.clone(),
    };
    Some(Key {
        policy: (by == Grouping::Rule).then(|| run.policy.clone()),
        name: name.unwrap_or_default(),
    })
}
