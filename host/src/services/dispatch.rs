//! The one way from a guest to any service: caps, the grant, dry runs, replay, the audit log and recordings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use postcard::ser_flavors::Size;
use serde::Serialize;

use super::{Backend, Cap, Context, Deadline, Effect, Exchange, Grant, Instances, Lookup, Refused, Registered};
use crate::agents::Event;
use crate::model::{Cause, Failure, Note};
use crate::util::dotenv::Secrets;
use crate::util::json;

/// Requests may be kept for a recording, outside the guest's memory limit.
const MAX_REQUEST_BYTES: usize = 64 << 20;
const RECORD_CAP: Cap = Cap {
    limit: 64,
    what: "audit records",
};
const MAX_RECORD_NAME: usize = 256;
const MAX_RECORD_DATA: usize = 16 << 10;

/// One policy's services, for one run.
pub struct Services {
    context: Context,
    instances: Instances,
    requests_made: BTreeMap<Cap, usize>,
    bytes_sent: usize,
    /// The positions, in the recording, of the answers that a replay has given.
    replayed: BTreeSet<usize>,
    /// For the audit log.
    pub notes: Vec<Note>,
    /// The texts that the policy wants kept from the model.
    pub hidden: Vec<String>,
    /// Each request with its answer, if the environment keeps them.
    pub lookups: Vec<Lookup>,
    /// The lookups that a replay took from other policies' recordings.
    pub borrowed: Vec<Lookup>,
    /// A request that a replay found no answer to, described for people.
    pub unrecorded: Option<String>,
    /// A program or a server has taken too long.
    pub has_overrun: bool,
}

impl Services {
    pub fn new(context: Context) -> Self {
        Self {
            context,
            instances: Instances::default(),
            requests_made: BTreeMap::new(),
            bytes_sent: 0,
            replayed: BTreeSet::new(),
            notes: Vec::new(),
            hidden: Vec::new(),
            lookups: Vec::new(),
            borrowed: Vec::new(),
            unrecorded: None,
            has_overrun: false,
        }
    }

