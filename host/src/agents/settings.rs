//! One settings file. Edits go through a syntax tree, so that all else in it stays as it was written.

use std::io;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::Registration;
use super::entry::{fail_closed_switch, is_ours};
use crate::dialect;
use crate::model::Agent;
use crate::util::disk::{self, MIB};

const BOM: &str = "\u{feff}";

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}, line {line}: not valid JSON: {problem}", path.display())]
    Syntax {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{}, line {line}: {problem}", path.display())]
    Shape {
        path: PathBuf,
        line: usize,
        problem: String,
    },
}

pub struct Settings {
    pub path: PathBuf,
    pub agent: Agent,
    original: String,
    tree: CstRootNode,
    /// The file as it was read.
    pub value: Value,
}

/// One handler, and where it stands.
pub struct Hook {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub matcher: Option<String>,
    pub handler: Value,
    /// The exec form's command and arguments, as a shell would take them.
    joined: Option<String>,
}

impl Hook {
    pub fn command(&self) -> Option<&str> {
        self.joined.as_deref().or_else(|| command(&self.handler))
    }

    /// `init` and `uninstall` touch no other entry.
    pub fn is_from_init(&self) -> bool {
        self.command().is_some_and(is_ours)
    }

    /// Starts wasmhook's `run` or `wrap`, whoever wrote it.
    pub fn needs_wasmhook(&self) -> bool {
        let words: Vec<String> = shlex::Shlex::new(self.command().unwrap_or_default()).collect();
        words
            .windows(2)
            .any(|pair| Path::new(&pair[0]).ends_with("wasmhook") && ["run", "wrap"].contains(&&*pair[1]))
    }

    pub fn fails_closed(&self, agent: Agent) -> Option<bool> {
        fail_closed_switch(agent).map(|(key, on)| self.handler[key] == on)
    }

    pub fn timeout_seconds(&self, agent: Agent) -> Option<f64> {
        match agent {
            Agent::Copilot => self.handler["timeoutSec"].as_f64(),
            Agent::Gemini => self.handler["timeout"].as_f64().map(|millis| millis / 1000.0),
            _ => self.handler["timeout"].as_f64(),
        }
    }
}

fn command(handler: &Value) -> Option<&str> {
    handler["bash"].as_str().or(handler["command"].as_str())
}

