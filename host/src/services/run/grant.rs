//! `grants.run`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, PathBuf};
use std::time::Duration;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::command_line::CommandLine;
use crate::services::grants::toml_key;
use crate::services::{Grant, GrantName};
use crate::util::units::read_optional_duration;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RunGrants {
    pub by_name: BTreeMap<String, GrantedCommand>,
}

/// Written as a table, or as its `command` alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", deny_unknown_fields)]
pub struct GrantedCommand {
    pub command: CommandLine,
    /// From the project.
    #[serde(default, deserialize_with = "read_cwd")]
    pub cwd: Option<PathBuf>,
    #[serde(
        default,
        deserialize_with = "read_optional_duration",
        serialize_with = "write_timeout"
    )]
    pub timeout: Option<Duration>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub background: bool,
}

impl RunGrants {
    /// False for a command that is not granted.
    pub fn takes_paths(&self, name: &str) -> bool {
        let granted = self.by_name.get(name);
        granted.is_some_and(|granted| granted.command.takes_paths())
    }
}

impl GrantedCommand {
    pub fn timeout_or_default(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// All of it, as `trust` shows and stores it. No two commands give the same text.
    pub fn description(&self) -> String {
        let mut text = format!("{:?}", self.command.as_written);
        if let Some(cwd) = &self.cwd {
            text += &format!(", in {cwd:?}");
        }
        for (name, value) in &self.env {
            text += &format!(", with {}={value:?}", toml_key(name));
        }
        if let Some(timeout) = self.timeout {
            text += &format!(", for up to {}", humantime::format_duration(timeout));
        }
        if self.background {
            text += ", in the background";
        }
        text
    }
}

impl Grant for RunGrants {
    fn is_given(&self) -> bool {
        !self.by_name.is_empty()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = self.clone();
        common
            .by_name
            .retain(|name, ours| other.by_name.get(name) == Some(ours));
        common
    }

    fn summary(&self, _name: &GrantName) -> Vec<String> {
        self.by_name.keys().map(|name| format!("run {name}")).collect()
    }

    fn lines_to_give(&self, _name: &GrantName, parts: &[&str]) -> Vec<String> {
        let missing = parts.iter().filter(|name| !self.by_name.contains_key(**name));
        missing
            .map(|name| format!("run.{} = \"COMMAND\"", toml_key(name)))
            .collect()
    }
}

impl Serialize for GrantedCommand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// By a visitor, since an untagged enum would lose the message of each mistake.
impl<'de> Deserialize<'de> for GrantedCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LineOrTable)
    }
}

struct LineOrTable;

impl<'de> Visitor<'de> for LineOrTable {
    type Value = GrantedCommand;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a command line, or a table with `command`")
    }

    fn visit_str<E: Error>(self, line: &str) -> Result<GrantedCommand, E> {
        Ok(GrantedCommand {
            command: line.to_owned().try_into().map_err(E::custom)?,
            cwd: None,
            timeout: None,
            env: BTreeMap::new(),
            background: false,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<GrantedCommand, A::Error> {
        GrantedCommand::deserialize(MapAccessDeserializer::new(table))
    }
}

fn read_cwd<'de, D: Deserializer<'de>>(from: D) -> Result<Option<PathBuf>, D::Error> {
    let cwd = PathBuf::deserialize(from)?;
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !cwd.components().all(stays_inside) {
        return Err(D::Error::custom("`cwd` is a folder below the project, with no `..`"));
    }
    Ok(Some(cwd))
}

fn write_timeout<S: Serializer>(timeout: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
    let text = timeout.map(|timeout| humantime::format_duration(timeout).to_string());
    text.serialize(to)
}