    /// For a guest that is not judging a call.
    pub fn without_grants() -> Self {
        Self::new(Context::empty())
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn event(&self) -> &Event {
        &self.context.event
    }

    pub fn set_deadline(&mut self, deadline: Deadline) {
        self.context.deadline = deadline;
    }

    /// The outer error ends the guest's run. The inner one is the guest's to handle.
    pub async fn call<S: Registered>(
        &mut self,
        mut request: S::Request,
    ) -> Result<Result<S::Response, Refused>, Failure> {
        self.count_bytes(&request)?;
        self.count(S::cap(&request))?;
        S::complete(&mut request, S::grant(&self.context.grants));

        // A run that times out is dropped while it waits below, so that outcome is noted first.
        let started = Instant::now();
        let notes_before = self.notes.len();
        let time_left = self.context.deadline.get().saturating_duration_since(started);
        self.set_note::<S>(notes_before, &request, Err(&Refused::TimedOut), time_left);

        self.wait_for_secrets::<S>().await;
        let answer = match self.authorize::<S>(&request) {
            Ok(()) => self.answer_and_keep::<S>(&request).await,
            Err(refused) => self.refuse::<S>(&request, refused),
        };
        self.set_note::<S>(notes_before, &request, answer.as_ref(), started.elapsed());
        self.has_overrun |= matches!(answer, Err(Refused::Overran(_) | Refused::CutShort(_)));

        match answer {
            Err(Refused::TimedOut) => Err(Failure::new(
                Cause::Timeout,
                format!("timed out waiting for {}", S::WAITS_FOR),
            )),
            Err(Refused::Unrecorded) => Err(Failure::new(Cause::Error, Refused::Unrecorded.to_string())),
            answer => Ok(answer),
        }
    }

    /// Keeps a record that the guest emits, which needs no grant. The two errors are as for [`Self::call`].
    pub fn emit(&mut self, name: String, data: &str) -> Result<Result<(), String>, Failure> {
        self.check_cap(RECORD_CAP)?;
        if name.len() > MAX_RECORD_NAME || data.len() > MAX_RECORD_DATA {
            let message = "passed the cap on an audit record: 16 KiB of data, 256 bytes of name";
            return Err(Failure::new(Cause::Trap, message));
        }
        let data = match json::single_line(data) {
            Ok(data) => data,
            Err(error) => return Ok(Err(format!("the record's data is not JSON: {error}"))),
        };
        self.count(RECORD_CAP)?;
        self.notes.push(Note::Event { name, data });
        Ok(Ok(()))
    }

    /// Lets each service clean up. Gives what went wrong, for the person.
    pub async fn finish(mut self, deadline: Instant) -> Vec<String> {
        self.set_deadline(Deadline::at(deadline));
        self.instances.finish_all(&self.context, &self.notes).await
    }

    fn count_bytes(&mut self, request: &impl Serialize) -> Result<(), Failure> {
        self.bytes_sent += postcard::serialize_with_flavor(request, Size::default()).unwrap_or(0);
        if self.bytes_sent > MAX_REQUEST_BYTES {
            return Err(Failure::new(Cause::Trap, "passed the cap of 64 MiB of requests"));
        }
        Ok(())
    }

    fn check_cap(&self, cap: Cap) -> Result<(), Failure> {
        if self.requests_made.get(&cap) == Some(&cap.limit) {
            return Err(Failure::new(
                Cause::Trap,
                format!("passed the cap of {} {}", cap.limit, cap.what),
            ));
        }
        Ok(())
    }

    fn count(&mut self, cap: Cap) -> Result<(), Failure> {
        self.check_cap(cap)?;
        *self.requests_made.entry(cap).or_default() += 1;
        Ok(())
    }

    /// Puts a request's note at `position`, in the place of any earlier version of it.
    fn set_note<S: Registered>(
        &mut self,
        position: usize,
        request: &S::Request,
        answer: Result<&S::Response, &Refused>,
        duration: Duration,
    ) {
        self.notes.truncate(position);
        let grant = S::grant(&self.context.grants);
        self.notes.extend(S::note(request, grant, answer, duration));
    }

    /// A test and a replay have all their answers beforehand.
    fn wait_for_secrets<S: Registered>(&self) -> impl Future<Output = ()> {
        let context = &self.context;
        let names = match context.environment.backend {
            Backend::Live | Backend::DryRun => S::secret_variables(context),
            Backend::Test(_) | Backend::Replay(_) => Vec::new(),
        };
        Secrets::wait_for_pipes(&context.environment.dir, names, context.deadline.time_for_lookup())
    }

    fn authorize<S: Registered>(&self, request: &S::Request) -> Result<(), Refused> {
        let grant = S::grant(&self.context.grants);
        // The service first, since it can say more exactly what is missing.
        S::authorize(request, grant, &self.context)?;
        if !grant.is_given() {
            return Err(Refused::Denied(format!(
                "{} lacks the `{}` grant",
                self.context.policy,
                S::GRANT_NAME
            )));
        }
        Ok(())
    }

    fn refuse<S: Registered>(&mut self, request: &S::Request, mut refused: Refused) -> Result<S::Response, Refused> {
        if let Refused::Denied(message) = &mut refused
            && self.context.withheld.contains(&S::GRANT_NAME)
        {
            *message += ", until the person has run `wasmhook trust`";
        }
        let answer = Err(refused);
        // Kept for the commands that show lookups. A live call's lookups become its recording, and there a replay,
        // which checks the grants that it has then, would take this for the service's answer.
        if !matches!(self.context.environment.backend, Backend::Live) {
            self.set_lookup::<S>(self.lookups.len(), request, &answer);
        }
        answer
    }

    async fn answer_and_keep<S: Registered>(&mut self, request: &S::Request) -> Result<S::Response, Refused> {
        let position = self.lookups.len();
        self.set_lookup::<S>(position, request, &Err(Refused::TimedOut));
        let answer = self.answer::<S>(request).await;
        self.set_lookup::<S>(position, request, &answer);
        answer
    }

    /// As [`Self::set_note`], for the kept lookups.
    fn set_lookup<S: Registered>(
        &mut self,
        position: usize,
        request: &S::Request,
        answer: &Result<S::Response, Refused>,
    ) {
        if self.context.environment.keeps_lookups {
            self.lookups.truncate(position);
            self.lookups.push(S::to_lookup(Exchange {
                request: request.clone(),
                answer: answer.clone(),
            }));
        }
    }

    /// From a stand-in, the recording, or the service itself.
    async fn answer<S: Registered>(&mut self, request: &S::Request) -> Result<S::Response, Refused> {
        let environment = Arc::clone(&self.context.environment);
        let is_replayed = S::REPLAYS_EFFECTS && matches!(environment.backend, Backend::Replay(_));
        if let Effect::Outside { stand_in } = S::effect(request)
            && !self.allows_effects::<S>()
            && !is_replayed
        {
            return Ok(stand_in);
        }
        if let Backend::Replay(recordings) = &environment.backend {
            let answer = self
                .own_answer::<S>(recordings, request)
                .or_else(|| self.borrowed_answer::<S>(recordings, request))
                .or_else(|| S::if_unrecorded(request).map(Ok));
            return answer.unwrap_or_else(|| {
                self.unrecorded = Some(S::describe_request(request));
                Err(Refused::Unrecorded)
            });
        }
        if !matches!(S::effect(request), Effect::None)
            && let Some(earlier) = environment.earlier_lookups.get(&self.context.policy)
            && let Some(answer) = self.unused_answer::<S>(earlier, request)
        {
            return answer;
        }
        S::instance(&mut self.instances)
            .answer(request, S::grant(&self.context.grants), &self.context)
            .await
    }

    /// The first answer to an equal request that has not been given again yet.
    fn unused_answer<S: Registered>(
        &mut self,
        lookups: &[Lookup],
        request: &S::Request,
    ) -> Option<Result<S::Response, Refused>> {
        for (position, lookup) in lookups.iter().enumerate() {
            if let Some(exchange) = S::from_lookup(lookup)
                && exchange.request == *request
                && self.replayed.insert(position)
            {
                return Some(exchange.answer.clone());
            }
        }
        None
    }

    fn allows_effects<S: Registered>(&self) -> bool {
        if self.context.is_observing {
            return false;
        }
        match self.context.environment.backend {
            Backend::Live => true,
            Backend::Test(_) => S::HAS_FIXTURES,
            Backend::DryRun | Backend::Replay(_) => false,
        }
    }

    /// Equal requests get their answers in the recorded order, and a read can have the last one again.
    fn own_answer<S: Registered>(
        &mut self,
        recordings: &BTreeMap<String, Vec<Lookup>>,
        request: &S::Request,
    ) -> Option<Result<S::Response, Refused>> {
        let mut last_answer = None;
        for (position, lookup) in recordings.get(&self.context.policy)?.iter().enumerate() {
            if let Some(exchange) = S::from_lookup(lookup)
                && exchange.request == *request
            {
                let is_unused = self.replayed.insert(position);
                if is_unused {
                    return Some(exchange.answer.clone());
                }
                last_answer = Some(&exchange.answer);
            }
        }
        match S::effect(request) {
            Effect::None => last_answer.cloned(),
            Effect::OwnState | Effect::Outside { .. } => None,
        }
    }

    /// What another policy was told when it made the same request.
    fn borrowed_answer<S: Registered>(
        &mut self,
        recordings: &BTreeMap<String, Vec<Lookup>>,
        request: &S::Request,
    ) -> Option<Result<S::Response, Refused>> {
        if !S::may_borrow(request, S::grant(&self.context.grants), &self.context) {
            return None;
        }
        for lookup in recordings.values().flatten() {
            if let Some(exchange) = S::from_lookup(lookup)
                && exchange.request == *request
                // A denial or a timeout came of that policy's own grants and limits.
                && matches!(exchange.answer, Ok(_) | Err(Refused::Error(_)))
            {
                self.borrowed.push(lookup.clone());
                return Some(exchange.answer.clone());
            }
        }
        None
    }
}
