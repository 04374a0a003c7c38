//! Which of a project's grants reach past the hook call, and which of those the person has consented to.
//!
//! An agent can write to `.wasmhook` from inside its own sandbox, and a clone can bring one. So in a project that the
//! user's entry has found, a grant that is new or wider since `wasmhook trust` is withheld.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::catalog::Catalog;
use crate::db::validate::EVERY_TABLE;
use crate::model::PROJECT_DIR;
use crate::services::Grants;
use crate::state_folder::trusted::{self, Outward, Permit};
use crate::util::worktree::shared_path;

/// For throwaway machines. It is read from the real environment alone.
const TRUST_EVERYTHING: &str = "WASMHOOK_TRUST";

/// What the person has consented to in one directory.
#[derive(Clone, Default)]
pub enum Consent {
    #[default]
    Everything,
    /// Its databases are only those that still lead where they did.
    Only(Outward),
}

pub enum Standing {
    Untrusted,
    Trusted { withheld: Vec<Withheld> },
}

/// Part of a grant that awaits `wasmhook trust`.
pub struct Withheld {
    pub policy: String,
    pub permit: Permit,
}

impl Consent {
    /// `None` if the directory is not trusted at all.
    pub fn to(catalog: &Catalog) -> Option<Self> {
        if Self::is_for_every_project() {
            return Some(Self::Everything);
        }
        if link_to(catalog).is_some_and(|link| !is_trusted(&link)) {
            return None;
        }
        let mut granted = trusted::read(&catalog.dir)?;
        granted.databases.retain(|name, destination| {
            let now = catalog.host_config.databases.get(name);
            now.is_some_and(|database| database.destination(&catalog.dir) == *destination)
        });
        Some(Self::Only(granted))
    }

    pub fn is_for_every_project() -> bool {
        std::env::var_os(TRUST_EVERYTHING).is_some_and(|value| value == "1")
    }

    pub fn covers_database(&self, name: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Only(granted) => granted.databases.contains_key(name),
        }
    }

    pub fn covers(&self, policy: &str, permit: &Permit) -> bool {
        let Self::Only(granted) = self else { return true };
        let has = |permit: &Permit| granted.policies.get(policy).is_some_and(|all| all.contains(permit));
        match permit {
            Permit::Approve | Permit::Rewrite => has(permit),
            Permit::Execute { database, .. } => self.covers_database(database) && has(permit),
            Permit::Read { database, .. } => {
                self.covers_database(database) && (has(permit) || has(&read(database, EVERY_TABLE)))
            }
        }
    }

    pub fn withheld(&self, policy: &str, grants: &Grants) -> Vec<Withheld> {
        let mut withheld = Vec::new();
        for permit in permits(grants) {
            if !self.covers(policy, &permit) {
                let policy = policy.into();
                withheld.push(Withheld { policy, permit });
            }
        }
        withheld
    }

    /// The services that a policy may use, of those that it is granted.
    ///
    /// `approve` stays, since a guest that approves without it fails. Its verdict is withheld instead.
    pub fn narrow(&self, policy: &str, grants: &Grants) -> Grants {
        let mut narrowed = grants.clone();
        let Self::Only(granted) = self else { return narrowed };
        narrowed.rewrite &= self.covers(policy, &Permit::Rewrite);
        // Each database keeps its place, so that a request which names none still means the same one.
        for (database, grant) in &mut narrowed.db.by_database {
            if grant.reads(EVERY_TABLE) {
                grant.read.extend(trusted_tables(granted, policy, database));
            }
            grant.read.retain(|table| self.covers(policy, &read(database, table)));
            grant
                .execute
                .retain(|statement| self.covers(policy, &execute(database, statement)));
        }
        narrowed
    }
}

/// Whether `init` or `trust` has been run on the directory, which need not exist any more.
pub fn is_trusted(dir: &Path) -> bool {
    trusted::read(dir).is_some()
}

/// A linked worktree that has no directory shares the main one's trust, and has lost nothing while that one is there.
pub fn is_trusted_but_gone(dir: &Path) -> bool {
    is_trusted(dir) && !shared_path(dir).is_dir()
}

