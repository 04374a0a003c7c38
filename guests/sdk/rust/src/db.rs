//! SQL on the databases that the operator granted, with `?` placeholders.
//!
//! ```no_run
//! # fn count() -> wasmhook_sdk::Result<i64> {
//! wasmhook_sdk::db::sql("SELECT COUNT(*) FROM task_results WHERE task_id = ?").bind(425).value()
//! # }
//! ```

mod value;

use std::rc::Rc;

use crate::error::from_host;
use crate::host::db;
use crate::{Error, Result};

pub use value::{FromValue, ToValue, Value};

/// Starts a statement.
pub fn sql(text: &str) -> Statement {
    Statement {
        text: text.into(),
        params: Some(Vec::new()),
        database: None,
        max_rows: None,
    }
}

/// A statement with its parameters. A failure is always an error, never an empty result.
#[must_use]
pub struct Statement {
    text: String,
    /// `None` once a parameter did not fit.
    params: Option<Vec<db::Value>>,
    database: Option<String>,
    max_rows: Option<u32>,
}

impl Statement {
    /// Gives the next `?` its value.
    pub fn bind(mut self, param: impl ToValue) -> Self {
        match (&mut self.params, param.to_value()) {
            (Some(params), Some(value)) => params.push(value.into_host()),
            _ => self.params = None,
        }
        self
    }

    /// Names the database, for a policy that is granted several.
    pub fn database(mut self, name: &str) -> Self {
        self.database = Some(name.into());
        self
    }

    /// Reads up to this many rows, not 100. The most is 10,000.
    pub fn max_rows(mut self, rows: u32) -> Self {
        self.max_rows = Some(rows);
        self
    }

    /// Runs a SELECT.
    #[track_caller]
    pub fn query(self) -> Result<Rows> {
        let request = db::QueryRequest {
            query: self.text,
            params: checked(self.params)?,
            database: self.database,
            max_rows: self.max_rows,
        };
        let response = from_host(db::query(&request))?;
        let columns: Rc<[String]> = response.columns.into();
        let mut rows = Vec::with_capacity(response.rows.len());
        for values in response.rows {
            rows.push(Row {
                columns: Rc::clone(&columns),
                values: values.into_iter().map(Value::from_host).collect(),
            });
        }
        Ok(Rows {
            rows,
            truncated: response.truncated,
        })
    }

    /// Runs a SELECT and gives the first column of its first row. No row reads as NULL.
    #[track_caller]
    pub fn value<T: FromValue>(self) -> Result<T> {
        let found = self.query()?;
        let first = found.rows.first().and_then(|row| row.values.first());
        read(first.unwrap_or(&Value::Null))
    }

    /// Runs a statement that the grant lists word for word, and gives the number of rows affected.
    #[track_caller]
    pub fn execute(self) -> Result<u64> {
        let request = db::ExecuteRequest {
            statement: self.text,
            params: checked(self.params)?,
            database: self.database,
        };
        Ok(from_host(db::execute(&request))?.affected_rows)
    }
}

/// What a SELECT found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rows {
    /// The rows, in order.
    pub rows: Vec<Row>,
    /// More rows matched than were read.
    pub truncated: bool,
}

/// One row of a result.
#[derive(Clone, Debug)]
pub struct Row {
    columns: Rc<[String]>,
    values: Vec<Value>,
}

impl Row {
    /// The value in the named column.
    #[track_caller]
    pub fn get<T: FromValue>(&self, column: &str) -> Result<T> {
        match self.iter().find(|(name, _)| *name == column) {
            Some((_, value)) => read(value),
            None => Err(Error::new(format!("the result has no column `{column}`"))),
        }
    }

    /// Each column's name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.columns.iter().map(String::as_str).zip(&self.values)
    }
}

#[track_caller]
fn checked(params: Option<Vec<db::Value>>) -> Result<Vec<db::Value>> {
    params.ok_or(Error::new("an integer parameter does not fit in 64 signed bits"))
}

#[track_caller]
fn read<T: FromValue>(value: &Value) -> Result<T> {
    match T::from_value(value) {
        Some(read) => Ok(read),
        None => {
            let wanted = std::any::type_name::<T>();
            Err(Error::new(format!("{value:?} does not fit {wanted}")))
        }
    }
}
