//! The `http` service: requests below the endpoints that the operator has named. Their secrets stay in the host.

mod binding;
mod client;
mod endpoint;
mod fixture;
mod grant;
mod mask;
pub mod path;
mod patience;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

pub use endpoint::Endpoint;
pub use fixture::HttpFixture;
pub use grant::{HttpGrants, Method, Route};
pub use mask::Mask;
pub use path::PathPattern;

use super::{Cap, Context, Effect, Refused, Service, Services};
use crate::model::{Note, Status};
use crate::util::clock::fractional_ms;
use crate::util::dotenv::Secrets;
use crate::util::text::cut_chars;

/// Others could change what a request means to the server, as `X-HTTP-Method-Override` does.
const GUESTS_HEADERS: [&str; 2] = ["accept", "content-type"];

#[derive(Default)]
pub struct Http {
    /// By the endpoint's name. Each keeps its connection open during the run.
    clients: BTreeMap<String, reqwest::Client>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    #[serde(rename = "http")]
    Send(Outgoing),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outgoing {
    endpoint: String,
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    #[serde(with = "hex")]
    body: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Reply(Reply),
}

/// The default is that to a request which was not sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    #[serde(with = "hex")]
    body: Vec<u8>,
}

impl Reply {
    fn was_sent(&self) -> bool {
        self.status != 0
    }
}

impl Outgoing {
    /// As messages and test cases name it: `GET tracker/issues/7`.
    fn label(&self) -> String {
        cut_chars(&format!("{} {}/{}", self.method, self.endpoint, self.path), 500).into()
    }
}

impl Service for Http {
    type Grant = HttpGrants;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap {
        limit: 32,
        what: "HTTP requests",
    };
    const WAITS_FOR: &str = "an endpoint";
    const HAS_FIXTURES: bool = true;
    const REPLAYS_EFFECTS: bool = true;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::http::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    /// Even a GET takes a token and part of the call off the machine.
    fn effect(_request: &Request) -> Effect<Response> {
        Effect::Outside {
            stand_in: Response::Reply(Reply::default()),
        }
    }

    /// Those of every endpoint, since all are masked in an answer.
    fn secret_variables(context: &Context) -> Vec<String> {
        let endpoints = context.environment.endpoints.values();
        endpoints.flat_map(Endpoint::variables).map(String::from).collect()
    }

    fn authorize(Request::Send(request): &Request, grants: &HttpGrants, context: &Context) -> Result<(), Refused> {
        let denied = |why: &dyn std::fmt::Display| Refused::Denied(format!("{}: {why}", request.label()));
        path::check(&request.path).map_err(|problem| denied(&problem))?;
        let method = request.method.parse();
        if !method.is_ok_and(|method| grants.allows(&request.endpoint, method, &request.path)) {
            return Err(denied(&format!("{} has no grant on it", context.policy)));
        }
        let is_allowed = |name: &str| GUESTS_HEADERS.iter().any(|allowed| name.eq_ignore_ascii_case(allowed));
        if !request.headers.iter().all(|(name, _)| is_allowed(name)) {
            return Err(denied(&"a policy can set only the headers accept and content-type"));
        }
        if request.body.len() > client::MAX_BODY {
            return Err(denied(&"its body is larger than 4 MiB"));
        }
        Ok(())
    }

    fn may_borrow(Request::Send(request): &Request, _grants: &HttpGrants, _context: &Context) -> bool {
        request.method.parse() == Ok(Method::Get)
    }

    async fn answer(
        &mut self,
        request: &Request,
        _grants: &HttpGrants,
        context: &Context,
    ) -> Result<Response, Refused> {
        let Request::Send(request) = request;
        let label = request.label();
        if let Some(fixtures) = context.fixtures() {
            return fixture::reply(&fixtures.requests, &label).map(Response::Reply);
        }
        let mask = Mask::of_all(&context.environment);
        let mut reply = match self.send(request, context).await {
            Ok(reply) => reply,
            Err(Refused::Error(cause)) => return Err(Refused::Error(format!("{label}: {}", mask.text(&cause)))),
            Err(overran) => return Err(overran),
        };
        reply.body = mask.bytes(&reply.body);
        for (_name, value) in &mut reply.headers {
            *value = mask.text(value);
        }
        Ok(Response::Reply(reply))
    }

    fn note(
        request: &Request,
        _grants: &HttpGrants,
        answer: Result<&Response, &Refused>,
        duration: Duration,
    ) -> Option<Note> {
        let Request::Send(request) = request;
        let (status, http_status) = match answer {
            Ok(Response::Reply(reply)) if reply.was_sent() => (Status::Success, Some(reply.status)),
            Ok(_) => (Status::Skipped, None),
            Err(refused) => (refused.status(), None),
        };
        Some(Note::Http {
            endpoint: cut_chars(&request.endpoint, 100).into(),
            method: cut_chars(&request.method, 10).into(),
            path: cut_chars(&request.path, 500).into(),
            status,
            http_status,
            duration_ms: fractional_ms(duration),
            error: answer.err().map(Refused::to_string),
        })
    }

    fn describe_request(Request::Send(request): &Request) -> String {
        request.label()
    }

    fn describe_response(Response::Reply(reply): &Response) -> String {
        if !reply.was_sent() {
            return "not sent".into();
        }
        format!("{} {}", reply.status, String::from_utf8_lossy(&reply.body))
    }
}

impl Http {
    async fn send(&mut self, request: &Outgoing, context: &Context) -> Result<Reply, Refused> {
        let environment = &context.environment;
        let Some(endpoint) = context.endpoint(&request.endpoint) else {
            return Err(Refused::error("wasmhook.toml defines no such endpoint"));
        };
        let secrets = Secrets::read(&environment.dir).map_err(Refused::error)?;
        let resolved = endpoint.resolve(&secrets).map_err(Refused::error)?;
        let client = match self.clients.entry(request.endpoint.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let client = client::build(endpoint, &resolved.url, &environment.dir, &context.deadline);
                new.insert(client.map_err(Refused::error)?)
            }
        };
        let (label, time_allowed) = (request.label(), context.deadline.time_for_lookup());
        let sending = client::send(client, &resolved, request);
        match patience::wait_for(sending, &resolved.url, request, time_allowed, environment.breaking).await {
            Ok(answer) => answer.map_err(Refused::error),
            Err(unanswered) => Err(Refused::Overran(format!("{label} {unanswered}"))),
        }
    }
}
