//! Which of a policy's grants it may use, given what the person has trusted.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::db::validate::EVERY_TABLE;
use crate::model::source_names::{as_meant_by, source_of};
use crate::services::http::Route;
use crate::services::run::GrantedCommand;
use crate::services::{GrantName, Grants};
use crate::state_folder::trusted::Permit;

/// What the person has consented to in one directory.
#[derive(Clone)]
pub enum Consent {
    Everything,
    /// For the user's own directory, where only what a source brings needs consent.
    Own(Trusted),
    /// For a directory that a hook entry names. The agent has its own consent for that entry.
    Named(Trusted),
    /// For one that the user's entry has found.
    Found(Trusted),
}

/// What still holds of the record of trust. A source's policies, databases and endpoints have their full names.
#[derive(Clone, Default)]
pub struct Trusted {
    pub(super) permits: BTreeMap<String, BTreeSet<Permit>>,
    /// Those that lead where the person has agreed to.
    pub(super) databases: BTreeSet<String>,
    pub(super) endpoints: BTreeSet<String>,
    /// The sources whose running revision has a trusted signature, which stands for all its grants.
    pub(super) signed_sources: BTreeSet<String>,
}

/// Part of a grant that awaits `wasmhook trust`.
pub struct Withheld {
    pub policy: String,
    pub permit: Permit,
}

impl Withheld {
    /// Whether even the project's own entry would withhold it.
    pub fn is_under_every_entry(&self) -> bool {
        self.permit.always_needs_trust() || source_of(&self.policy).is_some()
    }
}

impl Consent {
    /// By its full name.
    pub fn covers_database(&self, name: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Own(trusted) | Self::Named(trusted) | Self::Found(trusted) => trusted.databases.contains(name),
        }
    }

    pub fn covers(&self, policy: &str, permit: &Permit) -> bool {
        let source = source_of(policy);
        let trusted = match self {
            Self::Everything => return true,
            Self::Own(_) if source.is_none() => return true,
            Self::Named(_) if source.is_none() && !permit.always_needs_trust() => return true,
            Self::Own(trusted) | Self::Named(trusted) | Self::Found(trusted) => trusted,
        };
        let leads_where_it_did = match permit {
            Permit::Read { database, .. } | Permit::Execute { database, .. } => {
                trusted.databases.contains(&as_meant_by(policy, database))
            }
            Permit::Http { endpoint, .. } => trusted.endpoints.contains(&as_meant_by(policy, endpoint)),
            _ => true,
        };
        let is_signed = source.is_some_and(|source| trusted.signed_sources.contains(source));
        let mut of_policy = trusted.permits.get(policy).into_iter().flatten();
        leads_where_it_did && (is_signed || of_policy.any(|known| known.includes(permit)))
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

    pub fn withheld_grants(&self, policy: &str, grants: &Grants) -> Vec<GrantName> {
        let withheld = self.withheld(policy, grants);
        withheld.iter().map(|one| one.permit.grant_name()).collect()
    }

    /// The services that a policy may use, of those that it is granted.
    ///
    /// `approve` stays, since a guest that approves without it fails. Its verdict is withheld instead.
    pub fn narrow(&self, policy: &str, grants: &Grants) -> Grants {
        let covers = |permit: Permit| self.covers(policy, &permit);
        let mut narrowed = grants.clone();
        narrowed.rewrite &= covers(Permit::Rewrite);
        // Each database keeps its place, so that a request which names none still means the same one.
        for (database, grant) in &mut narrowed.db.by_database {
            if let Self::Own(trusted) | Self::Named(trusted) | Self::Found(trusted) = self
                && grant.reads(EVERY_TABLE)
                && !covers(read(database, EVERY_TABLE))
            {
                grant.read.extend(trusted_tables(trusted, policy, database));
            }
            grant.read.retain(|table| covers(read(database, table)));
            grant.execute.retain(|statement| covers(execute(database, statement)));
        }
        narrowed.run.by_name.retain(|name, command| covers(run(name, command)));
        narrowed.http.retain(|route| covers(send(route)));
        narrowed
            .env
            .variables
            .retain(|name| covers(Permit::Env { variable: name.clone() }));
        if let Some(files) = &mut narrowed.files {
            files.write.retain(|root| covers(Permit::Write { root: root.clone() }));
        }
        narrowed
    }
}

