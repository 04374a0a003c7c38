//! The traits that hold all that differs between kinds of database.

use std::path::Path;
use std::time::Instant;

use async_trait::async_trait;

use super::validate::Dialect;
use super::{Database, DbError, Location, Rows, Value};

/// One kind of database.
pub trait Driver: Sync {
    /// Whether a location is one of this kind, and well formed.
    fn accepts(&self, location: &Location) -> bool;

    /// How its `url` is written, for the message about one that no driver accepts.
    fn url_form(&self) -> &'static str;

    /// The SQL that statements for it are validated as.
    fn dialect(&self) -> &'static Dialect;

    /// `name` is the database's name in `wasmhook.toml`, and `dir` is where that file is.
    fn connection(&self, name: &str, database: &Database, dir: &Path) -> Box<dyn Connection>;
}

/// One policy's way to one database. It connects at the first statement. Every statement marks its parameters with `?`.
#[async_trait]
pub trait Connection: Send {
    /// The statement must have passed the validator with the same `readable_tables`.
    async fn query(
        &mut self,
        statement: Statement<'_>,
        readable_tables: &[String],
        max_rows: u32,
    ) -> Result<Rows, DbError>;

    /// Gives the number of rows that it changed.
    async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError>;

    /// Ends a statement that was given up on, and that a server would go on with.
    async fn cancel(&mut self) {}

    async fn close(&mut self) {}
}

/// A statement with its parameters, and the time by which it must be done.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub sql: &'a str,
    pub params: &'a [Value],
    pub deadline: Instant,
}
