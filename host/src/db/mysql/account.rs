//! Where a server is, and who logs in there.

use std::path::Path;

use mysql_async::{OptsBuilder, SslOpts};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::db::rows::MAX_BYTES;
use crate::db::{Database, DbError, Location, Tls};
use crate::util::dotenv::Secrets;

const DEFAULT_PORT: u16 = 3306;
const DEFAULT_USER: &str = "root";

pub struct Account {
    host: String,
    port: u16,
    socket: Option<String>,
    user: String,
    password: String,
    schema: String,
}

/// `None` unless the URL is for this driver, and has no part that would be ignored.
pub fn parse_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_ours = matches!(url.scheme(), "mysql" | "mariadb") && url.has_host();
    let has_no_options = url.query().is_none() && url.fragment().is_none();
    let is_utf8 = percent_decode_str(text).decode_utf8().is_ok();
    (is_ours && has_no_options && is_utf8).then_some(url)
}

impl Account {
    /// `name` is the schema, unless a URL gives another.
    pub fn find(name: &str, database: &Database, dir: &Path) -> Result<Self, DbError> {
        let secrets = match database.password_variable() {
            Some(_) => Secrets::read(dir).map_err(|mistake| DbError::Failed(mistake.to_string()))?,
            None => Secrets::default(),
        };
        let mut account = match &database.location {
            Location::Url(url) if let Some(url) = parse_url(url) => Self::from_url(&url, name),
            Location::EnvPrefix(prefix) => Self::from_variables(&secrets, prefix, name)?,
            _ => return Err(DbError::failed(format!("{name} is not a MySQL database"))),
        };
        account.socket = database
            .socket
            .as_ref()
            .map(|socket| dir.join(socket).to_string_lossy().into());
        if let Some(name) = &database.password_env {
            account.password = variable(&secrets, name)?.ok_or_else(|| {
                DbError::failed(format!(
                    "the password variable {name} is not set in the environment or in .env"
                ))
            })?;
        }
        Ok(account)
    }

    fn from_url(url: &Url, default_schema: &str) -> Self {
        let decoded_or = |part: &str, default: &str| {
            let part = if part.is_empty() { default } else { part };
            percent_decode_str(part).decode_utf8_lossy().into_owned()
        };
        Self {
            // An IPv6 address stands in brackets.
            host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).into(),
            port: url.port().unwrap_or(DEFAULT_PORT),
            socket: None,
            user: decoded_or(url.username(), DEFAULT_USER),
            password: decoded_or(url.password().unwrap_or_default(), ""),
            schema: decoded_or(url.path().trim_start_matches('/'), default_schema),
        }
    }

    fn from_variables(secrets: &Secrets, prefix: &str, schema: &str) -> Result<Self, DbError> {
        let get = |suffix: &str| variable(secrets, &format!("{prefix}{suffix}"));
        let host = get("HOST")?.unwrap_or_else(|| "localhost".into());
        let port = match get("PORT")? {
            Some(port) => port
                .trim()
                .parse()
                .map_err(|_| DbError::failed(format!("{prefix}PORT is not a port number")))?,
            None => DEFAULT_PORT,
        };
        Ok(Self {
            host,
            port,
            socket: None,
            user: get("USER")?.unwrap_or_else(|| DEFAULT_USER.into()),
            password: get("PASSWORD")?.unwrap_or_default(),
            schema: schema.into(),
        })
    }

    pub fn address(&self) -> String {
        self.socket
            .clone()
            .unwrap_or_else(|| format!("{}:{}", self.host, self.port))
    }

    pub fn mask_password(&self, text: String) -> String {
        if self.password.is_empty() {
            text
        } else {
            text.replace(&self.password, "***")
        }
    }

    pub fn options(&self, database: &Database, dir: &Path) -> OptsBuilder {
        OptsBuilder::default()
            .ip_or_hostname(&self.host)
            .tcp_port(self.port)
            .socket(self.socket.as_ref())
            .user(Some(&self.user))
            .pass(Some(&self.password))
            .db_name(Some(&self.schema))
            .ssl_opts(tls_options(database, dir))
            // It would log in again at a local path that the server names, which may be another server's.
            .prefer_socket(false)
            // With both of these given, the driver skips a round trip.
            .max_allowed_packet(Some(MAX_BYTES + 4096))
            .wait_timeout(Some(60))
    }
}

fn variable(secrets: &Secrets, name: &str) -> Result<Option<String>, DbError> {
    // Not shortened, since the line number comes after a path of any length.
    secrets
        .get(name)
        .map_err(|mistake| DbError::Failed(mistake.to_string()))
}

fn tls_options(database: &Database, dir: &Path) -> Option<SslOpts> {
    let options = SslOpts::default();
    match (database.tls, &database.tls_ca) {
        (Tls::Off, _) => None,
        (Tls::Encrypted, _) => Some(
            options
                .with_danger_accept_invalid_certs(true)
                .with_danger_skip_domain_validation(true),
        ),
        (Tls::Verified, None) => Some(options),
        (Tls::Verified, Some(ca)) => Some(
            options
                .with_disable_built_in_roots(true)
                .with_root_certs(vec![dir.join(ca).into()]),
        ),
    }
}
