//! Reading the TOML of the policies that a call may need.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Catalog;
use super::directory::EMPTIED;
use crate::agents::Event;
use crate::config::{self, Draft, HOST, PolicyFiles};
use crate::util::mistake::Mistake;
use crate::util::toml_file::TomlFile;

#[derive(Default)]
pub struct Drafts {
    /// In order of name.
    pub policies: Vec<Draft>,
    /// The one policy that may rewrite a tool's input.
    pub rewriter: Option<String>,
    /// Changes with the name or the TOML of any policy, also of those that are left out.
    pub checksum: u64,
}

/// The drafts of a directory and its sources, while they are being read.
#[derive(Default)]
struct Reading<'a> {
    policies: Vec<Draft>,
    claimants: Vec<Claimant<'a>>,
    hasher: DefaultHasher,
}

/// An enforced policy that has the `rewrite` grant.
struct Claimant<'a> {
    name: &'a str,
    held_it_before: bool,
}

impl Catalog {
    pub fn all_drafts(&self) -> Drafts {
        self.read_drafts(None)
    }

    /// Leaves out, without reading them, the policies whose unchanged files are known not to ask for `event`.
    pub fn drafts_for(&self, event: &Event) -> Drafts {
        self.read_drafts(Some(event))
    }

    pub fn draft(&self, name: &str) -> Option<Draft> {
        let name = config::canonical_name(name);
        self.all_drafts().policies.into_iter().find(|draft| draft.name == name)
    }

    /// The draft of a policy that has no files yet.
    pub fn blank_draft(&self, name: &str) -> Draft {
        Draft::read(&self.dir, name, &PolicyFiles::default(), &self.host_config)
    }

    fn read_drafts(&self, event: Option<&Event>) -> Drafts {
        if self.listing.is_none() {
            return self.stand_in(self.config_mistake.clone());
        }
        let mut reading = Reading::default();
        self.read_own_drafts(event, &mut reading);
        for source in &self.sources {
            match &source.running {
                Some(running) => running.catalog.read_own_drafts(event, &mut reading),
                None => reading.policies.push(self.unfetched_draft(source)),
            }
        }
        let mut policies = reading.policies;
        if self.may_have_unread_sources() {
            policies.extend(self.stand_in(self.config_mistake.clone()).policies);
        }
        policies.sort_by(|one, other| one.name.cmp(&other.name));
        Drafts {
            rewriter: choose_rewriter(&reading.claimants, &mut policies),
            policies,
            checksum: reading.hasher.finish(),
        }
    }

    fn read_own_drafts<'a>(&'a self, event: Option<&Event>, reading: &mut Reading<'a>) {
        for (name, files) in self.listing.iter().flatten() {
            let last_good = self.index.policies.get(name);
            let held_it_before = last_good.is_some_and(|last_good| last_good.rewrites);
            let mut rewrites = held_it_before;
            match (last_good, event) {
                (Some(last_good), Some(event)) if !last_good.asks_for(event) && last_good.is_current(files) => {
                    (name, &last_good.toml).hash(&mut reading.hasher);
                }
                _ => {
                    let draft = self.read_draft(name, files);
                    if draft.parses {
                        rewrites = draft.config.rewrites();
                    }
                    if draft.is_off() {
                        self.forget(name);
                    }
                    (name, &draft.toml.text).hash(&mut reading.hasher);
                    reading.policies.push(draft);
                }
            }
            if rewrites {
                reading.claimants.push(Claimant { name, held_it_before });
            }
        }
    }

    /// A directory whose policies cannot be had counts as one broken policy, so that it is never silently off.
    pub fn stand_in(&self, mistake: Option<Mistake>) -> Drafts {
        let mut draft = Draft::from_toml(HOST, PolicyFiles::default(), TomlFile::default(), &self.host_config);
        draft.mistake = mistake;
        self.impose_terms(HOST, &mut draft.config);
        Drafts {
            policies: vec![draft],
            ..Drafts::default()
        }
    }

    /// Adds the mistakes that only the whole directory, or its past, can show.
    fn read_draft(&self, name: &str, files: &PolicyFiles) -> Draft {
        let mut draft = Draft::read(&self.dir, name, files, &self.host_config);
        if let Some(problem) = self.lost_toml(&draft) {
            draft.parses = false;
            draft.mistake = Some(Mistake::in_file(&draft.toml.path, problem));
        }
        if self.config_mistake.is_some() {
            draft.mistake = self.config_mistake.clone();
        }
        self.impose_terms(name, &mut draft.config);
        draft
    }

    /// A TOML file that had text and has lost it would read as the defaults, and drop `on_failure` and the like.
    fn lost_toml(&self, draft: &Draft) -> Option<&'static str> {
        let last_good = self.index.policies.get(&draft.name)?;
        if last_good.toml.trim().is_empty() {
            None
        } else if draft.files.toml.is_none() {
            Some("is missing; restore it, or leave only a comment in it to run on the defaults")
        } else if draft.parses && draft.toml.is_blank() {
            Some(EMPTIED)
        } else {
            None
        }
    }
}

/// The policy that already held the grant keeps it, or else the first gets it. For any other it is a mistake.
fn choose_rewriter(claimants: &[Claimant<'_>], policies: &mut [Draft]) -> Option<String> {
    let holder = claimants
        .iter()
        .find(|claimant| claimant.held_it_before)
        .or(claimants.first())?
        .name;
    for draft in policies {
        let claims_it = claimants.iter().any(|claimant| claimant.name == draft.name);
        if claims_it && draft.name != holder {
            let problem = format!("only one enforced policy may hold the `rewrite` grant, and {holder} has it");
            draft
                .mistake
                .get_or_insert(draft.toml.mistake(&["grants", "rewrite"], problem));
            draft.config.grants.rewrite = false;
        }
    }
    Some(holder.into())
}
