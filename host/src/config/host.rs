//! `wasmhook.toml`.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use super::{Mistake, TomlFile};
use crate::model::OnFailure;
use crate::os::folders;
use crate::util::units::read_duration;

pub const HOST_FILE: &str = "wasmhook.toml";

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostConfig {
    requires: Option<String>,
    pub on_failure: OnFailure,
    #[serde(deserialize_with = "read_duration")]
    pub deadline: Duration,
    pub audit: Audit,
    pub databases: BTreeMap<String, Database>,
}

impl Default for HostConfig {
    fn default() -> Self {
        let (on_failure, audit, databases) = Default::default();
        Self {
            requires: None,
            on_failure,
            deadline: Duration::from_secs(4),
            audit,
            databases,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Audit {
    pub dir: Option<PathBuf>,
    pub keep_days: Option<NonZeroU32>,
    pub record: bool,
}

impl HostConfig {
    pub fn parse(file: &TomlFile) -> Result<Self, Mistake> {
        let parsed = file.parse::<Self>();
        // Read even from a file that does not parse: its keys may be a newer version's.
        let requires = match &parsed {
            Ok(config) => config.requires.clone(),
            Err(_) => file
                .salvage()
                .get("requires")
                .and_then(|value| Some(value.as_str()?.into())),
        };
        if let Some(requires) = requires {
            let mistake = |problem| file.mistake(&["requires"], problem);
            let wanted = semver::VersionReq::parse(&requires).map_err(|error| mistake(error.to_string()))?;
            let version = env!("CARGO_PKG_VERSION");
            if !version.parse().is_ok_and(|version| wanted.matches(&version)) {
                return Err(mistake(format!(
                    "this needs wasmhook {requires}, and {version} is installed: upgrade wasmhook"
                )));
            }
        }
        parsed
    }

    pub fn audit_dir(&self, dir: &Path) -> io::Result<PathBuf> {
        self.audit
            .dir
            .as_ref()
            .map_or_else(|| Ok(folders::state()?.join("audit")), |audit| Ok(dir.join(audit)))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "DatabaseTable")]
pub struct Database {
    pub source: Source,
    pub log_table: Option<String>,
}

/// Paths are as written, and start at the policy directory.
#[derive(Clone, Debug)]
pub enum Source {
    Sqlite(PathBuf),
    Fixture(PathBuf),
    Mysql(Server),
}

#[derive(Clone, Debug)]
pub struct Server {
    /// Without a URL, the account comes from variables with `env_prefix`.
    pub url: Option<url::Url>,
    pub env_prefix: String,
    pub password_env: Option<String>,
    pub socket: Option<PathBuf>,
    pub tls: Tls,
    pub tls_ca: Option<PathBuf>,
    pub connect_timeout: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tls {
    #[default]
    Off,
    Encrypted,
    Verified,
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
    Source,
    #[error("`url` must be mysql://USER@HOST:PORT/SCHEMA with no options, or sqlite:PATH")]
    Url,
    #[error("`tls_ca` needs tls = \"verified\"")]
    Ca,
    #[error("TLS does not work over a `socket`: leave out one of the two")]
    TlsOnSocket,
    #[error("`log_table` may hold only letters, digits and `_`")]
    LogTable,
}

impl TryFrom<DatabaseTable> for Database {
    type Error = BadDatabase;

    fn try_from(table: DatabaseTable) -> Result<Self, BadDatabase> {
        let DatabaseTable {
            url,
            env_prefix,
            fixture,
            password_env,
            socket,
            tls,
            tls_ca,
            connect_timeout,
            log_table,
        } = table;
        if tls_ca.is_some() && tls != Tls::Verified {
            return Err(BadDatabase::Ca);
        }
        if socket.is_some() && tls != Tls::Off {
            return Err(BadDatabase::TlsOnSocket);
        }
        let plain = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !log_table.iter().all(plain) {
            return Err(BadDatabase::LogTable);
        }
        let server = |url, env_prefix| {
            Source::Mysql(Server {
                url,
                env_prefix,
                password_env,
                socket,
                tls,
                tls_ca,
                connect_timeout,
            })
        };
        let source = match (url, env_prefix, fixture) {
            (Some(url), None, None) => match url.strip_prefix("sqlite:") {
                Some(path) => Source::Sqlite(path.strip_prefix("//").unwrap_or(path).into()),
                None => server(Some(mysql_url(&url).ok_or(BadDatabase::Url)?), String::new()),
            },
            (None, Some(prefix), None) => server(None, prefix),
            (None, None, Some(script)) => Source::Fixture(script),
            _ => return Err(BadDatabase::Source),
        };
        Ok(Self { source, log_table })
    }
}

fn mysql_url(text: &str) -> Option<url::Url> {
    let url = url::Url::parse(text).ok()?;
    let readable = percent_decode_str(text).decode_utf8().is_ok();
    let plain = url.query().is_none() && url.fragment().is_none();
    (matches!(url.scheme(), "mysql" | "mariadb") && url.has_host() && plain && readable).then_some(url)
}
