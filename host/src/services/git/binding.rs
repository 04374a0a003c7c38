//! The WIT interface `git`.

use super::{Git, Repository, Request, Response};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::git as wit;

impl wit::Host for Services {
    async fn find(&mut self, folder: String) -> GuestResult<Option<wit::Repository>> {
        self.call_for_guest::<Git, _>(Request::Find(folder), |Response::Repository(found)| {
            Some(found.map(to_guest))
        })
        .await
    }
}

fn to_guest(found: Repository) -> wit::Repository {
    wit::Repository {
        root: found.root,
        branch: found.branch,
    }
}
