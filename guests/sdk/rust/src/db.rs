//! SQL on the databases that the operator granted, with `?` placeholders.
//!
//! ```no_run
//! # fn count() -> wasmhook_sdk::Result<i64> {
//! wasmhook_sdk::db::sql("SELECT COUNT(*) FROM task_results WHERE task_id = ?").bind(425).value()
//! # }
//! ```

use std::rc::Rc;

use crate::error::answer;
use crate::host::db;
use crate::{Error, Result};

/// A parameter or a result. Decimals, dates and integers beyond `i64` travel as exact text.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// SQL NULL.
    Null,
    /// A whole number.
    Integer(i64),
    /// A floating-point number.
    Real(f64),
    /// Text.
    Text(String),
    /// Bytes.
    Blob(Vec<u8>),
}

/// A type that can be a parameter.
pub trait ToValue {
    /// Fails for an integer that does not fit `i64`.
    fn to_value(self) -> Option<Value>;
}

/// A type that a result can be read as.
pub trait FromValue: Sized {
    /// Fails for a value of another kind, or an integer that does not fit.
    fn from_value(value: &Value) -> Option<Self>;
}

macro_rules! convert {
    ($($type:ty: $to:expr, $($pattern:pat => $from:expr),+;)+) => {$(
        impl ToValue for $type {
            fn to_value(self) -> Option<Value> {
                $to(self)
            }
        }

        impl FromValue for $type {
            #[allow(unreachable_patterns)]
            fn from_value(value: &Value) -> Option<Self> {
                match value {
                    $($pattern => $from,)+
                    _ => None,
                }
            }
        }
    )+};
}

macro_rules! integers {
    ($($type:ty),+) => {
        // Text too, since MySQL's SUM is a decimal.
        convert!($($type: |n| i64::try_from(n).ok().map(Value::Integer),
            Value::Integer(n) => Self::try_from(*n).ok(), Value::Text(text) => text.parse().ok();)+);
    };
}

integers!(i32, i64, u32, u64, usize);
convert! {
    Value: Some, value => Some(value.clone());
    bool: |b: bool| Some(Value::Integer(b.into())), Value::Integer(n) => Some(*n != 0);
    String: |text| Some(Value::Text(text)), Value::Text(text) => Some(text.clone());
    Vec<u8>: |bytes| Some(Value::Blob(bytes)), Value::Blob(bytes) => Some(bytes.clone());
    f64: |x| Some(Value::Real(x)),
        Value::Real(x) => Some(*x), Value::Integer(n) => Some(*n as f64), Value::Text(text) => text.parse().ok();
}

impl ToValue for &str {
    fn to_value(self) -> Option<Value> {
        Some(Value::Text(self.into()))
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(self) -> Option<Value> {
        self.map_or(Some(Value::Null), T::to_value)
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}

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
        self.params = self.params.zip(param.to_value()).map(|(mut params, value)| {
            params.push(match value {
                Value::Null => db::Value::Null,
                Value::Integer(n) => db::Value::Integer(n),
                Value::Real(x) => db::Value::Real(x),
                Value::Text(text) => db::Value::Text(text),
                Value::Blob(bytes) => db::Value::Blob(bytes),
            });
            params
        });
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
        let Self {
            text: query,
            params,
            database,
            max_rows,
        } = self;
        let request = db::QueryRequest {
            query,
            params: fitting(params)?,
            database,
            max_rows,
        };
        let response = answer(db::query(&request))?;
        let columns: Rc<[String]> = response.columns.into();
        let native = |value| match value {
            db::Value::Null => Value::Null,
            db::Value::Integer(n) => Value::Integer(n),
            db::Value::Real(x) => Value::Real(x),
            db::Value::Text(text) => Value::Text(text),
            db::Value::Blob(bytes) => Value::Blob(bytes),
        };
        let row = |values: Vec<_>| Row {
            columns: columns.clone(),
            values: values.into_iter().map(native).collect(),
        };
        Ok(Rows {
            rows: response.rows.into_iter().map(row).collect(),
            truncated: response.truncated,
        })
    }

    /// Runs a SELECT and gives the first column of its first row. No row reads as NULL.
    #[track_caller]
    pub fn value<T: FromValue>(self) -> Result<T> {
        let found = self.query()?;
        read(
            found
                .rows
                .first()
                .and_then(|row| row.values.first())
                .unwrap_or(&Value::Null),
        )
    }

    /// Runs a statement that the grant lists word for word, and gives the number of rows affected.
    #[track_caller]
    pub fn execute(self) -> Result<u64> {
        let Self {
            text: statement,
            params,
            database,
            ..
        } = self;
        let request = db::ExecuteRequest {
            statement,
            params: fitting(params)?,
            database,
        };
        Ok(answer(db::execute(&request))?.affected_rows)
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
fn fitting(params: Option<Vec<db::Value>>) -> Result<Vec<db::Value>> {
    params.ok_or(Error::new("an integer parameter does not fit in 64 signed bits"))
}

#[track_caller]
fn read<T: FromValue>(value: &Value) -> Result<T> {
    match T::from_value(value) {
        Some(read) => Ok(read),
        None => Err(Error::new(format!(
            "{value:?} does not fit {}",
            std::any::type_name::<T>()
        ))),
    }
}