/// Records the person's consent.
pub fn trust(catalog: &Catalog, grants: Outward) -> io::Result<()> {
    if let Some(link) = link_to(catalog) {
        trusted::write(&link, Outward::default())?;
    }
    trusted::write(&catalog.dir, grants)
}

/// Gives whether the directory was trusted. One that several projects link to stays trusted for the others.
pub fn revoke(catalog: &Catalog) -> io::Result<bool> {
    let path = link_to(catalog).unwrap_or_else(|| catalog.dir.clone());
    Ok(is_trusted(&path) && trusted::revoke(&path)?)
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

pub fn standing(catalog: &Catalog) -> Standing {
    let Some(consent) = Consent::to(catalog) else {
        return Standing::Untrusted;
    };
    let mut withheld = Vec::new();
    for draft in catalog.all_drafts().policies.iter().filter(|draft| !draft.is_off()) {
        withheld.extend(consent.withheld(&draft.name, &draft.config.grants));
    }
    Standing::Trusted { withheld }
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
        let permits = permits(grants);
        if !permits.is_empty() {
            outward.policies.insert(draft.name, permits);
        }
    }
    outward
}

fn permits(grants: &Grants) -> BTreeSet<Permit> {
    let mut permits = BTreeSet::new();
    if grants.approve {
        permits.insert(Permit::Approve);
    }
    if grants.rewrite {
        permits.insert(Permit::Rewrite);
    }
    for (database, grant) in &grants.db.by_database {
        permits.extend(grant.read.iter().map(|table| read(database, table)));
        permits.extend(grant.execute.iter().map(|statement| execute(database, statement)));
    }
    permits
}

fn trusted_tables(granted: &Outward, policy: &str, wanted_database: &str) -> Vec<String> {
    let mut tables = Vec::new();
    for permit in granted.policies.get(policy).into_iter().flatten() {
        if let Permit::Read { database, table } = permit
            && database == wanted_database
        {
            tables.push(table.clone());
        }
    }
    tables
}

fn read(database: &str, table: &str) -> Permit {
    Permit::Read {
        database: database.into(),
        table: table.into(),
    }
}

fn execute(database: &str, statement: &str) -> Permit {
    Permit::Execute {
        database: database.into(),
        statement: statement.into(),
    }
}

impl fmt::Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] may not yet {}", self.policy, self.permit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grants(toml: &str) -> Grants {
        toml::from_str(toml).unwrap()
    }

    #[test]
    #[rustfmt::skip]
    fn a_policy_keeps_what_was_trusted_and_no_more() {
        for (trusted, now, kept, withheld) in [
            ("", "git = true\nstate = true", "git, state", 0),
            ("rewrite = true", "rewrite = true", "rewrite", 0),
            ("approve = true", "rewrite = true", "", 1),
            ("db.ops.read = ['a', 'b']", "db.ops.read = ['a']", "ops.a", 0),
            ("db.ops.read = ['a']", "db.ops.read = ['a', 'b']", "ops.a", 1),
            ("db.ops.read = ['*']", "db.ops.read = ['b']", "ops.b", 0),
            ("db.ops.read = ['a']", "db.ops.read = ['*']", "ops.a", 1),
            ("db.ops.execute = ['X']", "db.ops.execute = ['X', 'Y']", "ops: 1 to execute", 1),
            ("db.moved.read = ['a']", "db.moved.read = ['a']", "", 1),
        ] {
            let consent = Consent::Only(Outward {
                policies: [("p".into(), permits(&grants(trusted)))].into(),
                databases: [("ops".into(), Default::default())].into(),
            });
            assert_eq!(consent.narrow("p", &grants(now)).summary().join(", "), kept, "{trusted} to {now}");
            assert_eq!(consent.withheld("p", &grants(now)).len(), withheld, "{trusted} to {now}");
            assert_eq!(consent.withheld("other", &grants(now)).len(), permits(&grants(now)).len());
        }
    }
}
