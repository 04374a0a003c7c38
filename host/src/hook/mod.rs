//! A real hook call, from the payload on standard input to the reply, with all its effects.
//!
//! 1. `Call::begin` opens the policy directory and reads the payload into an event. Under the user's entry, `lineup`
//!    adds the project's directory. At the start of a session, `sources` has each directory's sources fetched.
//! 2. `run` has the pipeline run the policies that ask for the event, as one `Part` for each directory. `wrap` has it
//!    run a script instead.
//! 3. Each `Directory` has `decide` rule on its runs, and writes its audit log.
//! 4. `wire::render` puts the answer in the agent's own form.
//!
//! All along, `last_resort` holds the best reply so far. [`serve`] sends it in the end, and so does a crash.

mod absence;
mod call;
mod directory;
mod last_resort;
mod lineup;
mod part;
mod recording;
mod run;
mod sources;
mod stdin;
mod turn;
mod ways_out;
mod wrap;

use std::panic::{UnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use stdin::read_event;

use crate::agents::wire::Hints;
use crate::model::{OnFailure, Reply};
use crate::os;
use crate::pipeline::Script;
use call::Call;
use directory::Directory;

/// How long to wait for the payload of a call that cannot be judged anyway.
const BAD_REQUEST_WAIT: Duration = Duration::from_secs(2);

/// What the command line asks for.
pub struct Request {
    /// `None` means the user's own policy directory.
    pub dir: Option<PathBuf>,
    pub hints: Hints,
    /// A script to run in the place of the policies.
    pub script: Option<Script>,
}

impl Request {
    /// The entries that `init` writes name both their agent and their event.
    fn is_from_init(&self) -> bool {
        self.hints.agent.is_some() && self.hints.event.is_some()
    }
}

/// A command line that is wrong.
pub struct BadRequest {
    pub problem: String,
    /// As far as they could be read.
    pub hints: Hints,
}

/// Answers one hook call and ends the process, with 0 or 2 whatever happens.
///
/// It parses the command line itself, with `read_request`, so that even that is under the watchdog.
pub fn serve(read_request: impl FnOnce() -> Result<Request, BadRequest> + UnwindSafe) -> ! {
    last_resort::install();
    os::process::reuse_freed_memory();
    let answered = catch_unwind(|| match read_request() {
        Ok(request) => answer(request),
        Err(bad) => refuse(&bad),
    });
    if let Ok(reply) = answered {
        last_resort::hold(reply);
    }
    last_resort::send()
}

fn answer(request: Request) -> Reply {
    let (mut call, directory) = Call::begin(&request);
    let answered = match &request.script {
        Some(script) => wrap::answer(&call, &directory, script),
        None => run::answer(&mut call, directory),
    };
    answered.unwrap_or_else(|error| last_resort::breakdown(&call.event, call.on_breakdown(), &error.to_string()))
}

fn refuse(bad: &BadRequest) -> Reply {
    let event = read_event(&bad.hints, Some(Instant::now() + BAD_REQUEST_WAIT));
    let cause = format!(
        "its command line is wrong: {}. A person must mend the hook entry.",
        bad.problem
    );
    last_resort::breakdown(&event, OnFailure::Block, &cause)
}
