//! What a rule, or one of its exceptions, asks of a call. All of it must hold; within a list, any one will do.

use std::collections::BTreeMap;

use guard_kit::{Extent, Folders, Touch, wildcard_matches};
use serde::Deserialize;
use wasmhook_sdk::{Access, Event, Json, Result};
use wasmhook_shell::SOME_NAME;

use crate::call::{Call, Subject};
use crate::command::CommandPattern;
use crate::template::input_field;
use crate::values::{Regex, one_or_more};
use crate::{branch, events};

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

/// How much of a folder that is touched with all its contents has to match a `path`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlap {
    /// Some of it, which is enough for a rule.
    Partial,
    /// All of it, as an exception needs.
    Whole,
}

impl Conditions {
    pub fn is_about_files(&self) -> bool {
        !self.path.is_empty() || !self.access.is_empty() || self.new_text.is_some()
    }

    pub fn is_about_tools(&self) -> bool {
        self.is_about_files() || !self.command.is_empty() || !self.tool.is_empty() || !self.input.is_empty()
    }

    /// The conditions that need no parsing and no lookup.
    pub fn hold_for_call(&self, call: &Call<'_>) -> Result<bool> {
        let event = call.event;
        Ok(unset_or_any(&self.event, |name| events::includes(name, &event.name()))
            && unset_or_any(&self.tool, |pattern| event.is_tool(pattern))
            && self.prompt_holds(event)
            && self.input_holds(event)?)
    }

    fn prompt_holds(&self, event: &Event) -> bool {
        let Some(regex) = &self.prompt else {
            return true;
        };
        event.prompt().is_some_and(|prompt| regex.is_match(&prompt))
    }

    fn input_holds(&self, event: &Event) -> Result<bool> {
        for (name, regex) in &self.input {
            let is_match = match input_field(event, name)? {
                Json::Null => false,
                Json::String(text) => regex.is_match(&text),
                other => regex.is_match(&other.to_string()),
            };
            if !is_match {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The other conditions. The branch comes last, since it takes a lookup.
    pub fn hold_for_subject(&self, call: &Call<'_>, subject: &Subject<'_>, overlap: Overlap) -> Result<bool> {
        Ok(self.command_holds(subject)
            && self.file_holds(call, subject, overlap)
            && self.new_text_holds(subject)
            && self.branch_holds(call, subject)?)
    }

    fn command_holds(&self, subject: &Subject<'_>) -> bool {
        match subject.command {
            Some(command) => unset_or_any(&self.command, |pattern| pattern.matches(command)),
            None => self.command.is_empty(),
        }
    }

    fn file_holds(&self, call: &Call<'_>, subject: &Subject<'_>, overlap: Overlap) -> bool {
        let Some(file) = &subject.file else {
            return self.path.is_empty() && self.access.is_empty();
        };
        unset_or_any(&self.path, |glob| path_matches(call.folders(), glob, file, overlap))
            && unset_or_any(&self.access, |access| *access == file.access)
    }

    fn new_text_holds(&self, subject: &Subject<'_>) -> bool {
        let Some(regex) = &self.new_text else {
            return true;
        };
        subject.new_text.as_ref().is_some_and(|text| regex.is_match(text))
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

fn path_matches(folders: &Folders, glob: &str, file: &Touch, overlap: Overlap) -> bool {
    if folders.glob_matches(glob, &file.path) {
        return true;
    }
    if file.extent != Extent::Recursive {
        return false;
    }
    let any_entry = format!("{}/{SOME_NAME}", file.path);
    if folders.glob_matches(glob, &any_entry) {
        return true;
    }
    // A folder further up counts only for a delete, or every search of the whole project would match.
    let counts_from_above = overlap == Overlap::Partial && file.access == Access::Delete && glob.contains('/');
    counts_from_above && folders.encloses(&file.path, glob)
}

#[cfg(test)]
mod tests {
    use guard_kit::touches;
    use wasmhook_shell::{Context, parse};

    use super::*;

    /// Compares how much of what the line first touches lies in `src/generated`.
    #[track_caller]
    fn check(line: &str, expected: Option<Overlap>) {
        let folders = Folders {
            project: Some("/shop".into()),
            ..Folders::default()
        };
        let script = parse(line, &Context::in_folder("/shop"));
        let file = &touches(&script.commands[0])[0];
        let mut overlaps = [Overlap::Whole, Overlap::Partial].into_iter();
        let found = overlaps.find(|&overlap| path_matches(&folders, "src/generated/**", file, overlap));
        assert_eq!(found, expected, "{line}");
    }

    #[test]
    fn a_path_matches_files_and_the_folders_that_hold_them() {
        check("cat src/generated/a", Some(Overlap::Whole));
        check("grep -r word src/generated", Some(Overlap::Whole));
        check("rm -r src", Some(Overlap::Partial));
        check("grep -r word src", None);
        check("rm -r docs", None);
    }
}
