//! SQLite, on a thread of its own so that it cannot hold up other policies.

use std::path::PathBuf;
use std::time::Instant;

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{self, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};

use super::{Collector, DbError, MAX_BYTES, Rows, Statement, Value};
use crate::config::DbGrant;
use crate::util::disk;

#[derive(Clone)]
pub enum Origin {
    File(PathBuf),
    Script(PathBuf),
    Text(String),
}

pub struct Link {
    origin: Origin,
    conn: Option<Connection>,
}

impl Link {
    pub fn new(origin: Origin) -> Self {
        Self { origin, conn: None }
    }

    pub async fn query(&mut self, statement: Statement<'_>, grant: DbGrant, max_rows: u32) -> Result<Rows, DbError> {
        self.run(statement, move |conn, sql, params| {
            let stored: Vec<String> = conn
                .prepare("SELECT name FROM sqlite_schema")?
                .query_map([], |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            conn.authorizer(Some(move |context: AuthContext<'_>| {
                authorize(&context, &grant, &stored)
            }))?;
            let mut prepared = conn.prepare(sql)?;
            let width = prepared.column_count();
            let mut collector = Collector::new(prepared.column_names().map(String::from).collect(), max_rows);
            let mut rows = prepared.query(params_from_iter(params))?;
            while let Some(row) = rows.next()?
                && collector.push(
                    (0..width)
                        .map(|column| row.get_ref(column).map(value))
                        .collect::<Result<_, _>>()?,
                )?
            {}
            Ok(collector.rows)
        })
        .await
    }

    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        self.run(statement, |conn, sql, params| {
            let before = conn.total_changes();
            let changed = conn.execute(sql, params_from_iter(params))?;
            // After DDL, SQLite repeats the count of the statement before.
            Ok(if conn.total_changes() == before {
                0
            } else {
                changed as u64
            })
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &mut self,
        Statement { sql, params, deadline }: Statement<'_>,
        work: impl FnOnce(&mut Connection, &str, Vec<types::Value>) -> Result<T, DbError> + Send + 'static,
    ) -> Result<T, DbError> {
        let (origin, conn, sql, params) = (
            self.origin.clone(),
            self.conn.take(),
            sql.to_owned(),
            params.iter().map(param).collect(),
        );
        let task = tokio::task::spawn_blocking(move || {
            let mut conn = conn.map_or_else(|| open(&origin, deadline), Ok)?;
            conn.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
            let result = bound(&mut conn, deadline).and_then(|()| work(&mut conn, &sql, params));
            Ok::<_, DbError>((conn, result))
        });
        let (conn, result) = task.await.map_err(DbError::failed)??;
        self.conn = Some(conn);
        result
    }
}

fn open(origin: &Origin, deadline: Instant) -> Result<Connection, DbError> {
    let unopened = |path: &PathBuf, cause: &dyn ToString| {
        DbError::failed(format!(
            "cannot open {}: {}",
            path.file_name().unwrap_or_default().display(),
            cause.to_string()
        ))
    };
    let (mut conn, script) = match origin {
        // Not the default flags, which would make a missing file and then find no rows in it.
        Origin::File(path) => {
            let conn = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
            (conn.map_err(|error| unopened(path, &error))?, String::new())
        }
        Origin::Script(path) => (
            Connection::open_in_memory()?,
            disk::read_text(path).map_err(|error| unopened(path, &error))?,
        ),
        Origin::Text(script) => (Connection::open_in_memory()?, script.clone()),
    };
    conn.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_BYTES as i32)?;
    conn.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    bound(&mut conn, deadline)?;
    conn.execute_batch(&script)
        .map_err(|error| DbError::failed(format!("in the fixture: {error}")))?;
    Ok(conn)
}

/// A progress handler does not cut the wait for a lock short, so the deadline goes in both.
fn bound(conn: &mut Connection, deadline: Instant) -> Result<(), DbError> {
    conn.busy_timeout(deadline.saturating_duration_since(Instant::now()))?;
    Ok(conn.progress_handler(1000, Some(move || Instant::now() >= deadline))?)
}

/// A second check behind the validator, made by the parser that runs the statement.
fn authorize(context: &AuthContext<'_>, grant: &DbGrant, stored: &[String]) -> Authorization {
    let among = |names: &[String], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let allowed = match context.action {
        AuthAction::Select | AuthAction::Recursive | AuthAction::Function { .. } => true,
        AuthAction::Read {
            table_name,
            column_name,
        } => {
            // A granted view may read what it is defined on. Counting a CTE's rows reads as a table with no column.
            let through_view = context.accessor.is_some_and(|view| among(stored, view));
            let counts_cte = column_name.is_empty() && !among(stored, table_name);
            grant.reads("*") || among(&grant.read, table_name) || through_view || counts_cte
        }
        _ => false,
    };
    if allowed {
        Authorization::Allow
    } else {
        Authorization::Deny
    }
}

impl From<rusqlite::Error> for DbError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted | ErrorCode::DatabaseBusy) => Self::TimedOut,
            Some(ErrorCode::TooBig) => Self::too_large(),
            _ => Self::failed(error),
        }
    }
}

fn param(value: &Value) -> types::Value {
    match value.clone() {
        Value::Null => types::Value::Null,
        Value::Integer(n) => n.into(),
        Value::Real(x) => x.into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes.into(),
    }
}

fn value(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(n) => Value::Integer(n),
        ValueRef::Real(x) => Value::Real(x.clamp(f64::MIN, f64::MAX)),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}
