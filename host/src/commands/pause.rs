//! `wasmhook pause`. With no name, it is about every policy of the directory.

use std::time::Duration;

use super::{CommandError, audit_trail};
use crate::audit::Action;
use crate::catalog::Catalog;
use crate::config::HOST;
use crate::state_folder::{blocked_calls, pauses};
use crate::util::clock;

pub struct Paused {
    pub policy: Option<String>,
    pub until: String,
    /// The policies that a pause of all of them leaves on.
    pub locked: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Resumed {
    /// The named policy is still covered by a pause of all of them.
    pub is_still_paused: bool,
    pub warnings: Vec<String>,
}

pub fn start(catalog: &Catalog, name: Option<&str>, length: Duration, reason: &str) -> Result<Paused, CommandError> {
    let policy = name.map(|name| pausable_name(catalog, name)).transpose()?;
    let locked = if policy.is_none() {
        locked_policies(catalog)
    } else {
        Vec::new()
    };
    let until = clock::rfc3339(pauses::start(&catalog.dir, policy.as_deref(), length, reason)?.until);
    let action = Action::Pause { reason, until: &until };
    let warnings = audit_trail::write_action(catalog, policy.as_deref().unwrap_or(HOST), action);
    Ok(Paused {
        policy,
        until,
        locked,
        warnings,
    })
}

pub fn end(catalog: &Catalog, name: Option<&str>, reason: Option<&str>) -> Result<Resumed, CommandError> {
    let draft = name.and_then(|name| catalog.draft(name));
    // A policy goes by its canonical name, and a wrapped script by the name as given.
    let name = draft.as_ref().map(|draft| draft.name.as_str()).or(name);
    pauses::end(&catalog.dir, name)?;
    let warnings = audit_trail::write_action(catalog, name.unwrap_or(HOST), Action::PauseEnd { reason });
    let is_still_paused = name.is_some_and(|name| pauses::as_waivers(&catalog.dir).pauses(name));
    Ok(Resumed {
        is_still_paused,
        warnings,
    })
}

fn pausable_name(catalog: &Catalog, name: &str) -> Result<String, CommandError> {
    match catalog.draft(name) {
        Some(draft) if catalog.is_locked(&draft) => Err(CommandError::Locked(draft.name)),
        Some(draft) => Ok(draft.name),
        // A wrapped script has no file here, and is known by having blocked a call.
        None => match blocked_calls::find(|blocked| blocked.policies.iter().any(|policy| policy == name))? {
            Some(_) => Ok(name.into()),
            None => Err(CommandError::NoPolicy(name.into())),
        },
    }
}

fn locked_policies(catalog: &Catalog) -> Vec<String> {
    let drafts = catalog.all_drafts().policies;
    drafts
        .into_iter()
        .filter(|draft| catalog.is_locked(draft))
        .map(|draft| draft.name)
        .collect()
}
