//! The `state` service: one SQLite file for the user, whose journal makes each change whole or absent.

use std::fs::OpenOptions;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, TransactionBehavior, params};

use super::{Backend, Change, Refused, Response, Scope, Services, files};
use crate::config::Folder;
use crate::os::folders;
use crate::util::{clock, disk};

const VERSION: i64 = 1;
const SCHEMA: &str = "CREATE TABLE entries (owner TEXT, key TEXT, value TEXT NOT NULL, expires INTEGER, \
    PRIMARY KEY (owner, key)) WITHOUT ROWID; CREATE INDEX by_expiry ON entries (expires); PRAGMA user_version = 1;";
const MAX_KEY: usize = 256;
const MAX_VALUE: usize = 64 << 10;
const MAX_KEYS: i64 = 1000;
/// Nothing says when a session is over for good.
const SESSION_LIFE: u64 = 30 * clock::DAY;

#[derive(Debug, thiserror::Error)]
enum StateError {
    #[error("a key may have {MAX_KEY} bytes, and a value 64 KiB")]
    TooLarge,
    #[error("a policy may keep {MAX_KEYS} keys in one scope")]
    TooMany,
    #[error("the key does not hold an integer, or the sum does not fit in 64 bits")]
    NotAddable,
    #[error("the state is in format {0}: upgrade wasmhook")]
    Newer(i64),
    #[error("cannot open the state: {0}")]
    Io(#[from] std::io::Error),
    #[error("cannot use the state: {0}")]
    Sqlite(#[from] rusqlite::Error),
}

pub struct Store(Connection);

impl Services {
    pub(super) async fn keep(&mut self, scope: Scope, key: &str, change: &Change) -> Result<Response, Refused> {
        let shared_by = match scope {
            Scope::Session => ("session", self.event.session.clone()),
            Scope::Project => ("project", self.locate(Folder::Project).map(files::text)),
        };
        let owner = serde_json::json!([files::text(self.world.dir.clone()), self.policy, shared_by]).to_string();
        let life = (scope == Scope::Session).then_some(SESSION_LIFE);
        loop {
            let now = self.event.time;
            match self
                .store()
                .and_then(|store| store.apply(&owner, key, change, now, life))
            {
                // SQLite's own wait would block the other policies' thread. The run's timeout ends this one.
                Err(StateError::Sqlite(error)) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                    tokio::time::sleep(Duration::from_millis(fastrand::u64(1..5))).await;
                }
                result => return result.map_err(|error| Refused::Error(error.to_string())),
            }
        }
    }

    fn store(&mut self) -> Result<&mut Store, StateError> {
        let file = || Ok::<_, StateError>(folders::state()?.join("state.db"));
        let store = match (self.state.take(), &self.world.backend) {
            (Some(store), _) => store,
            (None, Backend::Live) => Store::open(&file()?)?,
            (None, Backend::Test { state_file, .. }) => Store::open(state_file)?,
            (None, _) => Store::copy_of(&file()?)?,
        };
        Ok(self.state.insert(store))
    }
}

impl Store {
    fn open(path: &Path) -> Result<Self, StateError> {
        // Closing any descriptor of the file would drop the locks that SQLite holds on it in this process.
        if !path.exists() {
            disk::open_private(path, OpenOptions::new().create(true).append(true))?;
        }
        let conn = Connection::open(path)?;
        conn.busy_timeout(Duration::ZERO)?;
        Ok(Self(conn))
    }

    fn copy_of(path: &Path) -> Result<Self, StateError> {
        let copy = Connection::open_in_memory()?;
        copy.execute_batch(SCHEMA)?;
        if path.metadata().is_ok_and(|meta| meta.len() > 0) {
            let real = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            let mut all = real.prepare("SELECT owner, key, value, expires FROM entries")?;
            for row in all.query_map([], |row| <(String, String, String, Option<i64>)>::try_from(row))? {
                copy.execute("INSERT INTO entries VALUES (?, ?, ?, ?)", row?)?;
            }
        }
        Ok(Self(copy))
    }

    fn apply(
        &mut self,
        owner: &str,
        key: &str,
        change: &Change,
        now: u64,
        life: Option<u64>,
    ) -> Result<Response, StateError> {
        if key.len() > MAX_KEY || matches!(change, Change::Set(value, _) if value.len() > MAX_VALUE) {
            return Err(StateError::TooLarge);
        }
        let tx = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        match tx.query_row("PRAGMA user_version", [], |row| row.get(0))? {
            0 => tx.execute_batch(SCHEMA)?,
            VERSION => {}
            newer => return Err(StateError::Newer(newer)),
        }
        let stamp = |time: u64| i64::try_from(time).unwrap_or(i64::MAX);
        tx.execute("DELETE FROM entries WHERE expires <= ?", [stamp(now)])?;
        let select = "SELECT value, expires FROM entries WHERE owner = ? AND key = ?";
        let old = tx
            .query_row(select, [owner, key], |row| <(String, Option<i64>)>::try_from(row))
            .optional()?;
        let expiry = |ttl: &Option<u64>| ttl.or(life).map(|ttl| stamp(now.saturating_add(ttl)));
        let put = |value: &str, expires: Option<i64>| {
            let count = || {
                tx.query_row("SELECT COUNT(*) FROM entries WHERE owner = ?", [owner], |row| {
                    row.get::<_, i64>(0)
                })
            };
            if old.is_none() && count()? >= MAX_KEYS {
                return Err(StateError::TooMany);
            }
            Ok(tx.execute(
                "REPLACE INTO entries VALUES (?, ?, ?, ?)",
                params![owner, key, value, expires],
            )?)
        };
        let response = match change {
            Change::Get => Response::Text(old.clone().map(|old| old.0)),
            Change::Set(value, ttl) => put(value, expiry(ttl)).map(|_| Response::Done)?,
            Change::Add(amount, ttl) => {
                let (start, expires) = old
                    .as_ref()
                    .map_or((Some(0), expiry(ttl)), |old| (old.0.parse::<i64>().ok(), old.1));
                let sum = start
                    .and_then(|start| start.checked_add(*amount))
                    .ok_or(StateError::NotAddable)?;
                put(&sum.to_string(), expires).map(|_| Response::Sum(sum))?
            }
            Change::Remove => tx
                .execute("DELETE FROM entries WHERE owner = ? AND key = ?", [owner, key])
                .map(|_| Response::Done)?,
        };
        tx.commit()?;
        Ok(response)
    }
}
