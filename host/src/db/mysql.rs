//! MariaDB and MySQL.

use std::path::{Path, PathBuf};
use std::time::Instant;

use mysql_async::consts::ColumnType;
use mysql_async::prelude::Queryable;
use mysql_async::{Column, Conn, DriverError, Error, Params};

use super::account::Account;
use super::{Collector, DbError, Rows, Statement, Value};
use crate::config::Server;

/// Lock wait exceeded; MariaDB's and MySQL's limits on run time.
const TIMEOUT_CODES: [u16; 3] = [1205, 1969, 3024];
const BINARY_CHARSET: u16 = 63;

pub struct Link {
    dir: PathBuf,
    name: String,
    server: Server,
    account: Option<Account>,
    conn: Option<Conn>,
    /// How the session is set up: read-only with this row limit, or for writing.
    session: Option<Option<u32>>,
    /// A statement was sent, and its answer has not been read to the end.
    busy: bool,
    unreachable: Option<DbError>,
}

impl Link {
    pub fn new(dir: &Path, name: &str, server: &Server) -> Self {
        let (dir, name, server) = (dir.into(), name.into(), server.clone());
        Self {
            dir,
            name,
            server,
            account: None,
            conn: None,
            session: None,
            busy: false,
            unreachable: None,
        }
    }

    pub async fn query(&mut self, statement: Statement<'_>, max_rows: u32) -> Result<Rows, DbError> {
        let conn = self.ready(Some(max_rows), statement.deadline).await?;
        let read = async {
            let mut result = conn.exec_iter(statement.sql, params(statement.params)).await?;
            let columns = result.columns().unwrap_or_default();
            let mut collector = Collector::new(
                columns.iter().map(|column| column.name_str().into()).collect(),
                max_rows,
            );
            while let Some(row) = result.next().await? {
                match collector.push(row.unwrap().into_iter().zip(&*columns).map(value).collect()) {
                    Ok(true) => {}
                    // The session's row limit ends the result here, unless the statement has a LIMIT of its own.
                    Ok(false) => return Ok((result.next().await?.is_some(), Ok(collector.rows))),
                    Err(error) => return Ok((true, Err(error))),
                }
            }
            Ok((false, Ok(collector.rows)))
        };
        let (unread, rows) = read.await.map_err(|error| self.failed(error))?;
        self.busy = unread;
        rows
    }

    pub async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        let conn = self.ready(None, statement.deadline).await?;
        let done = conn
            .exec_drop(statement.sql, params(statement.params))
            .await
            .map(|()| conn.affected_rows());
        let affected = done.map_err(|error| self.failed(error))?;
        self.busy = false;
        Ok(affected)
    }

    pub async fn cancel(&mut self) -> Result<(), DbError> {
        if let Some(id) = self.abandon() {
            let conn = self.connect().await?;
            // It may have ended by itself.
            _ = self.conn.insert(conn).query_drop(format!("KILL {id}")).await;
        }
        Ok(())
    }

    pub async fn close(mut self) {
        self.abandon();
        if let Some(conn) = self.conn.take() {
            _ = conn.disconnect().await;
        }
    }

    /// Lets go of a connection in mid-statement. Dropping it would have the driver read every remaining row.
    fn abandon(&mut self) -> Option<u32> {
        let conn = self.conn.take_if(|_| self.busy)?;
        (self.busy, self.session) = (false, None);
        Some(std::mem::ManuallyDrop::new(conn).id())
    }

    async fn ready(&mut self, max_rows: Option<u32>, deadline: Instant) -> Result<&mut Conn, DbError> {
        self.cancel().await?;
        if self.conn.is_none() {
            (self.conn, self.session) = (Some(self.connect().await?), None);
        }
        self.busy = true;
        if let Some(conn) = self.conn.as_mut().filter(|_| self.session != Some(max_rows)) {
            conn.query_drop(session_settings(max_rows, deadline))
                .await
                .map_err(|error| self.failed(error))?;
            self.session = Some(max_rows);
        }
        self.conn
            .as_mut()
            .ok_or_else(|| DbError::failed("the connection was lost"))
    }

    /// Tries once: many broken handshakes in a row make a server lock the machine out.
    async fn connect(&mut self) -> Result<Conn, DbError> {
        if let Some(error) = &self.unreachable {
            return Err(error.clone());
        }
        let account = self.account.insert(Account::find(&self.dir, &self.name, &self.server)?);
        let (patience, address) = (self.server.connect_timeout, account.address());
        let failed = |cause: String| DbError::failed(format!("cannot connect to {} at {address}: {cause}", self.name));
        self.unreachable = Some(failed("no answer".into()));
        let connected = match tokio::time::timeout(patience, Conn::new(account.options(&self.dir, &self.server))).await
        {
            Ok(result) => result.map_err(|error| failed(account.without_password(cause(&error)))),
            Err(_) => Err(failed(format!(
                "no answer within {}",
                humantime::format_duration(patience)
            ))),
        };
        self.unreachable = connected.as_ref().err().cloned();
        connected
    }

    fn failed(&mut self, error: Error) -> DbError {
        self.busy = false;
        if error.is_fatal() {
            self.conn = None;
        }
        let text = cause(&error);
        match &error {
            Error::Server(server) if TIMEOUT_CODES.contains(&server.code) => DbError::TimedOut,
            Error::Driver(DriverError::PacketTooLarge) => DbError::too_large(),
            Error::Io(_) if text.contains("larger than max_allowed_packet") || text == "packet too large" => {
                DbError::too_large()
            }
            Error::Io(_) => DbError::failed(format!("the connection to {} was lost: {text}", self.name)),
            _ => DbError::failed(
                self.account
                    .iter()
                    .fold(text, |text, account| account.without_password(text)),
            ),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.abandon();
    }
}

