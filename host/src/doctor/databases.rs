//! Whether each database answers, and has the tables that policies are granted.

use std::time::{Duration, Instant};

use crate::catalog::{Catalog, Compiled, Policy};
use crate::db::validate::{EVERY_TABLE, Names};
use crate::db::{Connection, DataSource, Database, DbError, Reading, Statement, by_deadline};
use crate::model::source_names::as_meant_by;
use crate::model::{Finding, Findings, Mode, Section, Topic};
use crate::project::Consent;
use crate::services::db::DbGrant;
use crate::util::breaker::Breaking;

const TIMEOUT: Duration = Duration::from_secs(5);

/// With an `offline_reason`, no database is tried.
pub async fn check_databases(
    catalog: &Catalog,
    policies: &[Compiled],
    offline_reason: Option<&str>,
    findings: &mut Findings,
) {
    let consent = Consent::to_named(catalog);
    for (name, database) in &catalog.databases() {
        let untrusted = (!consent.covers_database(name)).then_some("Run `wasmhook trust`.");
        if let Some(reason) = offline_reason.or(untrusted) {
            findings.note(Topic::Database, format!("{name} was not tried"), reason);
            continue;
        }
        let (source, mut connection) = match connect(name, database, catalog).await {
            Ok(connected) => connected,
            Err(error) => {
                let fix = "Start the server, or mend its table in wasmhook.toml and .env.";
                let finding = Finding::problem(Topic::Database, format!("{name}: {error}"), fix);
                findings.push(finding.under(Section::guard_if(enforced_grants(policies, name).next().is_some())));
                continue;
            }
        };
        findings.ok(Topic::Database, format!("{name} answers"));
        for table in granted_tables(policies, name).into_iter().chain(&database.log_table) {
            if let Err(error) = check_table(&mut *connection, &source, table).await {
                let message = format!("{name}.{table} cannot be read: {error}");
                let finding = Finding::problem(Topic::Table, message, "Create the table, or mend its name.");
                let is_needed = enforced_grants(policies, name).any(|grant| grant.read.contains(table));
                findings.push(finding.under(Section::guard_if(is_needed)));
            }
        }
        connection.close().await;
    }
}

async fn connect(
    name: &str,
    database: &Database,
    catalog: &Catalog,
) -> Result<(DataSource, Box<dyn Connection>), DbError> {
    let source = DataSource::resolve(name, database, &catalog.dir)?;
    let mut connection = source.connection(Breaking::Off);
    select(&mut *connection, "SELECT 1").await?;
    Ok((source, connection))
}

/// The grants on a database that a denial may depend on.
fn enforced_grants<'a>(policies: &'a [Compiled], database: &'a str) -> impl Iterator<Item = &'a DbGrant> {
    let enforced = policies
        .iter()
        .filter(|compiled| compiled.policy.config.mode == Mode::Enforce);
    enforced.filter_map(move |compiled| grant_on(&compiled.policy, database))
}

/// `database` is a full name.
fn grant_on<'a>(policy: &'a Policy, database: &str) -> Option<&'a DbGrant> {
    let mut grants = policy.config.grants.db.by_database.iter();
    let (_, grant) = grants.find(|(name, _)| as_meant_by(&policy.name, name) == database)?;
    Some(grant)
}

fn granted_tables<'a>(policies: &'a [Compiled], database: &str) -> Vec<&'a String> {
    let mut tables = Vec::new();
    for Compiled { policy, .. } in policies {
        if policy.config.mode != Mode::Off
            && let Some(grant) = grant_on(policy, database)
        {
            tables.extend(grant.read.iter().filter(|table| *table != EVERY_TABLE));
        }
    }
    tables
}

async fn check_table(connection: &mut dyn Connection, source: &DataSource, table: &str) -> Result<(), DbError> {
    let sql = format!("SELECT 1 FROM {} LIMIT 0", source.dialect().quote(table));
    match select(connection, &sql).await {
        // An account that may only insert into the log table is a good one.
        Err(DbError::NoPrivilege(_)) if source.database.log_table.as_deref() == Some(table) => Ok(()),
        result => result,
    }
}

async fn select(connection: &mut dyn Connection, sql: &str) -> Result<(), DbError> {
    let deadline = Instant::now() + TIMEOUT;
    let statement = Statement {
        sql,
        params: &[],
        deadline,
    };
    let reading = Reading {
        tables: &[EVERY_TABLE.to_owned()],
        names: &Names::default(),
        max_rows: 1,
    };
    let query = connection.query(statement, reading);
    by_deadline(deadline, query).await?;
    Ok(())
}
