use std::sync::Arc;
use std::time::Instant;

use serde_json::{Map, json};

use super::dir::{self, Dir};
use super::out::remark;
use super::{Error, Out, Outcome};
use crate::db::Value;
use crate::model::Status;
use crate::pipeline::{Timetable, environment};
use crate::services::{
    Backend, Context, Refused, Services,
    db::{Db, Request, Response},
};
use crate::util::clock::fractional_ms;

/// Run a statement under a policy's grants
#[derive(clap::Args)]
#[command(after_help = QUERY_EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    #[command(subcommand)]
    operation: Operation,
}

const QUERY_EXAMPLE: &str =
    "Example:\n  wasmhook db query --policy completion-guard 'SELECT * FROM task_results WHERE task_id = ?' 425";

#[derive(clap::Subcommand)]
enum Operation {
    /// Run one SELECT, and print its rows as JSON
    #[command(after_help = QUERY_EXAMPLE)]
    Query {
        #[command(flatten)]
        statement: Statement,
        /// How many rows to read, up to 10000
        #[arg(long, default_value_t = 100, value_name = "N")]
        max_rows: u32,
    },
    /// Run a statement that the policy's grant lists word for word
    #[command(after_help = "Example:\n  wasmhook db execute --policy tally 'INSERT INTO seen VALUES (?)' 425")]
    Execute(Statement),
}

#[derive(clap::Args)]
struct Statement {
    /// The policy whose grants apply
    #[arg(long, value_name = "NAME")]
    policy: String,
    /// The database [default: the only one that the policy is granted]
    #[arg(long)]
    database: Option<String>,
    /// Accepted for symmetry: the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
    #[arg(allow_hyphen_values = true)]
    sql: String,
    /// A JSON scalar, or else text, for each ?
    #[arg(allow_negative_numbers = true, value_name = "PARAM")]
    params: Vec<String>,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let (
        Statement {
            policy,
            database,
            sql,
            params,
            ..
        },
        max_rows,
    ) = match args.operation {
        Operation::Query { statement, max_rows } => (statement, Some(max_rows)),
        Operation::Execute(statement) => (statement, None),
    };
    let params = params.iter().map(|param| Value::from_argument(param)).collect();
    let request = match max_rows {
        Some(max_rows) => Request::Query {
            database,
            sql,
            params,
            max_rows,
        },
        None => Request::Execute { database, sql, params },
    };
    let started = Instant::now();
    let answer = send(&args.dir, &policy, request)
        .await
        .unwrap_or_else(|error| Err(Refused::Error(error.to_string())));
    let mut report = match (&answer, max_rows) {
        (Ok(Response::Rows(found)), _) => {
            let object = |row: &Vec<Value>| {
                found
                    .columns
                    .iter()
                    .cloned()
                    .zip(row.iter().map(Value::to_json))
                    .collect::<Map<_, _>>()
            };
            json!({ "status": "", "data": found.rows.iter().map(object).collect::<Vec<_>>(), "row_count": found.rows.len() })
        }
        (Ok(Response::Affected(rows)), _) => json!({ "status": "", "affected_rows": rows }),
        (_, Some(_)) => json!({ "status": "", "data": [], "row_count": 0 }),
        (_, None) => json!({ "status": "", "affected_rows": 0 }),
    };
    if matches!(&answer, Ok(Response::Rows(found)) if found.truncated) {
        remark("more rows matched than --max-rows");
    }
    report["status"] = json!(answer.as_ref().err().map_or(Status::Success, Refused::status));
    report["error"] = json!(answer.as_ref().err().map(Refused::to_string));
    report["execution_ms"] = fractional_ms(started.elapsed()).into();
    out.json(&report)?;
    Ok(answer.is_ok())
}

async fn send(dir: &Dir, policy: &str, request: Request) -> Result<Result<Response, Refused>, Error> {
    let catalog = dir.open()?;
    let draft = dir::draft(&catalog, policy)?;
    if let Some(mistake) = catalog.host_stale.clone().or(draft.mistake) {
        return Err(mistake.into());
    }
    let timetable = Timetable::from_now(catalog.host.deadline);
    let world = Arc::new(crate::services::Environment {
        offline_reason: dir.offline(&catalog),
        ..environment(&catalog, Backend::Live)
    });
    let deadline = timetable
        .end_of_policies()
        .min(Instant::now() + draft.config.limits.timeout);
    let mut services = Services::new(
        Context {
            environment: world,
            event: Arc::default(),
            policy: draft.name.clone(),
            is_observing: false,
            deadline,
        },
        draft.config.grants,
    );
    let answer = tokio::time::timeout_at(deadline.into(), services.call::<Db>(request)).await;
    dir::audit_records(&catalog, &draft.name, &services.notes);
    services
        .finish(timetable.end_of_cleanup())
        .await
        .iter()
        .for_each(remark);
    Ok(answer.unwrap_or(Ok(Err(Refused::TimedOut)))?)
}
