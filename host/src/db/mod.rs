//! SQL: what is safe to send, and the servers to send it to. Nothing here knows of WebAssembly.

mod account;
mod lexer;
mod mysql;
mod sqlite;
mod validate;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::time::Instant;

use futures_util::FutureExt;
use serde::{Deserialize, Serialize};

pub use validate::{Flavor, check_select};

use crate::config::{Database, DbGrant, Source};
use crate::model::Status;
use crate::util::text::cut_chars;

pub const MAX_ROWS: u32 = 10_000;
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
}

impl Value {
    /// A JSON scalar as itself, and anything else as its text.
    pub fn from_argument(text: &str) -> Self {
        match serde_json::from_str(text) {
            Ok(serde_json::Value::Null) => Self::Null,
            Ok(serde_json::Value::Bool(flag)) => Self::Integer(flag.into()),
            Ok(serde_json::Value::String(text)) => Self::Text(text),
            Ok(serde_json::Value::Number(n)) if text.contains(['.', 'e', 'E']) => {
                n.as_f64().map_or(Self::Null, Self::Real)
            }
            _ => text
                .parse()
                .ok()
                .filter(|n: &i64| n.to_string() == text)
                .map_or_else(|| Self::Text(text.into()), Self::Integer),
        }
    }

    /// For people and their scripts. Bytes are written in hexadecimal.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Integer(n) => (*n).into(),
            Self::Real(x) => (*x).into(),
            Self::Text(text) => text.as_str().into(),
            Self::Blob(bytes) => format!("0x{}", hex::encode(bytes)).into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    pub truncated: bool,
}

/// Gathers rows within the bounds on their number and size.
struct Collector {
    rows: Rows,
    max_rows: usize,
    bytes: usize,
}

impl Collector {
    /// A repeated name becomes `id:1`, so that no column is lost to a reader that goes by name.
    fn new(mut columns: Vec<String>, max_rows: u32) -> Self {
        let mut seen = HashMap::new();
        for name in &mut columns {
            let repeats = seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
            if *repeats > 0 {
                *name = format!("{name}:{repeats}");
            }
        }
        Self {
            rows: Rows {
                columns,
                ..Rows::default()
            },
            max_rows: max_rows as usize,
            bytes: 0,
        }
    }

    /// Whether to read on.
    fn push(&mut self, row: Vec<Value>) -> Result<bool, DbError> {
        self.rows.truncated = self.rows.rows.len() == self.max_rows;
        if self.rows.truncated {
            return Ok(false);
        }
        let size = |value: &Value| match value {
            Value::Text(text) => text.len().max(8),
            Value::Blob(bytes) => bytes.len().max(8),
            _ => 8,
        };
        self.bytes += row.iter().map(size).sum::<usize>();
        if self.bytes > MAX_BYTES {
            return Err(DbError::too_large());
        }
        self.rows.rows.push(row);
        Ok(true)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    #[error("{0}")]
    Failed(String),
    #[error("the database did not answer in time")]
    TimedOut,
}

impl DbError {
    fn failed(cause: impl ToString) -> Self {
        Self::Failed(cut_chars(&cause.to_string(), 200).into())
    }

    fn too_large() -> Self {
        Self::failed("the result is larger than 4 MiB")
    }
}

/// A statement with its parameters, and the time by which it must be done.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub sql: &'a str,
    pub params: &'a [Value],
    pub deadline: Instant,
}

/// One row for a `log_table`.
pub struct Logged<'a> {
    pub request: &'a str,
    pub status: Status,
    pub duration_ms: f64,
    pub error: Option<&'a str>,
}

/// One policy's way to one database. It connects at the first statement.
pub enum Link {
    Mysql(Box<mysql::Link>),
    Sqlite(sqlite::Link),
}

impl Link {
    pub fn new(dir: &Path, name: &str, database: &Database) -> Self {
        match &database.source {
            Source::Mysql(server) => Self::Mysql(Box::new(mysql::Link::new(dir, name, server))),
            Source::Sqlite(file) => Self::Sqlite(sqlite::Link::new(sqlite::Origin::File(dir.join(file)))),
            Source::Fixture(script) => Self::Sqlite(sqlite::Link::new(sqlite::Origin::Script(dir.join(script)))),
        }
    }

    /// An in-memory SQLite database, built from this SQL.
    pub fn from_sql(script: &str) -> Self {
        Self::Sqlite(sqlite::Link::new(sqlite::Origin::Text(script.into())))
    }

    /// The statement must have passed [`check_select`].
    pub async fn query(&mut self, statement: Statement<'_>, grant: &DbGrant, max_rows: u32) -> Result<Rows, DbError> {
        match self {
            Self::Mysql(link) => unwound(link.query(statement, max_rows)).await,
            Self::Sqlite(link) => link.query(statement, grant.clone(), max_rows).await,
        }
    }

    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        match self {
            Self::Mysql(link) => unwound(link.execute(statement)).await,
            Self::Sqlite(link) => link.execute(statement).await,
        }
    }

    pub async fn log(
        &mut self,
        table: &str,
        policy: &str,
        rows: &[Logged<'_>],
        deadline: Instant,
    ) -> Result<(), DbError> {
        let values = vec!["(?, ?, ?, ?, ?)"; rows.len()].join(", ");
        let sql =
            format!("INSERT INTO `{table}` (client_name, request, status, duration_ms, error_message) VALUES {values}");
        let text = |text: &str, length| Value::Text(cut_chars(text, length).into());
        let row = |row: &Logged<'_>| {
            let (client, duration) = (
                text(&format!("wasmhook/{policy}"), 50),
                Value::Integer(row.duration_ms as i64),
            );
            let error = row.error.map_or(Value::Null, |error| text(error, 200));
            [
                client,
                text(row.request, 500),
                text(row.status.into_str(), 10),
                duration,
                error,
            ]
        };
        let params: Vec<Value> = rows.iter().flat_map(row).collect();
        self.execute(Statement {
            sql: &sql,
            params: &params,
            deadline,
        })
        .await
        .map(drop)
    }

    /// Ends a statement that was given up on. The server would go on with it.
    pub async fn cancel(&mut self) {
        if let Self::Mysql(link) = self {
            _ = unwound(link.cancel()).await;
        }
    }

    pub async fn close(self) {
        if let Self::Mysql(link) = self {
            link.close().await;
        }
    }
}

/// The MySQL driver panics on some malformed answers, which must not cost other policies their verdicts.
async fn unwound<T>(work: impl Future<Output = Result<T, DbError>>) -> Result<T, DbError> {
    let result = AssertUnwindSafe(work).catch_unwind().await;
    result.unwrap_or_else(|_| Err(DbError::failed("the server sent something that the driver cannot read")))
}
