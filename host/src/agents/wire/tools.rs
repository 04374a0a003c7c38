//! Which tool a call uses, and what its input means: a command, or files.

use std::path::Path;

use path_clean::PathClean;

use super::patch;
use super::vocabulary::{Field, keys};
use crate::agents::{AgentRef, Event};
use crate::model::{Access, FileAccess, Tool};
use crate::util::json::{self, Object};

const PATCH_TOOL: &str = "apply_patch";

pub fn identify(agent: AgentRef, native_event: &str, payload: &Object<'_>) -> Option<Tool> {
    let vocabulary = agent.vocabulary();
    let native = match payload.first_text(&keys(Field::ToolName)) {
        Some(named) => named,
        None => vocabulary.implied_tool(native_event)?.into(),
    };
    let name = vocabulary.common_tool(&native).to_owned();
    let mut tool = Tool {
        aliases: aliases(&name).iter().map(|&alias| alias.into()).collect(),
        native,
        name,
        loses_hyphens: false,
        name_without_server: None,
    };
    agent.refine_tool(&mut tool, payload);
    Some(tool)
}

/// The better-known names under which a policy would ask for a tool.
fn aliases(name: &str) -> &'static [&'static str] {
    match name {
        "Monitor" => &["Bash"],
        "Agent" => &["Task"],
        "MultiEdit" => &["Edit"],
        "Delete" => &["Edit", "Write"],
        _ => &[],
    }
}

/// The same call with another tool input.
pub fn with_input(event: &Event, input: &str) -> Event {
    let mut event = Event {
        input: Some(input.into()),
        // The old input may have moved the call to another folder.
        cwd: Object::of(&event.raw).text("cwd").or(event.cwd.clone()),
        shell_command: None,
        files: Vec::new(),
        files_fault: None,
        ..event.clone()
    };
    interpret_input(&mut event);
    event
}

/// Fills in the event's shell command or its files, from the tool's input.
pub fn interpret_input(event: &mut Event) {
    let (Some(tool), Some(input)) = (&mut event.tool, &event.input) else {
        return;
    };
    let fields = Object::of(input);
    if tool.fits("Bash") && !tool.is_mcp() {
        event.shell_command = shell_command(&fields);
        if event.shell_command.is_some()
            && let Some(folder) = fields.first_text(event.agent.vocabulary().command_folder_keys)
        {
            event.cwd = Some(absolute(event.cwd.as_deref(), &folder));
        }
    } else if is_patch(tool, input) {
        tool.aliases = vec!["Write".into(), PATCH_TOOL.into()];
        match patch::read(&patch_text(input, &fields)) {
            Ok(files) => event.files = files,
            Err(fault) => event.files_fault = Some(fault.to_string()),
        }
    } else {
        event.files = named_files(&tool.name, &fields);
    }
    for file in &mut event.files {
        file.path = absolute(event.cwd.as_deref(), &file.path);
    }
}

fn absolute(cwd: Option<&str>, path: &str) -> String {
    Path::new(cwd.unwrap_or("/"))
        .join(path)
        .clean()
        .to_string_lossy()
        .into()
}

/// A command is a line, or a list of words.
fn shell_command(fields: &Object<'_>) -> Option<String> {
    let key = keys(Field::Command).into_iter().find(|key| fields.has(key))?;
    if let Some(line) = fields.get(key) {
        return Some(line);
    }
    let words: Vec<String> = fields.get(key)?;
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

/// An edit whose whole input is a string can only be a patch.
fn is_patch(tool: &Tool, input: &str) -> bool {
    tool.native == PATCH_TOOL || (tool.name == "Edit" && input.starts_with('"'))
}

fn patch_text(input: &str, fields: &Object<'_>) -> String {
    match serde_json::from_str(input) {
        Ok(whole_input) => whole_input,
        Err(_) => fields.first_text(&["command", "input", "patch"]).unwrap_or_default(),
    }
}

fn named_files(tool: &str, fields: &Object<'_>) -> Vec<FileAccess> {
    let is_search = matches!(tool, "Grep" | "Glob" | "LS");
    let access = match tool {
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Access::Write,
        "Delete" => Access::Delete,
        "Read" => Access::Read,
        _ if is_search => Access::Read,
        _ => return Vec::new(),
    };
    let mut paths = named_paths(fields);
    if paths.is_empty() && is_search {
        paths.push(".".into());
    }
    let new_text = if access == Access::Write {
        added_text(fields)
    } else {
        None
    };
    paths
        .into_iter()
        .map(|path| FileAccess {
            path,
            access,
            new_text: new_text.clone(),
        })
        .collect()
}

fn named_paths(fields: &Object<'_>) -> Vec<String> {
    let mut paths = Vec::new();
    if let Some(path) = fields.first_text(&keys(Field::Path)).or_else(|| fields.text("paths")) {
        paths.push(path);
    }
    for key in ["paths", "include"] {
        paths.extend(fields.get::<Vec<String>>(key).unwrap_or_default());
    }
    paths
}

/// The new text stands in a field, in each of a list of edits, or in a unified diff.
fn added_text(fields: &Object<'_>) -> Option<String> {
    let text_keys = [Field::FileText, Field::Replacement, Field::CellText]
        .map(keys)
        .concat();
    let text_of = |fields: &Object<'_>| text_keys.iter().find_map(|key| fields.get::<String>(key));
    if let Some(text) = text_of(fields) {
        return Some(text);
    }
    if let Some(edits) = fields.raw("edits") {
        let texts: Vec<String> = json::items(edits)
            .into_iter()
            .filter_map(|edit| text_of(&Object::of(edit)))
            .collect();
        return Some(texts.join("\n"));
    }
    Some(added_lines(&fields.get::<String>("diff")?))
}

fn added_lines(diff: &str) -> String {
    let mut added = String::new();
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        if let Some(text) = line.strip_prefix('+') {
            added += text;
            added += "\n";
        }
    }
    added
}
