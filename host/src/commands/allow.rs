//! `wasmhook allow`.

use std::path::{Path, PathBuf};

use super::{CommandError, audit_trail, policy_dir};
use crate::audit::Action;
use crate::catalog::Catalog;
use crate::state_folder::blocked_calls::{self, BlockedCall};
use crate::state_folder::{allowances, judged, places};
use crate::util::{clock, worktree};

#[derive(Default)]
pub struct Allowed {
    pub call: String,
    /// The command or the path, where the blocked call has it.
    pub subject: Option<String>,
    pub policies: Vec<String>,
    pub until: String,
    pub warnings: Vec<String>,
}

/// The blocked call itself says which policy directories it is about.
pub fn by_id(call_id: &str, reason: &str) -> Result<Allowed, CommandError> {
    let refusals = blocked_calls::find(|blocked| blocked.call == call_id)?;
    if refusals.is_empty() {
        return Err(not_found(CommandError::NoBlockedCall(call_id.into())));
    }
    if let Some(blocked) = refusals.iter().find(|blocked| !blocked.locked.is_empty()) {
        return Err(CommandError::Locked(blocked.locked.join(", ")));
    }
    let mut allowed = Allowed {
        call: call_id.into(),
        ..Allowed::default()
    };
    for blocked in &refusals {
        grant(blocked, reason, &mut allowed)?;
    }
    judged::forget_all();
    Ok(allowed)
}

/// The latest call that the named directory blocked; or else this project's, or the user's own.
pub fn last(named_dir: Option<&Path>, reason: &str) -> Result<Allowed, CommandError> {
    let dirs: Vec<PathBuf> = match named_dir {
        Some(dir) => vec![Catalog::open(dir).dir],
        None => policy_dir::all_that_judge_here(),
    };
    let dirs: Vec<PathBuf> = dirs.iter().map(|dir| worktree::shared_path(dir)).collect();
    let refusals = blocked_calls::find(|blocked| dirs.contains(&worktree::shared_path(blocked.dir())))?;
    match refusals.last() {
        Some(blocked) => by_id(&blocked.call, reason),
        None => Err(not_found(CommandError::NothingBlockedHere)),
    }
}

fn grant(blocked: &BlockedCall, reason: &str, allowed: &mut Allowed) -> Result<(), CommandError> {
    let allowance = allowances::grant(blocked, reason).map_err(CommandError::NowhereToKeep)?;
    allowed.until = clock::rfc3339(allowance.until);
    allowed.subject = blocked.subject.clone();
    let catalog = Catalog::open(blocked.dir());
    for policy in &blocked.policies {
        let action = Action::Allow {
            call: &blocked.call,
            reason,
            until: &allowed.until,
        };
        allowed
            .warnings
            .extend(audit_trail::write_action(&catalog, policy, action));
        if !allowed.policies.contains(policy) {
            allowed.policies.push(policy.clone());
        }
    }
    Ok(())
}

/// A call may well have been blocked, if the hook had nowhere to note that.
fn not_found(plainly: CommandError) -> CommandError {
    places::fault().map_or(plainly, CommandError::NowhereToKeep)
}