/// Those of the grants that need no consent, which is all that is left of them where nothing is trusted.
pub fn inward_grants(grants: &Grants) -> Grants {
    let nothing_trusted = Consent::Found(Trusted::default());
    Grants {
        approve: false,
        ..nothing_trusted.narrow("any policy", grants)
    }
}

/// All in these grants that reaches past the hook call.
pub fn permits(grants: &Grants) -> BTreeSet<Permit> {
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
    permits.extend(grants.run.by_name.iter().map(|(name, command)| run(name, command)));
    permits.extend(grants.http.routes().iter().map(send));
    for variable in grants.env.variables.iter().cloned() {
        permits.insert(Permit::Env { variable });
    }
    for root in grants.files.iter().flat_map(|files| files.write.clone()) {
        permits.insert(Permit::Write { root });
    }
    permits
}

fn trusted_tables(trusted: &Trusted, policy: &str, wanted_database: &str) -> Vec<String> {
    let mut tables = Vec::new();
    for permit in trusted.permits.get(policy).into_iter().flatten() {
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

fn run(name: &str, command: &GrantedCommand) -> Permit {
    Permit::Run {
        name: name.into(),
        command: command.description(),
    }
}

fn send(route: &Route<'_>) -> Permit {
    Permit::Http {
        endpoint: route.endpoint.into(),
        method: route.method,
        path: route.pattern.clone(),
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
            ("run.a = 'x'", "run.a = { command = 'x' }\nrun.b = 'x'", "run a", 1),
            ("run.a = 'x'", "run.a = 'x y'", "", 1),
            ("run.a = 'x'", "run.a = { command = 'x', env.PATH = '.' }", "", 1),
            ("run.a = 'x'", "run.a = { command = 'x', cwd = 'web' }", "", 1),
            ("run.a = 'x'", "run.a = { command = 'x', background = true }", "", 1),
            ("env = ['A']", "env = ['A', 'B']", "$A", 1),
            ("files.write = ['project/a']", "files.write = ['project/a/b', 'project']", "files, write project/a/b", 1),
            ("http.api.get = ['a/*']", "http.api.get = ['a/b*', 'a/**']", "GET api/a/b*", 1),
            ("http.api.get = ['a/**']", "http.api = { get = ['a/b/**'], post = ['a/b'] }", "GET api/a/b/**", 1),
            ("http.moved.get = ['a']", "http.moved.get = ['a']", "", 1),
        ] {
            let consent = Consent::Found(Trusted {
                permits: [("p".into(), permits(&grants(trusted)))].into(),
                databases: ["ops".into()].into(),
                endpoints: ["api".into()].into(),
                ..Trusted::default()
            });
            assert_eq!(consent.narrow("p", &grants(now)).summary().join(", "), kept, "{trusted} to {now}");
            assert_eq!(consent.withheld("p", &grants(now)).len(), withheld, "{trusted} to {now}");
            assert_eq!(consent.withheld("other", &grants(now)).len(), permits(&grants(now)).len());
        }
    }

    #[test]
    fn a_source_needs_consent_in_every_directory_unless_it_is_signed() {
        let trusted = Trusted {
            databases: ["ops".into(), "signed/ops".into()].into(),
            signed_sources: ["signed".into()].into(),
            ..Trusted::default()
        };
        let (own, named) = (Consent::Own(trusted.clone()), Consent::Named(trusted));
        for (consent, policy, toml, is_covered) in [
            (&own, "p", "run.a = 'x'", true),
            (&own, "plain/p", "run.a = 'x'", false),
            (&named, "p", "approve = true", true),
            (&named, "plain/p", "approve = true", false),
            (&named, "plain/p", "db.ops.read = ['a']", false),
            (&named, "signed/p", "run.a = 'x'\ndb.ops.read = ['a']", true),
            (&named, "signed/p", "db.moved.read = ['a']", false),
        ] {
            assert_eq!(
                consent.withheld(policy, &grants(toml)).is_empty(),
                is_covered,
                "{policy}: {toml}"
            );
        }
    }
}
