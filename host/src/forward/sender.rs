//! Sends each day's unsent records, and notes how far it has got after each statement.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::Serialize;

use super::batches::{Batches, Wanted};
use crate::audit::{Journal, Mark, Progress, UnreadLines, may_still_grow};
use crate::catalog::Catalog;
use crate::db::audit_table::{AuditRow, AuditTable};
use crate::db::{DataSource, DbError, Location};
use crate::os;
use crate::project;
use crate::util::digest;
use crate::util::disk::{self, RegularFile};
use crate::util::mistake::Mistake;

/// Of one statement. Both are well within what every server takes by default.
const MAX_ROWS: usize = 500;
const MAX_BYTES: usize = 512 << 10;

#[derive(Debug, thiserror::Error)]
pub enum ForwardError {
    #[error("this directory forwards nothing. Name a database with `forward` under [audit] in wasmhook.toml")]
    NotConfigured,
    #[error(
        "the database that the records would go to is not trusted. Look at wasmhook.toml, then run `wasmhook trust`"
    )]
    Untrusted,
    #[error("{database}: {cause}")]
    Database { database: String, cause: DbError },
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    pub database: String,
    /// The records that the table has gained.
    pub sent: u64,
    /// Those that it had, from an attempt that was cut short or from another forwarder.
    pub already_there: u64,
    #[serde(skip)]
    pub unread: UnreadLines,
}

pub struct Forwarder {
    journal: Journal,
    wanted: Wanted,
    table: AuditTable,
    progress: Progress,
    progress_file: PathBuf,
    totals: Sent,
}

/// Stands for the database and for which records go there. Another account on the same database is no change.
fn destination_of(catalog: &Catalog, source: &DataSource) -> String {
    let after_account = match &source.database.location {
        Location::Url(url) => url.rsplit('@').next(),
        _ => None,
    };
    digest::short(&serde_json::json!([project::forwarding(catalog), after_account]).to_string())
}

impl Forwarder {
    pub fn open(catalog: &Catalog) -> Result<Self, ForwardError> {
        if let Some(mistake) = &catalog.config_mistake {
            return Err(mistake.clone().into());
        }
        let host = &catalog.host_config;
        let journal = Journal::audit(&catalog.dir, host)?;
        let (Some(name), Some(progress_file)) = (&host.audit.forward, journal.progress_file.clone()) else {
            return Err(ForwardError::NotConfigured);
        };
        if !project::may_forward(catalog) {
            return Err(ForwardError::Untrusted);
        }
        Progress::check_format(&progress_file)?;
        let mut progress = Progress::read(&progress_file);
        let source = match DataSource::resolve(name, &host.databases[name], &catalog.dir) {
            Ok(source) => source,
            Err(cause) => {
                let database = name.clone();
                let error = ForwardError::Database { database, cause };
                progress.failure = Some(error.to_string());
                progress.write(&progress_file).ok();
                return Err(error);
            }
        };
        let destination = destination_of(catalog, &source);
        if progress.destination != destination {
            progress.marks.clear();
            progress.destination = destination;
        }
        Ok(Self {
            wanted: Wanted {
                dir: catalog.dir.to_string_lossy().into(),
                allowed_calls: host.audit.forward_all,
            },
            table: AuditTable::of(source),
            totals: Sent {
                database: name.clone(),
                ..Sent::default()
            },
            journal,
            progress,
            progress_file,
        })
    }

    /// The table may be new, so all that the log still holds is sent again.
    pub async fn create_table(&mut self) -> Result<(), ForwardError> {
        let created = self.table.create().await;
        created.map_err(|cause| self.database_error(cause))?;
        self.progress.marks.clear();
        Ok(())
    }

    /// Finds out whether the database would take a record, without sending one.
    pub async fn check(&mut self) -> Result<(), ForwardError> {
        let checked = self.table.check_insert().await;
        checked.map_err(|cause| self.database_error(cause))
    }

    /// Sends all that has been written so far.
    pub async fn send_all(mut self) -> Result<Sent, ForwardError> {
        let outcome = self.send_days().await;
        let failure = outcome.as_ref().err().map(ToString::to_string);
        if failure != self.progress.failure {
            self.progress.failure = failure;
            self.save_progress();
        }
        outcome?;
        self.table.close().await;
        Ok(self.totals)
    }

    /// A day that cannot be read does not hold up the later ones.
    async fn send_days(&mut self) -> Result<(), ForwardError> {
        let days = self.journal.days()?;
        self.progress.marks.retain(|day, _| days.contains(day));
        let mut outcome = Ok(());
        for day in days {
            // It may have expired since it was listed.
            match disk::optional(self.journal.open_between_appends(&day)) {
                Ok(Some(file)) => self.send_day(&day, file).await?,
                Ok(None) => {}
                Err(error) => outcome = outcome.and(Err(disk::naming(&self.journal.file(&day), &error))),
            }
        }
        Ok(outcome?)
    }

    async fn send_day(&mut self, day: &str, RegularFile { file, meta }: RegularFile) -> Result<(), ForwardError> {
        let (start, length) = (self.progress.sent_up_to(day, &file), meta.len());
        if start >= length {
            return Ok(());
        }
        // A writer that did not get the lock may be halfway, so the last batch is then read again next time.
        let may_be_unfinished = may_still_grow(day) && os::files::byte_at(&file, length - 1)? != b'\n';
        (&file).seek(SeekFrom::Start(start))?;
        let wanted = self.wanted.clone();
        let reader = BufReader::with_capacity(1 << 16, (&file).take(length - start));
        let mut batches = Batches::new(reader, start, &wanted);

        let (mut rows, mut bytes, mut done_up_to) = (Vec::new(), 0, start);
        while let Some(batch) = batches.next_batch()? {
            let mut has_sent = false;
            for row in batch.rows {
                if rows.len() == MAX_ROWS || bytes > MAX_BYTES {
                    self.insert(&std::mem::take(&mut rows)).await?;
                    (bytes, has_sent) = (0, true);
                }
                bytes += row.record.len();
                rows.push(row);
            }
            // Every batch before this one is in the table now, since an insert takes all the rows that wait.
            if has_sent {
                self.mark(day, &file, done_up_to)?;
            }
            if batch.end < length || !may_be_unfinished {
                done_up_to = batch.end;
            }
        }
        self.insert(&rows).await?;
        self.totals.unread.add(batches.unread);
        self.mark(day, &file, done_up_to)
    }

    async fn insert(&mut self, rows: &[AuditRow]) -> Result<(), ForwardError> {
        if rows.is_empty() {
            return Ok(());
        }
        let inserted = self.table.insert(rows).await;
        let new = inserted.map_err(|cause| self.database_error(cause))?;
        self.totals.sent += new;
        self.totals.already_there += (rows.len() as u64).saturating_sub(new);
        Ok(())
    }

    fn mark(&mut self, day: &str, file: &File, offset: u64) -> Result<(), ForwardError> {
        self.progress.marks.insert(day.into(), Mark::at(file, offset)?);
        self.save_progress();
        Ok(())
    }

    /// A full disk must not keep the records on it. They are only sent again.
    fn save_progress(&mut self) {
        self.progress.write(&self.progress_file).ok();
    }

    fn database_error(&self, cause: DbError) -> ForwardError {
        let database = self.totals.database.clone();
        ForwardError::Database { database, cause }
    }
}
