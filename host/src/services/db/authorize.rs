//! Whether a policy's grants cover a statement.

use super::grant::DbGrant;
use super::{DbGrants, Request};
use crate::db::validate::{Names, Rejection};
use crate::db::{DataSource, MAX_ROWS, Value};
use crate::services::{Backend, Context, Refused};
use crate::util::text::cut_chars;

#[derive(Debug, thiserror::Error)]
pub enum NotAllowed {
    #[error("{policy} has no grant on the database {database}")]
    Ungranted { policy: String, database: String },
    #[error("{0} has no grant on any database")]
    NoGrant(String),
    #[error("{0} is granted several databases, so the request must name one")]
    Ambiguous(String),
    #[error("no database {0} is defined or trusted")]
    Undefined(String),
    #[error("a parameter is not a finite number")]
    NotFinite,
    #[error("max-rows is at most {MAX_ROWS}")]
    TooManyRows,
    #[error("the statement is not listed, word for word, under `execute` in [grants.db.{0}]")]
    NotListed(String),
    #[error(transparent)]
    Rejected(#[from] Rejection),
}

impl From<NotAllowed> for Refused {
    fn from(cause: NotAllowed) -> Self {
        Self::Denied(cut_chars(&cause.to_string(), 200).into())
    }
}

pub fn check(request: &Request, grants: &DbGrants, context: &Context) -> Result<(), Refused> {
    let (name, grant) = find_grant(request, grants, context)?;
    if request
        .params()
        .iter()
        .any(|param| matches!(param, Value::Real(real) if !real.is_finite()))
    {
        return Err(NotAllowed::NotFinite.into());
    }
    match request {
        Request::Query { max_rows, .. } if *max_rows > MAX_ROWS => Err(NotAllowed::TooManyRows.into()),
        Request::Query { sql, .. } => validate(sql, &find_source(name, context)?, grant).map(drop),
        Request::Execute { sql, .. } if grant.execute.contains(sql) => Ok(()),
        Request::Execute { .. } => Err(NotAllowed::NotListed(name.into()).into()),
    }
}

pub fn validate(sql: &str, source: &DataSource, grant: &DbGrant) -> Result<Names, Refused> {
    Ok(source.check_select(sql, &grant.read).map_err(NotAllowed::from)?)
}

/// The name of the request's database, and the policy's grant on it.
pub fn find_grant<'a>(
    request: &Request,
    grants: &'a DbGrants,
    context: &Context,
) -> Result<(&'a str, &'a DbGrant), NotAllowed> {
    grants.find(request.database()).ok_or_else(|| {
        let policy = context.policy.clone();
        match request.database() {
            Some(database) => NotAllowed::Ungranted {
                policy,
                database: database.into(),
            },
            None if grants.by_database.is_empty() => NotAllowed::NoGrant(policy),
            None => NotAllowed::Ambiguous(policy),
        }
    })
}

pub fn find_source(name: &str, context: &Context) -> Result<DataSource, Refused> {
    let environment = &context.environment;
    let Some(database) = context.database(name) else {
        return Err(NotAllowed::Undefined(name.into()).into());
    };
    // A test must come out the same on every machine. A replay needs the variable only to learn the dialect.
    let is_resolved = match environment.backend {
        Backend::Live | Backend::DryRun => true,
        Backend::Replay(_) => database.driver.is_none(),
        Backend::Test(_) => false,
    };
    if is_resolved {
        Ok(DataSource::resolve(name, database, &environment.dir)?)
    } else {
        Ok(DataSource::unresolved(name, database, &environment.dir))
    }
}
