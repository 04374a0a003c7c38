//! What all the policy directories of one hook call share.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Directory, Request, last_resort, read_event};
use crate::agents::settings::Terms;
use crate::agents::{AgentRef, Event, probe, wire};
use crate::audit;
use crate::catalog::Catalog;
use crate::decide::Situation;
use crate::model::{OnFailure, PROJECT_DIR};
use crate::pipeline::Timetable;
use crate::state_folder::used;
use crate::util::call_clock::CallClock;

pub struct Call {
    pub id: String,
    pub event: Arc<Event>,
    pub clock: CallClock,
    pub terms: Terms,
    /// The agent that the hook entry was written for, if it says.
    pub entry_agent: Option<AgentRef>,
    pub is_from_init: bool,
    on_breakdown: Cell<OnFailure>,
}

impl Call {
    /// Opens the directory that the command line names, and reads the payload within its deadline.
    pub fn begin(request: &Request) -> (Self, Directory) {
        let terms = Terms::from_environment();
        let clock = CallClock::for_hook(terms.time_limit);
        // Until the policies are known, a crash refuses the tool. Until the payload is, the flags name the agent.
        let guessed_event = wire::read(b"{}", &request.hints, 0);
        last_resort::hold_breakdown(&guessed_event, OnFailure::Block);

        let mut directory = Directory::named(match &request.dir {
            Some(dir) => Catalog::open(&meant_dir(dir, request)),
            None => Catalog::of_user(),
        });
        if let Some(timeout) = request.script.as_ref().and_then(|script| script.timeout) {
            directory.make_room_for(timeout);
        }
        clock.make_room_for(directory.deadline);

        let payload_due = Timetable::new(&clock, directory.deadline).end_of_policies();
        let event = read_event(&request.hints, Some(payload_due));
        last_resort::hold_breakdown(&event, OnFailure::Block);
        if !probe::is_probe(&event) {
            used::mark(&directory.catalog.dir);
        }
        let call = Self {
            id: audit::new_call_id(),
            event: Arc::new(event),
            clock,
            terms,
            entry_agent: request.hints.agent,
            is_from_init: request.is_from_init(),
            on_breakdown: Cell::new(OnFailure::Block),
        };
        (call, directory)
    }

    /// What it means for the call if wasmhook itself fails.
    pub fn on_breakdown(&self) -> OnFailure {
        self.on_breakdown.get()
    }

    pub fn set_on_breakdown(&self, on_failure: OnFailure) {
        self.on_breakdown.set(on_failure);
        last_resort::hold_breakdown(&self.event, on_failure);
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation::new(&self.id, &self.event)
    }
}

/// An entry of release 0.1 names `/.wasmhook` when an agent such as VS Code runs it without the project's variable.
/// Such an agent starts the hook at the top of the project.
fn meant_dir(dir: &Path, request: &Request) -> PathBuf {
    let lacks_its_root = request.is_from_init() && dir == Path::new("/").join(PROJECT_DIR) && !dir.exists();
    if lacks_its_root && let Ok(project) = std::env::current_dir() {
        return project.join(PROJECT_DIR);
    }
    dir.into()
}
