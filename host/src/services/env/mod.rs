//! The `env` service: the hook's own variables, as far as they are granted. `.env` is not read.

mod binding;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

use super::{Cap, Context, Effect, Grant, GrantName, Refused, Service, Services};

#[derive(Default)]
pub struct Env;

/// `grants.env`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EnvGrant {
    pub variables: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    #[serde(rename = "env")]
    Get(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Response {
    #[serde(rename = "text")]
    Value(Option<String>),
}

impl Service for Env {
    type Grant = EnvGrant;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap {
        limit: 1000,
        what: "variables",
    };

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::env::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(_request: &Request) -> Effect<Response> {
        Effect::None
    }

    fn authorize(Request::Get(name): &Request, grant: &EnvGrant, context: &Context) -> Result<(), Refused> {
        if !grant.variables.contains(name) {
            let policy = &context.policy;
            return Err(Refused::Denied(format!("{policy} has no grant on the variable {name}")));
        }
        if holds_a_secret(name, context) {
            return Err(Refused::Denied(format!("{name} holds one of wasmhook's own secrets")));
        }
        Ok(())
    }

    fn may_borrow(_request: &Request, _grant: &EnvGrant, _context: &Context) -> bool {
        true
    }

    async fn answer(&mut self, request: &Request, _grant: &EnvGrant, context: &Context) -> Result<Response, Refused> {
        let Request::Get(name) = request;
        Ok(Response::Value(match context.fixtures() {
            Some(fixtures) => fixtures.variables.get(name).cloned(),
            None => std::env::var_os(name).map(|value| value.to_string_lossy().into()),
        }))
    }
}

fn holds_a_secret(name: &str, context: &Context) -> bool {
    let environment = &context.environment;
    let mut endpoints = environment.endpoints.values();
    let mut databases = environment.databases.values();
    endpoints.any(|endpoint| endpoint.variables().contains(&name))
        || databases.any(|database| database.secret_variables().iter().any(|secret| secret == name))
}

impl Grant for EnvGrant {
    fn is_given(&self) -> bool {
        !self.variables.is_empty()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = self.clone();
        common.variables.retain(|name| other.variables.contains(name));
        common
    }

    fn summary(&self, _name: &GrantName) -> Vec<String> {
        self.variables.iter().map(|name| format!("${name}")).collect()
    }

    fn lines_to_give(&self, _name: &GrantName, parts: &[&str]) -> Vec<String> {
        let mut all: Vec<&str> = self.variables.iter().map(String::as_str).collect();
        all.extend(
            parts
                .iter()
                .filter(|part| !self.variables.iter().any(|name| name == *part)),
        );
        if all.len() == self.variables.len() {
            return Vec::new();
        }
        vec![format!("env = {all:?}")]
    }
}
