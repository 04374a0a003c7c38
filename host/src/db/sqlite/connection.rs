//! Statements run on a thread of their own, so that they cannot hold up other policies.

use std::path::{Path, PathBuf};
use std::time::Instant;

use async_trait::async_trait;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::Value as SqliteValue;
use rusqlite::{Connection as Handle, ErrorCode, OpenFlags, params_from_iter};

use super::values::{from_sqlite, to_sqlite};
use crate::db::rows::{MAX_BYTES, RowCollector};
use crate::db::validate::EVERY_TABLE;
use crate::db::{Connection, DbError, Reading, Rows, Statement};
use crate::util::disk;

/// Where a database's tables come from.
#[derive(Clone)]
pub enum Contents {
    File(PathBuf),
    /// SQL that builds them in memory.
    Script(String),
    ScriptFile(PathBuf),
}

pub struct SqliteConnection {
    contents: Contents,
    /// Where a database in memory is, so that it can be attached under other names.
    memory_uri: String,
    /// `None` before the first statement, and while the other thread has it.
    handle: Option<Handle>,
}

/// A statement that can move to another thread.
struct OwnedStatement {
    sql: String,
    params: Vec<SqliteValue>,
}

#[async_trait]
impl Connection for SqliteConnection {
    async fn query(&mut self, statement: Statement<'_>, reading: Reading<'_>) -> Result<Rows, DbError> {
        let (readable_tables, max_rows) = (reading.tables.to_vec(), reading.max_rows);
        let (schemas, memory_uri) = (reading.names.schemas.clone(), self.memory_uri.clone());
        self.on_own_thread(statement, move |handle, statement| {
            for schema in &schemas {
                name_schema(handle, schema, &memory_uri)?;
            }
            allow_only_reading(handle, readable_tables)?;
            fetch(handle, statement, max_rows)
        })
        .await
    }

    async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        self.on_own_thread(statement, |handle, statement| {
            let changes_before = handle.total_changes();
            let changed = handle.execute(&statement.sql, params_from_iter(statement.params))?;
            // After DDL, SQLite repeats the count of the statement before.
            Ok(if handle.total_changes() == changes_before {
                0
            } else {
                changed as u64
            })
        })
        .await
    }
}

impl SqliteConnection {
    pub fn new(contents: Contents) -> Self {
        Self {
            contents,
            memory_uri: format!("file:/fixture-{}?vfs=memdb", fastrand::u64(..)),
            handle: None,
        }
    }

    async fn on_own_thread<T: Send + 'static>(
        &mut self,
        statement: Statement<'_>,
        work: impl FnOnce(&mut Handle, OwnedStatement) -> Result<T, DbError> + Send + 'static,
    ) -> Result<T, DbError> {
        let deadline = statement.deadline;
        let statement = OwnedStatement {
            sql: statement.sql.into(),
            params: statement.params.iter().map(to_sqlite).collect(),
        };
        let (contents, memory_uri) = (self.contents.clone(), self.memory_uri.clone());
        let kept_handle = self.handle.take();
        let task = tokio::task::spawn_blocking(move || -> Result<_, DbError> {
            let mut handle = match kept_handle {
                Some(handle) => handle,
                None => open(&contents, &memory_uri, deadline)?,
            };
            // The last query's restrictions are not this statement's.
            handle.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
            set_deadline(&mut handle, deadline)?;
            let result = work(&mut handle, statement);
            Ok((handle, result))
        });
        let (handle, result) = task.await.map_err(DbError::failed)??;
        self.handle = Some(handle);
        result
    }
}

fn open(contents: &Contents, memory_uri: &str, deadline: Instant) -> Result<Handle, DbError> {
    match contents {
        Contents::File(path) => {
            // Not the default flags, which would make a missing file and then find no rows in it.
            let opened = Handle::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
            with_limits(opened.map_err(|error| cannot_open(path, error))?)
        }
        Contents::Script(script) => build_in_memory(script, memory_uri, deadline),
        Contents::ScriptFile(path) => {
            let script = disk::read_text(path).map_err(|error| cannot_open(path, error))?;
            build_in_memory(&script, memory_uri, deadline)
        }
    }
}

