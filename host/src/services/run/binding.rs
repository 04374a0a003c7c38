//! The WIT interface `run`.

use super::{Request, Response, Run};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::run as wit;

impl wit::Host for Services {
    async fn command(
        &mut self,
        name: String,
        paths: Vec<String>,
        text: Option<String>,
        stdin: Option<String>,
    ) -> GuestResult<wit::Outcome> {
        let takes_paths = self.context().grants.run.takes_paths(&name);
        let request = Request::Start {
            name,
            command: None,
            paths,
            text,
            stdin,
        };
        let pick = |Response::Outcome(outcome)| {
            Some(wit::Outcome {
                started: outcome.started,
                takes_paths,
                exit_code: outcome.exit_code,
                output: outcome.output,
                stdout: outcome.stdout,
                truncated: outcome.truncated,
            })
        };
        self.call_for_guest::<Run, _>(request, pick).await
    }
}
