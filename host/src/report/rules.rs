//! What each rule has stopped, would have stopped, and has been made to let through.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;

use super::changes::Happening;
use super::{Omitted, shown, shown_if_some};
use crate::audit::{Counts, JudgedCall, JudgedRun};

const MAX_ROWS: usize = 100;
/// A guest may make up a name for each call. Those past this number are counted together.
const MAX_RULES: usize = 10_000;
const OTHER_RULES: &str = "(other rules)";
/// An `allow` that comes after more refusals than this is counted for the policy, and not for its rule.
const REFUSALS_REMEMBERED: usize = 20_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct RuleName {
    /// `None` for a pause of every policy.
    policy: Option<String>,
    rule: Option<String>,
}

#[derive(Default)]
struct Tally {
    counts: Counts,
    allows: u64,
    pauses: u64,
    last_reason: Option<String>,
    /// The subject of the last call that it would have stopped.
    example: Option<String>,
}

#[derive(Default)]
pub struct Rules {
    tallies: BTreeMap<RuleName, Tally>,
    /// Each with its call's id, the newest last.
    refusals: VecDeque<(String, RuleName)>,
}

#[derive(Serialize)]
pub struct RuleTables {
    rules: Vec<FiringRow>,
    overrides: Vec<OverrideRow>,
    observed: Vec<ObservedRow>,
}

#[derive(Serialize)]
struct FiringRow {
    #[serde(flatten)]
    name: RuleName,
    refused: u64,
    asked: u64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct OverrideRow {
    #[serde(flatten)]
    name: RuleName,
    fired: u64,
    allows: u64,
    pauses: u64,
    let_through: u64,
    last_reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ObservedRow {
    #[serde(flatten)]
    name: RuleName,
    would_refuse: u64,
    would_ask: u64,
    example: Option<String>,
}

impl Rules {
    /// A rule counts once for a call, even if two directories have it. A failure that blocks is no rule's doing.
    pub fn count(&mut self, call: &JudgedCall) {
        let mut runs_by_rule: BTreeMap<RuleName, Vec<&JudgedRun>> = BTreeMap::new();
        for run in call
            .runs
            .iter()
            .filter(|run| run.objection.is_some() && run.cause.is_none())
        {
            let name = RuleName {
                policy: Some(shown(&run.policy)),
                rule: shown_if_some(&run.rule),
            };
            runs_by_rule.entry(name).or_default().push(run);
        }
        for (name, runs) in runs_by_rule {
            let counts = Counts::of_call(runs.into_iter());
            if counts.stopped() > 0 {
                self.remember_refusal(&call.caller().call, name.clone());
            }
            let tally = self.tally_of(name);
            tally.counts.add(counts);
            if counts.observed() > 0 {
                tally.example = shown_if_some(&call.caller().subject);
            }
        }
    }

    fn remember_refusal(&mut self, call_id: &str, name: RuleName) {
        if self.refusals.len() == REFUSALS_REMEMBERED {
            self.refusals.pop_front();
        }
        self.refusals.push_back((shown(call_id), name));
    }

    pub fn note_override(&mut self, happening: &Happening) {
        let Happening::Action(action) = happening else { return };
        let named = RuleName {
            policy: shown_if_some(&action.policy),
            rule: shown_if_some(&action.data.rule),
        };
        let tally = match action.name.as_str() {
            "allow" => {
                let mut refusals = self.refusals.iter().rev();
                let lifted = refusals
                    .find(|(call, name)| Some(call) == action.data.call.as_ref() && name.policy == named.policy);
                let tally = self.tally_of(lifted.map_or(named, |(_, name)| name.clone()));
                tally.allows += 1;
                tally
            }
            "pause" => {
                let tally = self.tally_of(named);
                tally.pauses += 1;
                tally
            }
            _ => return,
        };
        tally.last_reason = shown_if_some(&action.data.reason);
    }

    fn tally_of(&mut self, mut name: RuleName) -> &mut Tally {
        if self.tallies.len() >= MAX_RULES && !self.tallies.contains_key(&name) {
            name.rule = Some(OTHER_RULES.into());
        }
        self.tallies.entry(name).or_default()
    }

    pub(super) fn finish(self, omitted: &mut Omitted) -> RuleTables {
        let firing = self.ranked(|tally| tally.counts.stopped(), &mut omitted.rules);
        let times_overridden = |tally: &Tally| tally.allows + tally.pauses + tally.counts.overridden;
        let overridden = self.ranked(times_overridden, &mut omitted.overrides);
        let observed = self.ranked(|tally| tally.counts.observed(), &mut omitted.observed);
        RuleTables {
            rules: firing.into_iter().map(firing_row).collect(),
            overrides: overridden.into_iter().map(|rule| self.override_row(rule)).collect(),
            observed: observed.into_iter().map(observed_row).collect(),
        }
    }

    /// Those whose score is above zero, the highest first.
    fn ranked(&self, score: impl Fn(&Tally) -> u64, omitted: &mut usize) -> Vec<(&RuleName, &Tally)> {
        let mut ranked: Vec<_> = self.tallies.iter().filter(|(_, tally)| score(tally) > 0).collect();
        ranked.sort_by_key(|(_, tally)| Reverse(score(tally)));
        *omitted = ranked.len().saturating_sub(MAX_ROWS);
        ranked.truncate(MAX_ROWS);
        ranked
    }

    /// A name with no rule stands for the whole policy, and one with no policy for all of them.
    fn override_row(&self, (name, tally): (&RuleName, &Tally)) -> OverrideRow {
        let mut counts = Counts::default();
        for (other, of_other) in &self.tallies {
            let is_of_policy = name.policy.is_none() || name.policy == other.policy;
            if is_of_policy && (name.rule.is_none() || name.rule == other.rule) {
                counts.add(of_other.counts);
            }
        }
        OverrideRow {
            name: name.clone(),
            fired: counts.stopped(),
            allows: tally.allows,
            pauses: tally.pauses,
            let_through: counts.overridden,
            last_reason: tally.last_reason.clone(),
        }
    }
}

fn firing_row((name, tally): (&RuleName, &Tally)) -> FiringRow {
    FiringRow {
        name: name.clone(),
        refused: tally.counts.refused,
        asked: tally.counts.asked,
    }
}

fn observed_row((name, tally): (&RuleName, &Tally)) -> ObservedRow {
    ObservedRow {
        name: name.clone(),
        would_refuse: tally.counts.would_refuse,
        would_ask: tally.counts.would_ask,
        example: tally.example.clone(),
    }
}
