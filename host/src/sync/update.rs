//! One source, from the fetch to the moment at which calls see another revision.

use std::fs::File;
use std::time::Duration;

use super::checkout::Staged;
use super::choice::{self, Goal};
use super::git::{Attendance, Repository};
use super::{SyncError, checkout, signature};
use crate::audit::{self, Action, ActionBody};
use crate::catalog::store::{Revision, Status, Store};
use crate::catalog::{Catalog, Source};
use crate::config::{HOST, Lock, Pin};
use crate::project;
use crate::roster;
use crate::state_folder::judged;
use crate::util::clock;

/// When the commit is at hand, and a server that hangs must not hold it up.
const WAIT_FOR_OPTIONAL_FETCH: Duration = Duration::from_secs(15);

/// While it lives, no other process changes this directory's sources.
pub struct Update {
    /// The directory as it stood when the lock was taken.
    pub before: Catalog,
    position: usize,
    store: Store,
    goal: Goal,
    attendance: Attendance,
    _lock: File,
}

/// A revision that has been verified and loads whole, and that no call sees yet.
pub struct Candidate {
    /// The directory as it would be with that revision.
    pub catalog: Catalog,
    pub pin: Pin,
    /// What went wrong on the way, without keeping it from running.
    pub doubt: Option<SyncError>,
    /// `None` if the store has the revision already.
    staged: Option<Staged>,
}

impl Update {
    pub fn begin(catalog: &Catalog, source: &str, goal: Goal, attendance: Attendance) -> Result<Self, SyncError> {
        let store = catalog.store_of(source)?;
        let lock = store.lock()?;
        let before = catalog.reopen();
        let position = before.sources.iter().position(|listed| listed.name == source);
        let position = position.ok_or_else(|| std::io::Error::other("wasmhook.toml no longer has this source"))?;
        if !project::may_fetch(&before, &before.sources[position]) {
            return Err(SyncError::Untrusted);
        }
        store.check_format(&before.sources[position].config.reference)?;
        Ok(Self {
            before,
            position,
            store,
            goal,
            attendance,
            _lock: lock,
        })
    }

    pub fn source(&self) -> &Source {
        &self.before.sources[self.position]
    }

    /// Git never mends a repository, so a person's `sync` that fails looks for damage there. That can take too long
    /// for a session, whose notice names the command.
    pub async fn prepare(&self) -> Result<Candidate, SyncError> {
        let prepared = self.prepare_once().await;
        let has_failed = match &prepared {
            Ok(candidate) => candidate.doubt.is_some() && self.goal == Goal::AsConfigured,
            Err(_) => true,
        };
        if !has_failed || self.attendance == Attendance::Unattended {
            return prepared;
        }
        let (path, source) = (self.store.repository(), &self.source().config);
        match Repository::replace_if_damaged(path, source, &self.before.dir).await {
            Ok(true) => self.prepare_once().await,
            Ok(false) | Err(_) => prepared,
        }
    }

    async fn prepare_once(&self) -> Result<Candidate, SyncError> {
        let source = self.source();
        let repository = Repository::open(self.store.repository(), self.attendance).await?;
        let (pin, doubt) = self.fetch_and_choose(&repository).await?;
        let revision = Revision::of(&source.config, &pin.commit);
        let mut staged = None;
        if !self.store.has(&revision)? {
            self.find_commit(&repository, &pin.commit).await?;
            signature::check(&repository, &pin.commit, &revision.signers).await?;
            staged = Some(checkout::stage(&repository, &self.store, &revision).await?);
        }
        let folder = match &staged {
            Some(staged) => staged.folder.clone(),
            None => self.store.folder_of(&revision),
        };
        let catalog = self.before.with_revision(&source.name, &revision, &folder)?;
        checkout::check_loads(&catalog, &source.name, &revision).await?;
        Ok(Candidate {
            catalog,
            pin,
            doubt,
            staged,
        })
    }

    async fn fetch_and_choose(&self, repository: &Repository) -> Result<(Pin, Option<SyncError>), SyncError> {
        let source = self.source();
        let pin = self.pin_so_far()?;
        let may_move = self.goal != Goal::AsConfigured || source.config.refresh.is_some();
        let fixed = pin.filter(|_| !may_move);
        // A person's `sync` asks the server all the same, to find out whether a tag has been moved.
        if let Some(fixed) = fixed
            && self.attendance == Attendance::Unattended
            && self.store.has(&Revision::of(&source.config, &fixed.commit))?
        {
            return Ok((fixed.clone(), None));
        }

        // A rollback must not depend on the server.
        let mut without_server = None;
        if (fixed.is_some() || matches!(self.goal, Goal::Named(_)))
            && let Ok(chosen) = choice::choose(repository, source, pin, &self.goal).await
            && repository.commit_named(&chosen.commit).await.is_ok()
        {
            without_server = Some(chosen);
        }
        let time_limit = without_server.as_ref().map(|_| WAIT_FOR_OPTIONAL_FETCH);
        if let Err(unreachable) = repository.fetch(&source.config, &self.before.dir, time_limit).await {
            return match without_server {
                Some(chosen) => Ok((chosen, Some(unreachable))),
                None => Err(unreachable),
            };
        }
        let chosen = choice::choose(repository, source, pin, &self.goal).await?;
        let doubt = match fixed {
            Some(fixed) => choice::doubt_about(repository, source, fixed).await,
            None => None,
        };
        Ok((chosen, doubt))
    }

