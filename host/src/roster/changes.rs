//! `change` records. Any call writes them, so a policy that is switched off for one command leaves a trace.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

use crate::audit::{self, Change, PolicyState};
use crate::catalog::Catalog;
use crate::project::{inward_grants, permits};
use crate::services::Grants;
use crate::state_folder::seen::{self, Policies};

/// For a hook call, once it has loaded its policies. Unless they have changed, it only reads one short line.
pub fn note_changes_at_call(catalog: &Catalog, checksum_of_drafts: u64) {
    let mut hasher = DefaultHasher::new();
    checksum_of_drafts.hash(&mut hasher);
    catalog.hash_modules(&mut hasher);
    let checksum = hasher.finish();
    if !seen::has_checksum(&catalog.dir, checksum) {
        // What cannot be written now is found again by the next call.
        write_changes(catalog, Some(checksum)).ok();
    }
}

/// For a command that has changed the policies.
pub fn note_changes(catalog: &Catalog) {
    write_changes(catalog, None).ok();
}

/// The first sight of a directory is no change. Its `session` record says what it holds.
fn write_changes(catalog: &Catalog, checksum: Option<u64>) -> io::Result<()> {
    let Some(_lock) = seen::lock() else { return Ok(()) };
    seen::check_format(&catalog.dir)?;
    // Read again under the lock, or a slow call would tell of a change back to what it began with.
    let now = policy_states(&catalog.reopen());
    let before = seen::read(&catalog.dir);
    let changes = before.map(|before| compare(&before, &now)).unwrap_or_default();
    if !changes.is_empty() {
        let records = changes.iter().map(|(policy, change)| (policy.as_str(), change));
        audit::append_by_person(&catalog.dir, &catalog.host_config, records)?;
    }
    seen::write(&catalog.dir, &now, checksum)
}

/// Of the versions that a call would run.
pub fn policy_states(catalog: &Catalog) -> Policies {
    let mut states = Policies::new();
    for policy in catalog.inspect_all() {
        let state = PolicyState {
            mode: policy.config.mode,
            sha256: policy.sha256().map(String::from),
            locked: policy.config.locked,
            grants: describe(&policy.config.grants),
            config_sha256: policy.config_sha256,
        };
        states.insert(policy.name, state);
    }
    states
}

/// Each policy that differs, by its name.
pub fn compare(before: &Policies, after: &Policies) -> Vec<(String, Change)> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut changes = Vec::new();
    for name in names {
        if let Some(change) = Change::between(before.get(name), after.get(name)) {
            changes.push((name.clone(), change));
        }
    }
    changes
}

/// The outward ones are spelt out as `trust` shows them, since their summary leaves out a command's line.
fn describe(grants: &Grants) -> Vec<String> {
    let outward = permits(grants)
        .into_iter()
        .map(|permit| audit::mask(&permit.to_string()));
    inward_grants(grants).summary().into_iter().chain(outward).collect()
}
