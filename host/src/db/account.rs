//! Where a MySQL server is, and who logs in there.

use std::path::Path;

use mysql_async::{OptsBuilder, SslOpts};
use percent_encoding::percent_decode_str;

use super::{DbError, MAX_BYTES};
use crate::config::{Secrets, Server, Tls};

pub struct Account {
    host: String,
    port: u16,
    socket: Option<String>,
    user: String,
    password: String,
    schema: String,
}

impl Account {
    pub fn find(dir: &Path, name: &str, server: &Server) -> Result<Self, DbError> {
        let secrets = Secrets::read(dir).map_err(DbError::failed)?;
        let variable = |name: &str| {
            secrets
                .get(name)
                .map_err(|mistake| DbError::Failed(mistake.to_string()))
        };
        let socket = server
            .socket
            .as_ref()
            .map(|socket| dir.join(socket).to_string_lossy().into());
        let mut account = if let Some(url) = &server.url {
            let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
            let or = |part: &str, default: &str| decoded(if part.is_empty() { default } else { part });
            Self {
                host: url.host_str().unwrap_or_default().trim_matches(['[', ']']).into(),
                port: url.port().unwrap_or(3306),
                socket,
                user: or(url.username(), "root"),
                password: decoded(url.password().unwrap_or_default()),
                schema: or(url.path().trim_start_matches('/'), name),
            }
        } else {
            let prefix = &server.env_prefix;
            let or =
                |suffix, default: &str| Ok(variable(&format!("{prefix}{suffix}"))?.unwrap_or_else(|| default.into()));
            let port: Result<String, DbError> = or("PORT", "3306");
            Self {
                host: or("HOST", "localhost")?,
                port: port?
                    .trim()
                    .parse()
                    .map_err(|_| DbError::failed(format!("{prefix}PORT is not a port number")))?,
                socket,
                user: or("USER", "root")?,
                password: or("PASSWORD", "")?,
                schema: name.into(),
            }
        };
        if let Some(name) = &server.password_env {
            let unset = || {
                DbError::failed(format!(
                    "the password variable {name} is not set in the environment or in .env"
                ))
            };
            account.password = variable(name)?.ok_or_else(unset)?;
        }
        Ok(account)
    }

    pub fn address(&self) -> String {
        self.socket
            .clone()
            .unwrap_or_else(|| format!("{}:{}", self.host, self.port))
    }

    pub fn without_password(&self, text: String) -> String {
        if self.password.is_empty() {
            text
        } else {
            text.replace(&self.password, "***")
        }
    }

    pub fn options(&self, dir: &Path, server: &Server) -> OptsBuilder {
        let tls = match (server.tls, &server.tls_ca) {
            (Tls::Off, _) => None,
            (Tls::Encrypted, _) => Some(
                SslOpts::default()
                    .with_danger_accept_invalid_certs(true)
                    .with_danger_skip_domain_validation(true),
            ),
            (Tls::Verified, None) => Some(SslOpts::default()),
            (Tls::Verified, Some(ca)) => Some(
                SslOpts::default()
                    .with_disable_built_in_roots(true)
                    .with_root_certs(vec![dir.join(ca).into()]),
            ),
        };
        OptsBuilder::default()
            .ip_or_hostname(&self.host)
            .tcp_port(self.port)
            .socket(self.socket.as_ref())
            .user(Some(&self.user))
            .pass(Some(&self.password))
            .db_name(Some(&self.schema))
            .ssl_opts(tls)
            // It would log in again at a local path that the server names, which may be another server's.
            .prefer_socket(false)
            // With both of these given, the driver skips a round trip.
            .max_allowed_packet(Some(MAX_BYTES + 4096))
            .wait_timeout(Some(60))
    }
}
