//! The one seam behind every guest import: grants, caps, notes for the audit log, and live or recorded answers.

mod databases;
mod files;
mod git;
mod request;
mod state;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use postcard::ser_flavors::Size;

pub use git::Repository;
pub use request::{Change, Exchange, Refused, Request, Response, Scope};

use crate::agents::Event;
use crate::config::{Database, Folder, Grants};
use crate::db::Link;
use crate::model::{Cause, Failure, Note};
use crate::util::json;

const MAX_STATEMENTS: usize = 64;
const MAX_RECORDS: usize = 64;
const MAX_RECORD_BYTES: usize = 16 << 10;
const MAX_LOOKUPS: usize = 10_000;
/// A traced run keeps its requests, outside the guest's memory limit.
const MAX_REQUEST_BYTES: usize = 64 << 20;

/// What lies behind the services.
#[derive(Clone, Debug)]
pub enum Backend {
    Live,
    /// Reads are real. Statements to execute are not sent, and state is a copy.
    DryRun,
    /// No server is reached, and state is kept in this file.
    Test {
        fixture: Option<String>,
        outage: Option<String>,
        branch: Option<String>,
        state_file: PathBuf,
    },
    /// Only what a recording holds for each policy.
    Replay(BTreeMap<String, Vec<Exchange>>),
}

/// What all the policies of a call share.
#[derive(Clone, Debug)]
pub struct World {
    pub dir: PathBuf,
    pub databases: BTreeMap<String, Database>,
    /// Why no database may be reached from this directory.
    pub offline: Option<String>,
    pub backend: Backend,
    /// Keep each request with its answer.
    pub traced: bool,
}

/// One policy's services, for one run.
pub struct Services {
    world: Arc<World>,
    event: Arc<Event>,
    policy: String,
    pub grants: Grants,
    /// In observe mode nothing is written to a database.
    observing: bool,
    pub deadline: Instant,
    links: BTreeMap<String, Link>,
    state: Option<state::Store>,
    lookups: usize,
    bytes_sent: usize,
    bytes_read: usize,
    replayed: Vec<usize>,
    pub notes: Vec<Note>,
    pub exchanges: Vec<Exchange>,
    /// A request that the recording lacks.
    pub unrecorded: Option<Request>,
}

impl Services {
    pub fn new(world: Arc<World>, event: Arc<Event>, policy: &str, grants: Grants, observing: bool) -> Self {
        Self {
            world,
            event,
            policy: policy.into(),
            grants,
            observing,
            deadline: Instant::now(),
            links: BTreeMap::new(),
            state: None,
            lookups: 0,
            bytes_sent: 0,
            bytes_read: 0,
            replayed: Vec::new(),
            notes: Vec::new(),
            exchanges: Vec::new(),
            unrecorded: None,
        }
    }

    /// For a guest with no grants.
    pub fn none() -> Self {
        let world = World {
            dir: PathBuf::new(),
            databases: BTreeMap::new(),
            offline: None,
            backend: Backend::DryRun,
            traced: false,
        };
        Self::new(world.into(), Arc::default(), "", Grants::default(), true)
    }

    pub fn event(&self) -> &Event {
        &self.event
    }

    /// The outer error ends the guest's run. The inner one is the guest's to handle.
    pub async fn call(&mut self, request: Request) -> Result<Result<Response, Refused>, Failure> {
        self.bytes_sent += postcard::serialize_with_flavor(&request, Size::default()).unwrap_or(0);
        if self.bytes_sent > MAX_REQUEST_BYTES {
            return Err(Failure::new(Cause::Trap, "passed the cap of 64 MiB of requests"));
        }
        let answer = if request.statement().is_some() {
            self.check_cap(|note| matches!(note, Note::Db { .. }), MAX_STATEMENTS, "statements")?;
            self.statement(request).await
        } else {
            self.lookups += 1;
            if self.lookups > MAX_LOOKUPS {
                return Err(Failure::new(
                    Cause::Trap,
                    format!("passed the cap of {MAX_LOOKUPS} file, git and state requests"),
                ));
            }
            match self.check_grant(&request) {
                Ok(()) => self.answer(request).await,
                Err(refused) => self.refuse(request, refused),
            }
        };
        match answer {
            Err(Refused::TimedOut) => Err(Failure::new(Cause::Timeout, "timed out waiting for a database")),
            Err(Refused::Unrecorded) => Err(Failure::new(Cause::Error, Refused::Unrecorded.to_string())),
            answer => Ok(answer),
        }
    }

