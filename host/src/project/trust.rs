//! Recording the person's consent to a project, and reading it back.
//!
//! An agent can write to `.wasmhook` from inside its own sandbox, and a clone can bring one. So a grant that reaches
//! past the hook call is withheld while it is new or wider since `wasmhook trust`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::consent::{Consent, Trusted, Withheld, permits};
use super::outward::{forwarding, origin_of};
use crate::catalog::{Catalog, Source};
use crate::model::PROJECT_DIR;
use crate::model::source_names::source_of;
use crate::os::folders;
use crate::services::Grants;
use crate::state_folder::trusted::{self, Outward};
use crate::util::worktree::shared_path;

/// For throwaway machines. It is read from the real environment alone.
const TRUST_EVERYTHING: &str = "WASMHOOK_TRUST";

pub enum Standing {
    Untrusted,
    Trusted { withheld: Vec<Withheld> },
}

impl Consent {
    /// `None` if the user's entry may not run the directory at all.
    pub fn to_found(catalog: &Catalog) -> Option<Self> {
        if Self::is_for_every_project() {
            return Some(Self::Everything);
        }
        if link_to(catalog).is_some_and(|link| !is_trusted(&link)) {
            return None;
        }
        let record = trusted::read(&catalog.dir).filter(|record| !record.recipes_only)?;
        Some(Self::Found(still_trusted(catalog, record)))
    }

    pub fn to_named(catalog: &Catalog) -> Self {
        let is_own = is_users_own(&catalog.dir);
        if Self::is_for_every_project() || catalog.is_managed || (is_own && catalog.sources.is_empty()) {
            return Self::Everything;
        }
        let mut record = record_of_named(catalog);
        if is_own {
            // The person has written these signers down themselves.
            record.sources = catalog
                .sources
                .iter()
                .map(|one| (one.name.clone(), origin_of(one)))
                .collect();
        }
        let mut trusted = still_trusted(catalog, record);
        trusted.databases.extend(catalog.host_config.databases.keys().cloned());
        if is_own {
            Self::Own(trusted)
        } else {
            Self::Named(trusted)
        }
    }

    pub fn is_for_every_project() -> bool {
        std::env::var_os(TRUST_EVERYTHING).is_some_and(|value| value == "1")
    }

    /// What the directory's policies lack, apart from those that are off.
    pub fn all_withheld(&self, catalog: &Catalog) -> Vec<Withheld> {
        let mut withheld = Vec::new();
        for draft in catalog.all_drafts().policies.iter().filter(|draft| !draft.is_off()) {
            withheld.extend(self.withheld(&draft.name, &draft.config.grants));
        }
        withheld
    }
}

/// Whether the person has consented to the source's address and signers.
pub fn may_fetch(catalog: &Catalog, source: &Source) -> bool {
    let is_trusted = || {
        let record = record_of_named(catalog);
        record
            .sources
            .get(&source.name)
            .is_some_and(|origin| origin.includes(&origin_of(source)))
    };
    needs_no_trust(catalog) || is_trusted()
}

/// Whether the person has consented to where `[audit] forward` leads.
pub fn may_forward(catalog: &Catalog) -> bool {
    let is_trusted = || match (record_of_named(catalog).forward, forwarding(catalog)) {
        (Some(then), Some(now)) => then.includes(&now),
        _ => false,
    };
    needs_no_trust(catalog) || is_trusted()
}

fn needs_no_trust(catalog: &Catalog) -> bool {
    Consent::is_for_every_project() || catalog.is_managed || is_users_own(&catalog.dir)
}

/// An empty one for a directory that is not trusted.
fn record_of_named(catalog: &Catalog) -> Outward {
    let has_untrusted_link = link_to(catalog).is_some_and(|link| trusted::read(&link).is_none());
    let record = trusted::read(&catalog.dir).filter(|_| !has_untrusted_link);
    record.unwrap_or_default()
}

