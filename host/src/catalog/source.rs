//! One source, and whether it runs the revision that it should.
//!
//! A source's *pin* is the choice of its commit: its entry in the lock file, or else the one in this machine's status.
//! That gives the *wanted* revision, which runs if it has been fetched. Otherwise the *last good* one runs, and the
//! source is *stale*.

use super::Catalog;
use super::manifest::Flaw;
use super::store::{Revision, Status};
use crate::config::{Pin, SourceConfig, short_commit};
use crate::util::clock;
use crate::util::mistake::Mistake;

/// How late root's timer may be. A laptop can sleep through a weekend.
const PATIENCE_WITH_ROOT: u64 = 3 * clock::DAY;

pub struct Source {
    pub name: String,
    pub config: SourceConfig,
    pub status: Status,
    /// Its entry in the lock file. A source with `refresh` has none.
    pub lock_entry: Result<Option<Pin>, Mistake>,
    /// `None` if it has never been fetched.
    pub running: Option<Running>,
    /// Why a revision that has been fetched was passed over.
    pub(super) flaw: Option<Flaw>,
    /// It is the managed directory's, so no session fetches it.
    pub(super) is_left_to_root: bool,
}

pub struct Running {
    pub revision: Revision,
    pub catalog: Catalog,
}

impl Source {
    /// How the commit that should run was chosen.
    pub fn pin(&self) -> Option<&Pin> {
        self.lock_entry.as_ref().ok()?.as_ref().or(self.status.pin.as_ref())
    }

    /// The revision that should run, as far as this machine knows.
    pub fn wanted(&self) -> Option<Revision> {
        Some(Revision::of(&self.config, &self.pin()?.commit))
    }

    pub fn commit(&self) -> Option<&str> {
        Some(&self.running.as_ref()?.revision.commit)
    }

    /// Why the revision that runs is not the one that should. `None` too if none runs.
    pub fn why_stale(&self) -> Option<String> {
        let running = &self.running.as_ref()?.revision;
        if let Err(mistake) = &self.lock_entry {
            return Some(mistake.to_string());
        }
        if let Some(flaw) = &self.flaw {
            return Some(flaw.to_string());
        }
        let is_wanted = self.wanted().as_ref() == Some(running);
        // What the lock names stays right, whatever has become of the server.
        let is_as_locked = is_wanted && matches!(self.lock_entry, Ok(Some(_)));
        if self.status.failure.is_some() && !is_as_locked {
            return self.status.failure.clone();
        }
        let Some(pin) = self.pin() else {
            return Some(format!(
                "its `ref` is now {}, which has not been fetched",
                self.config.reference
            ));
        };
        if pin.commit != running.commit {
            let commit = short_commit(&pin.commit);
            return Some(format!("it should run {commit}, which has not been fetched"));
        }
        if !is_wanted {
            return Some("its `path` or `signers` have changed since it was fetched".into());
        }
        if self.is_neglected() {
            return Some(format!(
                "root has not synced it since {}",
                clock::date(self.status.tried_at)
            ));
        }
        self.has_changed_ref().then(|| self.changed_ref(pin))
    }

    fn is_neglected(&self) -> bool {
        let age = clock::now().saturating_sub(self.status.tried_at);
        let is_overdue = |refresh| age > clock::millis(refresh).saturating_add(PATIENCE_WITH_ROOT);
        self.is_left_to_root && self.config.refresh.is_some_and(is_overdue)
    }

    /// Whether its commit was chosen for another `ref` than the one that it has now.
    pub fn has_changed_ref(&self) -> bool {
        self.pin().is_some_and(|pin| pin.reference != self.config.reference)
    }

    /// `None` if it has been fetched.
    pub fn why_unfetched(&self) -> Option<String> {
        if self.running.is_some() {
            return None;
        }
        if let Some(flaw) = &self.flaw {
            return Some(format!("the source {} cannot run, because {flaw}", self.name));
        }
        let cause = match (&self.lock_entry, &self.status.failure) {
            (Err(mistake), _) => format!(" ({mistake})"),
            (Ok(_), Some(failure)) => format!(" ({failure})"),
            (Ok(_), None) => String::new(),
        };
        Some(format!(
            "the source {} has not been fetched on this machine{cause}",
            self.name
        ))
    }

    pub fn changed_ref(&self, pin: &Pin) -> String {
        format!(
            "its `ref` is now {}, and its commit was chosen for {}",
            self.config.reference, pin.reference
        )
    }
}
