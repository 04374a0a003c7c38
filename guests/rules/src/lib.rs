//! A policy that is only a TOML file: a list of rules, each with its conditions and what to say.

mod actions;
mod approval;
mod branch;
mod call;
mod conditions;
mod count;
mod edits;
mod events;
mod findings;
mod http;
mod judge;
mod matching;
mod mistakes;
mod needs;
mod once;
mod paths;
mod project;
mod quotes;
mod regex;
mod rule;
mod sql;
mod start_folder;
mod step;
mod template;
mod tools;
mod values;
mod variables;

use std::collections::BTreeSet;

use guard_kit::PausedRules;
use serde::Deserialize;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict};

use call::Call;
use judge::Judge;
use mistakes::Mistake;
use rule::Rule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    /// Read one by one, so that a mistake can name its rule.
    #[serde(default)]
    rule: Vec<Json>,
    #[serde(default)]
    paused_rules: PausedRules,
}

impl Rules {
    fn read(&self) -> Result<Vec<Rule>> {
        let tables = self.rule.iter().enumerate();
        tables
            .map(|(position, table)| Rule::read(position, table).map_err(|mistake| self.report(position, mistake)))
            .collect()
    }

    /// Starts with the JSON Pointer by which the host finds the line.
    fn report(&self, position: usize, Mistake { key, problem }: Mistake) -> Error {
        let rule = match self.rule[position]["name"].as_str() {
            Some(name) => format!("rule `{name}`"),
            None => format!("rule number {}", position + 1),
        };
        Error::new(format!("/rule/{position}/{key}: {rule}: {problem}"))
    }
}

impl Policy for Rules {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        let rules = self.read()?;
        if rules.is_empty() {
            return Err(Error::new(
                "there is no [[settings.rule]]; `wasmhook new NAME --lang rules` writes a first one",
            ));
        }
        let mut earlier_names = BTreeSet::new();
        for rule in &rules {
            mistakes::check(rule, &earlier_names).map_err(|mistake| self.report(rule.position, mistake))?;
            earlier_names.insert(rule.name.as_str());
        }
        let names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
        self.paused_rules.check_names(&names)?;
        setup.summary(&format!("Rules: {}", names.join(", ")));
        for rule in &rules {
            needs::declare(rule, setup);
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = Call::new(event);
        let mut rules = self.read()?;
        rules.sort_by_cached_key(Rule::stage);
        let (paused, enforced): (Vec<_>, Vec<_>) =
            rules.iter().partition(|rule| self.paused_rules.contains(&rule.name));
        let mut judge = Judge::new(&call);
        let event_name = event.name();
        // First, so that a rule which runs out of time loses no edit.
        if event_name == edits::AFTER_TOOL
            && let Err(error) = edits::remember(&rules, &call)
        {
            judge
                .findings
                .add_failure(None, &Error::new(format!("this edit is not kept for Stop: {error}")));
        }
        for rule in enforced {
            judge.apply(rule);
        }
        let have_edits_passed = call.has_read_edits() && judge.findings.passes();
        for rule in paused {
            judge.apply_paused(rule);
        }
        if have_edits_passed && !judge.leaves_edits_unchecked {
            edits::forget(&event_name)?;
        }
        judge.findings.conclude()
    }
}

wasmhook_sdk::export!(Rules);
