//! A guard's named rules, as a team has set them.

use std::collections::BTreeMap;

use serde::Deserialize;
use wasmhook_sdk::{Error, Result, Verdict, reply};

use crate::{Folders, fits_words};

pub struct Rule {
    pub name: &'static str,
    pub asks: bool,
}

pub struct Objection {
    pub rule: &'static Rule,
    /// What would be lost, and what to do instead.
    pub message: String,
    /// The command, for exceptions.
    pub command: Option<String>,
    /// The path or branch, for exceptions.
    pub path: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Off,
    Ask,
    Deny,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a rule is \"deny\", \"ask\", \"off\" or { action = …, except = […] }"
)]
enum Setting {
    Action(Action),
    Table {
        action: Option<Action>,
        #[serde(default)]
        except: Vec<String>,
    },
}

/// `[settings.rules]`.
#[derive(Default, Deserialize)]
pub struct Rulebook(BTreeMap<String, Setting>);

impl Rulebook {
    pub fn check(&self, rules: &[&Rule]) -> Result<()> {
        let names: Vec<&str> = rules.iter().map(|rule| rule.name).collect();
        match self.0.keys().find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(Error::new(format!(
                "there is no rule `{name}`; the rules are {}",
                names.join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn action(&self, objection: &Objection, folders: &Folders) -> Action {
        let excepts = |pattern: &String| {
            objection
                .command
                .as_ref()
                .is_some_and(|command| fits_words(pattern, command))
                || objection.path.as_ref().is_some_and(|path| folders.fits(pattern, path))
        };
        match self.0.get(objection.rule.name) {
            Some(Setting::Table { except, .. }) if except.iter().any(excepts) => Action::Off,
            Some(
                Setting::Action(action)
                | Setting::Table {
                    action: Some(action), ..
                },
            ) => *action,
            _ if objection.rule.asks => Action::Ask,
            _ => Action::Deny,
        }
    }

    /// The first of the strictest objections decides.
    pub fn verdict(&self, objections: &[Objection], folders: &Folders) -> Verdict {
        let strictest = objections
            .iter()
            .rev()
            .map(|objection| (self.action(objection, folders), objection))
            .max_by_key(|pair| pair.0);
        let Some((action, Objection { rule, message, .. })) = strictest.filter(|pair| pair.0 != Action::Off) else {
            return Verdict::Pass;
        };
        reply::rule(rule.name);
        let reason = format!("{message} (rule {})", rule.name);
        if action == Action::Ask {
            Verdict::Ask(reason)
        } else {
            Verdict::Deny(reason)
        }
    }
}
