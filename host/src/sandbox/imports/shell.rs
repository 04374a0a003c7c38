//! The interface `shell`. The parser is a guest too, so a request only goes to whoever runs the policy.

use tokio::sync::{mpsc, oneshot};
use wasmtime::Result;

use super::HostState;
use crate::model::{Cause, Failure};
use crate::services::Folder::{Home, Project, Temp};
use crate::services::{Context, Deadline};
use crate::wit::{db, shell};

const MAX_LINES: usize = 256;

/// A line for the parser.
pub struct ShellRequest {
    pub line: String,
    pub pattern: Option<String>,
    pub folders: ShellFolders,
    /// That of the policy which waits.
    pub deadline: Deadline,
    /// The inner error is the parser's own, about the pattern.
    pub reply: oneshot::Sender<Result<Result<shell::Script, String>, Failure>>,
}

/// What is known of the shell before a line starts.
pub struct ShellFolders {
    pub cwd: Option<String>,
    pub home: Option<String>,
    pub temp: Option<String>,
    pub project: Option<String>,
}

/// A policy's way to the parser.
pub struct ParserChannel {
    requests: mpsc::UnboundedSender<ShellRequest>,
    sent: usize,
}

impl ParserChannel {
    pub fn open() -> (Self, mpsc::UnboundedReceiver<ShellRequest>) {
        let (requests, receiver) = mpsc::unbounded_channel();
        (Self { requests, sent: 0 }, receiver)
    }
}

impl shell::Host for HostState {
    async fn parse(&mut self, line: String, pattern: Option<String>) -> Result<Result<shell::Script, db::Failure>> {
        let Some(parser) = &mut self.shell else {
            return Ok(Err(db::Failure::Denied(
                "a line can be parsed only while a call is judged".into(),
            )));
        };
        parser.sent += 1;
        if parser.sent > MAX_LINES {
            return Err(Failure::new(Cause::Trap, format!("passed the cap of {MAX_LINES} shell lines")).into());
        }
        let context = self.services.context();
        let (reply, answer) = oneshot::channel();
        let request = ShellRequest {
            line,
            pattern,
            folders: ShellFolders::of(context),
            deadline: context.deadline.clone(),
            reply,
        };
        // If nobody listens, waiting for the answer fails.
        parser.requests.send(request).ok();
        Ok(answer.await??.map_err(db::Failure::Error))
    }
}

impl ShellFolders {
    fn of(context: &Context) -> Self {
        let project = context.locate_as_text(Project);
        Self {
            cwd: context.event.cwd.clone().or_else(|| project.clone()),
            home: context.locate_as_text(Home),
            temp: context.locate_as_text(Temp),
            project,
        }
    }
}
