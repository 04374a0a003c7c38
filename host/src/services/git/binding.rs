//! The WIT interface `git`.

use super::{Changes, Commit, Git, Repository, Request, Response};
use crate::services::Services;
use crate::services::binding::GuestResult;
use crate::wit::git as wit;

impl wit::Host for Services {
    async fn find(&mut self, folder: String) -> GuestResult<Option<wit::Repository>> {
        let pick = |response| match response {
            Response::Repository(found) => Some(found.map(repository_to_guest)),
            _ => None,
        };
        self.call_for_guest::<Git, _>(Request::Find(folder), pick).await
    }

    async fn status(&mut self, folder: String) -> GuestResult<Option<wit::WorkStatus>> {
        let pick = |response| match response {
            Response::Status(found) => Some(found.map(status_to_guest)),
            _ => None,
        };
        self.call_for_guest::<Git, _>(Request::Status(folder), pick).await
    }

    async fn commits(&mut self, folder: String, count: u32) -> GuestResult<Vec<wit::Commit>> {
        let pick = |response| match response {
            Response::Commits(commits) => Some(commits.into_iter().map(commit_to_guest).collect()),
            _ => None,
        };
        self.call_for_guest::<Git, _>(Request::Commits { folder, count }, pick)
            .await
    }

    async fn diff(&mut self, folder: String, paths: Vec<String>, staged: bool) -> GuestResult<String> {
        let pick = |response| match response {
            Response::Patch(patch) => Some(patch),
            _ => None,
        };
        self.call_for_guest::<Git, _>(Request::Diff { folder, paths, staged }, pick)
            .await
    }
}

fn repository_to_guest(found: Repository) -> wit::Repository {
    wit::Repository {
        root: found.root,
        branch: found.branch,
    }
}

fn status_to_guest((repository, changes): (Repository, Changes)) -> wit::WorkStatus {
    wit::WorkStatus {
        repository: repository_to_guest(repository),
        changed: changes.changed,
        staged: changes.staged,
        untracked: changes.untracked,
        ahead: changes.ahead,
        behind: changes.behind,
    }
}

fn commit_to_guest(commit: Commit) -> wit::Commit {
    wit::Commit {
        id: commit.id,
        author: commit.author,
        time: commit.time,
        subject: commit.subject,
    }
}
