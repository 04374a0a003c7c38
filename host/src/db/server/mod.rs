//! What the drivers for database servers share: an account, its TLS settings, and connecting with care.

mod account;
mod dialer;
mod tls;

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;

pub use account::{Account, Address, Variables};
pub use dialer::Dialer;
pub use tls::{TlsSettings, explain_tls_error, read_tls_file, webpki_error};

use super::DbError;

/// The limit to give the server: just past our own, so that it gives up even if this process is killed.
pub fn server_time_limit(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now()) + Duration::from_millis(100)
}

/// A driver may panic on a malformed answer, which must not cost other policies their verdicts.
pub async fn catching_panics<T>(work: impl Future<Output = Result<T, DbError>>) -> Result<T, DbError> {
    match AssertUnwindSafe(work).catch_unwind().await {
        Ok(result) => result,
        Err(_) => Err(DbError::failed("the server sent something that the driver cannot read")),
    }
}

/// The last in a chain of errors, since drivers wrap it in words that say little.
pub fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause
}
