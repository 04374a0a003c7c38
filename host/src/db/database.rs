//! A `[databases.NAME]` table of `wasmhook.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use super::{Connection, DRIVERS, Driver};
use crate::util::dotenv::Secrets;
use crate::util::units::read_duration;

/// Paths are as written, and start at the policy directory.
#[derive(Clone, Deserialize)]
#[serde(try_from = "DatabaseTable")]
pub struct Database {
    pub driver: &'static dyn Driver,
    pub location: Location,
    pub password_env: Option<String>,
    pub socket: Option<PathBuf>,
    pub tls: Tls,
    pub tls_ca: Option<PathBuf>,
    pub connect_timeout: Duration,
    pub log_table: Option<String>,
}

#[derive(Clone)]
pub enum Location {
    Url(String),
    /// The address and the account are in variables whose names start with this.
    EnvPrefix(String),
    /// A SQL script that builds the database in memory.
    Fixture(PathBuf),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tls {
    #[default]
    Off,
    Encrypted,
    Verified,
}

impl Database {
    /// The variable that its password is read from, if any.
    pub fn password_variable(&self) -> Option<String> {
        match (&self.password_env, &self.location) {
            (Some(name), _) => Some(name.clone()),
            (None, Location::EnvPrefix(prefix)) => Some(format!("{prefix}PASSWORD")),
            (None, _) => None,
        }
    }

    pub fn connection(&self, name: &str, dir: &Path) -> Box<dyn Connection> {
        self.driver.connection(name, self, dir)
    }

    pub fn is_fixture(&self) -> bool {
        matches!(self.location, Location::Fixture(_))
    }

    /// All that the policy directory `dir` says about where it connects to, and with which secrets, by key.
    /// No password is in it. Trust is stored in this form, so the keys and values never change.
    pub fn destination(&self, dir: &Path) -> BTreeMap<String, String> {
        let mut keys = BTreeMap::new();
        match &self.location {
            Location::Url(url) => keys.insert("url".into(), without_password(url)),
            Location::Fixture(script) => keys.insert("fixture".into(), script.display().to_string()),
            Location::EnvPrefix(prefix) => {
                keys.extend(address_in_env_file(prefix, dir));
                keys.insert("env_prefix".into(), prefix.clone())
            }
        };
        let path_text = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        for (key, value) in [
            ("password_env", self.password_env.clone()),
            ("socket", path_text(&self.socket)),
            ("tls", (self.tls != Tls::Off).then(|| self.tls.to_string())),
            ("tls_ca", path_text(&self.tls_ca)),
            ("log_table", self.log_table.clone()),
        ] {
            if let Some(value) = value {
                keys.insert(key.into(), value);
            }
        }
        keys
    }
}

fn without_password(text: &str) -> String {
    match Url::parse(text) {
        Ok(mut url) if url.password().is_some() => {
            url.set_password(None).ok();
            url.into()
        }
        _ => text.into(),
    }
}

/// An agent can write to the directory's `.env`, and so send the user's password to another server.
fn address_in_env_file(prefix: &str, dir: &Path) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    for suffix in ["HOST", "PORT"] {
        let name = format!("{prefix}{suffix}");
        if let Some(value) = Secrets::in_own_file(dir, &name) {
            variables.push((name, value));
        }
    }
    variables
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DatabaseTable {
    url: Option<String>,
    env_prefix: Option<String>,
    fixture: Option<PathBuf>,
    password_env: Option<String>,
    socket: Option<PathBuf>,
    #[serde(default)]
    tls: Tls,
    tls_ca: Option<PathBuf>,
    #[serde(default = "default_connect_timeout", deserialize_with = "read_duration")]
    connect_timeout: Duration,
    log_table: Option<String>,
}

fn default_connect_timeout() -> Duration {
    Duration::from_millis(1500)
}

/// None of these quotes the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
enum BadDatabase {
    #[error("a database needs exactly one of `url`, `env_prefix` and `fixture`")]
    Location,
    #[error("`url` must be {}", url_forms())]
    Url,
    #[error("`tls_ca` needs tls = \"verified\"")]
    Ca,
    #[error("TLS does not work over a `socket`: leave out one of the two")]
    TlsOnSocket,
    #[error("`log_table` may hold only letters, digits and `_`")]
    LogTable,
}

fn url_forms() -> String {
    let forms: Vec<&str> = DRIVERS.iter().map(|driver| driver.url_form()).collect();
    forms.join(", or ")
}

impl TryFrom<DatabaseTable> for Database {
    type Error = BadDatabase;

    fn try_from(table: DatabaseTable) -> Result<Self, BadDatabase> {
        if table.tls_ca.is_some() && table.tls != Tls::Verified {
            return Err(BadDatabase::Ca);
        }
        if table.socket.is_some() && table.tls != Tls::Off {
            return Err(BadDatabase::TlsOnSocket);
        }
        if table.log_table.as_deref().is_some_and(|name| !is_plain_name(name)) {
            return Err(BadDatabase::LogTable);
        }
        let location = match (table.url, table.env_prefix, table.fixture) {
            (Some(url), None, None) => Location::Url(url),
            (None, Some(prefix), None) => Location::EnvPrefix(prefix),
            (None, None, Some(script)) => Location::Fixture(script),
            _ => return Err(BadDatabase::Location),
        };
        let driver = *DRIVERS
            .iter()
            .find(|driver| driver.accepts(&location))
            .ok_or(BadDatabase::Url)?;
        Ok(Self {
            driver,
            location,
            password_env: table.password_env,
            socket: table.socket,
            tls: table.tls,
            tls_ca: table.tls_ca,
            connect_timeout: table.connect_timeout,
            log_table: table.log_table,
        })
    }
}

fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
