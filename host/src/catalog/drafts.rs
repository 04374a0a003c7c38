//! Reading the TOML of the policies that a call may need.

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
        let Some(listing) = &self.listing else {
            return self.stand_in(self.config_mistake.clone());
        };
        let mut policies = Vec::new();
        let mut claimants = Vec::new();
        for (name, files) in listing {
            let held_it_before = self
                .index
                .policies
                .get(name)
                .is_some_and(|last_good| last_good.rewrites);
            let mut rewrites = held_it_before;
            if !event.is_some_and(|event| self.is_known_to_ignore(name, files, event)) {
                let draft = self.read_draft(name, files);
                if draft.parses {
                    rewrites = draft.config.rewrites();
                }
                if draft.is_off() {
                    self.forget(name);
                }
                policies.push(draft);
            }
            if rewrites {
                claimants.push(Claimant { name, held_it_before });
            }
        }
        let rewriter = choose_rewriter(&claimants, &mut policies);
        Drafts { policies, rewriter }
    }

    /// A directory whose policies cannot be had counts as one broken policy, so that it is never silently off.
    pub fn stand_in(&self, mistake: Option<Mistake>) -> Drafts {
        let mut draft = Draft::from_toml(HOST, PolicyFiles::default(), TomlFile::default(), &self.host_config);
        draft.mistake = mistake;
        Drafts {
            policies: vec![draft],
            rewriter: None,
        }
    }

    fn is_known_to_ignore(&self, name: &str, files: &PolicyFiles, event: &Event) -> bool {
        let Some(last_good) = self.index.policies.get(name) else {
            return false;
        };
        !last_good.asks_for(event) && last_good.is_current(files)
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
