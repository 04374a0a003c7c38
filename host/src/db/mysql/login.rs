//! Finding the account, and logging in with it.

use mysql_async::{ClientIdentity, Conn, DriverError, Error, OptsBuilder, SslOpts};

use super::url;
use crate::db::rows::MAX_BYTES;
use crate::db::server::{Account, Address, TlsSettings, Variables, explain_tls_error, read_tls_file, root_cause};
use crate::db::{DataSource, DbError, Location, Tls};

/// The server gives the first of these for an account that requires TLS too, and the second if all must use it.
const ACCESS_DENIED: u16 = 1045;
const SECURE_TRANSPORT_REQUIRED: u16 = 3159;

/// mysql_async 0.37 skips the check of the name only if rustls's message holds `NotValidForName`. rustls no longer says
/// that, but it quotes the name that it expected. It checks the name last, so the authority has been checked by then.
const NAME_THAT_IS_NOT_CHECKED: &str = "NotValidForName.invalid";

/// The schema is the database's name, unless a URL gives another.
pub fn find_account(source: &DataSource) -> Result<Account, DbError> {
    let mut account = match &source.database.location {
        Location::Url(text) => url::parse(text, &source.name)?,
        Location::EnvPrefix(prefix) => from_variables(&Variables::read(source, prefix)?, &source.name)?,
        _ => return Err(DbError::failed(format!("{} has no address", source.name))),
    };
    account.apply_keys(source)?;
    Ok(account)
}

fn from_variables(variables: &Variables<'_>, schema: &str) -> Result<Account, DbError> {
    let address = Address::Tcp {
        host: variables.get_or("HOST", "localhost")?,
        port: variables.port_or(url::DEFAULT_PORT)?,
    };
    let mut account = Account::new(address, &variables.get_or("USER", url::DEFAULT_USER)?, schema);
    account.password = variables.get_or("PASSWORD", "")?;
    Ok(account)
}

/// The error is the cause in words, with advice where there is any.
pub async fn log_in(account: &Account) -> Result<Conn, String> {
    let tls = match account.address {
        Address::Tcp { .. } => tls_options(&account.tls)?,
        Address::Socket(_) => None,
    };
    let mut uses_tls = tls.is_some();
    let mut connected = Conn::new(options(account).ssl_opts(tls)).await;
    let lacks_tls = matches!(connected, Err(Error::Driver(DriverError::NoClientSslFlagFromServer)));
    if lacks_tls && account.tls.mode == Tls::Preferred {
        uses_tls = false;
        connected = Conn::new(options(account)).await;
    }
    connected.map_err(|error| explain(&error, uses_tls))
}

fn options(account: &Account) -> OptsBuilder {
    let options = match &account.address {
        Address::Tcp { host, port } => OptsBuilder::default().ip_or_hostname(host).tcp_port(*port),
        Address::Socket(path) => OptsBuilder::default().socket(Some(path.to_string_lossy())),
    };
    options
        .user(Some(&account.user))
        .pass(Some(&account.password))
        .db_name(Some(&account.database))
        // It would log in again at a local path that the server names, which may be another server's.
        .prefer_socket(false)
        // With both of these given, the driver skips a round trip.
        .max_allowed_packet(Some(MAX_BYTES + 4096))
        .wait_timeout(Some(60))
}

fn tls_options(tls: &TlsSettings) -> Result<Option<SslOpts>, String> {
    let mut options = match tls.mode {
        Tls::Off => return Ok(None),
        Tls::Allowed | Tls::Preferred | Tls::Encrypted => SslOpts::default().with_danger_accept_invalid_certs(true),
        Tls::VerifiedCa => SslOpts::default()
            .with_danger_skip_domain_validation(true)
            .with_danger_tls_hostname_override(Some(NAME_THAT_IS_NOT_CHECKED)),
        Tls::Verified => SslOpts::default(),
    };
    if tls.mode.checks_authority()
        && let Some(ca) = &tls.ca
    {
        options = options
            .with_disable_built_in_roots(true)
            .with_root_certs(vec![read_tls_file(ca)?.into()]);
    }
    if let (Some(certificate), Some(key)) = (&tls.certificate, &tls.key) {
        let identity = ClientIdentity::new(read_tls_file(certificate)?.into(), read_tls_file(key)?.into());
        options = options.with_client_identity(Some(identity));
    }
    Ok(Some(options))
}

fn explain(error: &Error, uses_tls: bool) -> String {
    match error {
        Error::Server(server) if !uses_tls && [ACCESS_DENIED, SECURE_TRANSPORT_REQUIRED].contains(&server.code) => {
            format!("{}; if the account requires TLS, set `tls`", cause(error))
        }
        Error::Driver(DriverError::UnknownAuthPlugin { name }) => format!(
            "the account logs in with {name}, which wasmhook lacks; change it with ALTER USER … IDENTIFIED WITH \
             caching_sha2_password, or on MariaDB with mysql_native_password"
        ),
        Error::Driver(DriverError::NoClientSslFlagFromServer) => "the server does not offer TLS".into(),
        _ => explain_tls_error(error).unwrap_or_else(|| cause(error)),
    }
}

pub fn cause(error: &Error) -> String {
    match error {
        Error::Server(server) => format!("{} (error {})", server.message, server.code),
        _ => root_cause(error).to_string(),
    }
}
