//! `wasmhook sync`.

use std::fs;

use serde::Serialize;

use super::replay::{self, Difference, Totals};
use super::{CommandError, Sink};
use crate::audit::{ChangeKind, mask};
use crate::catalog::{Catalog, Source};
use crate::config::{LOCK_FILE, Lock, canonical_name};
use crate::model::source_names::source_of;
use crate::project::{self, Consent};
use crate::roster;
use crate::state_folder::trusted::Outward;
use crate::sync::{Attendance, Goal, SyncError, Update};
use crate::util::disk;

/// Of each policy. The totals count them all.
const DIFFERENCES_LISTED: usize = 20;

pub struct Options {
    /// `None` for all of them.
    pub source: Option<String>,
    pub goal: Goal,
    /// Stay where it is if the new revision would judge a recorded call differently.
    pub replay: bool,
    pub replay_since: Option<u64>,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It runs the commit that it did.
    #[default]
    Unchanged,
    Moved,
    /// It could move, but this is a dry run or the replay has found differences.
    Held,
    Failed,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceReport {
    pub name: String,
    pub git: String,
    #[serde(rename = "ref")]
    pub reference: String,
    pub ok: bool,
    pub outcome: Outcome,
    /// The commit that ran before.
    pub from: Option<String>,
    pub to: Option<String>,
    pub changes: Vec<PolicyChange>,
    /// A sentence for each database and endpoint that its policies would newly reach.
    pub destinations: Vec<String>,
    pub replay: Vec<PolicyReplay>,
    /// What its policies may not do until `wasmhook trust` is run.
    pub withheld: Vec<String>,
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct PolicyChange {
    pub policy: String,
    pub change: ChangeKind,
    pub details: Vec<String>,
}

#[derive(Serialize)]
pub struct PolicyReplay {
    pub policy: String,
    pub totals: Totals,
    pub differences: Vec<Difference>,
}

/// One source that fails does not hold up the others.
pub async fn run(catalog: &Catalog, options: &Options, each: Sink<'_, SourceReport>) -> Result<(), CommandError> {
    if let Some(mistake) = catalog.config_problem() {
        return Err(mistake.clone().into());
    }
    if options.replay {
        replay::some_recordings(catalog)?;
    }
    // Its entries would come back to life with a new source of the same name.
    if catalog.sources.is_empty() && !options.dry_run && Lock::read(&catalog.dir).is_ok() {
        disk::optional(fs::remove_file(catalog.dir.join(LOCK_FILE)))?;
    }
    for source in chosen_sources(catalog, options)? {
        let mut report = SourceReport {
            name: source.name.clone(),
            git: source.config.address(),
            reference: source.config.reference.clone(),
            from: source.commit().map(String::from),
            ..SourceReport::default()
        };
        if let Err(error) = sync_source(catalog, options, &mut report).await {
            (report.ok, report.outcome) = (false, Outcome::Failed);
            report.problem = Some(mask(&error.to_string()));
        }
        each(report)?;
    }
    Ok(())
}

fn chosen_sources<'a>(catalog: &'a Catalog, options: &Options) -> Result<Vec<&'a Source>, CommandError> {
    if let Some(name) = &options.source {
        let source = catalog.source(&canonical_name(name));
        return Ok(vec![source.ok_or_else(|| CommandError::NoSource(name.clone()))?]);
    }
    if matches!(options.goal, Goal::Named(_)) && catalog.sources.len() > 1 {
        return Err(CommandError::WhichSource);
    }
    Ok(catalog.sources.iter().collect())
}

async fn sync_source(catalog: &Catalog, options: &Options, report: &mut SourceReport) -> Result<(), CommandError> {
    let update = Update::begin(catalog, &report.name, options.goal.clone(), Attendance::Typed)?;
    let note_failure = |error: &SyncError| {
        if !options.dry_run {
            update.note_failure(error);
        }
    };
    let candidate = update.prepare().await.inspect_err(note_failure)?;
    let (before, after) = (&update.before, &candidate.catalog);
    report.to = Some(candidate.pin.commit.clone());
    report.changes = policy_changes(before, after, &report.name);
    report.destinations = new_destinations(before, after, &report.name);
    report.withheld = withheld_grants(after, &report.name);
    if options.replay {
        report.replay = replay_changes(after, &report.changes, options.replay_since).await?;
    }
    let differs = report.replay.iter().any(|replayed| !replayed.differences.is_empty());
    // A rollback has done what was asked, whether or not the server could be reached.
    let is_in_doubt = candidate.doubt.is_some() && options.goal == Goal::AsConfigured;
    report.problem = candidate.doubt.as_ref().map(|doubt| mask(&doubt.to_string()));
    report.ok = !differs && !is_in_doubt;

    let is_held = options.dry_run || differs;
    if !is_held {
        update.take_into_use(candidate).inspect_err(note_failure)?;
    }
    report.outcome = if report.from == report.to && report.changes.is_empty() {
        Outcome::Unchanged
    } else if is_held {
        Outcome::Held
    } else {
        Outcome::Moved
    };
    Ok(())
}

fn policy_changes(before: &Catalog, after: &Catalog, source: &str) -> Vec<PolicyChange> {
    let mut changes = Vec::new();
    for (policy, change) in roster::compare(&roster::policy_states(before), &roster::policy_states(after)) {
        if source_of(&policy) == Some(source) {
            changes.push(PolicyChange {
                policy,
                change: change.change,
                details: change.details(),
            });
        }
    }
    changes
}

fn withheld_grants(catalog: &Catalog, source: &str) -> Vec<String> {
    let withheld = Consent::to_named(catalog).all_withheld(catalog);
    let of_source = withheld.iter().filter(|one| source_of(&one.policy) == Some(source));
    of_source.map(|one| mask(&one.to_string())).collect()
}

/// A grant that stays the same can come to lead elsewhere.
fn new_destinations(before: &Catalog, after: &Catalog, source: &str) -> Vec<String> {
    let destinations = |catalog: &Catalog| {
        let outward = project::grants_of_policies(catalog, |policy| source_of(policy) == Some(source));
        let places = Outward {
            databases: outward.databases,
            endpoints: outward.endpoints,
            ..Outward::default()
        };
        places.describe()
    };
    let known = destinations(before);
    let new = destinations(after).into_iter().filter(|line| !known.contains(line));
    new.map(|line| mask(&line)).collect()
}

async fn replay_changes(
    after: &Catalog,
    changes: &[PolicyChange],
    since: Option<u64>,
) -> Result<Vec<PolicyReplay>, CommandError> {
    let mut replays = Vec::new();
    for PolicyChange { policy: name, .. } in changes {
        let policy = match after.draft(name).filter(|draft| !draft.is_off()) {
            Some(draft) => Some(after.compile(&draft).await.into_enforced()?),
            None => None,
        };
        let mut differences = Vec::new();
        let collect = &mut |step| {
            if let replay::Step::Differs(difference) = step
                && differences.len() < DIFFERENCES_LISTED
            {
                differences.push(difference);
            }
            Ok(())
        };
        let (totals, _) = replay::replay_all(after, name, policy.as_ref(), since, collect).await?;
        replays.push(PolicyReplay {
            policy: name.clone(),
            totals,
            differences,
        });
    }
    Ok(replays)
}