fn build_in_memory(script: &str, memory_uri: &str, deadline: Instant) -> Result<Handle, DbError> {
    let mut handle = with_limits(Handle::open(memory_uri)?)?;
    set_deadline(&mut handle, deadline)?;
    handle
        .execute_batch(script)
        .map_err(|error| DbError::failed(format!("in the fixture: {error}")))?;
    Ok(handle)
}

/// Makes a fixture's tables readable under the schema's name too. A file has only `main`, which the validator holds to.
fn name_schema(handle: &Handle, schema: &str, memory_uri: &str) -> rusqlite::Result<()> {
    let is_known = handle
        .prepare("SELECT 1 FROM pragma_database_list WHERE name = ? COLLATE NOCASE")?
        .exists([schema])?;
    if !is_known {
        handle.set_limit(Limit::SQLITE_LIMIT_ATTACHED, i32::MAX)?;
        let attached = handle.execute("ATTACH ? AS ?", [memory_uri, schema]);
        handle.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        attached?;
    }
    Ok(())
}

fn cannot_open(path: &Path, cause: impl std::fmt::Display) -> DbError {
    DbError::failed(format!(
        "cannot open {}: {cause}",
        path.file_name().unwrap_or_default().display()
    ))
}

fn with_limits(handle: Handle) -> Result<Handle, DbError> {
    handle.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
    handle.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    Ok(handle)
}

/// A progress handler does not cut the wait for a lock short, so the deadline goes in both.
fn set_deadline(handle: &mut Handle, deadline: Instant) -> Result<(), DbError> {
    handle.busy_timeout(deadline.saturating_duration_since(Instant::now()))?;
    handle.progress_handler(1000, Some(move || Instant::now() >= deadline))?;
    Ok(())
}

fn fetch(handle: &Handle, statement: OwnedStatement, max_rows: u32) -> Result<Rows, DbError> {
    let mut prepared = handle.prepare(&statement.sql)?;
    let width = prepared.column_count();
    let mut collector = RowCollector::new(prepared.column_names().map(String::from).collect(), max_rows);
    let mut rows = prepared.query(params_from_iter(statement.params))?;
    while let Some(row) = rows.next()? {
        if collector.push(from_sqlite(row, width)?)?.is_break() {
            break;
        }
    }
    Ok(collector.finish())
}

/// A second check behind the validator, made by the parser that runs the statement.
fn allow_only_reading(handle: &mut Handle, readable_tables: Vec<String>) -> rusqlite::Result<()> {
    let stored_names = stored_names(handle)?;
    handle.authorizer(Some(move |context: AuthContext<'_>| {
        if is_allowed(&context, &readable_tables, &stored_names) {
            Authorization::Allow
        } else {
            Authorization::Deny
        }
    }))
}

/// The database's own tables, views and indexes.
fn stored_names(handle: &Handle) -> rusqlite::Result<Vec<String>> {
    handle
        .prepare("SELECT name FROM sqlite_schema")?
        .query_map([], |row| row.get(0))?
        .collect()
}

fn is_allowed(context: &AuthContext<'_>, readable_tables: &[String], stored_names: &[String]) -> bool {
    let is_among = |names: &[String], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    match context.action {
        AuthAction::Select | AuthAction::Recursive | AuthAction::Function { .. } => true,
        AuthAction::Read {
            table_name,
            column_name,
        } => {
            let is_granted = is_among(readable_tables, EVERY_TABLE) || is_among(readable_tables, table_name);
            // A granted view may read what it is defined on.
            let is_through_view = context.accessor.is_some_and(|view| is_among(stored_names, view));
            // Counting the rows of a WITH clause's table reads as a table with no column.
            let counts_a_cte = column_name.is_empty() && !is_among(stored_names, table_name);
            is_granted || is_through_view || counts_a_cte
        }
        _ => false,
    }
}

impl From<rusqlite::Error> for DbError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted | ErrorCode::DatabaseBusy) => Self::TimedOut,
            Some(ErrorCode::TooBig) => Self::TooLarge,
            _ => Self::failed(error),
        }
    }
}
