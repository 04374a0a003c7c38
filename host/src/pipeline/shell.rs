//! Answers a policy's requests to parse a shell line, in a guest of the parser's own.

use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedReceiver;

use super::Pipeline;
use crate::catalog::{FIRST_COMPILE_WAIT, Module};
use crate::model::Failure;
use crate::sandbox::{Guest, ShellRequest};
use crate::services::Deadline;

impl Pipeline<'_> {
    /// Ends when the policy's run does.
    pub(super) async fn serve_shell_requests(&self, mut requests: UnboundedReceiver<ShellRequest>) {
        while let Some(request) = requests.recv().await {
            let answer = match self.shell_parser(&request.deadline).await {
                Ok(parser) => parser.parse_shell(&request).await,
                Err(failure) => Err(failure),
            };
            let answer = answer.map_err(|failure| Failure {
                message: format!("the shell parser failed: {failure}"),
                ..failure
            });
            request.reply.send(answer).ok();
        }
    }

    async fn shell_parser(&self, deadline: &Deadline) -> Result<Guest, Failure> {
        let (loader, module) = (&self.catalog.loader, Module::shell_parser()?);
        let longest = if loader.is_ready(&module) {
            Duration::ZERO
        } else {
            FIRST_COMPILE_WAIT
        };
        let pause = deadline.pause(&self.timetable.clock, longest);
        loader.guest(&module, Instant::now() + pause.allowed).await
    }
}
