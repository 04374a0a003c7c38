//! A database's `log_table`, which gets a row for each statement that a policy sent there.

use std::time::Instant;

use super::validate::Dialect;
use super::{Connection, DbError, Statement, Value, by_deadline};
use crate::model::Status;
use crate::util::text::cut_chars;

pub struct LogRow<'a> {
    pub policy: &'a str,
    pub request: &'a str,
    pub status: Status,
    pub duration_ms: f64,
    pub error: Option<&'a str>,
}

impl LogRow<'_> {
    /// Each text is cut to the width of its column.
    fn values(&self) -> [Value; 5] {
        let text = |text: &str, width| Value::Text(cut_chars(text, width).into());
        [
            text(&format!("wasmhook/{}", self.policy), 50),
            text(self.request, 500),
            text(self.status.into_str(), 10),
            Value::Integer(self.duration_ms as i64),
            self.error.map_or(Value::Null, |error| text(error, 200)),
        ]
    }
}

pub async fn insert(
    connection: &mut dyn Connection,
    dialect: &Dialect,
    table: &str,
    rows: &[LogRow<'_>],
    deadline: Instant,
) -> Result<(), DbError> {
    let table = dialect.quote(table);
    let placeholders = vec!["(?, ?, ?, ?, ?)"; rows.len()].join(", ");
    let sql =
        format!("INSERT INTO {table} (client_name, request, status, duration_ms, error_message) VALUES {placeholders}");
    let params: Vec<Value> = rows.iter().flat_map(LogRow::values).collect();
    let insert = connection.execute(Statement {
        sql: &sql,
        params: &params,
        deadline,
    });
    by_deadline(deadline, insert).await?;
    Ok(())
}
