//! What a URL, the variables and `wasmhook.toml` say about a connection, read with libpq's meanings and defaults.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio_postgres::config::{ChannelBinding, SslNegotiation};

use super::url;
use crate::db::server::{Account, Address, TlsSettings, Variables};
use crate::db::validate::dialect::is_listed;
use crate::db::{BadUrl, DataSource, DbError, Location, Tls};
use crate::os::{self, folders};

const DEFAULT_PORT: u16 = 5432;
const DEBIAN_SOCKET_FOLDER: &str = "/var/run/postgresql";
/// As the value of `sslrootcert`, this stands for the public authorities.
const SYSTEM_ROOTS: &str = "system";

/// libpq's options for connections that last, and those of Prisma's and Supabase's pools. One short connection has no
/// use for them.
const IGNORED: &str = "client_encoding connection_limit fallback_application_name keepalives keepalives_count \
    keepalives_idle keepalives_interval load_balance_hosts pgbouncer pool_timeout socket_timeout sslcompression \
    statement_cache_size supa target_session_attrs tcp_user_timeout uselibpqcompat";

pub struct Options {
    pub account: Account,
    pub extras: Extras,
}

/// What only PostgreSQL has.
#[derive(Default)]
pub struct Extras {
    /// The keyword `options`, as in `-c search_path=app`.
    pub server_options: Option<String>,
    pub application_name: Option<String>,
    /// Prisma's way to give the search path.
    pub schema: Option<String>,
    pub channel_binding: Option<ChannelBinding>,
    pub tls_negotiation: SslNegotiation,
    pub omits_server_name: bool,
}

/// The keywords that have been given so far.
#[derive(Default)]
struct Keywords {
    host: Option<String>,
    port: Option<u16>,
    user: Option<String>,
    password: String,
    database: Option<String>,
    connect_timeout: Option<Duration>,
    tls_mode: Option<Tls>,
    /// What other options than `sslmode` call for.
    least_tls_mode: Tls,
    ca: Option<PathBuf>,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
    extras: Extras,
}

impl Options {
    pub fn find(source: &DataSource) -> Result<Self, DbError> {
        let keywords = match &source.database.location {
            Location::Url(url) => Keywords::from_url(url)?,
            Location::EnvPrefix(prefix) => Keywords::from_variables(source, prefix)?,
            _ => return Err(DbError::failed(format!("{} has no address", source.name))),
        };
        let port = keywords.port();
        let mut options = keywords.with_default_files().into_options()?;
        options.account.apply_keys(source)?;
        // libpq names the folder, and MySQL's users the file.
        if let Address::Socket(path) = &mut options.account.address
            && path.is_dir()
        {
            *path = socket_in(path, port);
        }
        Ok(options)
    }

    pub fn from_url(url: &str) -> Result<Self, BadUrl> {
        Keywords::from_url(url)?.into_options()
    }
}

impl Keywords {
    fn from_url(url: &str) -> Result<Self, BadUrl> {
        let mut keywords = Self::default();
        for (name, value) in url::keywords(url)? {
            keywords.set(&name, &value)?;
        }
        Ok(keywords)
    }

    /// With the prefix `PG`, these are libpq's own variables.
    fn from_variables(source: &DataSource, prefix: &str) -> Result<Self, DbError> {
        let variables = Variables::read(source, prefix)?;
        let mut keywords = Self {
            port: Some(variables.port_or(DEFAULT_PORT)?),
            ..Self::default()
        };
        for (suffix, keyword, default) in [
            ("HOST", "host", "localhost"),
            ("USER", "user", "postgres"),
            ("PASSWORD", "password", ""),
            ("DATABASE", "dbname", &source.name),
            ("SSLMODE", "sslmode", ""),
            ("SSLROOTCERT", "sslrootcert", ""),
        ] {
            let unusable = |_| DbError::failed(format!("{prefix}{suffix} has a value that wasmhook cannot use"));
            keywords
                .set(keyword, &variables.get_or(suffix, default)?)
                .map_err(unusable)?;
        }
        Ok(keywords)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), BadUrl> {
        let unusable = || BadUrl::Value(name.into());
        let extras = &mut self.extras;
        match (name, value) {
            ("host" | "port" | "user" | "dbname" | "sslmode" | "sslrootcert", "") => {}
            ("host", _) if value.contains(',') => return Err(BadUrl::SeveralHosts),
            ("host", _) => self.host = Some(value.into()),
            ("port", _) => self.port = Some(value.parse().map_err(|_| unusable())?),
            ("user", _) => self.user = Some(value.into()),
            ("password", _) => self.password = value.into(),
            ("dbname", _) => self.database = Some(value.into()),
            ("connect_timeout", _) => {
                let seconds: u32 = value.parse().map_err(|_| unusable())?;
                // To libpq, zero means for ever, which no hook can wait.
                self.connect_timeout = (seconds > 0).then(|| Duration::from_secs(seconds.into()));
            }
            ("sslmode", _) => self.tls_mode = Some(tls_mode(value).ok_or_else(unusable)?),
            ("ssl", "true") | ("requiressl", "1") => self.least_tls_mode = self.least_tls_mode.max(Tls::Encrypted),
            ("sslaccept", "strict") => self.least_tls_mode = Tls::Verified,
            ("sslrootcert", _) => self.ca = Some(value.into()),
            ("sslcert", _) => self.certificate = Some(value.into()),
            ("sslkey", _) => self.key = Some(value.into()),
            ("sslsni", "0" | "1") => extras.omits_server_name = value == "0",
            ("sslnegotiation", "postgres") => extras.tls_negotiation = SslNegotiation::Postgres,
            ("sslnegotiation", "direct") => {
                extras.tls_negotiation = SslNegotiation::Direct;
                self.least_tls_mode = self.least_tls_mode.max(Tls::Encrypted);
            }
            ("channel_binding", "disable") => extras.channel_binding = Some(ChannelBinding::Disable),
            ("channel_binding", "prefer") => extras.channel_binding = Some(ChannelBinding::Prefer),
            ("channel_binding", "require") => extras.channel_binding = Some(ChannelBinding::Require),
            ("options", _) => extras.server_options = Some(value.into()),
            ("application_name", _) => extras.application_name = Some(value.into()),
            ("schema", _) => extras.schema = Some(value.into()),
            // These ask for nothing that is not so anyway.
            ("gssencmode", "disable" | "prefer")
            | ("ssl_min_protocol_version", "TLSv1.2")
            | ("requiressl", "0")
            | ("sslaccept", "accept_invalid_certs") => {}
            (
                "ssl"
                | "sslaccept"
                | "requiressl"
                | "sslsni"
                | "sslnegotiation"
                | "channel_binding"
                | "gssencmode"
                | "ssl_min_protocol_version",
                _,
            ) => return Err(unusable()),
            _ if is_listed(name, IGNORED) => {}
            _ => return Err(BadUrl::unknown_option(name)),
        }
        Ok(())
    }

