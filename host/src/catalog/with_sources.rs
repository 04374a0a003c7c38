//! A directory together with its sources, each at the revision that this call runs.
//!
//! A revision is opened as a catalog of its own, whose policies have the names `SOURCE/NAME`. The directory's catalog
//! passes each draft on to the one that it came from.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{io, iter};

use super::source::Running;
use super::store::{Revision, Store};
use super::{Catalog, Policy, Source, manifest};
use crate::config::{Draft, Lock, Pin, PolicyConfig, SourceConfig};
use crate::db::Database;
use crate::model::source_names::{qualified, source_of, unqualified};
use crate::model::{Cause, Failure, Mode, OnFailure, PROJECT_DIR};
use crate::services::http::Endpoint;
use crate::util::mistake::Mistake;
use crate::util::text::shell_word;

/// What a source that has not been fetched is called, as if it were one of its own policies.
const ALL_ITS_POLICIES: &str = "*";

/// What the catalog of a revision knows of the directory that has it as a source.
pub(super) struct Membership {
    pub skip: Vec<String>,
}

impl Catalog {
    pub(super) fn open_sources(&mut self) {
        if self.host_config.sources.is_empty() {
            return;
        }
        let lock = Lock::read(&self.dir);
        for (name, config) in self.host_config.sources.clone() {
            let lock_entry = match &lock {
                _ if config.refresh.is_some() => Ok(None),
                Ok(lock) => Ok(lock.sources.get(&name).cloned()),
                Err(mistake) => Err(mistake.clone()),
            };
            let source = self.open_source(name, config, lock_entry);
            if let Some(running) = &source.running {
                let deadline = &mut self.host_config.deadline;
                *deadline = running.catalog.host_config.deadline.max(*deadline);
            }
            self.sources.push(source);
        }
    }

    /// The wanted revision if it is there, or else the last good one.
    fn open_source(&self, name: String, config: SourceConfig, lock_entry: Result<Option<Pin>, Mistake>) -> Source {
        let store = self.store_of(&name).ok();
        let mut source = Source {
            status: store
                .as_ref()
                .map(|store| store.status(&config.reference))
                .unwrap_or_default(),
            name,
            config,
            lock_entry,
            running: None,
            flaw: None,
            is_left_to_root: self.is_managed,
        };
        let Some(store) = store else { return source };
        let of_this_ref = [source.wanted(), source.status.last_good.clone()];
        let mut candidates = of_this_ref
            .into_iter()
            .chain(iter::once_with(|| store.last_good()))
            .flatten();
        source.running = candidates.find_map(|revision| {
            let folder = store.folder_of(&revision);
            if let Err(flaw) = manifest::check_policy_files(&folder) {
                if folder.is_dir() {
                    source.flaw.get_or_insert(flaw);
                }
                return None;
            }
            let catalog = self.open_revision(&source.name, &source.config.skip, &folder);
            Some(Running {
                catalog: catalog.ok()?,
                revision,
            })
        });
        source
    }

    pub fn store_of(&self, source: &str) -> io::Result<Store> {
        Store::locate(&self.dir, self.is_managed, source)
    }

    /// The directory as it would be, if one of its sources ran the revision in `folder`.
    pub fn with_revision(&self, source_name: &str, revision: &Revision, folder: &Path) -> io::Result<Self> {
        let mut changed = self.reopen();
        let Some(position) = changed.sources.iter().position(|source| source.name == source_name) else {
            return Err(io::Error::other("wasmhook.toml no longer has this source"));
        };
        let skip = &changed.sources[position].config.skip;
        changed.sources[position].running = Some(Running {
            catalog: changed.open_revision(source_name, skip, folder)?,
            revision: revision.clone(),
        });
        Ok(changed)
    }

