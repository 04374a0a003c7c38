//! Which tool a call uses, and what its input means: a command, or files.

use std::path::Path;

use path_clean::PathClean;

use super::{patch, translate};
use crate::model::{Access, Agent, Event, FileAccess, Tool};
use crate::util::json::{self, Object};

const PATH_KEYS: [&str; 5] = ["file_path", "path", "notebook_path", "absolute_path", "dir_path"];
const TEXT_KEYS: [&str; 5] = ["content", "file_text", "new_string", "new_str", "new_source"];

pub fn identify(agent: Agent, native_event: &str, payload: &Object<'_>) -> Option<Tool> {
    let implied = match native_event {
        "beforeShellExecution" | "afterShellExecution" => Some("Shell"),
        "beforeReadFile" => Some("Read"),
        "afterFileEdit" => Some("Write"),
        _ => None,
    };
    let native = payload
        .first_text(&["tool_name", "toolName"])
        .or(implied.map(String::from))?;
    let dialect = super::of(agent);
    let name = translate(dialect.tools, &native).to_string();
    let aliases: &[&str] = match name.as_str() {
        "Monitor" => &["Bash"],
        "Agent" => &["Task"],
        "MultiEdit" => &["Edit"],
        // Cursor reports an edit as a write, and has no other name that a policy would know for a delete.
        "Write" if agent == Agent::Cursor => &["Edit"],
        "Delete" => &["Edit", "Write"],
        _ => &[],
    };
    let aliases = aliases.iter().map(|&alias| alias.into()).collect();
    let mut tool = Tool {
        native,
        name,
        aliases,
        loses_hyphens: false,
        serverless: None,
    };
    (dialect.mcp)(&mut tool, payload);
    Some(tool)
}

pub fn describe_input(event: &mut Event, input: String) {
    (event.shell_command, event.files, event.files_fault) = (None, Vec::new(), None);
    if let Some(tool) = &mut event.tool {
        let fields = Object::of(&input);
        let bare = || serde_json::from_str::<String>(&input).ok();
        let mut files = Vec::new();
        if tool.fits("Bash") && !tool.name.starts_with("mcp__") {
            event.shell_command = fields.get("command").or_else(|| argument_list(&fields));
        } else if tool.native == "apply_patch" || tool.name == "Edit" && input.starts_with('"') {
            tool.aliases = vec!["Write".into(), "apply_patch".into()];
            match patch::read(
                &bare()
                    .or_else(|| fields.first_text(&["command", "input", "patch"]))
                    .unwrap_or_default(),
            ) {
                Ok(touched) => files = touched,
                Err(fault) => event.files_fault = Some(fault.to_string()),
            }
        } else {
            files = named_files(&tool.name, &fields);
        }
        let cwd = Path::new(event.cwd.as_deref().unwrap_or("/"));
        let absolute = |file: FileAccess| FileAccess {
            path: cwd.join(&file.path).clean().to_string_lossy().into(),
            ..file
        };
        event.files = files.into_iter().map(absolute).collect();
    }
    event.input = Some(input);
}

fn argument_list(fields: &Object<'_>) -> Option<String> {
    shlex::try_join(fields.get::<Vec<String>>("command")?.iter().map(String::as_str)).ok()
}

fn named_files(tool: &str, fields: &Object<'_>) -> Vec<FileAccess> {
    let (access, searches) = match tool {
        "Read" => (Access::Read, false),
        "Grep" | "Glob" | "LS" => (Access::Read, true),
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => (Access::Write, false),
        "Delete" => (Access::Delete, false),
        _ => return Vec::new(),
    };
    let mut paths: Vec<String> = fields
        .first_text(&PATH_KEYS)
        .or_else(|| fields.first_text(&["paths"]))
        .into_iter()
        .collect();
    paths.extend(
        ["paths", "include"]
            .iter()
            .filter_map(|key| fields.get::<Vec<String>>(key))
            .flatten(),
    );
    if paths.is_empty() && searches {
        paths.push(".".into());
    }
    let new_text = (access == Access::Write).then(|| added_text(fields)).flatten();
    paths
        .into_iter()
        .map(|path| FileAccess {
            path,
            access,
            new_text: new_text.clone(),
        })
        .collect()
}

fn added_text(fields: &Object<'_>) -> Option<String> {
    let own = |fields: &Object<'_>| TEXT_KEYS.iter().find_map(|key| fields.get::<String>(key));
    let edits = || {
        let texts: Vec<_> = json::items(fields.raw("edits")?)
            .into_iter()
            .filter_map(|edit| own(&Object::of(edit)))
            .collect();
        Some(texts.join("\n"))
    };
    let diff = || {
        let diff: String = fields.get("diff")?;
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        Some(
            hunks
                .filter_map(|line| line.strip_prefix('+'))
                .flat_map(|line| [line, "\n"])
                .collect(),
        )
    };
    own(fields).or_else(edits).or_else(diff)
}
