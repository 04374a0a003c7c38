//! Why a statement gave no result.

use crate::util::text::cut_chars;

const MAX_MESSAGE: usize = 200;

#[derive(Clone, Debug, thiserror::Error)]
pub enum DbError {
    #[error("{0}")]
    Failed(String),
    /// The account may not do this with the table.
    #[error("{0}")]
    NoPrivilege(String),
    #[error("the result is larger than 4 MiB")]
    TooLarge,
    #[error("the database did not answer in time")]
    TimedOut,
}

impl DbError {
    pub(super) fn failed(cause: impl ToString) -> Self {
        Self::Failed(shortened(&cause.to_string()))
    }

    pub(super) fn no_privilege(cause: &str) -> Self {
        Self::NoPrivilege(shortened(cause))
    }
}

/// A server's message can quote a whole statement.
fn shortened(message: &str) -> String {
    cut_chars(message, MAX_MESSAGE).into()
}
