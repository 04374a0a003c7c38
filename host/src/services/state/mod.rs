//! The `state` service: a policy's own keys, kept between calls.

mod binding;
mod state_db;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

use super::{Backend, Cap, Context, Effect, Refused, Service, Services};
use crate::os::folders;
use crate::util::clock;
use state_db::{Key, StateDb};
pub use state_db::{StateError, check_health};

/// Nothing says when a session is over for good.
const SESSION_LIFE_MS: u64 = 30 * clock::DAY;

#[derive(Default)]
pub struct State {
    db: Option<StateDb>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    #[serde(rename = "state")]
    OnKey { scope: Scope, key: String, change: Change },
}

/// Which calls share a key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Session,
    Project,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Get,
    Set(String, Option<TtlMs>),
    Add(i64, Option<TtlMs>),
    Remove,
    /// Of all the keys that start with this one.
    Entries,
    /// Removes those.
    Clear,
}

/// A time to live, in milliseconds.
type TtlMs = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    #[serde(rename = "text")]
    Value(Option<String>),
    Sum(i64),
    Done,
    Entries(Vec<(String, String)>),
}

impl Service for State {
    type Grant = bool;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap {
        limit: 10_000,
        what: "state requests",
    };
    const WAITS_FOR: &str = "a database";

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::state::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(request: &Request) -> Effect<Response> {
        match request {
            Request::OnKey { .. } => Effect::OwnState,
        }
    }

    async fn answer(&mut self, request: &Request, _grant: &bool, context: &Context) -> Result<Response, Refused> {
        let Request::OnKey { scope, key, change } = request;
        let key = Key {
            owner: &owner(*scope, context),
            name: key,
            default_ttl: (*scope == Scope::Session).then_some(SESSION_LIFE_MS),
        };
        loop {
            match self.apply(&key, change, context) {
                // SQLite's own wait would block the thread that the other policies run on. The run's timeout ends ours.
                Err(error) if error.is_busy() => tokio::time::sleep(Duration::from_millis(fastrand::u64(1..5))).await,
                result => return result.map_err(Refused::error),
            }
        }
    }
}

impl State {
    fn apply(&mut self, key: &Key<'_>, change: &Change, context: &Context) -> Result<Response, StateError> {
        let db = match &mut self.db {
            Some(db) => db,
            unopened => unopened.insert(open(&context.environment.backend)?),
        };
        db.apply(key, change, context.event.time)
    }
}

pub fn users_file() -> std::io::Result<std::path::PathBuf> {
    Ok(folders::state()?.join("state.db"))
}

fn open(backend: &Backend) -> Result<StateDb, StateError> {
    match backend {
        Backend::Live => StateDb::open(&users_file()?),
        Backend::Test(fixtures) => StateDb::open(&fixtures.state_file),
        Backend::DryRun | Backend::Replay(_) => StateDb::copy_of(&users_file()?),
    }
}

/// Names the keys of one policy in one session or project. It is stored, so its form never changes.
fn owner(scope: Scope, context: &Context) -> String {
    let shared_by = match scope {
        Scope::Session => context.event.session.clone(),
        Scope::Project => context.project_of_state(),
    };
    serde_json::json!([
        context.environment.dir.to_string_lossy(),
        context.policy,
        [scope, shared_by]
    ])
    .to_string()
}
