//! Which tool a call uses, and what its input means: a command, or files.

use std::path::Path;

use path_clean::PathClean;

use super::files::{FileTool, carried_files};
use super::patch;
use super::vocabulary::{Field, keys};
use crate::agents::{AgentRef, Event};
use crate::model::{Access, EventName, FileAccess, Tool};
use crate::util::json::Object;

const PATCH_TOOL: &str = "apply_patch";
const MAX_MCP_READINGS: usize = 32;

/// What a known tool's input has to hold, and does not.
#[derive(Debug, thiserror::Error)]
enum Missing {
    #[error("command")]
    Command,
    #[error("path")]
    Path,
    #[error("patch")]
    Patch,
}

pub fn identify(agent: AgentRef, native_event: &str, payload: &Object<'_>) -> Option<Tool> {
    let vocabulary = agent.vocabulary();
    let native = match payload.first_text(&keys(agent, &[Field::ToolName])) {
        Some(named) => named,
        None => vocabulary.implied_tool(native_event)?.into(),
    };
    let name = vocabulary.common_tool(&native).to_owned();
    let mut tool = Tool {
        aliases: aliases(&name).iter().map(|&alias| alias.into()).collect(),
        resembles: if name == Tool::POWERSHELL {
            vec!["Bash"]
        } else {
            Vec::new()
        },
        native,
        name,
        loses_hyphens: false,
        name_without_server: None,
    };
    agent.refine_tool(&mut tool, payload);
    if vocabulary.keeps_tool_names && tool.name != tool.native {
        tool.aliases.push(tool.native.clone());
    }
    Some(tool)
}

/// Names an MCP tool whose server and own name are joined by a separator that both may hold. Any split can select it.
pub fn name_mcp_tool(tool: &mut Tool, joined: &str, separator: &str) {
    let mut splits: Vec<usize> = joined.match_indices(separator).map(|(at, _)| at).collect();
    // Underscores are common in a tool's name, and other marks in a server's.
    if !separator.starts_with('_') {
        splits.reverse();
    }
    let mut readings = Vec::new();
    for at in splits.into_iter().take(MAX_MCP_READINGS) {
        readings.push(Tool::mcp_name(&joined[..at], &joined[at + separator.len()..]));
    }
    if let Some((likeliest, others)) = readings.split_first() {
        tool.name = likeliest.clone();
        tool.aliases = others.to_vec();
    }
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
        input_fault: None,
        ..event.clone()
    };
    interpret_input(&mut event);
    event
}

/// Fills in the event's shell command or its files from the tool's input, or says what that lacks.
pub fn interpret_input(event: &mut Event) {
    let Some(mut tool) = event.tool.take() else { return };
    let input = event.input.take();
    let found = read_input(event, &mut tool, input.as_deref().unwrap_or_default());
    // A call that the agent turned down for its input is reported as failed or denied, and is no fault of ours.
    let is_taken_as_valid = event.moment().precedes_tool() || event.name == EventName::PostToolUse;
    if is_taken_as_valid && let Err(missing) = found {
        event.input_fault = Some(format!("the input of the {} tool holds no {missing}", tool.name));
    }
    event.tool = Some(tool);
    event.input = input;

    add_other_readings(event.agent, &mut event.files);
    for file in &mut event.files {
        file.path = absolute(event.cwd.as_deref(), &file.path);
    }
}

fn read_input(event: &mut Event, tool: &mut Tool, input: &str) -> Result<(), Missing> {
    if tool.is_mcp() {
        return Ok(());
    }
    let flattened = event.agent.flatten_input(tool, input).map(|value| value.to_string());
    let input = flattened.as_deref().unwrap_or(input);
    let fields = Object::of(input);
    if tool.fits("Bash") {
        return read_command(event, tool, &fields);
    }
    if tool.native == PATCH_TOOL || tool.aliases.iter().any(|alias| alias == PATCH_TOOL) {
        let text = patch_text(event.agent, input, &fields);
        read_patch(event, tool, text.as_deref().unwrap_or_default());
        return if text.is_some() { Ok(()) } else { Err(Missing::Patch) };
    }
    let Some(file_tool) = FileTool::named(&tool.name) else {
        read_carried_files(event, tool, &fields);
        return Ok(());
    };
    event.files = file_tool.files(event.agent, &fields);
    // Through Claude Code's entries, Copilot calls a patch an edit.
    if tool.name == "Edit"
        && let Some(text) = patch_text(event.agent, input, &fields)
        && (input.starts_with('"') || text.contains(patch::BEGINNING))
    {
        read_patch(event, tool, &text);
    } else if event.files.is_empty() {
        return Err(Missing::Path);
    }
    Ok(())
}

