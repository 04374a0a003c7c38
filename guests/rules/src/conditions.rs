//! What a rule, or one of its exceptions, asks of a call. All of it must hold; within a list, any one will do.

use std::collections::BTreeMap;

use guard_kit::{CommandPattern, wildcard_matches};
use serde::Deserialize;
use wasmhook_sdk::{Access, Result};

use crate::call::{Call, Step, Subject};
use crate::regex::Regex;
use crate::values::one_or_more;
use crate::{branch, events, paths};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    #[serde(deserialize_with = "one_or_more")]
    pub event: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub tool: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub command: Vec<CommandPattern>,
    #[serde(deserialize_with = "one_or_more")]
    pub path: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    access: Vec<Access>,
    #[serde(deserialize_with = "one_or_more")]
    pub branch: Vec<String>,
    new_text: Option<Regex>,
    pub prompt: Option<Regex>,
    input: BTreeMap<String, Regex>,
}

/// Whose conditions they are. A rule needs only some of a path to match, and an exception all of it.
#[derive(Clone, Copy)]
pub enum Role {
    Rule,
    Exception,
}

/// Subjects, by whether the conditions hold for them.
#[derive(Default)]
pub struct Sorted<'a> {
    pub matching: Vec<Subject<'a>>,
    pub others: Vec<Subject<'a>>,
}

impl Conditions {
    #[rustfmt::skip]
    pub const KEYS: [&str; 9] = ["event", "tool", "command", "path", "access", "branch", "new_text", "prompt", "input"];

    pub fn is_about_files(&self) -> bool {
        !self.path.is_empty() || !self.access.is_empty() || self.new_text.is_some()
    }

    pub fn is_about_tools(&self) -> bool {
        self.is_about_files() || !self.command.is_empty() || !self.tool.is_empty() || !self.input.is_empty()
    }

    /// Each regex, with its key.
    pub fn regexes(&self) -> impl Iterator<Item = (&'static str, &Regex)> {
        let new_text = self.new_text.iter().map(|regex| ("new_text", regex));
        let prompt = self.prompt.iter().map(|regex| ("prompt", regex));
        new_text
            .chain(prompt)
            .chain(self.input.values().map(|regex| ("input", regex)))
    }

    /// The conditions that need no parsing and no lookup.
    pub fn hold_for_call(&self, call: &Call<'_>) -> Result<bool> {
        let event = call.event;
        Ok(unset_or_any(&self.event, |name| events::includes(name, &event.name()))
            && unset_or_any(&self.tool, |pattern| event.is_tool(pattern))
            && self.prompt_holds(call)?
            && self.input_holds(call)?)
    }

    fn prompt_holds(&self, call: &Call<'_>) -> Result<bool> {
        match &self.prompt {
            Some(regex) => is_found(regex, call.event.prompt().as_deref()),
            None => Ok(true),
        }
    }

    fn input_holds(&self, call: &Call<'_>) -> Result<bool> {
        for (name, regex) in &self.input {
            if !is_found(regex, call.input_text(name)?.as_deref())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Sorts a step's subjects by the other conditions. Its command and its text are read once for all of them.
    pub fn sort<'a>(&self, call: &Call<'_>, step: &Step, subjects: Vec<Subject<'a>>, role: Role) -> Result<Sorted<'a>> {
        if !self.command_holds(step) {
            return Ok(Sorted {
                matching: Vec::new(),
                others: subjects,
            });
        }
        let mut sorted = Sorted::default();
        let mut new_text_holds = None;
        for subject in subjects {
            let mut holds = self.file_holds(call, &subject, role);
            if holds && let Some(regex) = &self.new_text {
                holds = match new_text_holds {
                    Some(known) => known,
                    None => *new_text_holds.insert(is_found(regex, step.new_text.as_deref())?),
                };
            }
            if holds && self.branch_holds(call, &subject)? {
                sorted.matching.push(subject);
            } else {
                sorted.others.push(subject);
            }
        }
        Ok(sorted)
    }

    fn command_holds(&self, step: &Step) -> bool {
        match &step.command {
            Some(command) => unset_or_any(&self.command, |pattern| pattern.matches(command)),
            None => self.command.is_empty(),
        }
    }

    fn file_holds(&self, call: &Call<'_>, subject: &Subject<'_>, role: Role) -> bool {
        let Some(file) = subject.file else {
            return !self.is_about_files();
        };
        let access = file.touch.access;
        if !unset_or_any(&self.access, |listed| *listed == access) {
            return false;
        }
        if self.new_text.is_some() && access != Access::Write {
            return false;
        }
        self.path.is_empty()
            || match role {
                Role::Rule => !paths::hits(&self.path, subject, call.folders()).is_empty(),
                Role::Exception => paths::lies_within(&self.path, subject, call.folders()),
            }
    }

    fn branch_holds(&self, call: &Call<'_>, subject: &Subject<'_>) -> Result<bool> {
        if self.branch.is_empty() {
            return Ok(true);
        }
        let Some(branch) = branch::of(call, subject)? else {
            return Ok(false);
        };
        Ok(self.branch.iter().any(|pattern| wildcard_matches(pattern, &branch)))
    }
}

/// An empty list is a condition that was left out.
fn unset_or_any<T>(list: &[T], test: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

/// No regex is found in a text that the call does not have.
fn is_found(regex: &Regex, text: Option<&str>) -> Result<bool> {
    text.map_or(Ok(false), |text| regex.is_match(text))
}
