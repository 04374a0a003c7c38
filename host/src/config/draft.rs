//! A policy as its files stand now, before its module is loaded.

use std::path::Path;

use super::{GATE, HOST, HostConfig, PolicyConfig, PolicyFiles};
use crate::model::source_names::unqualified;
use crate::model::{Failure, Mode};
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

#[derive(Clone, Debug)]
pub struct Draft {
    pub name: String,
    pub files: PolicyFiles,
    /// Empty text where there is no such file.
    pub toml: TomlFile,
    /// Only what could be salvaged, unless `parses`.
    pub config: PolicyConfig,
    pub parses: bool,
    /// Its `[settings]` are all there, so that even with a mistake the guest can be asked for its triggers.
    pub has_whole_settings: bool,
    pub mistake: Option<Mistake>,
    /// Why it has no files, if it stands in for a source that has not been fetched.
    pub unfetched: Option<Failure>,
}

impl Draft {
    pub fn read(dir: &Path, name: &str, files: &PolicyFiles, host: &HostConfig) -> Self {
        let from_toml = |toml| Self::from_toml(name, files.clone(), toml, host);
        let Some(path) = &files.toml else {
            return from_toml(TomlFile::with_text(dir.join(format!("{}.toml", unqualified(name))), ""));
        };
        let empty = || TomlFile::with_text(path, "");
        match TomlFile::read(path) {
            Ok(toml) => from_toml(toml.unwrap_or_else(empty)),
            Err(unreadable) => Self {
                parses: false,
                has_whole_settings: false,
                mistake: Some(unreadable),
                ..from_toml(empty())
            },
        }
    }

    pub fn from_toml(name: &str, files: PolicyFiles, toml: TomlFile, host: &HostConfig) -> Self {
        let parsed = PolicyConfig::parse(&toml);
        let mut draft = Self {
            name: name.into(),
            files,
            config: PolicyConfig::default(),
            parses: parsed.is_ok(),
            has_whole_settings: false,
            mistake: None,
            unfetched: None,
            toml,
        };
        match parsed {
            _ if [HOST, GATE].contains(&unqualified(name)) => {
                draft.config = PolicyConfig::salvage(&draft.toml);
                draft.mistake = Some(draft.reserved_name());
            }
            Ok(config) => {
                draft.config = config;
                draft.has_whole_settings = true;
                draft.mistake = draft
                    .undefined_database(host)
                    .or_else(|| draft.undefined_endpoint(host));
            }
            Err(mistake) => {
                draft.config = PolicyConfig::salvage(&draft.toml);
                draft.has_whole_settings = has_only_known_tables(&draft.toml);
                draft.mistake = Some(mistake);
            }
        }
        draft
    }

    /// The same policy as if its TOML had been changed. One with a mistake stays as it is.
    pub fn edited(&self, host: &HostConfig, edit: impl FnOnce(&mut toml::Table)) -> Self {
        match self.toml.table() {
            Some(mut table) if self.mistake.is_none() => {
                edit(&mut table);
                let toml = TomlFile::with_text(&self.toml.path, table.to_string());
                Self::from_toml(&self.name, self.files.clone(), toml, host)
            }
            _ => self.clone(),
        }
    }

    /// A file that does not parse is still loaded, since its last good version may be on.
    pub fn is_off(&self) -> bool {
        self.parses && self.config.mode == Mode::Off
    }

    fn reserved_name(&self) -> Mistake {
        let file = self
            .files
            .toml
            .as_ref()
            .or(self.files.wasm.as_ref())
            .unwrap_or(&self.toml.path);
        Mistake::in_file(
            file,
            format!("the name `{}` is reserved; rename or remove this file", self.name),
        )
    }

    fn undefined_database(&self, host: &HostConfig) -> Option<Mistake> {
        let database = self.config.undefined_database(host)?;
        let problem =
            format!("wasmhook.toml defines no database `{database}`; add [databases.{database}] there, with its `url`");
        Some(self.toml.mistake(&["grants", "db", database], problem))
    }

    fn undefined_endpoint(&self, host: &HostConfig) -> Option<Mistake> {
        let endpoint = self.config.undefined_endpoint(host)?;
        let problem =
            format!("wasmhook.toml defines no endpoint `{endpoint}`; add [endpoints.{endpoint}] there, with its `url`");
        Some(self.toml.mistake(&["grants", "http", endpoint], problem))
    }
}

/// A misspelt `[settings]` is an unknown table, and may hold what decides the triggers.
fn has_only_known_tables(toml: &TomlFile) -> bool {
    let Some(table) = toml.table() else { return false };
    table.iter().all(|(key, value)| {
        let should_be_table = matches!(key.as_str(), "limits" | "grants" | "settings");
        value.is_table() == should_be_table
    })
}
