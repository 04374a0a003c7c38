//! The fields of a template that cost a lookup or a search, and so are worked out only where one is quoted.

use std::collections::BTreeSet;

use wasmhook_sdk::{Result, files};

use crate::call::{Call, Source};
use crate::project;
use crate::rule::Rule;
use crate::step::Step;
use crate::template::{FILE, Fields, Template};
use crate::variables;

/// Small enough for two in the 10,000 characters that agents pass on.
const MAX_FILE_BYTES: u32 = 4500;
const MAX_OUTPUT_BYTES: usize = 6000;
const MAX_PATHS: usize = 30;

/// Adds `{file:PATH}`, `{git.status}` and, unless a program has given one, `{output}`.
pub fn look_up<'t>(templates: impl Iterator<Item = &'t Template>, call: &Call<'_>, fields: &mut Fields) -> Result<()> {
    let names: BTreeSet<&str> = templates.flat_map(Template::field_names).collect();
    for name in names {
        let text = if let Some(path) = name.strip_prefix(FILE) {
            start_of_file(call, path)?
        } else if name == "git.status" {
            (*call.git_status()?)
                .as_ref()
                .map(project::describe)
                .unwrap_or_default()
        } else if name == "output" && !fields.contains_key(name) {
            end_of(call.text(&Source::Output)?.as_deref().unwrap_or_default())
        } else {
            continue;
        };
        fields.insert(name.into(), text.into());
    }
    Ok(())
}

/// Adds `{match.NAME}` for each named group of the rule's own regexes.
pub fn capture(rule: &Rule, call: &Call<'_>, step: &Step, fields: &mut Fields) -> Result<()> {
    let when = &rule.when;
    let mut groups = Vec::new();
    for (source, regex) in when.call_regexes() {
        groups.extend(regex.named_groups(call.text(&source)?.as_deref().unwrap_or_default())?);
    }
    for (name, regex) in &when.env {
        let value = variables::value(name, step.command.as_ref(), call)?;
        groups.extend(regex.named_groups(&value.text.unwrap_or_default())?);
    }
    if let (Some(regex), Some(text)) = (&when.new_text, &step.new_text) {
        groups.extend(regex.named_groups(text)?);
    }
    for (name, text) in groups {
        fields.insert(format!("match.{name}"), text.into());
    }
    Ok(())
}

/// For `{paths}`: each from the project.
pub fn list(paths: &[String], call: &Call<'_>) -> String {
    let project = format!("{}/", call.folders().project.as_deref().unwrap_or("?"));
    let shown = paths
        .iter()
        .take(MAX_PATHS)
        .map(|path| path.strip_prefix(&project).unwrap_or(path));
    let mut text = shown.collect::<Vec<_>>().join(", ");
    if paths.len() > MAX_PATHS {
        text += &format!(" and {} more", paths.len() - MAX_PATHS);
    }
    text
}

/// Where a failure's cause and its summary are.
pub fn end_of(output: &str) -> String {
    let output = output.trim_end().replace("\r\n", "\n");
    if output.len() <= MAX_OUTPUT_BYTES {
        return output;
    }
    format!(
        "[the start is left out]\n{}",
        &output[output.ceil_char_boundary(output.len() - MAX_OUTPUT_BYTES)..]
    )
}

fn start_of_file(call: &Call<'_>, written: &str) -> Result<String> {
    let path = project::locate(call, written);
    let Some(file) = files::stat(&path)? else {
        return Ok(String::new());
    };
    let bytes = files::read_range(&path, 0, MAX_FILE_BYTES)?;
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    let mut text = text.trim_start_matches('\u{feff}').trim_end().to_owned();
    if file.size > MAX_FILE_BYTES.into() {
        text.truncate(text.trim_end_matches(char::REPLACEMENT_CHARACTER).len());
        text += &format!("\n[the rest of {written} is left out]");
    }
    Ok(text)
}
