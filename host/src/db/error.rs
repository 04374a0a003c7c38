//! Why a statement gave no result.

use std::time::Instant;

use super::BadUrl;
use super::validate::Rejection;
use crate::util::mistake::Mistake;
use crate::util::text::cut_chars;

const MAX_MESSAGE: usize = 200;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    #[error("{0}")]
    Failed(String),
    /// The account may not do this with the table.
    #[error("{0}")]
    NoPrivilege(String),
    /// For what only the server could tell. The statement was not run.
    #[error(transparent)]
    Rejected(Rejection),
    #[error("the result is larger than 4 MiB")]
    TooLarge,
    #[error("the database did not answer in time")]
    TimedOut,
}

impl DbError {
    pub(super) fn failed(cause: impl ToString) -> Self {
        Self::Failed(shortened(&cause.to_string()))
    }

    pub(super) fn connection_lost(database: &str, cause: &str) -> Self {
        Self::failed(format!("the connection to {database} was lost: {cause}"))
    }

    pub(super) fn settings_refused(cause: &str) -> Self {
        Self::Failed(format!(
            "the server refused the SET that makes a session read-only and limits its time, so no statement was \
             run: {cause}"
        ))
    }

    pub(super) fn no_privilege(cause: &str) -> Self {
        Self::NoPrivilege(shortened(cause))
    }
}

/// Not shortened, since the line number comes after a path of any length.
impl From<Mistake> for DbError {
    fn from(mistake: Mistake) -> Self {
        Self::Failed(mistake.to_string())
    }
}

impl From<BadUrl> for DbError {
    fn from(problem: BadUrl) -> Self {
        Self::Failed(format!("the URL {problem}"))
    }
}

/// A server's message can quote a whole statement.
fn shortened(message: &str) -> String {
    cut_chars(message, MAX_MESSAGE).into()
}

/// Stops waiting for a database at `deadline`.
pub async fn by_deadline<T>(deadline: Instant, work: impl Future<Output = Result<T, DbError>>) -> Result<T, DbError> {
    match tokio::time::timeout_at(deadline.into(), work).await {
        Ok(answer) => answer,
        Err(_) => Err(DbError::TimedOut),
    }
}
