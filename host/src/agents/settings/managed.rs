//! Where an administrator's entries go, and the settings that keep a user from switching them off.

use std::path::PathBuf;

use serde_json::Value;
use toml_edit::DocumentMut;

use super::{SettingsError, json};
use crate::util::disk;
use crate::util::text::{BOM, line_at};

pub struct ManagedSettings {
    pub entries_file: PathBuf,
    /// The file is a drop-in that holds nothing of anybody else's.
    pub is_ours_alone: bool,
    pub pinned: Option<PinnedSetting>,
}

/// `table.key = value` in a managed file, which wins over what the user sets.
pub struct PinnedSetting {
    pub file: PathBuf,
    pub table: &'static str,
    pub key: &'static str,
    pub value: Value,
}

impl PinnedSetting {
    /// The file's text with the setting in it. Another value is the administrator's own, and is not replaced.
    pub fn put_into(&self, text: &str) -> Result<String, SettingsError> {
        let plain = text.trim_start_matches(BOM);
        let edited = if disk::has_extension(&self.file, "toml") {
            self.put_into_toml(plain)?
        } else {
            json::put_setting(self, plain)?
        };
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        Ok(format!("{bom}{edited}"))
    }

    fn put_into_toml(&self, text: &str) -> Result<String, SettingsError> {
        let mut document = text.parse::<DocumentMut>().map_err(|error| SettingsError::Shape {
            path: self.file.clone(),
            line: line_at(text, error.span().map_or(0, |span| span.start)),
            problem: format!("not valid TOML: {}", error.message()),
        })?;
        // JSON and TOML write a boolean and a plain text alike.
        let wanted = self.value.to_string();
        let table = document.entry(self.table).or_insert(toml_edit::table());
        let table = table.as_table_like_mut().ok_or_else(|| self.conflict(text))?;
        match table.get(self.key).map(|present| present.as_value()) {
            Some(Some(present)) if present.clone().decorated("", "").to_string() == wanted => return Ok(text.into()),
            Some(_) => return Err(self.conflict(text)),
            None => table.insert(self.key, wanted.parse().map_err(|_| self.conflict(text))?),
        };
        Ok(document.to_string())
    }

    pub(super) fn conflict(&self, text: &str) -> SettingsError {
        let Self { table, key, value, .. } = self;
        SettingsError::Shape {
            path: self.file.clone(),
            line: line_at(text, text.find(table).unwrap_or(0)),
            problem: format!("the entries would not run unless `{table}.{key}` is {value}; change it, or take it out"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(file: &str, text: &str) -> Result<String, String> {
        let pinned = PinnedSetting {
            file: file.into(),
            table: "features",
            key: "hooks",
            value: true.into(),
        };
        pinned.put_into(text).map_err(|error| error.to_string())
    }

    #[test]
    fn the_setting_is_added_and_the_rest_is_kept() {
        for (file, before, after) in [
            ("a.toml", "", "[features]\nhooks = true\n"),
            ("a.toml", "a = 1 # why\n", "a = 1 # why\n\n[features]\nhooks = true\n"),
            (
                "a.toml",
                "[features]\nother = 1\n",
                "[features]\nother = 1\nhooks = true\n",
            ),
            (
                "a.toml",
                "\u{feff}features.hooks = true # on\r\n",
                "\u{feff}features.hooks = true # on\r\n",
            ),
            (
                "a.json",
                "{\"features\": {\"hooks\": true}}",
                "{\"features\": {\"hooks\": true}}",
            ),
            (
                "a.json",
                "{\n  // why\n  \"a\": 1\n}",
                "{\n  // why\n  \"a\": 1,\n  \"features\": {\n    \"hooks\": true\n  }\n}",
            ),
        ] {
            assert_eq!(put(file, before).as_deref(), Ok(after));
        }
    }

    #[test]
    fn another_value_is_not_replaced() {
        for (file, text) in [
            ("a.toml", "[features]\nhooks = false\n"),
            ("a.toml", "features = 1\n"),
            ("a.json", "{\"features\": {\"hooks\": false}}"),
            ("a.json", "{\"features\": []}"),
        ] {
            assert!(
                put(file, text).unwrap_err().contains("unless `features.hooks` is true"),
                "{text}"
            );
        }
    }
}
