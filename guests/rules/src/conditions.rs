//! What a rule, or one of its exceptions, asks of a call. All of it must hold; within a list, any one will do.
//!
//! The conditions are tried from the cheapest to the dearest: on the call as a whole, then on each of its commands and
//! files, and last on the project around it.

use std::collections::BTreeMap;

use guard_kit::{Case, CommandPattern, wildcard_matches};
use serde::Deserialize;
use wasmhook_sdk::{Access, Result};

use crate::call::{Call, Source};
use crate::regex::Regex;
use crate::step::{Step, Subject};
use crate::values::one_or_more;
use crate::variables::{self, Value};
use crate::{branch, edits, events, paths, project};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conditions {
    #[serde(deserialize_with = "one_or_more")]
    pub event: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub tool: Vec<String>,
    pub prompt: Option<Regex>,
    input: BTreeMap<String, Regex>,
    field: BTreeMap<String, Regex>,
    pub output: Option<Regex>,

    #[serde(deserialize_with = "one_or_more")]
    pub command: Vec<CommandPattern>,
    #[serde(deserialize_with = "one_or_more")]
    pub cwd: Vec<String>,
    pub env: BTreeMap<String, Regex>,
    #[serde(deserialize_with = "one_or_more")]
    access: Vec<Access>,
    #[serde(deserialize_with = "one_or_more")]
    pub path: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub edited: Vec<String>,
    pub new_text: Option<Regex>,
    #[serde(deserialize_with = "one_or_more")]
    pub branch: Vec<String>,

    #[serde(deserialize_with = "one_or_more")]
    pub exists: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub missing: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub changed: Vec<String>,
    #[serde(deserialize_with = "one_or_more")]
    pub unchanged: Vec<String>,
}

/// The key of a condition.
pub type Key = &'static str;

/// How much of a path has to match, and whether case counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Some of it, for conditions that lead to an objection.
    Objects,
    /// Some of it, for those that lead to another message or to an action.
    Reacts,
    /// All of it, for those that lift one or approve.
    Permits,
}

impl Role {
    /// On macOS, `NPM` runs npm and `.ENV` is `.env`, so an objection holds for both.
    pub fn case(self) -> Case {
        if self == Self::Objects {
            Case::Ignored
        } else {
            Case::Exact
        }
    }
}

/// Subjects, by whether the conditions hold for them.
#[derive(Default)]
pub struct Sorted<'a> {
    pub matching: Vec<Subject<'a>>,
    pub others: Vec<Subject<'a>>,
    /// The conditions that failed for those.
    pub unmet: Vec<Key>,
    /// A variable whose value the line leaves unknown.
    pub unknown_variable: Option<String>,
}

impl Conditions {
    /// In the order in which they are tried.
    #[rustfmt::skip]
    pub const KEYS: [Key; 18] = [
        "event", "tool", "prompt", "input", "field", "output",
        "command", "cwd", "env", "access", "path", "edited", "new_text", "branch",
        "exists", "missing", "changed", "unchanged",
    ];

    pub fn is_about_commands(&self) -> bool {
        !self.command.is_empty() || !self.env.is_empty() || !self.cwd.is_empty()
    }

    pub fn is_about_files(&self) -> bool {
        !self.path.is_empty() || !self.access.is_empty() || self.new_text.is_some()
    }

    pub fn is_about_tools(&self) -> bool {
        self.is_about_files() || !self.command.is_empty() || !self.tool.is_empty() || !self.input.is_empty()
    }

    pub fn is_about_edits(&self) -> bool {
        !self.edited.is_empty()
    }

    pub fn is_about_changes(&self) -> bool {
        !self.changed.is_empty() || !self.unchanged.is_empty()
    }

    /// Whether a program that an earlier rule runs could change its answer.
    pub fn is_about_project(&self) -> bool {
        self.is_about_changes() || !self.exists.is_empty() || !self.missing.is_empty() || self.is_about_edits()
    }

    /// Each regex, with its key.
    pub fn regexes(&self) -> Vec<(Key, &Regex)> {
        let mut regexes: Vec<(Key, &Regex)> = Vec::new();
        regexes.extend(
            self.call_regexes()
                .into_iter()
                .map(|(source, regex)| (source.key(), regex)),
        );
        regexes.extend(self.env.values().map(|regex| ("env", regex)));
        regexes.extend(self.new_text.iter().map(|regex| ("new_text", regex)));
        regexes
    }

    /// Those on the call as a whole, each with the text that it searches.
    pub fn call_regexes(&self) -> Vec<(Source, &Regex)> {
        let mut regexes = Vec::new();
        regexes.extend(self.prompt.iter().map(|regex| (Source::Prompt, regex)));
        regexes.extend(
            self.input
                .iter()
                .map(|(name, regex)| (Source::Input(name.clone()), regex)),
        );
        regexes.extend(
            self.field
                .iter()
                .map(|(name, regex)| (Source::Field(name.clone()), regex)),
        );
        regexes.extend(self.output.iter().map(|regex| (Source::Output, regex)));
        regexes
    }

