//! A session with a server.

use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::time::Instant;

use async_trait::async_trait;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, Error, IoError};
use mysql_common::proto::codec::error::PacketCodecError;

use super::login::{cause, find_account, log_in};
use super::values::{from_server, to_server};
use crate::db::rows::RowCollector;
use crate::db::server::{Account, Dialer, catching_panics, server_time_limit};
use crate::db::{Connection, DataSource, DbError, Reading, Rows, Statement};
use crate::util::breaker::Breaking;

/// Lock wait exceeded; MariaDB's and MySQL's limits on run time.
const TIMEOUT_CODES: [u16; 3] = [1205, 1969, 3024];
const TABLE_ACCESS_DENIED: u16 = 1142;

pub struct MysqlConnection {
    source: DataSource,
    dialer: Dialer,
    account: Option<Account>,
    conn: Option<Conn>,
    /// How the session on `conn` has been set up.
    session: Option<Session>,
    /// A statement was sent, and its answer has not been read to the end.
    busy: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Session {
    ReadOnly { max_rows: u32 },
    Writable,
}

struct Fetched {
    rows: Result<Rows, DbError>,
    /// The server may have more to send.
    left_unread: bool,
}

#[async_trait]
impl Connection for MysqlConnection {
    async fn query(&mut self, statement: Statement<'_>, reading: Reading<'_>) -> Result<Rows, DbError> {
        let max_rows = reading.max_rows;
        catching_panics(async {
            let conn = self
                .start_statement(Session::ReadOnly { max_rows }, statement.deadline)
                .await?;
            let fetched = fetch(conn, statement, max_rows)
                .await
                .map_err(|error| self.after_error(&error))?;
            self.busy = fetched.left_unread;
            fetched.rows
        })
        .await
    }

    async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        catching_panics(async {
            let conn = self.start_statement(Session::Writable, statement.deadline).await?;
            let done = conn.exec_drop(statement.sql, to_server(statement.params)).await;
            let affected_rows = conn.affected_rows();
            done.map_err(|error| self.after_error(&error))?;
            self.busy = false;
            Ok(affected_rows)
        })
        .await
    }

    async fn cancel(&mut self, deadline: Instant) {
        // If this fails too, the session's own time limit ends the statement.
        catching_panics(self.kill_unfinished(deadline)).await.ok();
    }

    async fn close(&mut self) {
        self.abandon_if_busy();
        if let Some(conn) = self.conn.take() {
            conn.disconnect().await.ok();
        }
    }
}

impl MysqlConnection {
    pub fn new(source: &DataSource, breaking: Breaking) -> Self {
        Self {
            source: source.clone(),
            dialer: Dialer::new(&source.name, breaking),
            account: None,
            conn: None,
            session: None,
            busy: false,
        }
    }

    /// Gives a connection whose session is set up, and marks it busy.
    async fn start_statement(&mut self, session: Session, deadline: Instant) -> Result<&mut Conn, DbError> {
        self.kill_unfinished(deadline).await?;
        if self.conn.is_none() {
            self.conn = Some(self.connect(deadline).await?);
            self.session = None;
        }
        self.busy = true;
        if self.session != Some(session) {
            let set_up = self.open_conn()?.query_drop(session.settings(deadline)).await;
            set_up.map_err(|error| self.after_refused_settings(&error))?;
            self.session = Some(session);
        }
        self.open_conn()
    }

    fn open_conn(&mut self) -> Result<&mut Conn, DbError> {
        self.conn
            .as_mut()
            .ok_or_else(|| DbError::failed("the connection was lost"))
    }

    /// A statement can be stopped only from another connection, which then replaces the busy one.
    async fn kill_unfinished(&mut self, deadline: Instant) -> Result<(), DbError> {
        if let Some(id) = self.abandon_if_busy() {
            let conn = self.connect(deadline).await?;
            // It may have ended by itself.
            self.conn.insert(conn).query_drop(format!("KILL {id}")).await.ok();
        }
        Ok(())
    }

