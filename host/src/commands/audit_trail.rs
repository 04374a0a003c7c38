//! Auditing what a person does by a command.

use serde::Serialize;

use crate::audit::{self, Action, ActionBody};
use crate::catalog::Catalog;

/// Gives warnings, and no error: a log that cannot be written must not keep a person from `allow` or `pause`.
pub fn write(catalog: &Catalog, policy: &str, bodies: &[impl Serialize]) -> Vec<String> {
    let mut warnings = Vec::new();
    // While wasmhook.toml is broken, the records go to the default folder.
    if let Some(mistake) = catalog.config_mistake.as_ref().filter(|_| catalog.dir.exists()) {
        warnings.push(mistake.to_string());
    }
    let records = bodies.iter().map(|body| (policy, body));
    if let Err(error) = audit::append_by_person(&catalog.dir, &catalog.host_config, records) {
        warnings.push(format!("this is not in the audit log: {error}"));
    }
    warnings
}

pub fn write_action(catalog: &Catalog, policy: &str, action: Action<'_>) -> Vec<String> {
    write(catalog, policy, &[ActionBody { action }])
}
