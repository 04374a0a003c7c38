//! From a directory to the policies that can run: digests, the cache, last good versions and compiling.

mod cache;
mod compiler;
pub mod envelope;
mod index;
mod load;
mod module;
mod store;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use cache::Cache;
pub use compiler::{WORKER_COMMAND, run_worker};
pub use load::{CompileWait, Compiled, Policy};
pub use module::{BUILTINS, Module};
pub use store::Store;

use crate::agents::Event;
use crate::config::{self, Draft, GATE, HOST, HOST_FILE, HostConfig, Mistake, PolicyFiles, TomlFile};
use crate::model::{Failure, Mode};
use crate::os::folders;
use index::{Index, LastGood};

/// A policy directory, as it stood when it was opened.
pub struct Catalog {
    pub dir: PathBuf,
    pub host: HostConfig,
    /// A mistake in the directory or in `wasmhook.toml`, for which `host` holds defaults.
    pub host_mistake: Option<Mistake>,
    /// The same, for which `host` holds the last good version.
    pub host_stale: Option<Mistake>,
    pub store: Store,
    listed: bool,
    listing: BTreeMap<String, PolicyFiles>,
    gate: Option<PathBuf>,
    index: Index,
    /// What this call has learnt for the index.
    host_text: Option<String>,
    learnt: RefCell<BTreeMap<String, Option<LastGood>>>,
}

/// The policies to load, and the one whose `rewrite` grant is in force.
pub struct Drafts {
    pub policies: Vec<Draft>,
    pub rewriter: Option<String>,
}

impl Catalog {
    /// The user's own directory, which need not exist.
    pub fn of_user() -> Self {
        Self::open(
            &folders::config().unwrap_or_else(|_| "/nonexistent/wasmhook".into()),
            false,
        )
    }

    /// A directory that is not `required` may be missing, and then holds no policies.
    pub fn open(dir: &Path, required: bool) -> Self {
        let dir = fs::canonicalize(dir)
            .or_else(|_| std::path::absolute(dir))
            .unwrap_or_else(|_| dir.into());
        let store = Store::new(Cache::open());
        let index = Index::read(&store.cache, &dir);
        let (listing, unlisted) = match config::list(&dir) {
            Ok(listing) => (listing, None),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !required => Default::default(),
            Err(error) => (
                BTreeMap::new(),
                Some(Mistake::in_file(
                    &dir,
                    format!("cannot read the policy directory: {error}"),
                )),
            ),
        };
        let mut catalog = Self {
            dir,
            host: HostConfig::default(),
            listed: unlisted.is_none(),
            host_mistake: unlisted,
            host_stale: None,
            store,
            listing,
            gate: None,
            host_text: index.host.clone(),
            index,
            learnt: RefCell::default(),
        };
        if catalog.listed {
            catalog.reconcile();
            catalog.read_host();
        }
        catalog
    }

    /// Sets the gate apart, and forgets the policies whose files are gone.
    fn reconcile(&mut self) {
        if let Some(files) = self.listing.remove(GATE) {
            self.gate = files.wasm;
            self.listing.extend(files.toml.map(|toml| {
                (
                    GATE.into(),
                    PolicyFiles {
                        toml: Some(toml),
                        ..Default::default()
                    },
                )
            }));
        }
        let unlisted = |(name, good): (&String, &LastGood)| {
            let files = self.listing.get(name);
            files
                .is_none_or(|files| good.had_toml && files.toml.is_none())
                .then(|| name.clone())
        };
        for name in self.index.policies.iter().filter_map(unlisted).collect::<Vec<_>>() {
            // A listing can miss a file that is being renamed into place.
            let find = |ending| Some(self.dir.join(format!("{name}.{ending}"))).filter(|path| path.is_file());
            match (
                find("toml"),
                self.listing
                    .get(&name)
                    .and_then(|files| files.wasm.clone())
                    .or(find("wasm")),
            ) {
                (None, None) => _ = self.learnt.get_mut().insert(name, None),
                (toml, wasm) => {
                    _ = self.listing.insert(
                        name,
                        PolicyFiles {
                            toml,
                            wasm,
                            shadowed: Vec::new(),
                        },
                    )
                }
            }
        }
    }

