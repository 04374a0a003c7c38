//! The `db` service: SQL on the databases that the operator granted. Credentials stay in the host.

mod authorize;
mod binding;
mod connections;
mod grant;
mod request;

use std::time::Duration;

use wasmtime::component::{HasSelf, Linker};

pub use grant::{DbGrant, DbGrants, TableNeed};
pub use request::{Request, Response};

use super::{Backend, Cap, Context, Effect, Refused, Service, Services};
use crate::db::{Database, DbError, Reading, Statement};
use crate::model::{Note, Status};
use crate::util::clock::fractional_ms;
use crate::util::text::cut_chars;
use connections::{Connections, Opened};

#[derive(Default)]
pub struct Db {
    connections: Connections,
}

impl Service for Db {
    type Grant = DbGrants;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap {
        limit: 64,
        what: "statements",
    };
    const WAITS_FOR: &str = "a database";
    const HAS_FIXTURES: bool = true;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::db::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(request: &Request) -> Effect<Response> {
        match request {
            Request::Query { .. } => Effect::None,
            Request::Execute { .. } => Effect::Outside {
                stand_in: Response::Affected(0),
            },
        }
    }

    fn secret_variables(context: &Context) -> Vec<String> {
        let granted = context.grants.db.by_database.keys();
        let databases = granted.filter_map(|name| context.database(name));
        databases.flat_map(Database::secret_variables).collect()
    }

    fn complete(request: &mut Request, grants: &DbGrants) {
        if let Some((name, _)) = grants.find(request.database()) {
            request.set_database(name);
        }
    }

    fn authorize(request: &Request, grants: &DbGrants, context: &Context) -> Result<(), Refused> {
        authorize::check(request, grants, context)
    }

    fn may_borrow(request: &Request, _grants: &DbGrants, _context: &Context) -> bool {
        matches!(request, Request::Query { .. })
    }

    async fn answer(&mut self, request: &Request, grants: &DbGrants, context: &Context) -> Result<Response, Refused> {
        let (name, grant) = authorize::find_grant(request, grants, context)?;
        let Opened { source, connection } = self.connections.get(name, context)?;
        let statement = Statement {
            sql: request.sql(),
            params: request.params(),
            deadline: context.deadline.get(),
        };
        Ok(match request {
            Request::Query { sql, max_rows, .. } => {
                let reading = Reading {
                    tables: &grant.read,
                    names: &authorize::validate(sql, source, grant)?,
                    max_rows: *max_rows,
                };
                Response::Rows(connection.query(statement, reading).await?)
            }
            Request::Execute { .. } => Response::Affected(connection.execute(statement).await?),
        })
    }

    fn note(
        request: &Request,
        _grants: &DbGrants,
        answer: Result<&Response, &Refused>,
        duration: Duration,
    ) -> Option<Note> {
        let refused = answer.err();
        Some(Note::Db {
            database: cut_chars(request.database().unwrap_or_default(), 100).into(),
            request: cut_chars(request.sql(), 2000).into(),
            status: refused.map_or(Status::Success, Refused::status),
            duration_ms: fractional_ms(duration),
            error: refused.map(Refused::to_string),
        })
    }

    async fn finish(&mut self, context: &Context, notes: &[Note]) -> Vec<String> {
        self.connections.cancel_all(context.deadline.get()).await;
        let mut faults = Vec::new();
        if matches!(context.environment.backend, Backend::Live) {
            faults = self.connections.fill_log_tables(notes, context).await;
        }
        self.connections.close_all(context.deadline.get()).await;
        faults
    }

    fn describe_request(request: &Request) -> String {
        request.to_string()
    }

    fn describe_response(response: &Response) -> String {
        response.to_string()
    }
}

impl From<DbError> for Refused {
    fn from(error: DbError) -> Self {
        match error {
            DbError::TimedOut => Self::TimedOut,
            DbError::Rejected(rejection) => authorize::NotAllowed::from(rejection).into(),
            other => Self::error(other),
        }
    }
}
