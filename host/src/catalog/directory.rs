//! Opening a policy directory: its listing, its `wasmhook.toml`, and what earlier calls learnt about it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::index::{Index, LastGood};
use super::with_sources::Membership;
use super::{Cache, Loader, Module, Source};
use crate::config::{self, GATE, HostConfig, PolicyFiles};
use crate::model::source_names::{qualified, unqualified};
use crate::model::{Failure, HOST_FILE, PROJECT_DIR};
use crate::os::folders;
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;
use crate::util::{digest, disk};

pub(super) const EMPTIED: &str = "is empty, as if half copied; leave a comment in it if that is meant";

/// A policy directory, as it stood when it was opened.
pub struct Catalog {
    /// Its real path.
    pub dir: PathBuf,
    /// The path that it was opened by, which may be a link.
    pub opened_as: PathBuf,
    /// Its `wasmhook.toml`.
    pub host_config: HostConfig,
    /// A mistake in the directory or in `wasmhook.toml`, because of which `host_config` holds defaults.
    pub config_mistake: Option<Mistake>,
    /// A mistake in `wasmhook.toml`, because of which `host_config` holds the last good version.
    pub config_stale: Option<Mistake>,
    pub loader: Rc<Loader>,
    /// It is the administrator's. Its policies are locked, and need no trust.
    pub is_managed: bool,
    /// In order of name.
    pub sources: Vec<Source>,
    /// `None` unless this is itself the revision of a source.
    pub(super) membership: Option<Membership>,
    /// `None` if the directory cannot be read.
    pub(super) listing: Option<BTreeMap<String, PolicyFiles>>,
    /// The directory's own failure gate.
    gate: Option<PathBuf>,
    /// What earlier calls learnt.
    pub(super) index: Index,
    index_name: String,
    /// What this call has learnt, until [`Self::save_index`]. `None` forgets a policy.
    index_changes: RefCell<BTreeMap<String, Option<LastGood>>>,
    last_good_host_text: Option<String>,
}

impl Catalog {
    /// A directory that is missing is a mistake.
    pub fn open(dir: &Path) -> Self {
        Self::open_with(new_loader(), dir)
    }

    /// A second directory of the same call. A module that both use is loaded once.
    pub fn open_another(&self, dir: &Path) -> Self {
        Self::open_with(Rc::clone(&self.loader), dir)
    }

