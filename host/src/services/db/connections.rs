//! One run's connections: opened when first used, and closed after the verdict.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Instant;

use tokio::time::timeout_at;

use super::authorize::find_source;
use crate::db::log_table::{self, LogRow};
use crate::db::{self, Connection, DataSource};
use crate::model::Note;
use crate::services::{Context, Refused};

#[derive(Default)]
pub struct Connections {
    by_database: BTreeMap<String, Opened>,
}

/// A connection, with the source that it was made from.
pub struct Opened {
    pub source: DataSource,
    pub connection: Box<dyn Connection>,
}

impl Connections {
    pub fn get(&mut self, name: &str, context: &Context) -> Result<&mut Opened, Refused> {
        Ok(match self.by_database.entry(name.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let source = find_source(name, context)?;
                let connection = open(&source, context)?;
                entry.insert(Opened { source, connection })
            }
        })
    }

    pub async fn cancel_all(&mut self, deadline: Instant) {
        for Opened { connection, .. } in self.by_database.values_mut() {
            timeout_at(deadline.into(), connection.cancel(deadline)).await.ok();
        }
    }

    pub async fn close_all(&mut self, deadline: Instant) {
        for Opened { connection, .. } in self.by_database.values_mut() {
            timeout_at(deadline.into(), connection.close()).await.ok();
        }
    }

    /// Copies the notes about each database to its `log_table`. Gives what could not be logged.
    pub async fn fill_log_tables(&mut self, notes: &[Note], context: &Context) -> Vec<String> {
        let mut faults = Vec::new();
        for name in context.grants.db.by_database.keys() {
            let Some(database) = context.database(name) else {
                continue;
            };
            let Some(table) = &database.log_table else { continue };
            let rows = log_rows(notes, name, &context.policy);
            if rows.is_empty() {
                continue;
            }
            let Ok(Opened { source, connection }) = self.get(name, context) else {
                continue;
            };
            let (connection, dialect) = (connection.as_mut(), source.dialect());
            if let Err(error) = log_table::insert(connection, dialect, table, &rows, context.deadline.get()).await {
                faults.push(format!("cannot write to {name}.{table}: {error}"));
            }
        }
        faults
    }
}

fn open(source: &DataSource, context: &Context) -> Result<Box<dyn Connection>, Refused> {
    let DataSource { name, database, .. } = source;
    if let Some(fixtures) = context.fixtures() {
        if let Some(failure) = &fixtures.database_failure {
            return Err(Refused::error(failure));
        }
        if let Some(script) = &fixtures.database_script {
            return Ok(db::in_memory(script));
        }
        if !database.is_fixture() {
            return Err(Refused::Error(format!("the case gives no `fixture` for {name}")));
        }
    }
    if let Some(reason) = &context.environment.offline_reason
        && !database.is_fixture()
    {
        return Err(Refused::error(reason));
    }
    Ok(source.connection(context.environment.breaking))
}

fn log_rows<'a>(notes: &'a [Note], database_name: &str, policy: &'a str) -> Vec<LogRow<'a>> {
    let mut rows = Vec::new();
    for note in notes {
        if let Note::Db {
            database,
            request,
            status,
            duration_ms,
            error,
        } = note
            && database == database_name
        {
            rows.push(LogRow {
                policy,
                request,
                status: *status,
                duration_ms: *duration_ms,
                error: error.as_deref(),
            });
        }
    }
    rows
}
