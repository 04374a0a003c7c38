//! `NAME.toml`.

use std::num::NonZeroU64;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{GATE, Grants, HOST, HostConfig, Mistake, PolicyFiles, TomlFile};
use crate::model::{Description, Mode, OnFailure, check_tool_patterns};
use crate::util::units::{read_duration, read_size};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyConfig {
    pub module: Option<String>,
    pub sha256: Option<String>,
    pub mode: Mode,
    pub on_failure: Option<OnFailure>,
    pub locked: bool,
    pub tools: Vec<String>,
    pub limits: Limits,
    pub grants: Grants,
    pub settings: toml::Table,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub fuel: NonZeroU64,
    #[serde(deserialize_with = "read_duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "read_size")]
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: const { NonZeroU64::new(1_000_000_000).unwrap() },
            timeout: Duration::from_secs(2),
            memory: 128 << 20,
        }
    }
}

impl PolicyConfig {
    pub fn parse(file: &TomlFile) -> Result<Self, Mistake> {
        let mut config: Self = file.parse()?;
        check_tool_patterns(&config.tools).map_err(|error| file.mistake(&["tools"], error))?;
        if let Some(pin) = &mut config.sha256 {
            pin.make_ascii_lowercase();
            if !is_digest(pin) {
                return Err(file.mistake(&["sha256"], "`sha256` must be 64 hexadecimal digits"));
            }
        }
        Ok(config)
    }

    /// The keys that bound the reach of a mistake, where they can still be read.
    fn salvage(table: &toml::Table) -> Self {
        fn get<T: DeserializeOwned + Default>(table: &toml::Table, key: &str) -> T {
            table
                .get(key)
                .and_then(|value| value.clone().try_into().ok())
                .unwrap_or_default()
        }
        let tools: Vec<String> = get(table, "tools");
        Self {
            module: get(table, "module"),
            sha256: get::<Option<String>>(table, "sha256")
                .map(|pin| pin.to_lowercase())
                .filter(|pin| is_digest(pin)),
            mode: get(table, "mode"),
            on_failure: get(table, "on_failure"),
            locked: get(table, "locked"),
            tools: if check_tool_patterns(&tools).is_ok() {
                tools
            } else {
                Vec::new()
            },
            settings: get(table, "settings"),
            ..Self::default()
        }
    }

    pub fn settings_json(&self) -> String {
        super::to_json(&toml::Value::Table(self.settings.clone())).to_string()
    }

    pub fn blocks_on_failure(&self, host: &HostConfig) -> bool {
        self.mode == Mode::Enforce && self.on_failure.unwrap_or(host.on_failure) == OnFailure::Block
    }

    /// The TOML that would grant what a policy declares and lacks.
    pub fn lacking_grants(&self, needs: &Description, host: &HostConfig) -> Option<String> {
        let only = host.databases.keys().next().filter(|_| host.databases.len() == 1);
        self.grants.lacking(needs, only.map_or("DATABASE", String::as_str))
    }

    pub fn undefined_database(&self, host: &HostConfig) -> Option<&String> {
        self.grants.db.keys().find(|name| !host.databases.contains_key(*name))
    }
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A policy as its files stand now, before its module is loaded.
#[derive(Clone, Debug)]
pub struct Draft {
    pub name: String,
    pub files: PolicyFiles,
    /// Empty text where there is no such file.
    pub toml: TomlFile,
    /// What could be salvaged, unless `parses`.
    pub config: PolicyConfig,
    pub parses: bool,
    /// The settings are all there, so the triggers can be asked for.
    pub describable: bool,
    pub mistake: Option<Mistake>,
}

impl Draft {
    pub fn read(dir: &Path, name: &str, files: &PolicyFiles, host: &HostConfig) -> Self {
        let path = files.toml.clone().unwrap_or_else(|| dir.join(format!("{name}.toml")));
        let read = files.toml.as_deref().map_or(Ok(None), TomlFile::read);
        let toml = read.clone().ok().flatten().unwrap_or(TomlFile {
            path,
            ..TomlFile::default()
        });
        let mut draft = Self::of(name, files.clone(), toml, host);
        if let Err(unreadable) = read {
            (draft.parses, draft.describable, draft.mistake) = (false, false, Some(unreadable));
        }
        draft
    }

    /// The same policy as if its TOML had been changed.
    pub fn edited(&self, host: &HostConfig, edit: impl FnOnce(&mut toml::Table)) -> Self {
        let Some(mut table) = self.toml.text.parse().ok().filter(|_| self.mistake.is_none()) else {
            return self.clone();
        };
        edit(&mut table);
        let toml = TomlFile {
            path: self.toml.path.clone(),
            text: table.to_string(),
            stamp: None,
        };
        Self::of(&self.name, self.files.clone(), toml, host)
    }

    pub fn of(name: &str, files: PolicyFiles, toml: TomlFile, host: &HostConfig) -> Self {
        let parsed = PolicyConfig::parse(&toml);
        let parses = parsed.is_ok();
        let (config, describable, mistake) = match parsed {
            _ if [HOST, GATE].contains(&name) => {
                let file = files.toml.as_ref().or(files.wasm.as_ref()).unwrap_or(&toml.path);
                let mistake = Mistake::in_file(
                    file,
                    format!("the name `{name}` is reserved; rename or remove this file"),
                );
                (PolicyConfig::salvage(&toml.salvage()), false, Some(mistake))
            }
            Ok(config) => {
                let mistake = config.undefined_database(host).map(|database| {
                    let fix = format!("add [databases.{database}] there, with its `url`");
                    toml.mistake(
                        &["grants", "db", database],
                        format!("wasmhook.toml defines no database `{database}`; {fix}"),
                    )
                });
                (config, true, mistake)
            }
            Err(mistake) => {
                let (table, whole) = (toml.salvage(), toml.table().is_some());
                // A misspelt `[settings]` is an unknown table, and may hold what decides the triggers.
                let known = |key: &String| ["limits", "grants", "settings"].contains(&key.as_str());
                let describable = whole && table.iter().all(|(key, value)| value.is_table() == known(key));
                (PolicyConfig::salvage(&table), describable, Some(mistake))
            }
        };
        Self {
            name: name.into(),
            files,
            toml,
            config,
            parses,
            describable,
            mistake,
        }
    }
}
