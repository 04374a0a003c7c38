//! Where a server is, and who logs in there.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::TlsSettings;
use crate::db::{DataSource, DbError};
use crate::util::dotenv::Secrets;

const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_millis(1500);

pub struct Account {
    pub address: Address,
    pub user: String,
    pub password: String,
    pub database: String,
    pub tls: TlsSettings,
    pub connect_timeout: Duration,
}

pub enum Address {
    Tcp { host: String, port: u16 },
    Socket(PathBuf),
}

impl Account {
    /// With no password and no TLS.
    pub fn new(address: Address, user: &str, database: &str) -> Self {
        Self {
            address,
            user: user.into(),
            password: String::new(),
            database: database.into(),
            tls: TlsSettings::default(),
            connect_timeout: DEFAULT_CONNECT_TIMEOUT,
        }
    }

    /// Applies the keys of the database's table, which win over its URL. Paths come to start at the policy directory.
    pub fn apply_keys(&mut self, source: &DataSource) -> Result<(), DbError> {
        let database = &source.database;
        if let Some(socket) = &database.socket {
            self.address = Address::Socket(source.path(socket));
        }
        if let Some(timeout) = database.connect_timeout {
            self.connect_timeout = timeout;
        }
        if let Some(name) = &database.password_env {
            self.password = Secrets::read(&source.dir)?.get(name)?.ok_or_else(|| {
                DbError::failed(format!(
                    "the password variable {name} is not set in the environment or in .env"
                ))
            })?;
        }
        self.tls.apply_keys(source)
    }

    pub fn mask_password(&self, text: &str) -> String {
        if self.password.is_empty() {
            text.into()
        } else {
            text.replace(&self.password, "***")
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } => write!(f, "{host}:{port}"),
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

/// The variables with one prefix, from the environment and `.env`.
pub struct Variables<'a> {
    secrets: Secrets,
    prefix: &'a str,
}

impl<'a> Variables<'a> {
    pub fn read(source: &DataSource, prefix: &'a str) -> Result<Self, DbError> {
        let secrets = Secrets::read(&source.dir)?;
        Ok(Self { secrets, prefix })
    }

    fn get(&self, suffix: &str) -> Result<Option<String>, DbError> {
        Ok(self.secrets.get(&format!("{}{suffix}", self.prefix))?)
    }

    pub fn get_or(&self, suffix: &str, default: &str) -> Result<String, DbError> {
        Ok(self.get(suffix)?.unwrap_or_else(|| default.into()))
    }

    pub fn port_or(&self, default: u16) -> Result<u16, DbError> {
        let Some(port) = self.get("PORT")? else {
            return Ok(default);
        };
        let not_a_port = |_| DbError::failed(format!("{}PORT is not a port number", self.prefix));
        port.trim().parse().map_err(not_a_port)
    }
}
