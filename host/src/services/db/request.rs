//! Statements and their results.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::db::{Rows, Value};

/// `database` may be left out by a policy that is granted only one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Request {
    Query {
        database: Option<String>,
        sql: String,
        params: Vec<Value>,
        max_rows: u32,
    },
    Execute {
        database: Option<String>,
        sql: String,
        params: Vec<Value>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Rows(Rows),
    /// How many rows a statement changed.
    Affected(u64),
}

impl Request {
    pub fn database(&self) -> Option<&str> {
        let (Self::Query { database, .. } | Self::Execute { database, .. }) = self;
        database.as_deref()
    }

    pub fn set_database(&mut self, name: &str) {
        let (Self::Query { database, .. } | Self::Execute { database, .. }) = self;
        *database = Some(name.into());
    }

    pub fn sql(&self) -> &str {
        let (Self::Query { sql, .. } | Self::Execute { sql, .. }) = self;
        sql
    }

    pub fn params(&self) -> &[Value] {
        let (Self::Query { params, .. } | Self::Execute { params, .. }) = self;
        params
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} {}",
            self.database().unwrap_or("db"),
            self.sql(),
            json_list(self.params())
        )
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(found) => {
                let rows: serde_json::Value = found.rows.iter().map(|row| json_list(row)).collect();
                write!(f, "{} row(s) of {}: {rows}", found.rows.len(), found.columns.join(", "))
            }
            Self::Affected(_) => write!(f, "{}", serde_json::json!(self)),
        }
    }
}

fn json_list(values: &[Value]) -> serde_json::Value {
    values.iter().map(Value::to_json).collect()
}