fn parse_options(agent: Agent) -> ParseOptions {
    ParseOptions {
        allow_comments: agent == Agent::Gemini,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

impl Settings {
    /// A missing file reads as an empty one.
    pub fn read(path: &Path, agent: Agent) -> Result<Self, SettingsError> {
        let unread = |source| SettingsError::Io {
            path: path.into(),
            source,
        };
        let bytes = disk::optional(disk::read(path, 16 * MIB))
            .map_err(unread)?
            .unwrap_or_default();
        let original = String::from_utf8(bytes).map_err(|_| unread(io::Error::other("it is not UTF-8 text")))?;
        let (text, options) = (original.trim_start_matches(BOM), parse_options(agent));
        let broken = |error: jsonc_parser::errors::ParseError| SettingsError::Syntax {
            path: path.into(),
            line: error.line_display(),
            problem: error.kind().to_string(),
        };
        let tree = CstRootNode::parse(text, &options).map_err(broken)?;
        let value: Option<Value> = jsonc_parser::parse_to_serde_value(text, &options).map_err(broken)?;
        Ok(Self {
            path: path.into(),
            agent,
            tree,
            value: value.unwrap_or_else(|| json!({})),
            original,
        })
    }

    /// Whether handlers stand in matcher groups, or straight in the event's list.
    pub fn is_grouped(&self) -> bool {
        !matches!(self.agent, Agent::Copilot | Agent::Cursor)
    }

    pub fn disables_hooks(&self) -> bool {
        self.value["disableAllHooks"] == true || self.value["hooksConfig"]["enabled"] == false
    }

    pub fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (event, list) in self.value["hooks"].as_object().into_iter().flatten() {
            for (group, item) in list.as_array().into_iter().flatten().enumerate() {
                let handlers = if self.is_grouped() {
                    item["hooks"].as_array().map_or(&[][..], Vec::as_slice)
                } else {
                    std::slice::from_ref(item)
                };
                let matcher = item["matcher"]
                    .as_str()
                    .filter(|matcher| !["", "*"].contains(matcher))
                    .map(String::from);
                hooks.extend(handlers.iter().enumerate().map(|(index, handler)| {
                    let words = handler["args"]
                        .as_array()
                        .map(|args| [&handler["command"]].into_iter().chain(args).filter_map(Value::as_str));
                    let joined = words.map(|words| {
                        words
                            .map(|word| format!("\"{}\"", word.replace('"', "\\\"")))
                            .collect::<Vec<_>>()
                            .join(" ")
                    });
                    Hook {
                        event: event.clone(),
                        group,
                        index,
                        matcher: matcher.clone(),
                        handler: handler.clone(),
                        joined,
                    }
                }));
            }
        }
        hooks
    }

    pub fn has_ours(&self) -> bool {
        self.hooks().iter().any(Hook::is_from_init)
    }

    /// Whether our entries were written with `--require`.
    pub fn requires_us(&self) -> bool {
        self.hooks()
            .iter()
            .filter_map(Hook::command)
            .any(|command| is_ours(command) && command.ends_with("exit 2"))
    }

    /// The line where a quoted key first stands.
    pub fn line_of(&self, key: &str) -> usize {
        crate::util::text::line_at(&self.original, self.original.find(&format!("\"{key}\"")).unwrap_or(0))
    }

    fn misshapen(&self, key: &str, kind: &str) -> SettingsError {
        let name = if key.is_empty() {
            "the file".into()
        } else {
            format!("`{key}`")
        };
        SettingsError::Shape {
            path: self.path.clone(),
            line: self.line_of(key),
            problem: format!("{name} is not {kind}"),
        }
    }

    /// Adds our entries, or brings them up to date in place.
    pub fn register(&self, registration: &Registration<'_>) -> Result<(), SettingsError> {
        let root = self
            .tree
            .object_value_or_create()
            .ok_or_else(|| self.misshapen("", "a JSON object"))?;
        if !self.is_grouped() && root.get("version").is_none() {
            root.append("version", input(&json!(1)));
        }
        let hooks = root
            .object_value_or_create("hooks")
            .ok_or_else(|| self.misshapen("hooks", "an object"))?;
        for event in Registration::events(self.agent) {
            let (native, handler) = (dialect::native_event(self.agent, event), registration.handler(event));
            let list = hooks
                .array_value_or_create(native)
                .ok_or_else(|| self.misshapen(native, "a list"))?;
            match self.our_handlers(&list).into_iter().next() {
                Some((_, old)) if self.read_back(&old) == handler => {}
                Some((_, old)) => _ = old.replace_with(input(&handler)),
                None => {
                    _ = list.append(input(&if self.is_grouped() {
                        json!({ "hooks": [handler] })
                    } else {
                        handler
                    }))
                }
            }
        }
        Ok(())
    }

    /// Takes out our entries, and whatever that alone leaves empty.
    pub fn unregister(&self) {
        let Some(property) = self.tree.object_value().and_then(|root| root.get("hooks")) else {
            return;
        };
        let Some(hooks) = property.object_value() else { return };
        let mut emptied = false;
        for event in hooks.properties() {
            let Some(list) = event.array_value() else { continue };
            let ours = self.our_handlers(&list);
            let held_ours = !ours.is_empty();
            for (group, handler) in ours {
                handler.remove();
                let is_empty = |group: &CstObject| {
                    group
                        .array_value("hooks")
                        .is_some_and(|hooks| hooks.elements().is_empty())
                };
                group.filter(is_empty).into_iter().for_each(CstObject::remove);
            }
            if held_ours && list.elements().is_empty() {
                event.remove();
                emptied = true;
            }
        }
        // The other agents' files are for hooks alone, and need the key.
        if emptied && hooks.properties().is_empty() && matches!(self.agent, Agent::Claude | Agent::Gemini) {
            property.remove();
        }
    }

    /// Each with its matcher group, if the agent has those.
    fn our_handlers(&self, list: &CstArray) -> Vec<(Option<CstObject>, CstObject)> {
        let objects = |list: &CstArray| {
            list.elements()
                .iter()
                .filter_map(|item| item.as_object())
                .collect::<Vec<_>>()
        };
        let handlers =
            objects(list)
                .into_iter()
                .flat_map(|item| match item.array_value("hooks").filter(|_| self.is_grouped()) {
                    Some(handlers) => objects(&handlers)
                        .into_iter()
                        .map(|handler| (Some(item.clone()), handler))
                        .collect(),
                    None => vec![(None, item)],
                });
        handlers
            .filter(|(_, handler)| command(&self.read_back(handler)).is_some_and(is_ours))
            .collect()
    }

    fn read_back(&self, object: &CstObject) -> Value {
        jsonc_parser::parse_to_serde_value(&object.to_string(), &parse_options(self.agent)).unwrap_or_default()
    }

    /// The file's new text, if an edit has changed it.
    pub fn changed(&self) -> Option<String> {
        let bom = if self.original.starts_with(BOM) { BOM } else { "" };
        Some(format!("{bom}{}", self.tree)).filter(|text| *text != self.original)
    }

    /// Replaces the file that a symlink leads to, and keeps its mode.
    pub fn write(&self, text: &str) -> Result<(), SettingsError> {
        disk::publish_in_place(&self.path, text.as_bytes()).map_err(|source| SettingsError::Io {
            path: self.path.clone(),
            source,
        })
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