/// The record, less the databases and endpoints that have moved since, and with those of signed sources.
fn still_trusted(catalog: &Catalog, record: Outward) -> Trusted {
    let signed_sources = signed_sources(catalog, &record);
    let leads_as_agreed = |name: &str, recorded: Option<&Keys>, destination: &dyn Fn(&Path) -> Keys| {
        if recorded.is_some_and(|keys| *keys == destination(&catalog.dir)) {
            return true;
        }
        let is_signed = source_of(name).is_some_and(|source| signed_sources.contains(source));
        if !is_signed {
            return false;
        }
        // No signature covers an address that a project's `.env` gives. A revision has no such file.
        let is_moved_by_env_file = destination(&catalog.dir) != destination(&catalog.home_of(name).dir);
        !is_moved_by_env_file || is_users_own(&catalog.dir)
    };
    let mut trusted = Trusted::default();
    for (name, database) in catalog.databases() {
        if leads_as_agreed(&name, record.databases.get(&name), &|dir| database.destination(dir)) {
            trusted.databases.insert(name);
        }
    }
    for (name, endpoint) in catalog.endpoints() {
        if leads_as_agreed(&name, record.endpoints.get(&name), &|dir| endpoint.destination(dir)) {
            trusted.endpoints.insert(name);
        }
    }
    Trusted {
        permits: record.policies,
        signed_sources,
        ..trusted
    }
}

/// Where a database or an endpoint leads.
type Keys = BTreeMap<String, String>;

/// Those whose running revision was checked against keys that are all trusted, and all still listed.
fn signed_sources(catalog: &Catalog, record: &Outward) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for source in &catalog.sources {
        if let (Some(running), Some(origin)) = (&source.running, record.sources.get(&source.name))
            && let signers = &running.revision.signers
            && !signers.is_empty()
            && signers.is_subset(&origin.signers)
            && signers.is_subset(&source.config.signers)
        {
            names.insert(source.name.clone());
        }
    }
    names
}

pub fn is_users_own(dir: &Path) -> bool {
    folders::config().and_then(fs::canonicalize).is_ok_and(|own| own == dir)
}

/// Whether `init` or `trust` has been run on the directory, which need not exist any more.
pub fn is_trusted(dir: &Path) -> bool {
    trusted::read(dir).is_some_and(|trusted| !trusted.recipes_only)
}

/// A linked worktree that has no directory shares the main one's trust, and has lost nothing while that one is there.
pub fn is_trusted_but_gone(dir: &Path) -> bool {
    is_trusted(dir) && !shared_path(dir).is_dir()
}

/// Records the person's consent to the directory, with these grants.
pub fn trust(catalog: &Catalog, mut grants: Outward) -> io::Result<()> {
    if let Some(link) = link_to(catalog) {
        trusted::write(&link, Outward::default())?;
    }
    grants.recipes_only = false;
    trusted::write(&catalog.dir, grants)
}

/// Records consent to one policy's grants, and to nothing else: not even to the endpoints that they name.
pub fn trust_recipe(catalog: &Catalog, policy: &str, grants: &Grants) -> io::Result<()> {
    let blank = Outward {
        recipes_only: true,
        ..Outward::default()
    };
    let mut record = trusted::read(&catalog.dir).unwrap_or(blank);
    record.policies.insert(policy.into(), permits(grants));
    trusted::write(&catalog.dir, record)
}

/// Gives whether the directory was trusted. One that several projects link to stays trusted for the others.
pub fn revoke(catalog: &Catalog) -> io::Result<bool> {
    let path = link_to(catalog).unwrap_or_else(|| catalog.dir.clone());
    // A record that cannot be read goes too, since a later release may still honour it.
    trusted::revoke(&path)
}

/// The `.wasmhook` by which the directory was opened, if that is a link. It needs trust of its own, or a clone could
/// bring a link to a trusted directory and have that run on the clone's files.
fn link_to(catalog: &Catalog) -> Option<PathBuf> {
    let named = path_clean::clean(std::path::absolute(&catalog.opened_as).ok()?);
    if !named.ends_with(PROJECT_DIR) || !named.is_symlink() {
        return None;
    }
    Some(named.parent()?.canonicalize().ok()?.join(PROJECT_DIR))
}

/// Under the user's entry.
pub fn standing(catalog: &Catalog) -> Standing {
    match Consent::to_found(catalog) {
        Some(consent) => Standing::Trusted {
            withheld: consent.all_withheld(catalog),
        },
        None => Standing::Untrusted,
    }
}