/// One statement for both servers, each of which skips the other's comment.
fn session_settings(max_rows: Option<u32>, deadline: Instant) -> String {
    // Just past our own limit, so that the server gives up even if this process is killed.
    let millis = deadline.saturating_duration_since(Instant::now()).as_millis() + 100;
    let (seconds, whole_seconds) = (millis as f64 / 1000.0, millis.div_ceil(1000));
    let read_only = u8::from(max_rows.is_some());
    let limit = max_rows.map_or("DEFAULT".into(), |rows| (rows + 1).to_string());
    format!(
        "SET SESSION autocommit=1, sql_select_limit={limit}, lock_wait_timeout={whole_seconds}, \
         innodb_lock_wait_timeout={whole_seconds} /*M! , tx_read_only={read_only}, max_statement_time={seconds} */ \
         /*!50708 , transaction_read_only={read_only}, max_execution_time={millis} */"
    )
}

fn cause(error: &Error) -> String {
    match error {
        Error::Server(server) => format!("{} (error {})", server.message, server.code),
        error => {
            let chain = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            chain.last().unwrap_or(error).to_string()
        }
    }
}

fn params(values: &[Value]) -> Params {
    let param = |value: &Value| match value {
        Value::Null => mysql_async::Value::NULL,
        Value::Integer(n) => n.into(),
        Value::Real(x) => x.into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes.into(),
    };
    values.iter().map(param).collect::<Vec<_>>().into()
}

fn value((value, column): (mysql_async::Value, &Column)) -> Value {
    use ColumnType::{MYSQL_TYPE_DATE, MYSQL_TYPE_JSON, MYSQL_TYPE_NEWDECIMAL};
    use mysql_async::Value::{Bytes, Date, Double, Float, Int, NULL, Time, UInt};
    let fraction = |micros| {
        if micros == 0 {
            String::new()
        } else {
            format!(".{micros:06}")
        }
    };
    let textual = matches!(column.column_type(), MYSQL_TYPE_NEWDECIMAL | MYSQL_TYPE_JSON);
    match value {
        NULL => Value::Null,
        Int(n) => Value::Integer(n),
        UInt(n) => n.try_into().map_or_else(|_| Value::Text(n.to_string()), Value::Integer),
        // By way of text, or 0.1 would come out as 0.10000000149.
        Float(x) => Value::Real(x.to_string().parse().unwrap_or(x.into())),
        Double(x) => Value::Real(x),
        Bytes(bytes) if column.character_set() == BINARY_CHARSET && !textual => Value::Blob(bytes),
        Bytes(bytes) => Value::Text(String::from_utf8_lossy(&bytes).into()),
        Date(y, m, d, ..) if column.column_type() == MYSQL_TYPE_DATE => Value::Text(format!("{y:04}-{m:02}-{d:02}")),
        Date(y, m, d, h, min, s, micros) => Value::Text(format!(
            "{y:04}-{m:02}-{d:02} {h:02}:{min:02}:{s:02}{}",
            fraction(micros)
        )),
        Time(negative, days, h, min, s, micros) => {
            let (sign, hours) = (if negative { "-" } else { "" }, u64::from(days) * 24 + u64::from(h));
            Value::Text(format!("{sign}{hours:02}:{min:02}:{s:02}{}", fraction(micros)))
        }
    }
}
