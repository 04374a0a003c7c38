//! What a `session` record says of a directory.

use std::collections::BTreeMap;

use crate::audit::{Session, SessionPolicy, SessionSource, mask};
use crate::catalog::{Catalog, Policy, Source};
use crate::model::Mode;
use crate::project::Consent;
use crate::state_folder::pauses;
use crate::util::clock;

/// `problems` are those that the call has met in loading the policies, by their names.
pub fn session_of(catalog: &Catalog, consent: &Consent, problems: &BTreeMap<String, String>) -> Session {
    let pauses = pauses::active(&catalog.dir);
    let mut policies = Vec::new();
    for policy in catalog.inspect_all() {
        let (name, config) = (&policy.name, &policy.config);
        let paused_until = pauses::end_of_whole(&pauses, name).filter(|_| !config.locked);
        let problem = problems.get(name).cloned().or_else(|| awaited_trust(&policy, consent));
        policies.push(SessionPolicy {
            name: name.clone(),
            mode: config.mode,
            sha256: policy.sha256().map(String::from),
            config_sha256: policy.config_sha256.clone(),
            locked: config.locked,
            skipped: catalog.is_skipped(&policy),
            paused_until: paused_until.map(clock::rfc3339),
            problem: problem.as_deref().map(mask),
        });
    }
    Session {
        policies,
        sources: catalog.sources.iter().map(describe_source).collect(),
        problem: catalog.config_problem().map(|mistake| mask(&mistake.to_string())),
    }
}

fn awaited_trust(policy: &Policy, consent: &Consent) -> Option<String> {
    let lacks_grants = !consent.withheld(&policy.name, &policy.config.grants).is_empty();
    (lacks_grants && policy.config.mode != Mode::Off).then(|| "some of its grants await `wasmhook trust`".into())
}

fn describe_source(source: &Source) -> SessionSource {
    let problem = source.why_stale().or_else(|| source.why_unfetched());
    SessionSource {
        name: source.name.clone(),
        commit: source.commit().map(String::from),
        problem: problem.as_deref().map(mask),
    }
}
