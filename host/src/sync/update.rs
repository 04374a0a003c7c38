//! One source, from the fetch to the moment at which calls see another revision.

use std::fs::{self, File};

use super::checkout::Staged;
use super::choice::{self, Goal};
use super::git::{Attendance, Repository};
use super::{SyncError, checkout, signature};
use crate::audit::{self, Action, ActionBody, Batch, Journal};
use crate::catalog::store::{Revision, Status, Store};
use crate::catalog::{Catalog, Source};
use crate::config::{HOST, Lock, Pin};
use crate::project;
use crate::roster;
use crate::state_folder::judged;
use crate::util::clock;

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

    pub async fn prepare(&self) -> Result<Candidate, SyncError> {
        let source = self.source();
        let repository = Repository::open(self.store.repository(), self.attendance).await?;
        let (pin, doubt) = self.fetch_and_choose(&repository).await?;
        let revision = Revision::of(&source.config, &pin.commit);
        let mut staged = None;
        if !self.store.has(&revision) {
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
        let stays_at = pin.filter(|_| self.goal == Goal::AsConfigured && source.config.refresh.is_none());
        let is_at_hand = |pin: &&Pin| self.store.has(&Revision::of(&source.config, &pin.commit));
        if let Some(pin) = stays_at.filter(is_at_hand)
            && self.attendance == Attendance::Unattended
        {
            return Ok((pin.clone(), None));
        }

        if let Err(unreachable) = repository.fetch(&source.config, &self.before.dir).await {
            // A rollback must not depend on the server.
            let needs_no_server = stays_at.is_some() || matches!(self.goal, Goal::Named(_));
            if needs_no_server
                && let Ok(chosen) = choice::choose(repository, source, pin, &self.goal).await
                && repository.commit_named(&chosen.commit).await.is_ok()
            {
                return Ok((chosen, Some(unreachable)));
            }
            return Err(unreachable);
        }
        let chosen = choice::choose(repository, source, pin, &self.goal).await?;
        let doubt = match stays_at {
            Some(pin) => choice::doubt_about(repository, source, pin).await,
            None => None,
        };
        Ok((chosen, doubt))
    }

    /// With no entry in the lock file, a person's `sync` makes a new choice, and a session keeps to this machine's.
    fn pin_so_far(&self) -> Result<Option<&Pin>, SyncError> {
        let source = self.source();
        let locked = source.locked.as_ref().map_err(Clone::clone)?;
        let own = source.status.pin.as_ref().filter(|pin| {
            let is_kept = self.attendance == Attendance::Unattended && pin.reference == source.config.reference;
            source.config.refresh.is_some() || is_kept
        });
        Ok(locked.as_ref().or(own))
    }

    async fn find_commit(&self, repository: &Repository, commit: &str) -> Result<(), SyncError> {
        if repository.commit_named(commit).await.is_err() {
            let source = &self.source().config;
            repository.fetch_commit(source, &self.before.dir, commit).await.ok();
        }
        match repository.commit_named(commit).await {
            Ok(found) if found == commit => Ok(()),
            _ => Err(SyncError::NoCommit(commit.into())),
        }
    }

    pub fn take_into_use(&self, candidate: Candidate) -> Result<(), SyncError> {
        let source = self.source();
        let revision = Revision::of(&source.config, &candidate.pin.commit);
        if let Some(staged) = &candidate.staged {
            fs::rename(&staged.folder, self.store.folder_of(&revision))?;
        }
        self.store.set_status(Status {
            last_good: Some(revision.clone()),
            pin: Some(candidate.pin.clone()),
            tried_at: clock::now(),
            ..Status::default()
        })?;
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
        if self.goal == Goal::AsConfigured {
            let mut status = self.source().status.clone();
            status.tried_at = clock::now();
            status.failure = Some(cause);
            self.store.set_status(status).ok();
        }
    }

    /// A log that cannot be written must not hold up a revision. Every call warns of such a log.
    fn audit(&self, to: Option<&str>, error: Option<&str>) {
        let (catalog, source) = (&self.before, self.source());
        let last_good = source.status.last_good.as_ref();
        let action = Action::Sync {
            source: &source.name,
            git: &source.config.address(),
            from: last_good.map(|revision| revision.commit.as_str()),
            to,
            error,
            automatic: self.attendance == Attendance::Unattended,
        };
        let call_id = audit::new_call_id();
        let mut batch = Batch::new(&call_id, clock::now(), &catalog.dir);
        batch.add_by_person(HOST, ActionBody { action });
        let journal = Journal::audit(&catalog.dir, &catalog.host_config);
        journal.and_then(|journal| batch.append_to(&journal)).ok();
    }
}
