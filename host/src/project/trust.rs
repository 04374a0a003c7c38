//! Recording the person's consent to a project, and reading it back.
//!
//! An agent can write to `.wasmhook` from inside its own sandbox, and a clone can bring one. So a grant that reaches
//! past the hook call is withheld while it is new or wider since `wasmhook trust`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::consent::{Consent, Withheld, permits};
use crate::catalog::Catalog;
use crate::model::PROJECT_DIR;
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
        let trusted = still_trusted(catalog)?;
        (!trusted.recipes_only).then_some(Self::Found(trusted))
    }

    pub fn to_named(catalog: &Catalog) -> Self {
        if Self::is_for_every_project() || is_users_own(&catalog.dir) {
            return Self::Everything;
        }
        let has_untrusted_link = link_to(catalog).is_some_and(|link| trusted::read(&link).is_none());
        let trusted = still_trusted(catalog).filter(|_| !has_untrusted_link);
        Self::Named(trusted.unwrap_or_default())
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

/// The record, less the databases and endpoints that have moved since.
fn still_trusted(catalog: &Catalog) -> Option<Outward> {
    let (host, dir) = (&catalog.host_config, &catalog.dir);
    let mut trusted = trusted::read(dir)?;
    trusted.databases.retain(|name, destination| {
        let now = host.databases.get(name);
        now.is_some_and(|database| database.destination(dir) == *destination)
    });
    trusted.endpoints.retain(|name, destination| {
        let now = host.endpoints.get(name);
        now.is_some_and(|endpoint| endpoint.destination(dir) == *destination)
    });
    Some(trusted)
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
    Ok(trusted::read(&path).is_some() && trusted::revoke(&path)?)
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

/// All that `wasmhook trust` consents to, as the directory stands.
pub fn outward_grants(catalog: &Catalog) -> Outward {
    let mut outward = Outward::default();
    for draft in catalog.all_drafts().policies {
        let grants = &draft.config.grants;
        for name in grants.db.by_database.keys() {
            if let Some(database) = catalog.host_config.databases.get(name) {
                outward
                    .databases
                    .insert(name.clone(), database.destination(&catalog.dir));
            }
        }
        for name in grants.http.by_endpoint.keys() {
            if let Some(endpoint) = catalog.host_config.endpoints.get(name) {
                outward
                    .endpoints
                    .insert(name.clone(), endpoint.destination(&catalog.dir));
            }
        }
        let permits = permits(grants);
        if !permits.is_empty() {
            outward.policies.insert(draft.name, permits);
        }
    }
    outward
}
