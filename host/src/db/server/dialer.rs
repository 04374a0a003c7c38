//! Connecting within a time limit, behind the breaker, and at most once in vain.

use std::time::{Duration, Instant};

use super::Account;
use crate::db::DbError;
use crate::util::breaker::{Attempt, Breaking};
use crate::util::text::cut_chars;

/// The run is dropped at its deadline, and the breaker must have heard of the timeout by then.
const TIME_TO_GIVE_UP: Duration = Duration::from_millis(10);
/// Longer than a statement's error, since it may end in advice.
const MAX_CAUSE: usize = 400;

pub struct Dialer {
    /// The database's name in `wasmhook.toml`.
    name: String,
    breaking: Breaking,
    /// Why connecting failed. It is tried once: many broken handshakes in a row make a server lock the machine out.
    failure: Option<DbError>,
}

impl Dialer {
    pub fn new(name: &str, breaking: Breaking) -> Self {
        Self {
            name: name.into(),
            breaking,
            failure: None,
        }
    }

    /// Waits for `connecting`, whose error is the cause in words.
    pub async fn dial<T>(
        &mut self,
        account: &Account,
        deadline: Instant,
        connecting: impl Future<Output = Result<T, String>>,
    ) -> Result<T, DbError> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        // This stays if the run ends first.
        self.failure = Some(self.failed(account, "no answer"));
        let connected = self.wait_for(account, deadline, connecting).await;
        match &connected {
            Ok(_) => self.failure = None,
            Err(DbError::TimedOut) => {}
            Err(failure) => self.failure = Some(failure.clone()),
        }
        connected
    }

    async fn wait_for<T>(
        &self,
        account: &Account,
        deadline: Instant,
        connecting: impl Future<Output = Result<T, String>>,
    ) -> Result<T, DbError> {
        let time_left = deadline.saturating_duration_since(Instant::now() + TIME_TO_GIVE_UP);
        let patience = account.connect_timeout.min(time_left);
        // An open breaker gives the cause that the wait would have ended in.
        let no_answer = |remark: &str| {
            if patience < account.connect_timeout {
                return DbError::TimedOut;
            }
            let timeout = humantime::format_duration(account.connect_timeout);
            self.failed(account, &format!("no answer within {timeout}{remark}"))
        };
        let attempt = Attempt::begin(&[&account.address.to_string()], patience, self.breaking)
            .map_err(|open| no_answer(&format!(" on an earlier call; {open}")))?;
        let Ok(answer) = tokio::time::timeout(patience, connecting).await else {
            attempt.timed_out();
            return Err(no_answer(""));
        };
        attempt.answered();
        answer.map_err(|cause| self.failed(account, &account.mask_password(&cause)))
    }

    fn failed(&self, account: &Account, cause: &str) -> DbError {
        let cause = cut_chars(cause, MAX_CAUSE);
        DbError::Failed(format!(
            "cannot connect to {} at {}: {cause}",
            self.name, account.address
        ))
    }
}
