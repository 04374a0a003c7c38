//! The WIT interface `files`.

use super::{Files, Request, Response};
use crate::services::binding::GuestResult;
use crate::services::{Folder, Services};
use crate::wit::files as wit;

impl wit::Host for Services {
    async fn locate(&mut self, folder: wit::Folder) -> GuestResult<Option<String>> {
        let pick = |response| match response {
            Response::Path(path) => Some(path),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Locate(from_guest(folder)), pick)
            .await
    }

    async fn resolve(&mut self, path: String) -> GuestResult<String> {
        let pick = |response| match response {
            Response::Path(Some(path)) => Some(path),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Resolve(path), pick).await
    }

    async fn exists(&mut self, path: String) -> GuestResult<bool> {
        let pick = |response| match response {
            Response::Exists(exists) => Some(exists),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Exists(path), pick).await
    }

    async fn read(&mut self, path: String) -> GuestResult<Vec<u8>> {
        let pick = |response| match response {
            Response::Bytes(bytes) => Some(bytes),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Read(path), pick).await
    }
}

fn from_guest(folder: wit::Folder) -> Folder {
    match folder {
        wit::Folder::Home => Folder::Home,
        wit::Folder::Temp => Folder::Temp,
        wit::Folder::Project => Folder::Project,
        wit::Folder::Policy => Folder::Policy,
        wit::Folder::Cache => Folder::Cache,
        wit::Folder::State => Folder::State,
    }
}
