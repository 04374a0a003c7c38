//! The `[[hooks]]` tables of Kimi's `config.toml`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, TableLike, value};

use crate::agents::settings::json::items;
use crate::agents::settings::{
    Hook, MatcherRules, RegexDialect, Registration, SettingsError, SettingsFile, is_from_init, read_or_empty,
};
use crate::util::disk;
use crate::util::text::{BOM, line_at};
use crate::util::toml_file::to_json;

const KEY: &str = "hooks";
const DEFAULT_TIMEOUT_SECONDS: f64 = 30.0;

pub static MATCHER_RULES: MatcherRules = MatcherRules {
    list_characters: "",
    regex: RegexDialect::JavaScript,
    is_anchored: false,
    has_wildcard: false,
    shell_tools: &["Bash"],
    other_tools: &["Read", "Write", "Edit", "Glob", "Grep"],
};

pub struct ConfigFile {
    path: PathBuf,
    pub text: String,
    /// The file as it was read.
    pub settings: Value,
    /// Edits go through this, which keeps comments and spacing.
    document: DocumentMut,
    is_edited: bool,
}

impl ConfigFile {
    pub fn open(path: &Path) -> Result<Self, SettingsError> {
        let text = read_or_empty(path)?;
        let plain = text.trim_start_matches(BOM).replace("\r\n", "\n");
        let not_toml = |offset: Option<usize>, problem: &str| SettingsError::Shape {
            path: path.into(),
            line: line_at(&plain, offset.unwrap_or(0)),
            problem: format!("not valid TOML: {problem}"),
        };
        let document = plain
            .parse::<DocumentMut>()
            .map_err(|error| not_toml(error.span().map(|span| span.start), error.message()))?;
        let table = plain
            .parse::<toml::Table>()
            .map_err(|error| not_toml(None, error.message()))?;
        Ok(Self {
            path: path.into(),
            settings: to_json(&table.into()),
            text,
            document,
            is_edited: false,
        })
    }
}

fn is_ours(table: &dyn TableLike) -> bool {
    table.get("command").and_then(Item::as_str).is_some_and(is_from_init)
}

/// Each hook, whether the file has `[[hooks]]` or `hooks = [{ … }]`.
fn tables_in(hooks: &mut Item) -> Vec<&mut dyn TableLike> {
    match hooks {
        Item::ArrayOfTables(tables) => tables.iter_mut().map(|table| table as &mut dyn TableLike).collect(),
        Item::Value(toml_edit::Value::Array(list)) => {
            let tables = list.iter_mut().filter_map(toml_edit::Value::as_inline_table_mut);
            tables.map(|table| table as &mut dyn TableLike).collect()
        }
        _ => Vec::new(),
    }
}

/// Replaces our hook for an event, or adds it in the form that the file uses. Gives `false` if `hooks` is no list.
fn put_hook(hooks: &mut Item, event: &str, new: InlineTable) -> bool {
    let is_for_event = |table: &dyn TableLike| table.get("event").and_then(Item::as_str) == Some(event);
    if let Some(old) = tables_in(hooks)
        .into_iter()
        .find(|table| is_ours(*table) && is_for_event(*table))
    {
        let is_current = |(key, field): (&str, &toml_edit::Value)| {
            old.get(key)
                .is_some_and(|present| present.to_string().trim() == field.to_string().trim())
        };
        if old.len() != new.len() || !new.iter().all(is_current) {
            old.clear();
            for (key, field) in new {
                old.insert(&key, value(field));
            }
        }
        return true;
    }
    match hooks {
        Item::ArrayOfTables(tables) => tables.push(new.into_table()),
        Item::Value(toml_edit::Value::Array(list)) => list.push(new),
        _ => return false,
    }
    true
}

impl SettingsFile for ConfigFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Vec::new();
        for (position, table) in items(&self.settings[KEY]).iter().enumerate() {
            let event = table["event"].as_str().unwrap_or(KEY);
            let matcher = table["matcher"].as_str().filter(|matcher| !matcher.is_empty());
            hooks.push(Hook {
                matcher: matcher.map(String::from),
                matcher_rules: Some(&MATCHER_RULES),
                timeout_seconds: table["timeout"].as_f64().or(Some(DEFAULT_TIMEOUT_SECONDS)),
                handler: table.clone(),
                ..Hook::plain(&self.path, event, position, table["command"].as_str())
            });
        }
        hooks
    }

    fn register(&mut self, registration: &Registration<'_>) -> Result<(), SettingsError> {
        let hooks = self
            .document
            .entry(KEY)
            .or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
        for event in Registration::events(registration.agent) {
            let name = event.to_string();
            let mut hook = InlineTable::new();
            hook.insert("event", name.as_str().into());
            hook.insert("command", registration.command(event).into());
            hook.insert("timeout", (registration.timeout_seconds(event) as i64).into());
            if !put_hook(hooks, &name, hook) {
                return Err(SettingsError::Shape {
                    path: self.path.clone(),
                    line: line_at(&self.text, self.text.find(KEY).unwrap_or(0)),
                    problem: format!("`{KEY}` is not a list of tables"),
                });
            }
        }
        self.is_edited = true;
        Ok(())
    }

    fn unregister(&mut self) {
        if !self.hooks().iter().any(Hook::is_from_init) {
            return;
        }
        match self.document.get_mut(KEY) {
            Some(Item::ArrayOfTables(tables)) => tables.retain(|table| !is_ours(table)),
            Some(Item::Value(toml_edit::Value::Array(list))) => {
                list.retain(|hook| !hook.as_inline_table().is_some_and(|table| is_ours(table)));
            }
            _ => {}
        }
        self.is_edited = true;
    }

    fn edited_text(&self) -> Option<String> {
        let mut text = self.document.to_string();
        if self.text.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.text.starts_with(BOM) {
            text.insert_str(0, BOM);
        }
        (self.is_edited && text != self.text).then_some(text)
    }

    /// Kimi keeps API keys in this file, so a new one is private.
    fn save(&self, text: &str) -> Result<(), SettingsError> {
        let saved = if self.path.symlink_metadata().is_ok() {
            disk::publish_in_place(&self.path, text.as_bytes())
        } else {
            disk::publish_private(&self.path, text.as_bytes())
        };
        saved.map_err(|source| SettingsError::io(&self.path, source))
    }
}