    /// Lets go of a connection in mid-statement, and gives the server's id for it.
    fn abandon_if_busy(&mut self) -> Option<u32> {
        if !self.busy {
            return None;
        }
        // Dropping it would have the driver read every remaining row.
        let conn = ManuallyDrop::new(self.conn.take()?);
        self.busy = false;
        self.session = None;
        Some(conn.id())
    }

    async fn connect(&mut self, deadline: Instant) -> Result<Conn, DbError> {
        let account = self.account.insert(find_account(&self.source)?);
        self.dialer.dial(account, deadline, log_in(account)).await
    }

    /// Servers that only speak MySQL's protocol may lack a setting. No statement is sent without them all.
    fn after_refused_settings(&mut self, error: &Error) -> DbError {
        match (error, self.after_error(error)) {
            (Error::Server(_), DbError::Failed(cause)) => DbError::settings_refused(&cause),
            (_, other) => other,
        }
    }

    /// Notes that the statement is over, and says why.
    fn after_error(&mut self, error: &Error) -> DbError {
        self.busy = false;
        if error.is_fatal() {
            self.conn = None;
        }
        if is_too_large(error) {
            return DbError::TooLarge;
        }
        let mut cause = cause(error);
        if matches!(error, Error::Io(_)) {
            return DbError::connection_lost(&self.source.name, &cause);
        }
        if let Some(account) = &self.account {
            cause = account.mask_password(&cause);
        }
        match error {
            Error::Server(server) if TIMEOUT_CODES.contains(&server.code) => DbError::TimedOut,
            Error::Server(server) if server.code == TABLE_ACCESS_DENIED => DbError::no_privilege(&cause),
            _ => DbError::failed(cause),
        }
    }
}

impl Drop for MysqlConnection {
    fn drop(&mut self) {
        self.abandon_if_busy();
    }
}

impl Session {
    /// One statement for both servers, each of which skips the other's comment. A server may ignore the character set
    /// of the handshake, and in GBK it would take a closing quote for half of a character.
    fn settings(self, deadline: Instant) -> String {
        let millis = server_time_limit(deadline).as_millis();
        let seconds = millis as f64 / 1000.0;
        let whole_seconds = millis.div_ceil(1000);
        let (read_only, limit) = match self {
            // One row more shows that the result was truncated.
            Self::ReadOnly { max_rows } => (1, (max_rows + 1).to_string()),
            Self::Writable => (0, "DEFAULT".into()),
        };
        format!(
            "SET SESSION character_set_client=utf8mb4, character_set_results=utf8mb4, \
             autocommit=1, sql_select_limit={limit}, lock_wait_timeout={whole_seconds}, \
             innodb_lock_wait_timeout={whole_seconds} /*M! , tx_read_only={read_only}, max_statement_time={seconds} */ \
             /*!50708 , transaction_read_only={read_only}, max_execution_time={millis} */"
        )
    }
}

async fn fetch(conn: &mut Conn, statement: Statement<'_>, max_rows: u32) -> Result<Fetched, Error> {
    let mut result = conn.exec_iter(statement.sql, to_server(statement.params)).await?;
    let columns = result.columns().unwrap_or_default();
    let names = columns.iter().map(|column| column.name_str().into()).collect();
    let mut collector = RowCollector::new(names, max_rows);
    while let Some(row) = result.next().await? {
        match collector.push(from_server(row, &columns)) {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => {
                // The session's row limit ends the result here, unless the statement has a LIMIT of its own.
                let left_unread = result.next().await?.is_some();
                return Ok(Fetched {
                    rows: Ok(collector.finish()),
                    left_unread,
                });
            }
            Err(error) => {
                return Ok(Fetched {
                    rows: Err(error),
                    left_unread: true,
                });
            }
        }
    }
    Ok(Fetched {
        rows: Ok(collector.finish()),
        left_unread: false,
    })
}

fn is_too_large(error: &Error) -> bool {
    match error {
        Error::Driver(DriverError::PacketTooLarge) => true,
        Error::Io(IoError::Io(error)) => {
            let inner = error.get_ref().and_then(|inner| inner.downcast_ref());
            matches!(inner, Some(PacketCodecError::PacketTooLarge))
        }
        _ => false,
    }
}