    pub fn source(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.name == name)
    }

    /// The catalog that has a policy's files, with the `wasmhook.toml` that defines its databases and endpoints.
    pub fn home_of(&self, policy: &str) -> &Self {
        let source = source_of(policy).and_then(|name| self.source(name));
        match source.and_then(|source| source.running.as_ref()) {
            Some(running) => &running.catalog,
            None => self,
        }
    }

    /// The catalog of each source that has been fetched, with the source's name.
    pub fn revisions(&self) -> impl Iterator<Item = (&str, &Self)> {
        let sources = self.sources.iter();
        sources.filter_map(|source| Some((source.name.as_str(), &source.running.as_ref()?.catalog)))
    }

    pub fn source_folders(&self) -> BTreeMap<String, PathBuf> {
        let folders = self
            .revisions()
            .map(|(name, revision)| (name.into(), revision.dir.clone()));
        folders.collect()
    }

    /// Its own and its sources', by their full names.
    pub fn databases(&self) -> BTreeMap<String, Database> {
        let mut databases = self.host_config.databases.clone();
        for (source, revision) in self.revisions() {
            for (name, mut database) in revision.host_config.databases.clone() {
                database.source_folder = Some(revision.dir.clone());
                databases.insert(qualified(source, &name), database);
            }
        }
        databases
    }

    pub fn endpoints(&self) -> BTreeMap<String, Endpoint> {
        let mut endpoints = self.host_config.endpoints.clone();
        for (source, revision) in self.revisions() {
            for (name, mut endpoint) in revision.host_config.endpoints.clone() {
                endpoint.source_folder = Some(revision.dir.clone());
                endpoints.insert(qualified(source, &name), endpoint);
            }
        }
        endpoints
    }

    /// The command that brings a source up to date, from any folder.
    pub fn sync_command(&self, source: &Source) -> String {
        let update = if source.has_changed_ref() { " --update" } else { "" };
        if self.is_managed {
            format!("sudo wasmhook sync{update} --managed")
        } else {
            format!("wasmhook sync{update} --dir {}", shell_word(&self.opened_as))
        }
    }

    /// A source that has never been fetched counts as one policy that fails to load, so that it is never silently off.
    pub(super) fn unfetched_draft(&self, source: &Source) -> Draft {
        let mut draft = self.blank_draft(&qualified(&source.name, ALL_ITS_POLICIES));
        draft.unfetched = Some(self.failure_of_unfetched(source));
        // It blocks as a mistake does, since what its policies say about failures cannot be read.
        if source.flaw.is_some() {
            draft.config.on_failure = Some(OnFailure::Block);
        }
        self.impose_terms(&draft.name, &mut draft.config);
        draft
    }

    pub fn failure_of_unfetched(&self, source: &Source) -> Failure {
        let problem = source.why_unfetched().unwrap_or_default();
        let command = self.sync_command(source);
        let in_a_clone = if self.dir.ends_with(PROJECT_DIR) {
            ", after `wasmhook trust` in a new clone"
        } else {
            ""
        };
        Failure::new(Cause::Load, format!("{problem}. Run `{command}`{in_a_clone}"))
    }

    /// Whether the directory that has this source asks to leave a policy out.
    pub fn is_asked_to_skip(&self, policy: &str) -> bool {
        let membership = self.home_of(policy).membership.as_ref();
        membership.is_some_and(|membership| membership.skip.iter().any(|name| name == unqualified(policy)))
    }

    /// Whether that request has turned the policy off.
    pub fn is_skipped(&self, policy: &Policy) -> bool {
        policy.config.mode == Mode::Off && self.is_asked_to_skip(&policy.name)
    }

    /// The policies that a source's `skip` names in vain.
    pub fn locked_but_skipped(&self, source: &Source) -> Vec<String> {
        let skipped = source.config.skip.iter();
        let drafts = skipped.filter_map(|name| self.draft(&qualified(&source.name, name)));
        drafts.filter(|draft| !draft.is_off()).map(|draft| draft.name).collect()
    }

    /// Applies what a policy's place says about it, over its own file.
    pub(super) fn impose_terms(&self, policy: &str, config: &mut PolicyConfig) {
        if self.is_asked_to_skip(policy) && !config.locked {
            config.mode = Mode::Off;
        }
        // Otherwise it is the directory's `on_failure` that counts.
        if self.membership.is_some() && self.host_config.on_failure == OnFailure::Block {
            config.on_failure.get_or_insert(OnFailure::Block);
        }
        config.locked |= self.is_managed;
    }
}
