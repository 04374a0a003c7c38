//! The `git` service: which repository a folder lies in, and its branch.

mod binding;

use serde::{Deserialize, Serialize};
use wasmtime::component::{HasSelf, Linker};

use super::{Cap, Context, Effect, Folder, Refused, Service, Services};
use crate::util::repository;

#[derive(Default)]
pub struct Git;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// The repository that this folder lies in.
    #[serde(rename = "git")]
    Find(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Repository(Option<Repository>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    root: String,
    branch: Option<String>,
}

impl Service for Git {
    type Grant = bool;
    type Request = Request;
    type Response = Response;

    const CAP: Cap = Cap::FILES_AND_GIT;

    fn link<T: Send>(linker: &mut Linker<T>, services_of: fn(&mut T) -> &mut Services) -> wasmtime::Result<()> {
        crate::wit::git::add_to_linker::<T, HasSelf<Services>>(linker, services_of)
    }

    fn effect(request: &Request) -> Effect<Response> {
        match request {
            Request::Find(_) => Effect::None,
        }
    }

    fn may_borrow(_request: &Request, _grant: &bool, _context: &Context) -> bool {
        true
    }

    async fn answer(&mut self, request: &Request, _grant: &bool, context: &Context) -> Result<Response, Refused> {
        match request {
            Request::Find(folder) => Ok(Response::Repository(find(folder, context)?)),
        }
    }
}

fn find(folder: &str, context: &Context) -> Result<Option<Repository>, Refused> {
    if let Some(fixtures) = context.fixtures()
        && fixtures.git_branch.is_some()
    {
        let root = context.locate_as_text(Folder::Project).unwrap_or_default();
        return Ok(Some(Repository {
            root,
            branch: fixtures.git_branch.clone(),
        }));
    }
    let checkout = repository::find(&context.resolve(folder)?).map_err(Refused::error)?;
    Ok(checkout.map(|checkout| Repository {
        root: checkout.root.to_string_lossy().into(),
        branch: checkout.branch,
    }))
}
