//! `wasmhook db`.

use super::out::remark_all;
use super::shared_args::DirArg;
use super::{CommandResult, Out, exit_code};
use crate::commands::db;
use crate::db::Value;
use crate::model::Status;
use crate::services::db::Request;

/// Run a statement under a policy's grants
#[derive(clap::Args)]
#[command(after_help = QUERY_EXAMPLE)]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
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

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let (Operation::Query { statement, .. } | Operation::Execute(statement)) = &args.operation;
    let database = statement.database.clone();
    let sql = statement.sql.clone();
    let params = statement
        .params
        .iter()
        .map(|param| Value::from_argument(param))
        .collect();
    let request = match args.operation {
        Operation::Query { max_rows, .. } => Request::Query {
            database,
            sql,
            params,
            max_rows,
        },
        Operation::Execute(_) => Request::Execute { database, sql, params },
    };
    let catalog = args.dir.open();
    let offline_reason = catalog
        .as_ref()
        .ok()
        .and_then(|catalog| args.dir.offline_reason(catalog));
    let report = db::run(catalog, offline_reason, &statement.policy, &request).await;
    remark_all(&report.warnings);
    out.json(&report)?;
    Ok(exit_code(report.status == Status::Success))
}
