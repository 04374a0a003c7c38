//! `state.db`, format 1: one SQLite file for the user, whose journal makes each change whole or absent.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{Change, Response, TtlMs};
use crate::util::disk;

const VERSION: i64 = 1;
const SCHEMA: &str = "CREATE TABLE entries (owner TEXT, key TEXT, value TEXT NOT NULL, expires INTEGER, \
    PRIMARY KEY (owner, key)) WITHOUT ROWID; CREATE INDEX by_expiry ON entries (expires); PRAGMA user_version = 1;";
const HAS_PREFIX: &str = "owner = ?1 AND substr(key, 1, length(?2)) = ?2";
const MAX_KEY: usize = 256;
const MAX_VALUE: usize = 64 << 10;
const MAX_KEYS: i64 = 1000;

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("a key may have {MAX_KEY} bytes, and a value 64 KiB")]
    TooLarge,
    #[error("a policy may keep {MAX_KEYS} keys in one scope")]
    TooMany,
    #[error("the key does not hold an integer, or the sum does not fit in 64 bits")]
    NotAddable,
    #[error("the state is in format {0}: upgrade wasmhook")]
    Newer(i64),
    #[error("the state is damaged: {0}")]
    Damaged(String),
    #[error("cannot open the state: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot use the state: {0}")]
    Sqlite(#[from] rusqlite::Error),
}

impl StateError {
    /// Another call is using the file.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

pub struct Key<'a> {
    pub owner: &'a str,
    pub name: &'a str,
    /// For a change that gives no time to live.
    pub default_ttl: Option<TtlMs>,
}

struct Entry {
    value: String,
    expires: Option<i64>,
}

pub struct StateDb {
    connection: Connection,
}

impl StateDb {
    pub fn open(path: &Path) -> Result<Self, StateError> {
        // Only if it is missing: closing any descriptor of the file drops the locks that SQLite holds in this process.
        if !path.exists() {
            disk::touch(path)?;
        }
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::ZERO)?;
        Ok(Self { connection })
    }

    /// A copy in memory, whose changes are lost.
    pub fn copy_of(path: &Path) -> Result<Self, StateError> {
        let copy = Connection::open_in_memory()?;
        copy.execute_batch(SCHEMA)?;
        if path.metadata().is_ok_and(|meta| meta.len() > 0) {
            let real = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            let mut select_all = real.prepare("SELECT owner, key, value, expires FROM entries")?;
            for row in select_all.query_map([], |row| <(String, String, String, Option<i64>)>::try_from(row))? {
                copy.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", row?)?;
            }
        }
        Ok(Self { connection: copy })
    }

    pub fn apply(&mut self, key: &Key<'_>, change: &Change, now: u64) -> Result<Response, StateError> {
        if key.name.len() > MAX_KEY || matches!(change, Change::Set(value, _) if value.len() > MAX_VALUE) {
            return Err(StateError::TooLarge);
        }
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        check_format(&transaction)?;
        transaction.execute("DELETE FROM entries WHERE expires <= ?", [timestamp(now)])?;
        let response = change_entry(&transaction, key, change, now)?;
        transaction.commit()?;
        Ok(response)
    }
}

/// Reads the whole file, and changes nothing in it.
pub fn check_health(path: &Path) -> Result<(), StateError> {
    if !path.try_exists()? {
        return Ok(());
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(StateError::Damaged(verdict));
    }
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(std::io::Error::from(std::io::ErrorKind::PermissionDenied).into());
    }
    match connection.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        0 => Ok(()),
        VERSION => Ok(connection.execute_batch("SELECT owner, key, value, expires FROM entries LIMIT 0")?),
        newer => Err(StateError::Newer(newer)),
    }
}

/// Also makes the table in a new file.
fn check_format(transaction: &Transaction<'_>) -> Result<(), StateError> {
    match transaction.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        0 => Ok(transaction.execute_batch(SCHEMA)?),
        VERSION => Ok(()),
        newer => Err(StateError::Newer(newer)),
    }
}

fn change_entry(
    transaction: &Transaction<'_>,
    key: &Key<'_>,
    change: &Change,
    now: u64,
) -> Result<Response, StateError> {
    let old = read(transaction, key)?;
    let is_new_key = old.is_none();
    let expiry = |ttl: Option<TtlMs>| ttl.or(key.default_ttl).map(|ttl| timestamp(now.saturating_add(ttl)));
    let (new, response) = match change {
        Change::Get => return Ok(Response::Value(old.map(|entry| entry.value))),
        Change::Entries => return Ok(Response::Entries(entries_from(transaction, key)?)),
        Change::Clear => {
            transaction.execute(
                &format!("DELETE FROM entries WHERE {HAS_PREFIX}"),
                [key.owner, key.name],
            )?;
            return Ok(Response::Done);
        }
        Change::Remove => {
            transaction.execute("DELETE FROM entries WHERE owner = ? AND key = ?", [key.owner, key.name])?;
            return Ok(Response::Done);
        }
        Change::Set(value, ttl) => (
            Entry {
                value: value.clone(),
                expires: expiry(*ttl),
            },
            Response::Done,
        ),
        Change::Add(amount, ttl) => {
            // A counter keeps the expiry that it started with.
            let counter = old.unwrap_or_else(|| Entry {
                value: "0".into(),
                expires: expiry(*ttl),
            });
            let count: i64 = counter.value.parse().or(Err(StateError::NotAddable))?;
            let sum = count.checked_add(*amount).ok_or(StateError::NotAddable)?;
            (
                Entry {
                    value: sum.to_string(),
                    ..counter
                },
                Response::Sum(sum),
            )
        }
    };
    if is_new_key && count_keys(transaction, key.owner)? >= MAX_KEYS {
        return Err(StateError::TooMany);
    }
    let row = params![key.owner, key.name, new.value, new.expires];
    transaction.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", row)?;
    Ok(response)
}

fn read(transaction: &Transaction<'_>, key: &Key<'_>) -> rusqlite::Result<Option<Entry>> {
    let select = "SELECT value, expires FROM entries WHERE owner = ? AND key = ?";
    transaction
        .query_row(select, [key.owner, key.name], |row| {
            Ok(Entry {
                value: row.get(0)?,
                expires: row.get(1)?,
            })
        })
        .optional()
}

fn entries_from(transaction: &Transaction<'_>, prefix: &Key<'_>) -> rusqlite::Result<Vec<(String, String)>> {
    let select = format!("SELECT key, value FROM entries WHERE {HAS_PREFIX} ORDER BY key");
    let mut statement = transaction.prepare(&select)?;
    let rows = statement.query_map([prefix.owner, prefix.name], |row| row.try_into())?;
    rows.collect()
}

fn count_keys(transaction: &Transaction<'_>, owner: &str) -> rusqlite::Result<i64> {
    transaction.query_row("SELECT COUNT(*) FROM entries WHERE owner = ?", [owner], |row| {
        row.get(0)
    })
}

/// SQLite's integers are signed.
fn timestamp(time: u64) -> i64 {
    i64::try_from(time).unwrap_or(i64::MAX)
}