    /// `None` leaves the choice open.
    fn pin_so_far(&self) -> Result<Option<&Pin>, SyncError> {
        let source = self.source();
        if let Some(entry) = source.lock_entry.as_ref().map_err(Clone::clone)? {
            return Ok(Some(entry));
        }
        let (status, is_session) = (&source.status, self.attendance == Attendance::Unattended);
        // Nothing would tell a step back from a step forward.
        if status.is_unreadable && is_session {
            return Err(SyncError::UnreadableStatus);
        }
        // A person's `sync` is about to write the lock file, and so chooses anew.
        let keeps_own_choice = source.config.refresh.is_some() || (is_session && !source.has_changed_ref());
        Ok(status.pin.as_ref().filter(|_| keeps_own_choice))
    }

    async fn find_commit(&self, repository: &Repository, commit: &str) -> Result<(), SyncError> {
        if repository.commit_named(commit).await.is_err() {
            let source = &self.source().config;
            repository.fetch_commit(source, &self.before.dir, commit).await.ok();
        }
        match repository.commit_named(commit).await {
            Ok(found) if found == commit => Ok(()),
            Ok(_) | Err(SyncError::NoRef(_)) => Err(SyncError::NoCommit(commit.into())),
            Err(other) => Err(other),
        }
    }

    pub fn take_into_use(&self, candidate: Candidate) -> Result<(), SyncError> {
        let source = self.source();
        let revision = Revision::of(&source.config, &candidate.pin.commit);
        if let Some(staged) = &candidate.staged {
            staged.move_to(&self.store.folder_of(&revision))?;
        }
        self.store.set_status(
            &source.config.reference,
            Status {
                last_good: Some(revision.clone()),
                pin: Some(candidate.pin.clone()),
                tried_at: clock::now(),
                ..Status::default()
            },
        )?;
        // A hook changes nothing in the project.
        if self.attendance == Attendance::Typed {
            self.write_lock_file(&candidate.pin)?;
        }
        judged::forget_all();

        if source.status.last_good.as_ref() != Some(&revision) || source.commit() != Some(&revision.commit) {
            self.audit(Some(&revision.commit), None);
            roster::note_changes(&self.before);
        }
        for used in source
            .running
            .iter()
            .map(|running| &running.revision)
            .chain([&revision])
        {
            checkout::mark_used(&self.store, used);
        }
        checkout::remove_old(&self.store);
        Ok(())
    }

    fn write_lock_file(&self, pin: &Pin) -> Result<(), SyncError> {
        let (dir, source) = (&self.before.dir, self.source());
        if source.config.refresh.is_some() {
            return Ok(());
        }
        let present = Lock::read(dir)?;
        let mut lock = present.clone();
        lock.sources.retain(|name, _| self.before.source(name).is_some());
        lock.sources.insert(source.name.clone(), pin.clone());
        if lock != present {
            lock.write(dir)?;
        }
        Ok(())
    }

    /// Has calls tell the person why, unless what failed was a move that the person has just typed.
    pub fn note_failure(&self, error: &SyncError) {
        let cause = audit::mask(&error.to_string());
        self.audit(self.source().commit(), Some(&cause));
        let source = self.source();
        if self.goal == Goal::AsConfigured && !source.status.is_unreadable {
            let status = Status {
                tried_at: clock::now(),
                failure: Some(cause),
                ..source.status.clone()
            };
            self.store.set_status(&source.config.reference, status).ok();
        }
    }

    /// A log that cannot be written must not hold up a revision. Every call warns of such a log.
    fn audit(&self, to: Option<&str>, error: Option<&str>) {
        let (catalog, source) = (&self.before, self.source());
        let last_good = source.status.last_good.as_ref();
        let action = Action::Sync {
            source: &source.name,
            git: &source.config.address(),
            from: last_good.map(|revision| revision.commit.as_str()).or(source.commit()),
            to,
            error,
            automatic: self.attendance == Attendance::Unattended,
        };
        audit::append_by_person(&catalog.dir, &catalog.host_config, [(HOST, ActionBody { action })]).ok();
    }
}
