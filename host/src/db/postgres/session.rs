//! Logging in, with TLS or without it, and logging out.

use tokio::task::JoinHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Error};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::options::Options;
use super::socket::{Meter, Socket};
use super::tls;
use crate::db::Tls;
use crate::db::server::{Address, explain_tls_error, root_cause};

pub struct Session {
    pub client: Client,
    pub meter: Meter,
    /// The task that reads and writes the socket.
    traffic: JoinHandle<Result<(), Error>>,
}

struct LoginFailure {
    cause: String,
    /// The server might let us in with TLS, or without it.
    tls_may_matter: bool,
    /// `pg_hba.conf` has no line for us.
    is_refusal: bool,
}

impl Session {
    /// The error is the cause in words, with advice where there is any.
    pub async fn open(options: &Options) -> Result<Self, String> {
        let connector = tls::connector(options)?;
        let (first_mode, second_mode) = match (&options.account.address, options.account.tls.mode) {
            (Address::Socket(_), _) | (_, Tls::Off) => (SslMode::Disable, None),
            (_, Tls::Allowed) => (SslMode::Disable, Some(SslMode::Require)),
            (_, Tls::Preferred) => (SslMode::Prefer, Some(SslMode::Disable)),
            (_, Tls::Encrypted | Tls::VerifiedCa | Tls::Verified) => (SslMode::Require, None),
        };
        let first = match Self::log_in(options, first_mode, &connector).await {
            Ok(session) => return Ok(session),
            Err(failure) => failure,
        };
        match second_mode {
            Some(mode) if first.tls_may_matter => match Self::log_in(options, mode, &connector).await {
                Ok(session) => Ok(session),
                Err(second) if second.cause == first.cause => Err(first.cause),
                Err(second) => Err(format!("{}; then: {}", first.cause, second.cause)),
            },
            None if first.is_refusal && options.account.tls.mode == Tls::Off => {
                Err(format!("{}; if the server requires TLS, set `tls`", first.cause))
            }
            _ => Err(first.cause),
        }
    }

    async fn log_in(options: &Options, mode: SslMode, connector: &MakeRustlsConnect) -> Result<Self, LoginFailure> {
        let address = &options.account.address;
        let socket = Socket::connect(address).await.map_err(|error| LoginFailure {
            cause: error.to_string(),
            tls_may_matter: false,
            is_refusal: false,
        })?;
        let meter = socket.meter.clone();
        let host = match address {
            Address::Tcp { host, .. } => host,
            Address::Socket(_) => "",
        };
        let Ok(handshake) = MakeTlsConnect::<Socket>::make_tls_connect(&mut connector.clone(), host);
        let (client, connection) = config(options, mode).connect_raw(socket, handshake).await?;
        Ok(Self {
            client,
            meter,
            traffic: tokio::spawn(connection),
        })
    }

    /// Gives the error that ended the connection, if one did.
    pub async fn close(self) -> Result<(), Error> {
        drop(self.client);
        self.traffic.await.unwrap_or(Ok(()))
    }
}

/// It has no setting of ours, since a pooler would refuse that or leave it on its connection.
fn config(options: &Options, mode: SslMode) -> Config {
    let (account, extras) = (&options.account, &options.extras);
    let mut config = Config::new();
    config
        .user(&account.user)
        .dbname(&account.database)
        .ssl_mode(mode)
        .ssl_negotiation(extras.tls_negotiation);
    if !account.password.is_empty() {
        config.password(&account.password);
    }
    if let Some(binding) = extras.channel_binding {
        config.channel_binding(binding);
    }
    if let Some(server_options) = &extras.server_options {
        config.options(server_options);
    }
    if let Some(name) = &extras.application_name {
        config.application_name(name);
    }
    config
}

impl From<Error> for LoginFailure {
    fn from(error: Error) -> Self {
        let is_refusal = error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION);
        Self {
            cause: explain_tls_error(&error).unwrap_or_else(|| cause(&error)),
            // PgBouncer has one code for all that it refuses.
            tls_may_matter: is_refusal || matches!(error.code(), None | Some(&SqlState::PROTOCOL_VIOLATION)),
            is_refusal,
        }
    }
}

pub fn cause(error: &Error) -> String {
    match error.as_db_error() {
        Some(server) => format!("{} (error {})", server.message(), server.code().code()),
        None => root_cause(error).to_string(),
    }
}