    /// The first that fails, of the conditions that need no parsing and no lookup.
    pub fn unmet_by_call(&self, call: &Call<'_>) -> Result<Option<Key>> {
        let event = call.event;
        if !unset_or_any(&self.event, |name| events::includes(name, &event.name())) {
            return Ok(Some("event"));
        }
        if !unset_or_any(&self.tool, |pattern| event.is_tool(pattern)) {
            return Ok(Some("tool"));
        }
        for (source, regex) in self.call_regexes() {
            if !is_found(regex, call.text(&source)?.as_deref())? {
                return Ok(Some(source.key()));
            }
        }
        Ok(None)
    }

    /// Sorts a step's subjects by the conditions on commands and files. Its command and text are read once for all.
    pub fn sort<'a>(&self, call: &Call<'_>, step: &Step, subjects: Vec<Subject<'a>>, role: Role) -> Result<Sorted<'a>> {
        let mut sorted = Sorted::default();
        let unmet_by_step = self.unmet_by_step(call, step, role, &mut sorted.unknown_variable)?;
        let mut new_text_holds = None;
        for subject in subjects {
            let mut unmet = unmet_by_step;
            if unmet.is_none() {
                unmet = self.unmet_by_file(call, &subject, role)?;
            }
            if let (None, Some(regex)) = (unmet, &self.new_text) {
                let holds = match new_text_holds {
                    Some(known) => known,
                    None => *new_text_holds.insert(is_found(regex, step.new_text.as_deref())?),
                };
                unmet = (!holds).then_some("new_text");
            }
            if unmet.is_none() && !self.branch_holds(call, &subject)? {
                unmet = Some("branch");
            }
            match unmet {
                Some(key) => sorted.add_other(subject, key),
                None => sorted.matching.push(subject),
            }
        }
        Ok(sorted)
    }

    /// The first that fails, of the conditions that look at the project.
    pub fn unmet_by_project(&self, call: &Call<'_>) -> Result<Option<Key>> {
        if !self.exists.is_empty() && !project::any_exists(call, &self.exists)? {
            return Ok(Some("exists"));
        }
        if !self.missing.is_empty() && !project::any_is_missing(call, &self.missing)? {
            return Ok(Some("missing"));
        }
        if !self.changed.is_empty() && project::changed_files(call, &self.changed)?.is_empty() {
            return Ok(Some("changed"));
        }
        if !self.unchanged.is_empty() && !project::changed_files(call, &self.unchanged)?.is_empty() {
            return Ok(Some("unchanged"));
        }
        Ok(None)
    }

    fn unmet_by_step(
        &self,
        call: &Call<'_>,
        step: &Step,
        role: Role,
        unknown_variable: &mut Option<String>,
    ) -> Result<Option<Key>> {
        let command = step.command.as_ref();
        if !unset_or_any(&self.command, |pattern| {
            command.is_some_and(|command| pattern.matches_in(role.case(), command))
        }) {
            return Ok(Some("command"));
        }
        if !self.cwd.is_empty() && !paths::holds_folder(&self.cwd, command, call) {
            return Ok(Some("cwd"));
        }
        for (name, regex) in &self.env {
            let Value { text, is_whole } = variables::value(name, command, call)?;
            if !is_found(regex, text.as_deref())? {
                *unknown_variable = (!is_whole).then(|| name.clone());
                return Ok(Some("env"));
            }
        }
        Ok(None)
    }

    fn unmet_by_file(&self, call: &Call<'_>, subject: &Subject<'_>, role: Role) -> Result<Option<Key>> {
        let access = subject.file.map(|file| file.touch.access);
        if !unset_or_any(&self.access, |listed| Some(*listed) == access) {
            return Ok(Some("access"));
        }
        if !self.path.is_empty() {
            let holds = match role {
                Role::Objects | Role::Reacts => {
                    !paths::hits(&self.path, role.case(), subject, call.folders()).is_empty()
                }
                Role::Permits => paths::lies_within(&self.path, subject, call.folders()),
            };
            if !holds {
                return Ok(Some("path"));
            }
        }
        if self.is_about_edits() && !edits::is_edit_of(&self.edited, subject, call)? {
            return Ok(Some("edited"));
        }
        Ok((self.new_text.is_some() && access != Some(Access::Write)).then_some("new_text"))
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

impl<'a> Sorted<'a> {
    fn add_other(&mut self, subject: Subject<'a>, unmet: Key) {
        self.others.push(subject);
        if !self.unmet.contains(&unmet) {
            self.unmet.push(unmet);
        }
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
