//! How long a request may take, and the breakers that spare the next call the same wait.

use std::time::Duration;

use url::Url;

use super::client::ClientError;
use super::{Outgoing, Reply};
use crate::util::breaker::{Attempt, Breaking, Open};
use crate::util::digest;

#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    #[error("timed out after {} ms", .0.as_millis())]
    TimedOut(Duration),
    #[error("timed out on an earlier call; {0}")]
    BreakerOpen(#[from] Open),
}

/// A little less than the whole time, so that a server which is out of reach can be told from a slow answer.
pub fn time_to_connect(time_allowed: Duration) -> Duration {
    time_allowed - time_allowed / 32
}

/// A connection that times out opens the breaker for the whole server. An answer that is late opens it for that request
/// alone, since the server may be well and a model's input may have made the request slow.
pub async fn wait_for(
    sending: impl Future<Output = Result<Reply, ClientError>>,
    url: &Url,
    request: &Outgoing,
    time_allowed: Duration,
    breaking: Breaking,
) -> Result<Result<Reply, ClientError>, Unanswered> {
    let origin = url.origin().ascii_serialization();
    let body = digest::sha256(&request.body);
    let this_request = Attempt::begin(
        &[&origin, &request.endpoint, &request.method, &request.path, &body],
        time_allowed,
        breaking,
    )?;
    let whole_server = Attempt::begin(&[&origin], time_allowed, breaking)?;
    match tokio::time::timeout(time_allowed, sending).await {
        Ok(Err(ClientError::NoConnection)) => {
            whole_server.timed_out();
            Err(Unanswered::TimedOut(time_to_connect(time_allowed)))
        }
        Err(_) => {
            whole_server.answered();
            this_request.timed_out();
            Err(Unanswered::TimedOut(time_allowed))
        }
        Ok(answer) => {
            whole_server.answered();
            this_request.answered();
            Ok(answer)
        }
    }
}
