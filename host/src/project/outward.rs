//! All that `wasmhook trust` consents to, as a directory stands.

use super::{is_users_own, permits};
use crate::catalog::{Catalog, Source};
use crate::model::source_names::{as_meant_by, source_of};
use crate::state_folder::trusted::{Forwarding, Origin, Outward};

/// In the user's own directory, that is only what its sources without signers bring.
pub fn outward_grants(catalog: &Catalog) -> Outward {
    if is_users_own(&catalog.dir) {
        let is_unsigned = |name: &str| catalog.source(name).is_some_and(|one| one.config.signers.is_empty());
        return grants_of_policies(catalog, |policy| source_of(policy).is_some_and(is_unsigned));
    }
    let sources = catalog.sources.iter();
    Outward {
        sources: sources.map(|source| (source.name.clone(), origin_of(source))).collect(),
        forward: forwarding(catalog),
        ..grants_of_policies(catalog, |_| true)
    }
}

/// The outward grants of the policies with these names, and the databases and endpoints that those name.
pub fn grants_of_policies(catalog: &Catalog, is_wanted: impl Fn(&str) -> bool) -> Outward {
    let (databases, endpoints) = (catalog.databases(), catalog.endpoints());
    let mut outward = Outward::default();
    for draft in catalog.all_drafts().policies {
        if !is_wanted(&draft.name) {
            continue;
        }
        let grants = &draft.config.grants;
        for name in grants.db.by_database.keys() {
            let name = as_meant_by(&draft.name, name);
            if let Some(database) = databases.get(&name) {
                outward.databases.insert(name, database.destination(&catalog.dir));
            }
        }
        for name in grants.http.by_endpoint.keys() {
            let name = as_meant_by(&draft.name, name);
            if let Some(endpoint) = endpoints.get(&name) {
                outward.endpoints.insert(name, endpoint.destination(&catalog.dir));
            }
        }
        let permits = permits(grants);
        if !permits.is_empty() {
            outward.policies.insert(draft.name, permits);
        }
    }
    outward
}

pub(super) fn origin_of(source: &Source) -> Origin {
    Origin {
        git: source.config.address(),
        signers: source.config.signers.clone(),
    }
}

/// `None` if the directory forwards nothing.
pub fn forwarding(catalog: &Catalog) -> Option<Forwarding> {
    let host = &catalog.host_config;
    let database = host.databases.get(host.audit.forward.as_ref()?)?;
    Some(Forwarding {
        database: database.destination(&catalog.dir),
        all_calls: host.audit.forward_all,
    })
}
