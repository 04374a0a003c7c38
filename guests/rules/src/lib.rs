//! A policy that is only a TOML file: a list of rules, each with its conditions and what to say.

mod call;
mod command;
mod conditions;
mod lookups;
mod rule;
mod template;

use serde::Deserialize;
use wasmhook_sdk::{Error, Event, Json, Policy, Result, Setup, Verdict, reply};

use call::Call;
use rule::Rule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rules {
    /// Read one by one, so that a mistake can name its rule.
    #[serde(default)]
    rule: Vec<Json>,
}

impl Rules {
    fn read(&self) -> Result<Vec<Rule>> {
        let mut rules: Vec<Rule> = Vec::new();
        for (index, json) in self.rule.iter().enumerate() {
            let name = json["name"]
                .as_str()
                .map_or(format!("number {}", index + 1), |name| format!("`{name}`"));
            let rule = Rule::read(json).map_err(|error| Error::new(format!("rule {name}: {error}")))?;
            if rules.iter().any(|other| other.name == rule.name) {
                return Err(Error::new(format!("rule {name}: another rule has the same name")));
            }
            rules.push(rule);
        }
        Ok(rules)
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
        setup.summary(&format!(
            "Rules: {}",
            rules
                .iter()
                .map(|rule| rule.name.as_str())
                .collect::<Vec<_>>()
                .join(", ")
        ));
        rules.iter().for_each(|rule| rule.declare(setup));
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let (call, mut rules) = (Call::new(event), self.read()?);
        // Last, so that a call which another rule refuses is not counted.
        rules.sort_by_key(|rule| rule.count.is_some());
        let (mut denials, mut questions, mut others, mut failure) = (Vec::new(), Vec::new(), Vec::new(), None);
        for rule in &rules {
            let fields = match rule.matches(&call, denials.is_empty()) {
                Ok(Some(fields)) => fields,
                Ok(None) => {
                    let unread = call.unparsed().filter(|_| rule.could_hide_in_shell(&call));
                    questions.extend(unread.map(|question| (&rule.name, question)));
                    continue;
                }
                Err(error) => {
                    failure.get_or_insert(Error::new(format!("rule `{}`: {error}", rule.name)));
                    continue;
                }
            };
            let say = |message: &Option<template::Template>| {
                message
                    .as_ref()
                    .map(|message| (&rule.name, message.fill(event, &fields)))
            };
            denials.extend(say(&rule.deny));
            questions.extend(say(&rule.ask));
            others.extend(say(&rule.context).inspect(|said| reply::add_context(&said.1)));
            others.extend(say(&rule.notify).inspect(|said| reply::notify(&said.1)));
        }
        [&denials, &questions, &others]
            .into_iter()
            .flatten()
            .take(1)
            .for_each(|said| reply::rule(said.0));
        let joined = |said: Vec<(&String, String)>| {
            said.into_iter()
                .map(|(name, text)| format!("{text} (rule {name})"))
                .collect::<Vec<_>>()
                .join("\n")
        };
        // One rule's failed lookup must not cost another its denial or its question.
        match failure {
            _ if !denials.is_empty() => Ok(Verdict::Deny(joined(denials))),
            Some(error) if questions.is_empty() => Err(error),
            Some(error) => Ok(Verdict::Ask(format!("{}\nNot checked: {error}", joined(questions)))),
            None if !questions.is_empty() => Ok(Verdict::Ask(joined(questions))),
            None => Ok(Verdict::Pass),
        }
    }
}

wasmhook_sdk::export!(Rules);
