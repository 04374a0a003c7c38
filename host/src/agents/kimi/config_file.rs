//! The `[[hooks]]` tables of Kimi's `config.toml`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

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

    /// A list that is written on one line becomes tables.
    fn tables(&mut self) -> Option<&mut ArrayOfTables> {
        let is_empty_list = |item: &Item| item.as_array().is_some_and(|list| list.is_empty());
        match self.document.get(KEY) {
            Some(item) if item.is_array_of_tables() => {}
            Some(item) if !is_empty_list(item) => {
                let tables = item.clone().into_array_of_tables().ok()?;
                self.document.remove(KEY);
                self.document.insert(KEY, Item::ArrayOfTables(tables));
            }
            _ => {
                self.document.remove(KEY);
                self.document.insert(KEY, Item::ArrayOfTables(ArrayOfTables::new()));
            }
        }
        self.document[KEY].as_array_of_tables_mut()
    }
}

fn is_ours(table: &Table) -> bool {
    table.get("command").and_then(Item::as_str).is_some_and(is_from_init)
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
        let not_a_list = SettingsError::Shape {
            path: self.path.clone(),
            line: line_at(&self.text, self.text.find(KEY).unwrap_or(0)),
            problem: format!("`{KEY}` is not a list of tables"),
        };
        let tables = self.tables().ok_or(not_a_list)?;
        for event in Registration::events(registration.agent) {
            let name = event.to_string();
            let is_ours_here =
                |table: &Table| is_ours(table) && table.get("event").and_then(Item::as_str) == Some(&name);
            let position = tables.iter().position(is_ours_here).unwrap_or(tables.len());
            if position == tables.len() {
                tables.push(Table::new());
            }
            if let Some(table) = tables.get_mut(position) {
                table.clear();
                table["event"] = value(&name);
                table["command"] = value(registration.command(event));
                table["timeout"] = value(registration.timeout_seconds(event) as i64);
            }
        }
        self.is_edited = true;
        Ok(())
    }

    fn unregister(&mut self) {
        if !self.hooks().iter().any(Hook::is_from_init) {
            return;
        }
        if let Some(tables) = self.tables() {
            tables.retain(|table| !is_ours(table));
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
