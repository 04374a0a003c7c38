//! The traits that hold all that differs between kinds of database.

use std::time::Instant;

use async_trait::async_trait;

use super::audit_table::AuditSql;
use super::validate::{Dialect, Names};
use super::{DRIVERS, DataSource, DbError, Rows, Value};
use crate::util::breaker::Breaking;

/// One kind of database.
pub trait Driver: Sync {
    /// What the key `driver` and a URL's scheme may call it. The first is its usual name.
    fn names(&self) -> &'static [&'static str];

    /// How its `url` is written, for the message about one that is not.
    fn url_form(&self) -> &'static str;

    /// The URL has one of its schemes.
    fn check_url(&self, url: &str) -> Result<(), BadUrl>;

    /// A checked URL as it may be shown and stored. `None` if there is no telling where its password is.
    fn without_password(&self, url: &str) -> Option<String>;

    /// The SQL that statements for it are validated as.
    fn dialect(&self) -> &'static Dialect;

    /// Whether a statement may name this schema. If only the server knows, the connection is to ask it.
    fn may_be_own_schema(&self, schema: &str, source: &DataSource) -> bool;

    fn connection(&self, source: &DataSource, breaking: Breaking) -> Box<dyn Connection>;

    fn audit_sql(&self) -> AuditSql;

    /// Makes the database itself, if that is only a file.
    fn create_if_missing(&self, _source: &DataSource) -> Result<(), DbError> {
        Ok(())
    }
}

/// Each completes a sentence about a URL. None quotes it, since it may hold a password.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadUrl {
    #[error("must be {}", url_forms())]
    Form,
    #[error("has the option `{0}`, which wasmhook does not know")]
    Option(String),
    #[error("gives `{0}` a value that wasmhook cannot use")]
    Value(String),
    #[error("names several hosts, and wasmhook connects to one")]
    SeveralHosts,
    #[error("is not one for the driver {0}")]
    OtherDriver(&'static str),
}

impl BadUrl {
    /// What does not look like an option's name may be the rest of a password.
    pub(super) fn unknown_option(name: &str) -> Self {
        if name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
            Self::Option(name.into())
        } else {
            Self::Form
        }
    }
}

fn url_forms() -> String {
    let forms: Vec<&str> = DRIVERS.iter().map(|driver| driver.url_form()).collect();
    forms.join(", or ")
}

pub(super) fn named(name: &str) -> Option<&'static dyn Driver> {
    DRIVERS.iter().copied().find(|driver| driver.names().contains(&name))
}

/// The driver of a well-formed URL, which must be the `expected` one if there is any.
pub(super) fn for_url(url: &str, expected: Option<&dyn Driver>) -> Result<&'static dyn Driver, BadUrl> {
    // SQLAlchemy puts its own driver after a plus, as in `postgresql+psycopg`.
    let scheme = url.split([':', '+']).next().unwrap_or_default();
    let driver = named(&scheme.trim_start().to_ascii_lowercase()).ok_or(BadUrl::Form)?;
    if let Some(expected) = expected
        && expected.names() != driver.names()
    {
        return Err(BadUrl::OtherDriver(expected.names()[0]));
    }
    driver.check_url(url)?;
    Ok(driver)
}

/// One policy's way to one database. It connects at the first statement. Every statement marks its parameters with `?`.
#[async_trait]
pub trait Connection: Send {
    async fn query(&mut self, statement: Statement<'_>, reading: Reading<'_>) -> Result<Rows, DbError>;

    /// Gives the number of rows that it changed.
    async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError>;

    /// Ends a statement that was given up on, and that a server would go on with.
    async fn cancel(&mut self, _deadline: Instant) {}

    async fn close(&mut self) {}
}

/// A statement with its parameters, and the time by which it must be done.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub sql: &'a str,
    pub params: &'a [Value],
    pub deadline: Instant,
}

/// What a query may read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The granted tables, with which the statement has passed the validator.
    pub tables: &'a [String],
    /// What the validator found in it.
    pub names: &'a Names,
    pub max_rows: u32,
}
