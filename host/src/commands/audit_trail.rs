//! Auditing what a person does by a command.

use serde::Serialize;

use crate::audit::{self, Action, ActionBody, Batch, Journal};
use crate::catalog::Catalog;
use crate::util::clock;

/// Gives warnings, and no error: a log that cannot be written must not keep a person from `allow` or `pause`.
pub fn write(catalog: &Catalog, policy: &str, bodies: &[impl Serialize]) -> Vec<String> {
    let mut warnings = Vec::new();
    // While wasmhook.toml is broken, the records go to the default folder.
    if let Some(mistake) = catalog.config_mistake.as_ref().filter(|_| catalog.dir.exists()) {
        warnings.push(mistake.to_string());
    }
    let call_id = audit::new_call_id();
    let mut batch = Batch::new(&call_id, clock::now(), &catalog.dir);
    for body in bodies {
        batch.add_by_person(policy, body);
    }
    let written = Journal::audit(&catalog.dir, &catalog.host_config).and_then(|journal| batch.append_to(&journal));
    if let Err(error) = written {
        warnings.push(format!("this is not in the audit log: {error}"));
    }
    warnings
}

pub fn write_action(catalog: &Catalog, policy: &str, action: Action<'_>) -> Vec<String> {
    write(catalog, policy, &[ActionBody { action }])
}