    fn read_host(&mut self) {
        let path = self.dir.join(HOST_FILE);
        let last = self.index.host.as_deref().filter(|text| !text.trim().is_empty());
        let needed = || {
            self.index
                .policies
                .iter()
                .any(|(name, good)| good.uses_db && self.listing.contains_key(name))
        };
        let current = TomlFile::read(&path).and_then(|file| match file {
            None if last.is_some() && needed() => {
                Err(Mistake::in_file(&path, "is missing, and policies use its databases"))
            }
            None => Ok((HostConfig::default(), None)),
            Some(file) if last.is_some() && file.text.trim().is_empty() => Err(Mistake::in_file(&path, load::EMPTIED)),
            Some(file) => Ok((HostConfig::parse(&file)?, Some(file.text))),
        });
        match current {
            Ok(current) => (self.host, self.host_text) = current,
            Err(mistake) => {
                let last = self.index.host.clone().map(|text| {
                    HostConfig::parse(&TomlFile {
                        text,
                        ..TomlFile::default()
                    })
                });
                match last {
                    Some(Ok(last)) => (self.host, self.host_stale) = (last, Some(mistake)),
                    _ => self.host_mistake = Some(mistake),
                }
            }
        }
    }

    /// Reads each policy's TOML, except where unchanged files are known not to ask for `event`.
    pub fn drafts(&self, event: Option<&Event>) -> Drafts {
        let (mut policies, mut rewriters) = (Vec::new(), Vec::new());
        if let Some(mistake) = self.host_mistake.clone().filter(|_| !self.listed) {
            let draft = Draft::of(HOST, PolicyFiles::default(), TomlFile::default(), &self.host);
            policies.push(Draft {
                mistake: Some(mistake),
                ..draft
            });
        }
        for (name, files) in &self.listing {
            let good = self.index.policies.get(name);
            let mut rewrites = good.is_some_and(|good| good.rewrites);
            if !good
                .zip(event)
                .is_some_and(|(good, event)| !good.asks_for(event) && good.is_current(files))
            {
                let draft = self.vet(Draft::read(&self.dir, name, files, &self.host));
                if draft.parses {
                    rewrites = draft.config.grants.rewrite && draft.config.mode == Mode::Enforce;
                }
                if draft.parses && draft.config.mode == Mode::Off {
                    self.learnt.borrow_mut().insert(name.clone(), None);
                }
                policies.push(draft);
            }
            rewriters.extend(rewrites.then_some((!good.is_some_and(|good| good.rewrites), name)));
        }
        // The policy that already held the grant keeps it.
        let rewriter = rewriters.iter().min().map(|&(_, name)| name.clone());
        for draft in &mut policies {
            if let Some(holder) = rewriter.as_ref().filter(|holder| **holder != draft.name)
                && rewriters.iter().any(|&(_, name)| *name == draft.name)
            {
                let problem = format!("only one enforced policy may hold the `rewrite` grant, and {holder} has it");
                draft
                    .mistake
                    .get_or_insert(draft.toml.mistake(&["grants", "rewrite"], problem));
                draft.config.grants.rewrite = false;
            }
        }
        Drafts { policies, rewriter }
    }

    pub fn draft(&self, name: &str) -> Option<Draft> {
        let name = config::canonical_name(name);
        self.drafts(None).policies.into_iter().find(|draft| draft.name == name)
    }

    /// A lock holds while a broken TOML is stood in for.
    pub fn is_locked(&self, draft: &Draft) -> bool {
        draft.config.locked
            || draft.mistake.is_some() && self.last_good(draft).is_some_and(|policy| policy.config.locked)
    }

    /// Adds the mistakes that only the whole directory, or its past, can show.
    fn vet(&self, mut draft: Draft) -> Draft {
        let had_text = self
            .index
            .policies
            .get(&draft.name)
            .is_some_and(|good| !good.toml.trim().is_empty());
        if had_text && draft.parses && draft.files.toml.is_some() && draft.toml.text.trim().is_empty() {
            (draft.parses, draft.mistake) = (false, Some(Mistake::in_file(&draft.toml.path, load::EMPTIED)));
        }
        if had_text && draft.files.toml.is_none() {
            let problem = "is missing; restore it, or leave only a comment in it to run on the defaults";
            (draft.parses, draft.mistake) = (false, Some(Mistake::in_file(&draft.toml.path, problem)));
        }
        draft.mistake = self.host_mistake.clone().or(draft.mistake);
        draft
    }

    /// The directory's own failure gate, or else the built-in one.
    pub fn gate(&self) -> Result<Module, Failure> {
        self.gate.as_deref().map_or_else(|| Module::builtin(GATE), Module::read)
    }

    /// Keeps what was learnt for the next call.
    pub fn remember(&self) {
        let learnt = self.learnt.take();
        if self.host_text == self.index.host
            && learnt
                .iter()
                .all(|(name, good)| self.index.policies.get(name) == good.as_ref())
        {
            return;
        }
        // Read again, so as not to undo what a call at the same time has learnt about other policies.
        let mut index = Index {
            host: self.host_text.clone(),
            ..Index::read(&self.store.cache, &self.dir)
        };
        for (name, good) in learnt {
            index.policies.remove(&name);
            index.policies.extend(good.map(|good| (name, good)));
        }
        index.write(&self.store.cache, &self.dir);
    }
}