    /// The same directory as it stands now.
    pub fn reopen(&self) -> Self {
        let listing = match config::list(&self.dir) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.listing.is_some() => Ok(BTreeMap::new()),
            listing => listing,
        };
        let reopened = Self {
            is_managed: self.is_managed,
            ..Self::unread(Rc::clone(&self.loader), &self.opened_as, self.dir.clone())
        };
        reopened.read(listing)
    }

    /// The managed directory of the machine, or the package, whose root folder is `root`.
    pub fn open_managed(root: &Path) -> Self {
        let dir = folders::managed_policies(root);
        let managed = Self {
            is_managed: true,
            ..Self::unread(new_loader(), &dir, absolute(&dir))
        };
        managed.read(config::list(&dir))
    }

    fn open_with(loader: Rc<Loader>, dir: &Path) -> Self {
        let real = absolute(dir);
        let listing = config::list(&real);
        Self::unread(loader, dir, real).read(listing)
    }

    /// A revision of one of this directory's sources.
    pub(super) fn open_revision(&self, source: &str, skip: &[String], folder: &Path) -> io::Result<Self> {
        let mut listing = config::list(folder)?;
        let gate = take_gate(&mut listing);
        let listing = listing
            .into_iter()
            .map(|(name, files)| (qualified(source, &name), files));
        // Each revision has an index of its own, so that no last good version comes from another.
        let skipped: Vec<&str> = skip.iter().map(String::as_str).collect();
        let revision = Self {
            is_managed: self.is_managed,
            membership: Some(Membership { skip: skip.into() }),
            gate,
            index_name: digest::of_path_and(folder, &skipped),
            ..Self::blank(Rc::clone(&self.loader), folder, folder.into())
        };
        Ok(revision.read(Ok(listing.collect())))
    }

    /// A directory that is missing holds no policies.
    pub fn open_if_present(dir: &Path) -> Self {
        let real = absolute(dir);
        let listing = match config::list(&real) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
            listing => listing,
        };
        Self::unread(new_loader(), dir, real).read(listing)
    }

    /// The user's own directory, which need not exist.
    pub fn of_user() -> Self {
        Self::open_if_present(&folders::config().unwrap_or_else(|_| "/nonexistent/wasmhook".into()))
    }

    fn unread(loader: Rc<Loader>, opened_as: &Path, dir: PathBuf) -> Self {
        Self {
            is_managed: !opened_as.ends_with(PROJECT_DIR) && folders::is_managed_policies(&dir),
            index_name: digest::of_path(&dir),
            ..Self::blank(loader, opened_as, dir)
        }
    }

    fn blank(loader: Rc<Loader>, opened_as: &Path, dir: PathBuf) -> Self {
        Self {
            dir,
            opened_as: opened_as.into(),
            host_config: HostConfig::default(),
            config_mistake: None,
            config_stale: None,
            loader,
            is_managed: false,
            sources: Vec::new(),
            membership: None,
            listing: None,
            gate: None,
            index: Index::default(),
            index_name: String::new(),
            index_changes: RefCell::default(),
            last_good_host_text: None,
        }
    }

    fn read(mut self, listing: io::Result<BTreeMap<String, PolicyFiles>>) -> Self {
        self.index = Index::read(&self.loader.cache, &self.index_name);
        self.last_good_host_text = self.index.host.clone();
        match listing {
            Ok(mut listing) => {
                self.gate = take_gate(&mut listing).or(self.gate);
                self.reconcile_with_index(&mut listing);
                self.load_host_config(&listing);
                self.listing = Some(listing);
            }
            Err(error) => {
                let problem = format!("cannot read the policy directory: {error}");
                self.config_mistake = Some(Mistake::in_file(&self.dir, problem));
            }
        }
        if self.membership.is_none() {
            self.open_sources();
        }
        self
    }

    /// Looks again for the files that the index knows and the listing lacks, and forgets the policies that are gone.
    fn reconcile_with_index(&self, listing: &mut BTreeMap<String, PolicyFiles>) {
        for (name, last_good) in &self.index.policies {
            let listed = listing.get(name);
            if listed.is_some_and(|files| files.toml.is_some() || !last_good.had_toml) {
                continue;
            }
            // A listing can miss a file that is being renamed into place.
            let stem = unqualified(name);
            let find = |extension| Some(self.dir.join(format!("{stem}.{extension}"))).filter(|path| path.is_file());
            let toml = find("toml");
            let wasm = listed.and_then(|files| files.wasm.clone()).or_else(|| find("wasm"));
            if toml.is_none() && wasm.is_none() {
                self.forget(name);
            } else {
                listing.insert(
                    name.clone(),
                    PolicyFiles {
                        toml,
                        wasm,
                        shadowed: Vec::new(),
                    },
                );
            }
        }
    }

    fn load_host_config(&mut self, listing: &BTreeMap<String, PolicyFiles>) {
        let Err(mistake) = self.load_host_file(listing) else {
            return;
        };
        if let Some(last_good) = self.last_good_host_config() {
            self.host_config = last_good;
            self.config_stale = Some(mistake);
        } else {
            self.config_mistake = Some(mistake);
        }
    }

    fn last_good_host_config(&self) -> Option<HostConfig> {
        HostConfig::parse(&TomlFile::with_text(HOST_FILE, self.index.host.as_ref()?)).ok()
    }

    fn load_host_file(&mut self, listing: &BTreeMap<String, PolicyFiles>) -> Result<(), Mistake> {
        let path = self.dir.join(HOST_FILE);
        let had_text = self.index.host.as_ref().is_some_and(|text| !text.trim().is_empty());
        let Some(file) = TomlFile::read(&path)? else {
            let is_needed = self
                .index
                .policies
                .iter()
                .any(|(name, last)| last.uses_host_file && listing.contains_key(name));
            if had_text && is_needed {
                return Err(Mistake::in_file(
                    &path,
                    "is missing, and policies use its databases or endpoints",
                ));
            }
            if self
                .last_good_host_config()
                .is_some_and(|last| !last.sources.is_empty())
            {
                let problem = "is missing, and had sources; leave a comment in it if they are meant to go";
                return Err(Mistake::in_file(&path, problem));
            }
            self.last_good_host_text = None;
            return Ok(());
        };
        if had_text && file.is_blank() {
            return Err(Mistake::in_file(&path, EMPTIED));
        }
        let host_config = HostConfig::parse(&file)?;
        if self.membership.is_some() && !host_config.sources.is_empty() {
            return Err(file.mistake(&["sources"], "a source cannot have sources of its own"));
        }
        self.host_config = host_config;
        self.last_good_host_text = Some(file.text);
        Ok(())
    }

    /// Whatever is wrong with the directory or its `wasmhook.toml`, whether or not a last good version stands in.
    pub fn config_problem(&self) -> Option<&Mistake> {
        self.config_mistake.as_ref().or(self.config_stale.as_ref())
    }

    /// Whether a mistake in `wasmhook.toml` may be keeping the policies of sources from running.
    pub(super) fn may_have_unread_sources(&self) -> bool {
        let names_a_source = |line: &str| line.trim_start_matches(['[', ' ', '\t']).starts_with("sources");
        let has_sources = || match TomlFile::read(&self.dir.join(HOST_FILE)) {
            Ok(file) => file.is_some_and(|file| file.text.lines().any(names_a_source)),
            Err(_) => true,
        };
        self.config_mistake.is_some() && has_sources()
    }

    /// It has neither a policy nor a `wasmhook.toml`, which even a directory that is meant to be empty has.
    pub fn is_vacant(&self) -> bool {
        let has_no_policies = self.listing.as_ref().is_some_and(BTreeMap::is_empty);
        has_no_policies && self.last_good_host_text.is_none() && self.config_problem().is_none()
    }

    /// The policies that have gone along with `wasmhook.toml` since the last call. That is a checkout's doing: a person
    /// who removes a policy leaves that file.
    pub fn vanished_policies(&self) -> Vec<&str> {
        let host_file_has_gone = self.index.host.is_some() && self.last_good_host_text.is_none();
        let Some(listing) = self.listing.as_ref().filter(|_| host_file_has_gone) else {
            return Vec::new();
        };
        let known = self.index.policies.keys();
        known
            .filter(|name| !listing.contains_key(*name))
            .map(String::as_str)
            .collect()
    }

    /// The directory's own failure gate, or else the built-in one.
    pub fn gate(&self) -> Result<Module, Failure> {
        match &self.gate {
            Some(path) => Module::read(path),
            None => Module::builtin(GATE),
        }
    }

    pub fn has_own_gate(&self) -> bool {
        self.gate.is_some()
    }

    pub(super) fn remember(&self, name: &str, last_good: LastGood) {
        self.index_changes.borrow_mut().insert(name.into(), Some(last_good));
    }

    pub(super) fn forget(&self, name: &str) {
        self.index_changes.borrow_mut().insert(name.into(), None);
    }

    /// Adds the digest of each module that is known by now, in its sources too. [`Self::save_index`] forgets the new ones.
    pub fn hash_modules(&self, hasher: &mut impl Hasher) {
        let changes = self.index_changes.borrow();
        for name in self.listing.iter().flat_map(BTreeMap::keys) {
            let known = changes.get(name).map_or(self.index.policies.get(name), Option::as_ref);
            known.map(|last_good| &last_good.sha256).hash(hasher);
        }
        for (_, revision) in self.revisions() {
            revision.hash_modules(hasher);
        }
    }

    /// Keeps what was learnt for the next call.
    pub fn save_index(&self) {
        for (_, revision) in self.revisions() {
            revision.save_index();
        }
        let changes = self.index_changes.take();
        let policies_are_same = changes
            .iter()
            .all(|(name, last)| self.index.policies.get(name) == last.as_ref());
        if policies_are_same && self.last_good_host_text == self.index.host {
            return;
        }
        // Read again, so as not to undo what a call at the same time has learnt about other policies.
        let mut index = Index::read(&self.loader.cache, &self.index_name);
        index.host = self.last_good_host_text.clone();
        for (name, change) in changes {
            match change {
                Some(last_good) => index.policies.insert(name, last_good),
                None => index.policies.remove(&name),
            };
        }
        index.write(&self.loader.cache, &self.index_name);
    }
}

fn new_loader() -> Rc<Loader> {
    Rc::new(Loader::new(Cache::open()))
}

/// The real path, even once the directory has gone, since stored files are named after it.
fn absolute(dir: &Path) -> PathBuf {
    dir.canonicalize()
        .or_else(|_| disk::real_path(&std::path::absolute(dir)?))
        .unwrap_or_else(|_| dir.into())
}

/// The gate is no policy. A TOML file of its name stays in the listing, to be reported as a mistake.
fn take_gate(listing: &mut BTreeMap<String, PolicyFiles>) -> Option<PathBuf> {
    let files = listing.remove(GATE)?;
    if files.toml.is_some() {
        listing.insert(
            GATE.into(),
            PolicyFiles {
                toml: files.toml,
                ..PolicyFiles::default()
            },
        );
    }
    files.wasm
}
