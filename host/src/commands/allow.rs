//! `wasmhook allow`.

use super::{CommandError, audit_trail};
use crate::audit::Action;
use crate::catalog::Catalog;
use crate::state_folder::{allowances, blocked_calls};
use crate::util::clock;

pub struct Allowed {
    pub policies: Vec<String>,
    pub until: String,
    pub warnings: Vec<String>,
}

/// The blocked call itself says which policy directory it is about.
pub fn run(call_id: &str, reason: &str) -> Result<Allowed, CommandError> {
    let Some(blocked) = blocked_calls::find(|blocked| blocked.call == call_id)? else {
        return Err(CommandError::NoBlockedCall(call_id.into()));
    };
    if !blocked.locked.is_empty() {
        return Err(CommandError::Locked(blocked.locked.join(", ")));
    }
    let until = clock::rfc3339(allowances::grant(&blocked, reason)?.until);
    let catalog = Catalog::open(&blocked.dir);
    let mut warnings = Vec::new();
    for policy in &blocked.policies {
        let action = Action::Allow {
            call: call_id,
            reason,
            until: &until,
        };
        warnings.extend(audit_trail::write_action(&catalog, policy, action));
    }
    Ok(Allowed {
        policies: blocked.policies,
        until,
        warnings,
    })
}