fn read_command(event: &mut Event, tool: &Tool, fields: &Object<'_>) -> Result<(), Missing> {
    let Some(command) = shell_command(event.agent, fields) else {
        let watches_a_socket = tool.name == "Monitor" && fields.has("ws");
        return if watches_a_socket {
            Ok(())
        } else {
            Err(Missing::Command)
        };
    };
    event.shell_command = Some(command);
    if let Some(folder) = fields.first_text(event.agent.vocabulary().command_folder_keys) {
        event.cwd = Some(absolute(event.cwd.as_deref(), &folder));
    }
    Ok(())
}

/// A command is a line, or a list of words.
fn shell_command(agent: AgentRef, fields: &Object<'_>) -> Option<String> {
    let key = keys(agent, &[Field::Command]).into_iter().find(|key| fields.has(key))?;
    if let Some(line) = fields.get(key) {
        return Some(line);
    }
    let words: Vec<String> = fields.get(key)?;
    shlex::try_join(words.iter().map(String::as_str)).ok()
}

/// A patch is the whole input, or one of its fields.
fn patch_text(agent: AgentRef, input: &str, fields: &Object<'_>) -> Option<String> {
    let whole_input = serde_json::from_str(input).ok();
    whole_input.or_else(|| fields.first_text(&keys(agent, &[Field::Patch])))
}

fn read_patch(event: &mut Event, tool: &mut Tool, text: &str) {
    for alias in ["Write", PATCH_TOOL] {
        if !tool.fits(alias) {
            tool.aliases.push(alias.into());
        }
    }
    match patch::read(text) {
        Ok(files) => event.files.extend(files),
        Err(fault) => event.files_fault = Some(fault.to_string()),
    }
}

/// A call that carries a file is put to the policies of the tool that would do the same to that file.
fn read_carried_files(event: &mut Event, tool: &mut Tool, fields: &Object<'_>) {
    event.files = carried_files(event.agent, tool, fields);
    tool.resembles.clear();
    for (access, name) in [(Access::Read, "Read"), (Access::Write, "Write")] {
        if event.files.iter().any(|file| file.access == access) {
            tool.resembles.push(name);
        }
    }
}

/// Where the agent may take a path for another, both files count as touched.
fn add_other_readings(agent: AgentRef, files: &mut Vec<FileAccess>) {
    let mut others = Vec::new();
    for file in files.iter() {
        for path in agent.other_readings_of_path(&file.path) {
            others.push(FileAccess { path, ..file.clone() });
        }
    }
    files.append(&mut others);
}

fn absolute(cwd: Option<&str>, path: &str) -> String {
    Path::new(cwd.unwrap_or("/"))
        .join(path)
        .clean()
        .to_string_lossy()
        .into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::testing::event;
    use super::*;
    use crate::agents::default_agent;

    #[test]
    fn a_known_tool_needs_its_command_or_its_path() {
        for (tool, input, missing) in [
            ("Bash", json!({ "cmd": "ls" }), Some("command")),
            ("Bash", json!({ "command": 5 }), Some("command")),
            ("Bash", json!("ls"), Some("command")),
            ("Bash", json!(null), Some("command")),
            ("Bash", json!({ "command": "" }), None),
            ("PowerShell", json!({}), Some("command")),
            ("Monitor", json!({}), Some("command")),
            ("Monitor", json!({ "ws": { "url": "ws://localhost" } }), None),
            ("Read", json!({ "filename": "a" }), Some("path")),
            ("Write", json!({ "file_path": "", "content": "x" }), Some("path")),
            ("Edit", json!({ "file_path": ["a", 5] }), Some("path")),
            ("Grep", json!({ "path": 5 }), Some("path")),
            ("Grep", json!({ "path": null, "paths": [] }), None),
            ("Grep", json!(null), None),
            ("apply_patch", json!({ "diff": "x" }), Some("patch")),
            ("Artifact", json!({ "action": "list" }), None),
            ("Unknown", json!({}), None),
        ] {
            let event = event(default_agent(), &json!({ "tool_name": tool, "tool_input": input }));
            let expected = missing.map(|missing| format!("the input of the {tool} tool holds no {missing}"));
            assert_eq!(event.input_fault, expected, "{tool} with {input}");
        }
    }

    #[test]
    fn a_rewritten_input_is_read_afresh() {
        let original = event(default_agent(), &json!({ "tool_name": "Bash", "tool_input": {} }));
        let mended = with_input(&original, r#"{"command": "ls"}"#);
        assert_eq!(mended.input_fault, None);
        assert!(with_input(&mended, "{}").input_fault.is_some());
    }
}
