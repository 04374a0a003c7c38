//! The WIT interface `db`.

use std::time::Instant;

use super::{Db, Request, Response};
use crate::db::Value;
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::util::clock::fractional_ms;
use crate::wit::db as wit;

const DEFAULT_MAX_ROWS: u32 = 100;

impl wit::Host for Services {
    async fn query(&mut self, request: wit::QueryRequest) -> GuestResult<wit::QueryResponse> {
        let started = Instant::now();
        let request = Request::Query {
            database: request.database,
            sql: request.query,
            params: from_guest(request.params),
            max_rows: request.max_rows.unwrap_or(DEFAULT_MAX_ROWS),
        };
        let pick = |response| match response {
            Response::Rows(found) => Some(wit::QueryResponse {
                columns: found.columns,
                rows: found.rows.into_iter().map(to_guest).collect(),
                truncated: found.truncated,
                execution_ms: fractional_ms(started.elapsed()),
            }),
            Response::Affected(_) => None,
        };
        self.call_for_guest::<Db, _>(request, pick).await
    }

    async fn execute(&mut self, request: wit::ExecuteRequest) -> GuestResult<wit::ExecuteResponse> {
        let started = Instant::now();
        let request = Request::Execute {
            database: request.database,
            sql: request.statement,
            params: from_guest(request.params),
        };
        let pick = |response| match response {
            Response::Affected(affected_rows) => Some(wit::ExecuteResponse {
                affected_rows,
                execution_ms: fractional_ms(started.elapsed()),
            }),
            Response::Rows(_) => None,
        };
        self.call_for_guest::<Db, _>(request, pick).await
    }
}

fn from_guest(values: Vec<wit::Value>) -> Vec<Value> {
    let convert = |value| match value {
        wit::Value::Null => Value::Null,
        wit::Value::Integer(integer) => Value::Integer(integer),
        wit::Value::Real(real) => Value::Real(real),
        wit::Value::Text(text) => Value::Text(text),
        wit::Value::Blob(bytes) => Value::Blob(bytes),
    };
    values.into_iter().map(convert).collect()
}

fn to_guest(values: Vec<Value>) -> Vec<wit::Value> {
    let convert = |value| match value {
        Value::Null => wit::Value::Null,
        Value::Integer(integer) => wit::Value::Integer(integer),
        Value::Real(real) => wit::Value::Real(real),
        Value::Text(text) => wit::Value::Text(text),
        Value::Blob(bytes) => wit::Value::Blob(bytes),
    };
    values.into_iter().map(convert).collect()
}
