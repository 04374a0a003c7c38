//! What a rule, or one of its exceptions, asks of a call. All of it must hold; within a list, any one will do.

use std::collections::BTreeMap;

use guard_kit::{Extent, Touch, wildcard_matches};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use wasmhook_sdk::{Access, Error, Json, Result, git, json};
use wasmhook_shell::{Place, SOME_NAME};

use crate::call::{Call, Subject};
use crate::command::CommandPattern;
use crate::template::input_field;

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
    new_text: Option<Pattern>,
    pub prompt: Option<Pattern>,
    input: BTreeMap<String, Pattern>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(regex_lite::Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        regex_lite::Regex::new(&text)
            .map(Self)
            .map_err(|error| format!("`{text}` is not a valid regex: {error}"))
    }
}

pub fn one_or_more<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Vec<T>, D::Error> {
    match Json::deserialize(from)? {
        Json::Array(items) if items.is_empty() => Err(D::Error::custom("an empty list would match nothing")),
        list @ Json::Array(_) => json::from_value(list).map_err(D::Error::custom),
        one => json::from_value(one).map(|one| vec![one]).map_err(D::Error::custom),
    }
}

fn any<T>(list: &[T], fits: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(fits)
}

/// The branch where the command runs, or the file lies, or else the agent stands.
pub fn branch(call: &Call<'_>, subject: &Subject<'_>) -> Result<Option<String>> {
    let git = subject.command.and_then(|command| command.git_subcommand());
    let command = git.as_ref().or(subject.command);
    let file = subject
        .file
        .as_ref()
        .map(|file| file.path.as_str())
        .filter(|path| path.starts_with('/'));
    let folder = match (file.or(command.and_then(|command| command.cwd.as_deref())), command) {
        (_, Some(command)) if command.place != Place::Here => return Ok(None),
        (None, Some(command)) if call.event.cwd().is_some() => {
            return Err(Error::new(format!(
                "cannot tell the folder, and so the branch, of `{}`",
                subject.command.unwrap_or(command)
            )));
        }
        (folder, _) => folder.unwrap_or("."),
    };
    Ok(git::find(folder)?.and_then(|repository| repository.branch))
}

/// How much of a folder that is touched with all its contents has to fit a `path`.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Any,
    All,
}

fn reaches(call: &Call<'_>, glob: &str, file: &Touch, reach: Reach) -> bool {
    let folders = call.folders();
    // Only for a delete, or every search of the whole project would match.
    let takes_along = || {
        reach == Reach::Any && file.access == Access::Delete && glob.contains('/') && folders.encloses(&file.path, glob)
    };
    folders.glob_matches(glob, &file.path)
        || file.extent == Extent::Recursive
            && (folders.glob_matches(glob, &format!("{}/{SOME_NAME}", file.path)) || takes_along())
}

impl Conditions {
    pub fn is_about_files(&self) -> bool {
        !self.path.is_empty() || !self.access.is_empty() || self.new_text.is_some()
    }

    pub fn is_about_tools(&self) -> bool {
        self.is_about_files() || !self.command.is_empty() || !self.tool.is_empty() || !self.input.is_empty()
    }

    /// The conditions that need no parsing and no lookup.
    pub fn hold_for_call(&self, Call { event, .. }: &Call<'_>) -> Result<bool> {
        let mut holds = any(&self.event, |name| {
            *name == event.name() || name == "PreToolUse" && event.name() == "PreSkillShellCommand"
        }) && any(&self.tool, |pattern| event.is_tool(pattern))
            && self
                .prompt
                .as_ref()
                .is_none_or(|pattern| event.prompt().is_some_and(|prompt| pattern.0.is_match(&prompt)));
        for (name, pattern) in &self.input {
            holds = holds
                && match input_field(event, name)? {
                    Json::Null => false,
                    Json::String(text) => pattern.0.is_match(&text),
                    other => pattern.0.is_match(&other.to_string()),
                };
        }
        Ok(holds)
    }

    pub fn hold_for_subject(&self, call: &Call<'_>, subject: &Subject<'_>, reach: Reach) -> Result<bool> {
        let holds = any(&self.command, |pattern| {
            subject.command.is_some_and(|command| pattern.fits(command))
        }) && any(&self.path, |glob| {
            subject
                .file
                .as_ref()
                .is_some_and(|file| reaches(call, glob, file, reach))
        }) && any(&self.access, |access| {
            subject.file.as_ref().is_some_and(|file| file.access == *access)
        }) && self
            .new_text
            .as_ref()
            .is_none_or(|pattern| subject.new_text.as_ref().is_some_and(|text| pattern.0.is_match(text)));
        if !holds || self.branch.is_empty() {
            return Ok(holds);
        }
        Ok(branch(call, subject)?
            .is_some_and(|branch| self.branch.iter().any(|pattern| wildcard_matches(pattern, &branch))))
    }
}
