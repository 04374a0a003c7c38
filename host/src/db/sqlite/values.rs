//! Our values and SQLite's.

use rusqlite::Row;
use rusqlite::types::{Value as SqliteValue, ValueRef};

use crate::db::Value;

pub fn to_sqlite(value: &Value) -> SqliteValue {
    match value.clone() {
        Value::Null => SqliteValue::Null,
        Value::Integer(integer) => integer.into(),
        Value::Real(real) => real.into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => bytes.into(),
    }
}

pub fn from_sqlite(row: &Row<'_>, width: usize) -> rusqlite::Result<Vec<Value>> {
    (0..width).map(|column| row.get_ref(column).map(cell)).collect()
}

fn cell(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        // JSON, and so a recording, has no infinity.
        ValueRef::Real(real) => Value::Real(real.clamp(f64::MIN, f64::MAX)),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    }
}
