//! `wasmhook pause`. With no name, it is about every policy of the directory.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{CommandError, audit_trail, policy_dir};
use crate::audit::Action;
use crate::catalog::{Catalog, CompileWait};
use crate::config::{Draft, HOST};
pub use crate::state_folder::pauses::Subject;
use crate::state_folder::{blocked_calls, judged, pauses};
use crate::util::clock;

/// A way out must not wait for a compiler that is stuck, just to check a name.
const RULE_CHECK_WAIT: Duration = Duration::from_secs(5);

pub struct Paused {
    pub policy: Option<String>,
    pub until: String,
    /// The policies that a pause of all of them leaves on.
    pub locked: Vec<String>,
    pub warnings: Vec<String>,
}

pub struct Resumed {
    /// What was named had a pause of its own.
    pub was_paused: bool,
    /// What was named is still covered by a wider pause.
    pub is_still_paused: bool,
    pub warnings: Vec<String>,
}

impl Resumed {
    pub fn merge(&mut self, other: Self) {
        self.was_paused |= other.was_paused;
        self.is_still_paused |= other.is_still_paused;
        self.warnings.extend(other.warnings);
    }
}

/// The directory to pause, and another one that judges calls here and that the same words could mean.
pub struct Choice {
    pub catalog: Catalog,
    pub other: Option<Catalog>,
    /// The same words could also mean policies of the administrator's, which no pause reaches.
    pub leaves_managed_on: bool,
}

/// The project's directory, even if it has gone, unless only the user's own has a policy of that name.
pub fn choose_directory(named_dir: Option<&Path>, name: Option<&str>) -> Choice {
    if let Some(dir) = named_dir {
        return Choice {
            catalog: Catalog::open(dir),
            other: None,
            leaves_managed_on: false,
        };
    }
    let dirs = policy_dir::all_that_judge_here();
    let mut catalogs: Vec<Catalog> = dirs.iter().map(|dir| Catalog::open(dir)).collect();
    let has_subject = |catalog: &Catalog| match name {
        Some(name) => catalog.draft(name).is_some() || has_blocked(name, Some(&catalog.dir)),
        None => true,
    };
    if catalogs.iter().any(has_subject) {
        catalogs.retain(has_subject);
    }
    let leaves_managed_on = catalogs.iter().skip(1).any(|catalog| catalog.is_managed);
    let mut catalogs = catalogs.into_iter();
    let may_be_meant = |other: &Catalog| name.is_some() || !other.all_drafts().policies.is_empty();
    Choice {
        catalog: catalogs.next().unwrap_or_else(Catalog::of_user),
        other: catalogs.find(|other| !other.is_managed && may_be_meant(other)),
        leaves_managed_on,
    }
}

pub async fn start(
    catalog: &Catalog,
    named: Subject<'_>,
    length: Duration,
    reason: &str,
) -> Result<Paused, CommandError> {
    let policy = named.policy.map(|name| pausable_name(catalog, name)).transpose()?;
    if let (Some(draft), Some(rule)) = (named.policy.and_then(|name| catalog.draft(name)), named.rule) {
        check_rule(catalog, &draft, rule).await?;
    }
    let locked = if policy.is_none() {
        locked_policies(catalog)
    } else {
        Vec::new()
    };
    let subject = Subject {
        policy: policy.as_deref(),
        ..named
    };
    let pause = pauses::start(&catalog.dir, subject, length, reason).map_err(CommandError::NowhereToKeep)?;
    judged::forget_all();
    let until = clock::rfc3339(pause.until);
    let action = Action::Pause {
        rule: named.rule,
        reason,
        until: &until,
    };
    let warnings = audit_trail::write_action(catalog, policy.as_deref().unwrap_or(HOST), action);
    Ok(Paused {
        policy,
        until,
        locked,
        warnings,
    })
}

pub fn end(catalog: &Catalog, named: Subject<'_>, reason: Option<&str>) -> Result<Resumed, CommandError> {
    let draft = named.policy.and_then(|name| catalog.draft(name));
    // A policy goes by its canonical name, and a wrapped script by the name as given.
    let policy = draft.as_ref().map(|draft| draft.name.as_str()).or(named.policy);
    let was_paused = pauses::end(&catalog.dir, Subject { policy, ..named })?;
    judged::forget_all();
    let is_still_paused = policy.is_some_and(|name| pauses::as_waivers(&catalog.dir).pauses(name));
    // A report takes this record to mean that the policy is enforced again.
    let warnings = if was_paused && !is_still_paused {
        let rule = named.rule;
        audit_trail::write_action(catalog, policy.unwrap_or(HOST), Action::PauseEnd { rule, reason })
    } else {
        Vec::new()
    };
    Ok(Resumed {
        was_paused,
        is_still_paused,
        warnings,
    })
}

fn pausable_name(catalog: &Catalog, name: &str) -> Result<String, CommandError> {
    match catalog.draft(name) {
        Some(draft) if catalog.is_locked(&draft) => Err(CommandError::Locked(draft.name)),
        Some(draft) => Ok(draft.name),
        // A wrapped script has no file here, and is known by having blocked a call.
        None if has_blocked(name, None) => Ok(name.into()),
        None => Err(CommandError::NoPolicy(name.into())),
    }
}

fn has_blocked(name: &str, in_dir: Option<&Path>) -> bool {
    let refusals = blocked_calls::find(|blocked| {
        in_dir.is_none_or(|dir| blocked.dir() == dir) && blocked.policies.iter().any(|policy| policy == name)
    });
    refusals.is_ok_and(|refusals| !refusals.is_empty())
}

/// Catches a misspelt rule of a built-in policy. Other policies do not list their rules.
async fn check_rule(catalog: &Catalog, draft: &Draft, rule: &str) -> Result<(), CommandError> {
    let until = Instant::now() + RULE_CHECK_WAIT;
    let wait = CompileWait {
        with_fallback: until,
        without_fallback: until,
    };
    let policy = catalog.load(draft, wait).await;
    if let Ok(module) = &policy.module
        && policy.knows_of_paused_rules()
        && let settings = policy.settings_json(&[rule.into()])
        && let Ok(Err(problem)) = catalog
            .loader
            .describe(module, &settings, policy.config.limits, until)
            .await
    {
        let policy = policy.name;
        return Err(CommandError::NoRule { policy, problem });
    }
    Ok(())
}

fn locked_policies(catalog: &Catalog) -> Vec<String> {
    let drafts = catalog.all_drafts().policies;
    drafts
        .into_iter()
        .filter(|draft| catalog.is_locked(draft))
        .map(|draft| draft.name)
        .collect()
}
