//! The hooks that a settings file holds.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{JsonFormat, items, shell_command};
use crate::agents::AgentRef;
use crate::agents::settings::Hook;
use crate::util::text::line_at;

/// A file as it was read, as text and as a value.
pub struct Document {
    pub path: PathBuf,
    pub format: &'static JsonFormat,
    pub agent: AgentRef,
    pub text: String,
    pub value: Value,
}

impl Document {
    pub fn empty(path: &Path, agent: AgentRef, format: &'static JsonFormat) -> Self {
        Self {
            path: path.into(),
            format,
            agent,
            text: String::new(),
            value: Value::Null,
        }
    }

    /// The line where a key first stands.
    pub fn line_of(&self, key: &str) -> usize {
        let offset = self.text.find(&format!("\"{key}\"")).or_else(|| self.text.find(key));
        line_at(&self.text, offset.unwrap_or(0))
    }

    /// The object whose keys are the events.
    pub fn event_table(&self) -> &Value {
        if self.format.has_events_at_top {
            &self.value
        } else {
            &self.value["hooks"]
        }
    }

    /// Each event's name with its value, which should be a list.
    pub fn events(&self) -> impl Iterator<Item = (&String, &Value)> {
        let fields = self.event_table().as_object().into_iter().flatten();
        fields.filter(|(key, _)| !self.format.schema.other_hooks_keys.contains(&key.as_str()))
    }

    /// Whether one of an event's list is a matcher group, and not a handler by itself.
    pub fn is_group(&self, item: &Value) -> bool {
        self.format.has_matcher_groups || (self.format.schema.takes_optional_groups && item["hooks"].is_array())
    }

    pub fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (event, list) in self.events() {
            for (group, item) in items(list).iter().enumerate() {
                hooks.extend(self.hooks_in(event, group, item));
            }
        }
        hooks
    }

    pub fn hooks_in(&self, event: &str, group: usize, item: &Value) -> Vec<Hook> {
        let handlers = if self.is_group(item) {
            items(&item["hooks"])
        } else {
            std::slice::from_ref(item)
        };
        let matcher = item["matcher"].as_str().filter(|matcher| !matches!(*matcher, "" | "*"));
        let switch = self.format.fail_closed.as_ref();
        let mut hooks = Vec::new();
        for (index, handler) in handlers.iter().enumerate() {
            hooks.push(Hook {
                file: self.path.clone(),
                event: event.into(),
                group,
                index,
                matcher: matcher.map(String::from),
                matcher_rules: (self.format.schema.matcher_rules)(event),
                condition: self.known_key(handler, "if").as_str().map(String::from),
                command: self.command_of(handler),
                timeout_seconds: (self.format.timeout_seconds)(handler),
                fails_closed: switch.map(|switch| handler[switch.key] == (switch.on)()),
                is_async: *self.known_key(handler, "async") == true || *self.known_key(handler, "asyncRewake") == true,
                handler: handler.clone(),
            });
        }
        hooks
    }

    /// Null if this agent has no such key.
    fn known_key<'a>(&self, handler: &'a Value, key: &str) -> &'a Value {
        if self.format.schema.has_handler_key(key) {
            &handler[key]
        } else {
            &Value::Null
        }
    }

    /// A handler with `args` starts its program with no shell. It is given the line that would do the same.
    fn command_of(&self, handler: &Value) -> Option<String> {
        let Some(arguments) = self.known_key(handler, "args").as_array() else {
            return shell_command(handler).map(String::from);
        };
        let program = handler["exec"].as_str().or(handler["command"].as_str())?;
        let mut words = Vec::new();
        for word in std::iter::once(program).chain(arguments.iter().filter_map(Value::as_str)) {
            words.push(format!("\"{}\"", word.replace('"', "\\\"")));
        }
        Some(words.join(" "))
    }
}
