//! Settings files in JSON, with the entries under `hooks` and each event's name.

mod edit;
mod format;
mod schema;

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use jsonc_parser::errors::ParseError;
use serde_json::{Value, json};

pub use format::{Consequence, FailClosedSwitch, JsonFormat, JsonType, Schema, Syntax};

use super::{Hook, OffSwitch, Registration, SettingsError, SettingsFile};
use crate::agents::AgentRef;
use crate::model::Findings;
use crate::util::disk::{self, MIB};
use crate::util::text::{BOM, line_at};

const MAX_SIZE: u64 = 16 * MIB;

pub struct JsonSettings {
    path: PathBuf,
    format: &'static JsonFormat,
    agent: AgentRef,
    /// The file as it was read, as text and as a value.
    original: String,
    value: Value,
    /// Edits go through this syntax tree, which keeps comments and spacing.
    tree: CstRootNode,
}

impl JsonSettings {
    pub fn open(
        path: &Path,
        agent: AgentRef,
        format: &'static JsonFormat,
    ) -> Result<Box<dyn SettingsFile>, SettingsError> {
        let original = read_or_empty(path)?;
        let text = original.trim_start_matches(BOM);
        let tree = CstRootNode::parse(text, &format.syntax.options()).map_err(|error| syntax_error(path, &error))?;
        let value = parse(text, format.syntax).map_err(|error| syntax_error(path, &error))?;
        Ok(Box::new(Self {
            path: path.into(),
            format,
            agent,
            original,
            value,
            tree,
        }))
    }

    /// The line where a quoted key first stands.
    fn line_of(&self, key: &str) -> usize {
        let offset = self.original.find(&format!("\"{key}\""));
        line_at(&self.original, offset.unwrap_or(0))
    }

    /// Each event's name with its value, which should be a list.
    fn events(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.value["hooks"].as_object().into_iter().flatten()
    }

    /// `item` is one of an event's list: a matcher group, or a handler by itself.
    fn hooks_in(&self, event: &str, group: usize, item: &Value) -> Vec<Hook> {
        let handlers = if self.format.has_matcher_groups {
            items(&item["hooks"])
        } else {
            std::slice::from_ref(item)
        };
        let matcher = item["matcher"].as_str().filter(|matcher| !matches!(*matcher, "" | "*"));
        let mut hooks = Vec::new();
        for (index, handler) in handlers.iter().enumerate() {
            hooks.push(Hook {
                file: self.path.clone(),
                event: event.into(),
                group,
                index,
                matcher: matcher.map(String::from),
                command: exec_form_command(handler).or_else(|| shell_command(handler).map(String::from)),
                timeout_seconds: (self.format.timeout_seconds)(handler),
                fails_closed: self
                    .format
                    .fail_closed
                    .as_ref()
                    .map(|switch| handler[switch.key] == (switch.on)()),
                is_async: handler["async"] == true,
                handler: handler.clone(),
            });
        }
        hooks
    }
}

impl SettingsFile for JsonSettings {
    fn path(&self) -> &Path {
        &self.path
    }

    fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (event, list) in self.events() {
            for (group, item) in items(list).iter().enumerate() {
                hooks.extend(self.hooks_in(event, group, item));
            }
        }
        hooks
    }

    fn hooks_enabled(&self) -> Option<bool> {
        let mut enabled = None;
        for switch in OffSwitch::all() {
            let pointer = format!("/{}", switch.keys.join("/"));
            match self.value.pointer(&pointer).and_then(Value::as_bool) {
                Some(value) if value == switch.off_when => return Some(false),
                Some(_) if switch.can_override => enabled = Some(true),
                _ => {}
            }
        }
        enabled
    }

    fn check(&self, findings: &mut Findings) -> bool {
        schema::check(self, findings)
    }

    fn register(&mut self, registration: &Registration<'_>) -> Result<(), SettingsError> {
        edit::register(self, registration)
    }

    fn unregister(&mut self) {
        edit::unregister(self);
    }

    fn edited_text(&self) -> Option<String> {
        let bom = if self.original.starts_with(BOM) { BOM } else { "" };
        let text = format!("{bom}{}", self.tree);
        (text != self.original).then_some(text)
    }
}

/// Another of an agent's JSON files, which may hold comments. One that cannot be read is null.
pub fn read_value(path: &Path) -> Value {
    let text = read_or_empty(path).unwrap_or_default();
    parse(text.trim_start_matches(BOM), Syntax::WithComments).unwrap_or_default()
}

/// A list's items. Empty for anything else.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn read_or_empty(path: &Path) -> Result<String, SettingsError> {
    let text = disk::optional(disk::read(path, MAX_SIZE).and_then(disk::utf8));
    let text = text.map_err(|source| SettingsError::Io {
        path: path.into(),
        source,
    })?;
    Ok(text.unwrap_or_default())
}

/// An empty text is an empty object.
fn parse(text: &str, syntax: Syntax) -> Result<Value, ParseError> {
    let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &syntax.options())?;
    Ok(value.unwrap_or_else(|| json!({})))
}

fn syntax_error(path: &Path, error: &ParseError) -> SettingsError {
    SettingsError::Syntax {
        path: path.into(),
        line: error.line_display(),
        problem: error.kind().to_string(),
    }
}

fn shell_command(handler: &Value) -> Option<&str> {
    handler["bash"].as_str().or(handler["command"].as_str())
}

/// A handler with `args` starts its program with no shell. This is the line that would do the same.
fn exec_form_command(handler: &Value) -> Option<String> {
    let arguments = handler["args"].as_array()?;
    let mut words = Vec::new();
    for word in std::iter::once(&handler["command"]).chain(arguments) {
        if let Some(word) = word.as_str() {
            words.push(format!("\"{}\"", word.replace('"', "\\\"")));
        }
    }
    Some(words.join(" "))
}
