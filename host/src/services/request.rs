//! What a guest can ask the host, and the answers. Recordings store these, so their serialised form is a format.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Repository;
use crate::config::Folder;
use crate::db::{Rows, Value};
use crate::model::Status;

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
    Locate(Folder),
    Resolve(String),
    Exists(String),
    Read(String),
    Git(String),
    State {
        scope: Scope,
        key: String,
        change: Change,
    },
}

impl Request {
    /// The database, SQL and parameters of a request that has them.
    pub fn statement(&self) -> Option<(Option<&str>, &str, &[Value])> {
        match self {
            Self::Query {
                database, sql, params, ..
            }
            | Self::Execute { database, sql, params } => Some((database.as_deref(), sql, params)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Session,
    Project,
}

/// Each second number is a time to live, in milliseconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Get,
    Set(String, Option<u64>),
    Add(i64, Option<u64>),
    Remove,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Rows(Rows),
    Affected(u64),
    Text(Option<String>),
    Exists(bool),
    Bytes(#[serde(with = "hex")] Vec<u8>),
    Repository(Option<Repository>),
    Sum(i64),
    Done,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
pub enum Refused {
    /// By the validator or the grants. Nothing was run.
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Error(String),
    #[error("timed out")]
    TimedOut,
    #[error("the recording lacks this lookup")]
    Unrecorded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub request: Request,
    pub answer: Result<Response, Refused>,
}

impl Refused {
    /// How the audit log counts an answer.
    pub fn status(answer: &Result<Response, Self>) -> Status {
        match answer {
            Ok(_) => Status::Success,
            Err(Self::Denied(_)) => Status::Denied,
            Err(_) => Status::Error,
        }
    }
}

fn list(values: &[Value]) -> serde_json::Value {
    values.iter().map(Value::to_json).collect()
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.statement() {
            Some((database, sql, params)) => write!(f, "{}: {sql} {}", database.unwrap_or("db"), list(params)),
            None => write!(f, "{}", serde_json::json!(self)),
        }
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rows(found) => {
                let rows: serde_json::Value = found.rows.iter().map(|row| list(row)).collect();
                write!(f, "{} row(s) of {}: {rows}", found.rows.len(), found.columns.join(", "))
            }
            Self::Bytes(bytes) => write!(f, "{} bytes", bytes.len()),
            other => write!(f, "{}", serde_json::json!(other)),
        }
    }
}
