//! The trait that each service implements.

use std::fmt::Debug;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasmtime::component::Linker;

use super::{Context, Exchange, Grant, GrantName, Grants, Instances, Lookup, Refused, Services};
use crate::model::Note;

/// One service. A value of the type is what it keeps during one policy's run.
pub trait Service: Default + Send {
    /// Its entry under `[grants]`. No request is answered unless that is given.
    type Grant: Grant + Clone + Debug + Default + Serialize + DeserializeOwned;
    /// Recordings store requests and responses, so their serialised form never changes. A request is an enum, and no
    /// two services use the same name for a variant.
    type Request: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync;
    type Response: Clone + Debug + Serialize + DeserializeOwned + Send;

    const CAP: Cap;
    /// For the message about a request that has timed out.
    const WAITS_FOR: &str = "a service";
    /// Under `wasmhook test` it reaches nothing but the case's fixtures, so that its effects can go ahead there.
    const HAS_FIXTURES: bool = false;
    /// A verdict can turn on what its effects answer, so a replay gives the recorded answer and no stand-in.
    const REPLAYS_EFFECTS: bool = false;

    /// Adds its WIT interface to a linker.
    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()>;

    /// For a service with some requests that cost far more than others.
    fn cap(_request: &Self::Request) -> Cap {
        Self::CAP
    }

    fn effect(request: &Self::Request) -> Effect<Self::Response>;

    /// The variables that it may look up for this run. Where `.env` is a pipe, they are waited for first.
    fn secret_variables(_context: &Context) -> Vec<String> {
        Vec::new()
    }

    /// Fills in what a request leaves to a default, so that notes and recordings hold what was meant.
    fn complete(_request: &mut Self::Request, _grant: &Self::Grant) {}

    /// Refuses a request that the grant does not cover. It changes nothing, and so is also asked in a dry run.
    fn authorize(_request: &Self::Request, _grant: &Self::Grant, _context: &Context) -> Result<(), Refused> {
        Ok(())
    }

    /// Whether a replay may answer an authorized request with what another policy was told in the same call. That needs
    /// an answer that is the same whoever asks, and a grant that passes any check which `answer` would make.
    fn may_borrow(_request: &Self::Request, _grant: &Self::Grant, _context: &Context) -> bool {
        false
    }

    /// What a replay answers if its recording lacks the request, for one whose answer can mean "not known".
    fn if_unrecorded(_request: &Self::Request) -> Option<Self::Response> {
        None
    }

    /// The live implementation.
    fn answer(
        &mut self,
        request: &Self::Request,
        grant: &Self::Grant,
        context: &Context,
    ) -> impl Future<Output = Result<Self::Response, Refused>> + Send;

    /// The audit record of a request, if it gets one.
    fn note(
        _request: &Self::Request,
        _grant: &Self::Grant,
        _answer: Result<&Self::Response, &Refused>,
        _duration: Duration,
    ) -> Option<Note> {
        None
    }

    /// Cleans up by `context.deadline`, once the verdict is fixed. Gives what went wrong, for the person.
    fn finish(&mut self, _context: &Context, _notes: &[Note]) -> impl Future<Output = Vec<String>> {
        async { Vec::new() }
    }

    fn describe_request(request: &Self::Request) -> String {
        serde_json::json!(request).to_string()
    }

    fn describe_response(response: &Self::Response) -> String {
        serde_json::json!(response).to_string()
    }
}

/// What a request changes, which decides what happens to it when the run is not for real.
pub enum Effect<Response> {
    /// It only reads. It is answered for real, except in a replay.
    None,
    /// It uses the policy's own memory. That works while observing, and the service gives a dry run a copy. In a
    /// replay, each recorded answer is good only once.
    OwnState,
    /// It changes something outside. While observing, in a dry run, a test or a replay, it is not carried out and the
    /// guest is given `stand_in`.
    Outside { stand_in: Response },
}

/// How many requests one run may make. Services with the same cap share it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cap {
    pub limit: usize,
    pub what: &'static str,
}

impl Cap {
    /// High, since the guards resolve every path of a line, in every round of its loops.
    pub const FILES_AND_GIT: Self = Self {
        limit: 100_000,
        what: "file and git requests",
    };
}

/// A service's place in the types that cover them all. The list in `services/mod.rs` implements it.
pub trait Registered: Service {
    const GRANT_NAME: GrantName;

    fn grant(grants: &Grants) -> &Self::Grant;
    fn instance(instances: &mut Instances) -> &mut Self;
    fn to_lookup(exchange: Exchange<Self>) -> Lookup;
    fn from_lookup(lookup: &Lookup) -> Option<&Exchange<Self>>;
}