    /// Adds the files that the person has in `~/.postgresql`.
    fn with_default_files(mut self) -> Self {
        let Some(home) = folders::home() else { return self };
        let existing = |name: &str| Some(home.join(".postgresql").join(name)).filter(|path| path.is_file());
        self.ca = self.ca.or_else(|| existing("root.crt"));
        self.certificate = self.certificate.or_else(|| existing("postgresql.crt"));
        if self.certificate.is_some() {
            self.key = self.key.or_else(|| existing("postgresql.key"));
        }
        self
    }

    fn into_options(self) -> Result<Options, BadUrl> {
        let tls = self.tls_settings()?;
        let port = self.port();
        let address = match self.host {
            Some(folder) if folder.starts_with('/') => Address::Socket(socket_in(folder.as_ref(), port)),
            Some(host) => Address::Tcp { host, port },
            None => Address::Socket(socket_in(default_socket_folder(), port)),
        };
        let user = self.user.unwrap_or_else(os::process::user_name);
        let mut account = Account::new(address, &user, self.database.as_ref().unwrap_or(&user));
        account.password = self.password;
        account.tls = tls;
        account.connect_timeout = self.connect_timeout.unwrap_or(account.connect_timeout);
        Ok(Options {
            account,
            extras: self.extras,
        })
    }

    fn port(&self) -> u16 {
        self.port.unwrap_or(DEFAULT_PORT)
    }

    fn tls_settings(&self) -> Result<TlsSettings, BadUrl> {
        let mut tls = TlsSettings {
            mode: self.tls_mode.unwrap_or(Tls::Preferred).max(self.least_tls_mode),
            ca: self.ca.clone(),
            certificate: self.certificate.clone(),
            key: self.key.clone(),
        };
        if self.ca.as_deref() == Some(SYSTEM_ROOTS.as_ref()) {
            if self.tls_mode.is_some_and(|mode| mode != Tls::Verified) {
                return Err(BadUrl::Value("sslmode".into()));
            }
            tls.mode = Tls::Verified;
            tls.ca = None;
        }
        Ok(tls)
    }
}

fn tls_mode(sslmode: &str) -> Option<Tls> {
    Some(match sslmode {
        "disable" => Tls::Off,
        "allow" => Tls::Allowed,
        "prefer" => Tls::Preferred,
        // The second is node-postgres's.
        "require" | "no-verify" => Tls::Encrypted,
        "verify-ca" => Tls::VerifiedCa,
        "verify-full" => Tls::Verified,
        _ => return None,
    })
}

fn socket_in(folder: &Path, port: u16) -> PathBuf {
    folder.join(format!(".s.PGSQL.{port}"))
}

fn default_socket_folder() -> &'static Path {
    let debians = Path::new(DEBIAN_SOCKET_FOLDER);
    if debians.is_dir() { debians } else { Path::new("/tmp") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn each_option_gives_its_mode_or_is_named() {
        for (query, expected) in [
            ("", Ok(Tls::Preferred)),
            ("sslmode=disable&schema=public&pgbouncer=true&connection_limit=1", Ok(Tls::Off)),
            ("sslmode=require&channel_binding=require&options=endpoint%3Dep-1", Ok(Tls::Encrypted)),
            ("ssl=true", Ok(Tls::Encrypted)),
            ("sslmode=verify-full&ssl=true", Ok(Tls::Verified)),
            ("sslnegotiation=direct", Ok(Tls::Encrypted)),
            ("sslmode=require&sslaccept=strict&socket_timeout=5", Ok(Tls::Verified)),
            ("sslmode=disable&sslmode=verify-ca", Ok(Tls::VerifiedCa)),
            ("sslrootcert=system", Ok(Tls::Verified)),
            ("sslrootcert=system&sslmode=require", Err(BadUrl::Value("sslmode".into()))),
            ("sslmode=required", Err(BadUrl::Value("sslmode".into()))),
            ("gssencmode=require", Err(BadUrl::Value("gssencmode".into()))),
            ("port=many", Err(BadUrl::Value("port".into()))),
            ("sslcrl=revoked.pem", Err(BadUrl::Option("sslcrl".into()))),
            ("host=a,b", Err(BadUrl::SeveralHosts)),
        ] {
            let options = Options::from_url(&format!("postgresql://u:p@h/d?{query}"));
            assert_eq!(options.map(|options| options.account.tls.mode), expected, "{query}");
        }
    }
}
