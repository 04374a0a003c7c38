//! `db`, `files`, `git` and `state`: what a guest asks, turned into requests to the services.

use std::time::Instant;

use wasmtime::Result;

use super::Host;
use crate::config::Folder;
use crate::db::Value;
use crate::sandbox::policy::wasmhook::policy::{db, files, git, state};
use crate::services::{Change, Refused, Request, Response, Scope};
use crate::util::clock::fractional_ms;

type Answer<T> = Result<Result<T, db::Failure>>;

/// Sends a request, and takes the response apart by the one pattern that it can have.
macro_rules! ask {
    ($host:ident, $request:expr, $response:pat => $value:expr) => {
        match $host.services.call($request).await? {
            Ok($response) => Ok(Ok($value)),
            Ok(_) => Err(wasmtime::format_err!("the recording holds an answer of the wrong kind")),
            Err(Refused::Denied(message)) => Ok(Err(db::Failure::Denied(message))),
            Err(refused) => Ok(Err(db::Failure::Error(refused.to_string()))),
        }
    };
}

macro_rules! convert_values {
    ($($from:ty => $to:ty),+) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                type Source = $from;
                match value {
                    Source::Null => Self::Null,
                    Source::Integer(n) => Self::Integer(n),
                    Source::Real(x) => Self::Real(x),
                    Source::Text(text) => Self::Text(text),
                    Source::Blob(bytes) => Self::Blob(bytes),
                }
            }
        }
    )+};
}

convert_values!(db::Value => Value, Value => db::Value);

fn convert<A, B: From<A>>(values: Vec<A>) -> Vec<B> {
    values.into_iter().map(B::from).collect()
}

impl db::Host for Host {
    async fn query(&mut self, request: db::QueryRequest) -> Answer<db::QueryResponse> {
        let db::QueryRequest {
            query: sql,
            params,
            database,
            max_rows,
        } = request;
        let started = Instant::now();
        let request = Request::Query {
            database,
            sql,
            params: convert(params),
            max_rows: max_rows.unwrap_or(100),
        };
        ask!(self, request, Response::Rows(found) => db::QueryResponse {
            columns: found.columns,
            rows: found.rows.into_iter().map(convert).collect(),
            truncated: found.truncated,
            execution_ms: fractional_ms(started.elapsed()),
        })
    }

    async fn execute(&mut self, request: db::ExecuteRequest) -> Answer<db::ExecuteResponse> {
        let db::ExecuteRequest {
            statement: sql,
            params,
            database,
        } = request;
        let started = Instant::now();
        ask!(self, Request::Execute { database, sql, params: convert(params) }, Response::Affected(affected_rows) => {
            db::ExecuteResponse { affected_rows, execution_ms: fractional_ms(started.elapsed()) }
        })
    }
}

impl files::Host for Host {
    async fn locate(&mut self, folder: files::Folder) -> Answer<Option<String>> {
        let folder = match folder {
            files::Folder::Home => Folder::Home,
            files::Folder::Temp => Folder::Temp,
            files::Folder::Project => Folder::Project,
            files::Folder::Policy => Folder::Policy,
            files::Folder::Cache => Folder::Cache,
            files::Folder::State => Folder::State,
        };
        ask!(self, Request::Locate(folder), Response::Text(path) => path)
    }

    async fn resolve(&mut self, path: String) -> Answer<String> {
        ask!(self, Request::Resolve(path), Response::Text(Some(path)) => path)
    }

    async fn exists(&mut self, path: String) -> Answer<bool> {
        ask!(self, Request::Exists(path), Response::Exists(exists) => exists)
    }

    async fn read(&mut self, path: String) -> Answer<Vec<u8>> {
        ask!(self, Request::Read(path), Response::Bytes(bytes) => bytes)
    }
}

impl git::Host for Host {
    async fn find(&mut self, folder: String) -> Answer<Option<git::Repository>> {
        ask!(self, Request::Git(folder), Response::Repository(found) => {
            found.map(|found| git::Repository { root: found.root, branch: found.branch })
        })
    }
}

fn on_key(scope: state::Scope, key: String, change: Change) -> Request {
    Request::State {
        scope: if scope == state::Scope::Session {
            Scope::Session
        } else {
            Scope::Project
        },
        key,
        change,
    }
}

impl state::Host for Host {
    async fn get(&mut self, scope: state::Scope, key: String) -> Answer<Option<String>> {
        ask!(self, on_key(scope, key, Change::Get), Response::Text(value) => value)
    }

    async fn set(&mut self, scope: state::Scope, key: String, value: String, ttl: Option<u64>) -> Answer<()> {
        ask!(self, on_key(scope, key, Change::Set(value, ttl)), Response::Done => ())
    }

    async fn add(&mut self, scope: state::Scope, key: String, amount: i64, ttl: Option<u64>) -> Answer<i64> {
        ask!(self, on_key(scope, key, Change::Add(amount, ttl)), Response::Sum(sum) => sum)
    }

    async fn remove(&mut self, scope: state::Scope, key: String) -> Answer<()> {
        ask!(self, on_key(scope, key, Change::Remove), Response::Done => ())
    }
}
