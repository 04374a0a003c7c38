//! A `[databases.NAME]` table of `wasmhook.toml`.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::mysql::Mysql;
use super::sqlite::Sqlite;
use super::{BadUrl, Driver, driver};
use crate::util::units::read_optional_duration;

/// Paths are as written, and start at the policy directory. What is `None` is left to the URL or the driver.
#[derive(Clone, Deserialize)]
#[serde(try_from = "DatabaseTable")]
pub struct Database {
    /// `None` if only the URL in a variable will tell.
    pub driver: Option<&'static dyn Driver>,
    /// The key `driver`, as written.
    pub(super) driver_key: Option<String>,
    pub location: Location,
    pub password_env: Option<String>,
    pub socket: Option<PathBuf>,
    pub tls: Option<Tls>,
    pub tls_ca: Option<PathBuf>,
    pub connect_timeout: Option<Duration>,
    pub log_table: Option<String>,
    /// The folder of the source that defines it, where its paths start instead.
    pub source_folder: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Location {
    Url(String),
    /// The URL is in this variable.
    UrlEnv(String),
    /// The address and the account are in variables whose names start with this.
    EnvPrefix(String),
    /// A SQL script that builds the database in memory.
    Fixture(PathBuf),
}

/// From the laxest mode to the strictest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Tls {
    #[default]
    Off,
    /// Only if the server insists. It is libpq's `allow`, which only a URL can ask for.
    #[serde(skip)]
    Allowed,
    /// If the server offers it.
    Preferred,
    /// With no check of the certificate.
    Encrypted,
    /// With a check of who signed the certificate.
    VerifiedCa,
    /// With that, and a check that it names the host.
    Verified,
}

impl Tls {
    pub fn checks_authority(self) -> bool {
        self >= Self::VerifiedCa
    }
}

impl Database {
    /// The variables that its password may be read from.
    pub fn secret_variables(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.password_env.clone());
        match &self.location {
            Location::UrlEnv(name) => names.push(name.clone()),
            Location::EnvPrefix(prefix) if names.is_empty() => names.push(format!("{prefix}PASSWORD")),
            _ => {}
        }
        names
    }

    pub fn is_fixture(&self) -> bool {
        matches!(self.location, Location::Fixture(_))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DatabaseTable {
    url: Option<String>,
    url_env: Option<String>,
    env_prefix: Option<String>,
    fixture: Option<PathBuf>,
    driver: Option<String>,
    password_env: Option<String>,
    socket: Option<PathBuf>,
    tls: Option<Tls>,
    tls_ca: Option<PathBuf>,
    #[serde(default, deserialize_with = "read_optional_duration")]
    connect_timeout: Option<Duration>,
    log_table: Option<String>,
}

/// None of these quotes the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum BadDatabase {
    #[error("a database needs exactly one of `url`, `url_env`, `env_prefix` and `fixture`")]
    Location,
    #[error("`url` {0}")]
    Url(#[from] BadUrl),
    #[error("`url_env` is the name of a variable, such as DATABASE_URL")]
    UrlEnv,
    #[error("`driver` must be \"mysql\" or \"postgres\", and a `fixture` takes none")]
    Driver,
    #[error("`tls_ca` needs tls = \"verified\" or \"verified-ca\"")]
    Ca,
    #[error("TLS does not work over a `socket`: leave out one of the two")]
    TlsOnSocket,
    #[error("`log_table` may hold only letters, digits and `_`")]
    LogTable,
}

impl TryFrom<DatabaseTable> for Database {
    type Error = BadDatabase;

    fn try_from(table: DatabaseTable) -> Result<Self, BadDatabase> {
        check_tls_keys(&table)?;
        if table.log_table.as_deref().is_some_and(|name| !is_plain_name(name)) {
            return Err(BadDatabase::LogTable);
        }
        let location = match (table.url, table.url_env, table.env_prefix, table.fixture) {
            (Some(url), None, None, None) => Location::Url(url),
            (None, Some(name), None, None) if is_plain_name(&name) => Location::UrlEnv(name),
            (None, Some(_), None, None) => return Err(BadDatabase::UrlEnv),
            (None, None, Some(prefix), None) => Location::EnvPrefix(prefix),
            (None, None, None, Some(script)) => Location::Fixture(script),
            _ => return Err(BadDatabase::Location),
        };
        Ok(Self {
            driver: find_driver(&location, table.driver.as_deref())?,
            driver_key: table.driver,
            location,
            password_env: table.password_env,
            socket: table.socket,
            tls: table.tls,
            tls_ca: table.tls_ca,
            connect_timeout: table.connect_timeout,
            log_table: table.log_table,
            source_folder: None,
        })
    }
}

fn check_tls_keys(table: &DatabaseTable) -> Result<(), BadDatabase> {
    let may_check_authority = match (table.tls, &table.url) {
        (Some(mode), _) => mode.checks_authority(),
        (None, Some(url)) => url.contains('?'),
        (None, None) => table.url_env.is_some(),
    };
    if table.tls_ca.is_some() && !may_check_authority {
        return Err(BadDatabase::Ca);
    }
    if table.socket.is_some() && table.tls.is_some_and(|mode| mode != Tls::Off) {
        return Err(BadDatabase::TlsOnSocket);
    }
    Ok(())
}

fn find_driver(location: &Location, key: Option<&str>) -> Result<Option<&'static dyn Driver>, BadDatabase> {
    let named = match key.map(driver::named) {
        Some(Some(driver)) if driver.names() != Sqlite.names() => Some(driver),
        Some(_) => return Err(BadDatabase::Driver),
        None => None,
    };
    Ok(match location {
        Location::Url(url) => Some(driver::for_url(url, named)?),
        Location::UrlEnv(_) => named,
        Location::EnvPrefix(_) => Some(named.unwrap_or(&Mysql)),
        Location::Fixture(_) if named.is_some() => return Err(BadDatabase::Driver),
        Location::Fixture(_) => Some(&Sqlite),
    })
}

fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
