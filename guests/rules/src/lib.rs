//! A policy that is only a TOML file: a list of rules, each with its conditions and what to say.

mod branch;
mod call;
mod command;
mod conditions;
mod count;
mod events;
mod findings;
mod mistakes;
mod rule;
mod sql;
mod template;
mod values;

use guard_kit::PausedRules;
use serde::Deserialize;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict};

use call::Call;
use findings::Findings;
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
        let mut rules: Vec<Rule> = Vec::new();
        for (index, table) in self.rule.iter().enumerate() {
            let rule = Rule::read(table).map_err(|error| Error::new(format!("{}: {error}", label(index, table))))?;
            if rules.iter().any(|other| other.name == rule.name) {
                return Err(Error::new(format!(
                    "{}: another rule has the same name",
                    label(index, table)
                )));
            }
            rules.push(rule);
        }
        Ok(rules)
    }
}

/// How a message names a rule that could not be read.
fn label(index: usize, table: &Json) -> String {
    match table["name"].as_str() {
        Some(name) => format!("rule `{name}`"),
        None => format!("rule number {}", index + 1),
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
        let names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
        self.paused_rules.check_names(&names)?;
        setup.summary(&format!("Rules: {}", names.join(", ")));
        for rule in &rules {
            rule.declare(setup);
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = Call::new(event);
        let mut rules = self.read()?;
        // Rules that count go last, so that a call which another rule refuses is not counted.
        rules.sort_by_key(|rule| rule.count.is_some());
        let (paused, enforced): (Vec<_>, Vec<_>) =
            rules.iter().partition(|rule| self.paused_rules.contains(&rule.name));
        let mut findings = Findings::default();
        for rule in enforced {
            findings.apply(rule, &call);
        }
        for rule in paused {
            findings.apply_paused(rule, &call);
        }
        findings.conclude()
    }
}

wasmhook_sdk::export!(Rules);
