//! The `db` service.

use std::collections::btree_map::Entry;
use std::time::Instant;

use super::{Backend, Refused, Request, Response, Services};
use crate::config::{DbGrant, Source};
use crate::db::{self, DbError, Flavor, Link, Logged, Statement, Value};
use crate::model::{Note, Status};
use crate::util::clock::fractional_ms;
use crate::util::text::cut_chars;

impl Services {
    /// Checks, runs and notes one statement.
    pub(super) async fn statement(&mut self, mut request: Request) -> Result<Response, Refused> {
        if let Request::Query { database, .. } | Request::Execute { database, .. } = &mut request {
            *database = self
                .grants
                .database(database.as_deref())
                .map(|(name, _)| name.clone())
                .or(database.take());
        }
        let (database, sql, _) = request.statement().unwrap_or_default();
        let started = Instant::now();
        // What stays in the log if the run is cut off while it waits.
        self.notes.push(Note::Db {
            database: cut_chars(database.unwrap_or_default(), 100).into(),
            request: cut_chars(sql, 2000).into(),
            status: Status::Error,
            duration_ms: fractional_ms(self.deadline.saturating_duration_since(started)),
            error: Some(Refused::TimedOut.to_string()),
        });
        let answer = match self.check(&request) {
            Ok(()) => self.answer(request).await,
            Err(problem) => self.refuse(request, Refused::Denied(cut_chars(&problem, 200).into())),
        };
        if let Some(Note::Db {
            status,
            duration_ms,
            error,
            ..
        }) = self.notes.last_mut()
        {
            (*duration_ms, *error) = (
                fractional_ms(started.elapsed()),
                answer.as_ref().err().map(Refused::to_string),
            );
            *status = Refused::status(&answer);
        }
        answer
    }

    fn granted(&self, database: Option<&str>) -> Result<(&String, &DbGrant), String> {
        self.grants.database(database).ok_or_else(|| match database {
            Some(name) => format!("{} has no grant on the database {name}", self.policy),
            None if self.grants.db.is_empty() => format!("{} has no grant on any database", self.policy),
            None => format!(
                "{} is granted several databases, so the request must name one",
                self.policy
            ),
        })
    }

    fn check(&self, request: &Request) -> Result<(), String> {
        let (database, sql, params) = request.statement().unwrap_or_default();
        let (name, grant) = self.granted(database)?;
        if params
            .iter()
            .any(|param| matches!(param, Value::Real(x) if !x.is_finite()))
        {
            return Err("a parameter is not a finite number".into());
        }
        let on_server = self
            .world
            .databases
            .get(name)
            .is_some_and(|database| matches!(database.source, Source::Mysql(_)));
        match request {
            Request::Query { max_rows, .. } if *max_rows > db::MAX_ROWS => {
                Err(format!("max-rows is at most {}", db::MAX_ROWS))
            }
            Request::Query { .. } => {
                let flavor = if on_server { Flavor::Mysql } else { Flavor::Sqlite };
                db::check_select(sql, flavor, &grant.read).map_err(|refusal| refusal.to_string())
            }
            _ if grant.execute.iter().any(|granted| granted == sql) => Ok(()),
            _ => Err(format!(
                "the statement is not listed, word for word, under `execute` in [grants.db.{name}]"
            )),
        }
    }

    fn link(&mut self, name: &str) -> Result<&mut Link, Refused> {
        let vacant = match self.links.entry(name.into()) {
            Entry::Occupied(link) => return Ok(link.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let world = &self.world;
        let database = world
            .databases
            .get(name)
            .ok_or_else(|| Refused::Error(format!("no database {name} is defined")))?;
        let link = match (&world.backend, &database.source, &world.offline) {
            (
                Backend::Test {
                    outage: Some(outage), ..
                },
                ..,
            ) => return Err(Refused::Error(outage.clone())),
            (
                Backend::Test {
                    fixture: Some(script), ..
                },
                ..,
            ) => Link::from_sql(script),
            (_, Source::Fixture(_), _) => Link::new(&world.dir, name, database),
            (Backend::Test { .. }, ..) => {
                return Err(Refused::Error(format!("the case gives no `fixture` for {name}")));
            }
            (.., Some(reason)) => return Err(Refused::Error(reason.clone())),
            _ => Link::new(&world.dir, name, database),
        };
        Ok(vacant.insert(link))
    }

    pub(super) async fn send(&mut self, request: &Request) -> Result<Response, Refused> {
        let (database, sql, params) = request.statement().unwrap_or_default();
        let (name, grant) = self
            .granted(database)
            .map(|(name, grant)| (name.clone(), grant.clone()))
            .map_err(Refused::Denied)?;
        let statement = Statement {
            sql,
            params,
            deadline: self.deadline,
        };
        let link = self.link(&name)?;
        Ok(match request {
            Request::Query { max_rows, .. } => Response::Rows(link.query(statement, &grant, *max_rows).await?),
            _ => Response::Affected(link.execute(statement).await?),
        })
    }

    /// Ends what is still running, fills each `log_table` and says goodbye. Gives what could not be logged.
    pub async fn finish(mut self, deadline: Instant) -> Vec<String> {
        let (world, notes, policy) = (self.world.clone(), std::mem::take(&mut self.notes), self.policy.clone());
        let mut faults = Vec::new();
        for link in self.links.values_mut() {
            _ = tokio::time::timeout_at(deadline.into(), link.cancel()).await;
        }
        for (name, database) in world
            .databases
            .iter()
            .filter(|_| matches!(world.backend, Backend::Live))
        {
            let rows: Vec<Logged<'_>> = notes.iter().filter_map(|note| logged(note, name)).collect();
            if let Some(table) = database.log_table.as_ref().filter(|_| !rows.is_empty())
                && let Ok(link) = self.link(name)
            {
                let done = tokio::time::timeout_at(deadline.into(), link.log(table, &policy, &rows, deadline)).await;
                let fault = done.unwrap_or(Err(DbError::TimedOut)).err();
                faults.extend(fault.map(|error| format!("cannot write to {name}.{table}: {error}")));
            }
        }
        for link in self.links.into_values() {
            _ = tokio::time::timeout_at(deadline.into(), link.close()).await;
        }
        faults
    }
}

fn logged<'a>(note: &'a Note, name: &str) -> Option<Logged<'a>> {
    let Note::Db {
        database,
        request,
        status,
        duration_ms,
        error,
    } = note
    else {
        return None;
    };
    (database == name).then_some(Logged {
        request,
        status: *status,
        duration_ms: *duration_ms,
        error: error.as_deref(),
    })
}

impl From<DbError> for Refused {
    fn from(error: DbError) -> Self {
        match error {
            DbError::Failed(message) => Self::Error(message),
            DbError::TimedOut => Self::TimedOut,
        }
    }
}
