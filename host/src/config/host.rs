//! `wasmhook.toml`: what holds for every policy in the directory.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use semver::VersionReq;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::SourceConfig;
use super::source::read_sources;
use crate::db::Database;
use crate::model::OnFailure;
use crate::services::http::Endpoint;
use crate::util::mistake::Mistake;
use crate::util::text::printable;
use crate::util::toml_file::TomlFile;
use crate::util::units::read_duration;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MAX_HINT_CHARACTERS: usize = 500;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostConfig {
    requires: Option<String>,
    /// For policies that do not say.
    pub on_failure: OnFailure,
    /// For a whole hook call.
    #[serde(deserialize_with = "read_duration")]
    pub deadline: Duration,
    /// The command that `init`'s entries show on a machine that lacks wasmhook.
    #[serde(deserialize_with = "read_install_hint")]
    pub install_hint: Option<String>,
    pub audit: Audit,
    pub databases: BTreeMap<String, Database>,
    pub endpoints: BTreeMap<String, Endpoint>,
    #[serde(deserialize_with = "read_sources")]
    pub sources: BTreeMap<String, SourceConfig>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub dir: Option<PathBuf>,
    pub keep_days: Option<NonZeroU32>,
    /// Also keep each call whole, for `replay`.
    pub record: bool,
    /// The database that the records are copied to.
    pub forward: Option<String>,
    /// Also those of the calls that every policy allowed.
    pub forward_all: bool,
}

impl Default for HostConfig {
    fn default() -> Self {
        Self {
            requires: None,
            on_failure: OnFailure::default(),
            deadline: Self::DEFAULT_DEADLINE,
            install_hint: None,
            audit: Audit::default(),
            databases: BTreeMap::new(),
            endpoints: BTreeMap::new(),
            sources: BTreeMap::new(),
        }
    }
}

impl HostConfig {
    pub const DEFAULT_DEADLINE: Duration = Duration::from_secs(4);

    pub fn parse(file: &TomlFile) -> Result<Self, Mistake> {
        let parsed = file.parse::<Self>();
        // Read even from a file that does not parse: its keys may be a newer version's.
        let requires = match &parsed {
            Ok(config) => config.requires.clone(),
            Err(_) => file
                .salvage()
                .get("requires")
                .and_then(toml::Value::as_str)
                .map(String::from),
        };
        if let Some(requires) = requires {
            check_version(file, &requires)?;
        }
        let config = parsed?;
        config.check_forwarding(file)?;
        Ok(config)
    }

    fn check_forwarding(&self, file: &TomlFile) -> Result<(), Mistake> {
        let Some(name) = &self.audit.forward else { return Ok(()) };
        let problem = match self.databases.get(name) {
            None => format!("there is no database `{name}`; add [databases.{name}] here, with its `url`"),
            Some(database) if database.is_fixture() => format!("`{name}` is a fixture, which would keep no record"),
            Some(_) => return Ok(()),
        };
        Err(file.mistake(&["audit", "forward"], problem))
    }

    /// The name of the database, if just one is defined.
    pub fn only_database(&self) -> Option<&str> {
        if self.databases.len() == 1 {
            self.databases.keys().next().map(String::as_str)
        } else {
            None
        }
    }
}

/// The hint is shown in a terminal, and copied into each entry.
fn read_install_hint<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let hint = String::deserialize(from)?.trim().to_owned();
    let is_one_line = !hint.contains('\n') && printable(&hint) == hint;
    if hint.is_empty() || !is_one_line || hint.chars().count() > MAX_HINT_CHARACTERS {
        let expected = format!("expected a command on one line, of at most {MAX_HINT_CHARACTERS} characters");
        return Err(D::Error::custom(expected));
    }
    Ok(Some(hint))
}

fn check_version(file: &TomlFile, requires: &str) -> Result<(), Mistake> {
    let wanted = VersionReq::parse(requires).map_err(|error| file.mistake(&["requires"], error))?;
    if VERSION.parse().is_ok_and(|version| wanted.matches(&version)) {
        return Ok(());
    }
    let problem = format!("this needs wasmhook {requires}, and {VERSION} is installed: upgrade wasmhook");
    Err(file.mistake(&["requires"], problem))
}
