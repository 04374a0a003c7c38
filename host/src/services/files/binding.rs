//! The WIT interface `files`.

use super::reading::{Entry, Kind};
use super::{Change, Files, Request, Response};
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
        self.call_for_guest::<Files, _>(Request::Read(path), pick_bytes).await
    }

    async fn stat(&mut self, path: String) -> GuestResult<Option<wit::Entry>> {
        let pick = |response| match response {
            Response::Entry(entry) => Some(entry.map(to_guest)),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Stat(path), pick).await
    }

    async fn entries(&mut self, folder: String) -> GuestResult<Vec<wit::Entry>> {
        let pick = |response| match response {
            Response::Entries(entries) => Some(entries.into_iter().map(to_guest).collect()),
            _ => None,
        };
        self.call_for_guest::<Files, _>(Request::Entries(folder), pick).await
    }

    async fn read_range(&mut self, path: String, offset: u64, length: u32) -> GuestResult<Vec<u8>> {
        self.call_for_guest::<Files, _>(Request::Range { path, offset, length }, pick_bytes)
            .await
    }

    async fn write(&mut self, path: String, bytes: Vec<u8>) -> GuestResult<()> {
        self.change_file(path, Change::Write(bytes)).await
    }

    async fn append(&mut self, path: String, bytes: Vec<u8>) -> GuestResult<()> {
        self.change_file(path, Change::Append(bytes)).await
    }

    async fn remove(&mut self, path: String) -> GuestResult<()> {
        self.change_file(path, Change::Remove).await
    }
}

impl Services {
    async fn change_file(&mut self, path: String, change: Change) -> GuestResult<()> {
        let pick = |response| matches!(response, Response::Changed(_)).then_some(());
        self.call_for_guest::<Files, _>(Request::Change { path, change }, pick)
            .await
    }
}

fn pick_bytes(response: Response) -> Option<Vec<u8>> {
    match response {
        Response::Bytes(bytes) => Some(bytes),
        _ => None,
    }
}

fn to_guest(entry: Entry) -> wit::Entry {
    wit::Entry {
        name: entry.name,
        kind: match entry.kind {
            Kind::File => wit::Kind::File,
            Kind::Folder => wit::Kind::Folder,
            Kind::Link => wit::Kind::Link,
            Kind::Other => wit::Kind::Other,
        },
        size: entry.size,
        modified: entry.modified,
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