    pub fn emit(&mut self, name: String, data: &str) -> Result<Result<(), String>, Failure> {
        self.check_cap(|note| matches!(note, Note::Event { .. }), MAX_RECORDS, "audit records")?;
        if name.len() > 256 || data.len() > MAX_RECORD_BYTES {
            return Err(Failure::new(
                Cause::Trap,
                "passed the cap on an audit record: 16 KiB of data, 256 bytes of name",
            ));
        }
        let data = json::single_line(data).map_err(|error| format!("the record's data is not JSON: {error}"));
        Ok(data.map(|data| self.notes.push(Note::Event { name, data })))
    }

    fn check_cap(&self, kind: impl Fn(&&Note) -> bool, cap: usize, what: &str) -> Result<(), Failure> {
        match self.notes.iter().filter(kind).count() < cap {
            true => Ok(()),
            false => Err(Failure::new(Cause::Trap, format!("passed the cap of {cap} {what}"))),
        }
    }

    fn check_grant(&self, request: &Request) -> Result<(), Refused> {
        let (granted, name) = match request {
            Request::Git(_) => (self.grants.git, "git"),
            Request::State { .. } => (self.grants.state, "state"),
            _ => (self.grants.files.is_some(), "files"),
        };
        if granted {
            Ok(())
        } else {
            Err(Refused::Denied(format!("{} lacks the `{name}` grant", self.policy)))
        }
    }

    fn refuse(&mut self, request: Request, refused: Refused) -> Result<Response, Refused> {
        // Not in a recording: a replay checks the grants that it has, and must not take this for an answer.
        if self.world.traced && !matches!(self.world.backend, Backend::Live) {
            self.exchanges.push(Exchange {
                request,
                answer: Err(refused.clone()),
            });
        }
        Err(refused)
    }

    /// Answers a request that its grant allows.
    async fn answer(&mut self, request: Request) -> Result<Response, Refused> {
        // What stays in the trace if the run is cut off while it waits.
        if self.world.traced {
            self.exchanges.push(Exchange {
                request: request.clone(),
                answer: Err(Refused::TimedOut),
            });
        }
        let world = Arc::clone(&self.world);
        let answer = match (&world.backend, &request) {
            (_, Request::Execute { .. }) if !self.sends() => Ok(Response::Affected(0)),
            (Backend::Replay(recording), _) => {
                self.replay(recording.get(&self.policy).map_or(&[], Vec::as_slice), request)
            }
            (_, Request::Query { .. } | Request::Execute { .. }) => self.send(&request).await,
            (_, Request::Locate(folder)) => Ok(Response::Text(self.locate(*folder).map(files::text))),
            (_, Request::Resolve(path)) => self.resolve(path).map(|path| Response::Text(Some(files::text(path)))),
            (_, Request::Exists(path)) => self.exists(path).map(Response::Exists),
            (_, Request::Read(path)) => self.read(path).map(Response::Bytes),
            (
                Backend::Test {
                    branch: Some(branch), ..
                },
                Request::Git(_),
            ) => {
                let root = self.locate(Folder::Project).map(files::text).unwrap_or_default();
                Ok(Response::Repository(Some(Repository {
                    root,
                    branch: Some(branch.clone()),
                })))
            }
            (_, Request::Git(folder)) => self
                .resolve(folder)
                .and_then(|folder| git::find(&folder))
                .map(Response::Repository),
            (_, Request::State { scope, key, change }) => self.keep(*scope, key, change).await,
        };
        if let Some(exchange) = self.exchanges.last_mut() {
            exchange.answer = answer.clone();
        }
        answer
    }

    fn sends(&self) -> bool {
        !self.observing && matches!(self.world.backend, Backend::Live | Backend::Test { .. })
    }

    /// Equal requests get their answers in the recorded order. Nothing is guessed, and nothing sent.
    fn replay(&mut self, recording: &[Exchange], request: Request) -> Result<Response, Refused> {
        let mut equal = (0..recording.len()).filter(|&index| recording[index].request == request);
        let repeatable = !matches!(request, Request::State { .. });
        let found = equal
            .clone()
            .find(|index| !self.replayed.contains(index))
            .or(equal.next_back().filter(|_| repeatable));
        let Some(index) = found else {
            self.unrecorded = Some(request);
            return Err(Refused::Unrecorded);
        };
        self.replayed.push(index);
        recording[index].answer.clone()
    }
}
