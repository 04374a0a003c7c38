//! `wasmhook db`: one statement under a policy's grants.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::{CommandError, audit_trail, find_draft};
use crate::catalog::Catalog;
use crate::db::{Rows, Value};
use crate::model::Status;
use crate::pipeline::{Timetable, environment};
use crate::project::Consent;
use crate::services::db::{Db, Request, Response};
use crate::services::{Backend, Context, Deadline, GrantName, Refused, Services};
use crate::util::clock::fractional_ms;

#[derive(Serialize)]
pub struct DbReport {
    pub status: Status,
    #[serde(flatten)]
    result: StatementResult,
    error: Option<String>,
    execution_ms: f64,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// A statement that fails has the same fields, with nothing in them.
#[derive(Serialize)]
#[serde(untagged)]
enum StatementResult {
    Query {
        data: Vec<Map<String, Json>>,
        row_count: usize,
    },
    Execute {
        affected_rows: u64,
    },
}

/// Every error goes into the report, even one from opening the directory, so that the output is always JSON.
pub async fn run(
    catalog: Result<Catalog, CommandError>,
    offline_reason: Option<String>,
    policy: &str,
    request: &Request,
) -> DbReport {
    let started = Instant::now();
    let mut warnings = Vec::new();
    let sent = match catalog {
        Ok(catalog) => send(&catalog, offline_reason, policy, request.clone(), &mut warnings).await,
        Err(error) => Err(error),
    };
    let answer = sent.unwrap_or_else(|error| Err(Refused::error(error)));
    DbReport::new(request, answer, started.elapsed(), warnings)
}

async fn send(
    catalog: &Catalog,
    offline_reason: Option<String>,
    policy: &str,
    request: Request,
    warnings: &mut Vec<String>,
) -> Result<Result<Response, Refused>, CommandError> {
    let draft = find_draft(catalog, policy)?;
    if let Some(mistake) = catalog.config_stale.clone().or(draft.mistake) {
        return Err(mistake.into());
    }
    let timetable = Timetable::from_now(catalog.host_config.deadline);
    let deadline = timetable
        .end_of_policies()
        .min(Instant::now() + draft.config.limits.timeout);
    // A source's databases and grants need trust here as in a call.
    let consent = Consent::to_named(catalog);
    let mut environment = environment(catalog, Backend::Live);
    environment.offline_reason = offline_reason;
    environment.databases.retain(|name, _| consent.covers_database(name));
    let withheld = consent.withheld_grants(&draft.name, &draft.config.grants);
    if withheld.contains(&GrantName::Db) {
        warnings.push(format!("some of the grants of {} await `wasmhook trust`", draft.name));
    }
    let context = Context {
        environment: Arc::new(environment),
        policy: draft.name.clone(),
        is_observing: false,
        grants: consent.narrow(&draft.name, &draft.config.grants),
        deadline: Deadline::at(deadline),
        ..Context::empty()
    };
    let mut services = Services::new(context);
    let answered = tokio::time::timeout_at(deadline.into(), services.call::<Db>(request)).await;
    warnings.extend(audit_trail::write(catalog, &draft.name, &services.notes));
    warnings.extend(services.finish(timetable.end_of_cleanup()).await);
    match answered {
        Ok(answer) => Ok(answer?),
        Err(_) => Ok(Err(Refused::TimedOut)),
    }
}

impl DbReport {
    fn new(
        request: &Request,
        answer: Result<Response, Refused>,
        duration: Duration,
        mut warnings: Vec<String>,
    ) -> Self {
        let result = match (&answer, request) {
            (Ok(Response::Rows(found)), _) => {
                if found.truncated {
                    warnings.push("more rows matched than --max-rows".into());
                }
                StatementResult::Query {
                    data: as_objects(found),
                    row_count: found.rows.len(),
                }
            }
            (Ok(Response::Affected(rows)), _) => StatementResult::Execute { affected_rows: *rows },
            (Err(_), Request::Query { .. }) => StatementResult::Query {
                data: Vec::new(),
                row_count: 0,
            },
            (Err(_), Request::Execute { .. }) => StatementResult::Execute { affected_rows: 0 },
        };
        let refused = answer.err();
        Self {
            status: refused.as_ref().map_or(Status::Success, Refused::status),
            result,
            error: refused.as_ref().map(Refused::to_string),
            execution_ms: fractional_ms(duration),
            warnings,
        }
    }
}

fn as_objects(found: &Rows) -> Vec<Map<String, Json>> {
    let as_object = |row: &Vec<Value>| {
        found
            .columns
            .iter()
            .cloned()
            .zip(row.iter().map(Value::to_json))
            .collect()
    };
    found.rows.iter().map(as_object).collect()
}
