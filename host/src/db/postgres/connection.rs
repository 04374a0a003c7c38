//! One policy's way to a server: it connects when first asked, and says why a statement failed.

use std::time::Instant;

use async_trait::async_trait;
use tokio_postgres::Error;
use tokio_postgres::error::{Severity, SqlState};

use super::options::Options;
use super::session::{Session, cause};
use super::transaction::{Failure, Transaction};
use super::values::{Typing, may_object_to_a_number};
use crate::db::server::{Dialer, catching_panics};
use crate::db::{Connection, DataSource, DbError, Reading, Rows, Statement};
use crate::util::breaker::Breaking;

pub struct PostgresConnection {
    source: DataSource,
    dialer: Dialer,
    open: Option<Open>,
    /// A statement was sent, and the server may still be at work on it.
    busy: bool,
}

struct Open {
    session: Session,
    options: Options,
}

#[async_trait]
impl Connection for PostgresConnection {
    async fn query(&mut self, statement: Statement<'_>, reading: Reading<'_>) -> Result<Rows, DbError> {
        catching_panics(async {
            let transaction = self.start_statement(statement).await?;
            let result = with_typing_that_fits(statement, |typing| transaction.read(reading, typing)).await;
            self.finish_statement(result, statement.deadline).await
        })
        .await
    }

    async fn execute(&mut self, statement: Statement<'_>) -> Result<u64, DbError> {
        catching_panics(async {
            let transaction = self.start_statement(statement).await?;
            let result = with_typing_that_fits(statement, |typing| transaction.write(typing)).await;
            self.finish_statement(result, statement.deadline).await
        })
        .await
    }

    /// Waits for the server's own limit, which ends just after ours. No cancel request is sent: one whose sender leaves
    /// too early, as a hook at its deadline would, crashes PgBouncer 1.18.
    async fn cancel(&mut self, _deadline: Instant) {
        if self.busy
            && let Some(open) = &self.open
        {
            open.session.client.batch_execute("ROLLBACK").await.ok();
        }
        self.busy = false;
    }

    async fn close(&mut self) {
        if let Some(open) = self.open.take()
            && !self.busy
        {
            open.session.close().await.ok();
        }
    }
}

impl PostgresConnection {
    pub fn new(source: &DataSource, breaking: Breaking) -> Self {
        Self {
            source: source.clone(),
            dialer: Dialer::new(&source.name, breaking),
            open: None,
            busy: false,
        }
    }

    async fn start_statement<'a>(&'a mut self, statement: Statement<'a>) -> Result<Transaction<'a>, DbError> {
        self.cancel(statement.deadline).await;
        let open = match self.open.take() {
            Some(open) if !open.session.client.is_closed() => open,
            _ => self.connect(statement.deadline).await?,
        };
        let open = self.open.insert(open);
        open.session.meter.reset();
        let transaction = Transaction::new(&open.session.client, &open.options.extras, statement)?;
        self.busy = true;
        Ok(transaction)
    }

    async fn connect(&mut self, deadline: Instant) -> Result<Open, DbError> {
        let options = Options::find(&self.source)?;
        let session = self
            .dialer
            .dial(&options.account, deadline, Session::open(&options))
            .await?;
        Ok(Open { session, options })
    }

    async fn finish_statement<T>(&mut self, result: Result<T, Failure>, deadline: Instant) -> Result<T, DbError> {
        self.busy = false;
        let has_read_too_much = self.open.as_ref().is_some_and(|open| open.session.meter.is_exceeded());
        if result.is_err() && has_read_too_much {
            self.open = None;
            return Err(DbError::TooLarge);
        }
        match result {
            Ok(value) => Ok(value),
            Err(Failure::Ours(error)) => Err(error),
            Err(Failure::Settings(error) | Failure::Statement(error)) if ends_session(&error) => {
                Err(self.lost(error).await)
            }
            Err(Failure::Settings(error)) => Err(DbError::settings_refused(&self.masked_cause(&error))),
            Err(Failure::Statement(error)) => Err(self.classify(&error, deadline)),
        }
    }

    fn classify(&self, error: &Error, deadline: Instant) -> DbError {
        match error.code() {
            Some(&SqlState::LOCK_NOT_AVAILABLE) => DbError::TimedOut,
            // Before the deadline, it is somebody else who has cancelled the statement.
            Some(&SqlState::QUERY_CANCELED) if Instant::now() >= deadline => DbError::TimedOut,
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => DbError::no_privilege(&self.masked_cause(error)),
            _ => DbError::failed(self.masked_cause(error)),
        }
    }

    async fn lost(&mut self, mut error: Error) -> DbError {
        // A statement is only told that the connection has closed. The session knows why.
        if let Some(open) = self.open.take()
            && error.is_closed()
            && let Err(reason) = open.session.close().await
        {
            error = reason;
        }
        DbError::connection_lost(&self.source.name, &cause(&error))
    }

    fn masked_cause(&self, error: &Error) -> String {
        match &self.open {
            Some(open) => open.options.account.mask_password(&cause(error)),
            None => cause(error),
        }
    }
}

fn ends_session(error: &Error) -> bool {
    let severity = error.as_db_error().and_then(|server| server.parsed_severity());
    error.is_closed() || matches!(severity, Some(Severity::Fatal | Severity::Panic))
}

/// Runs a statement, and once more if the server objects to the types of its parameters. The first run has then been
/// rolled back.
async fn with_typing_that_fits<T, Run: Future<Output = Result<T, Failure>>>(
    statement: Statement<'_>,
    run: impl Fn(Typing) -> Run,
) -> Result<T, Failure> {
    let result = run(Typing::AsLiterals).await;
    if let Err(Failure::Statement(error)) = &result
        && may_object_to_a_number(error, statement.params)
    {
        return run(Typing::Open).await;
    }
    result
}
