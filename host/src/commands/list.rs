//! `wasmhook list`.

use serde::Serialize;

use crate::catalog::{Catalog, Policy};
use crate::model::source_names::source_of;
use crate::model::{Mode, OnFailure, Trigger};
use crate::project::Consent;
use crate::services::Grants;
use crate::state_folder::{Waiver, pauses};
use crate::util::clock;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PolicyStatus {
    pub name: String,
    /// Where it comes from, unless it is the directory's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceStatus>,
    pub summary: String,
    pub triggers: Vec<Trigger>,
    pub tools: Vec<String>,
    pub mode: Mode,
    pub on_failure: OnFailure,
    pub locked: bool,
    pub paused_until: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paused_rules: Vec<String>,
    pub grants: Grants,
    /// What it may not do under any entry until `wasmhook trust` is run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    pub sha256: Option<String>,
    pub pinned: bool,
    pub health: Health,
    pub problem: Option<String>,
}

#[derive(Serialize)]
pub struct SourceStatus {
    pub name: String,
    pub git: String,
    pub commit: Option<String>,
    /// The directory's `skip` has turned the policy off.
    pub skipped: bool,
    /// Why that commit is not the one that should run.
    pub stale: Option<String>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Ok,
    /// Its last good version runs.
    Stale,
    Broken,
}

pub async fn run(catalog: &Catalog) -> Vec<PolicyStatus> {
    let policies = catalog.compile_all().await;
    catalog.save_index();
    let pauses = pauses::active(&catalog.dir);
    let consent = Consent::to_named(catalog);
    policies
        .iter()
        .map(|compiled| status(catalog, &compiled.policy, &pauses, &consent))
        .collect()
}

fn status(catalog: &Catalog, policy: &Policy, pauses: &[Waiver], consent: &Consent) -> PolicyStatus {
    let config = &policy.config;
    let description = policy.description.clone().unwrap_or_default();
    let health = match (&policy.module, &policy.stale) {
        (Ok(_), None) => Health::Ok,
        (Ok(_), Some(_)) => Health::Stale,
        (Err(_), _) => Health::Broken,
    };
    let own_pauses = pauses
        .iter()
        .filter(|pause| !config.locked && pause.covers(&policy.name));
    let paused_until = pauses::end_of_whole(pauses, &policy.name).filter(|_| !config.locked);
    let withheld = consent.withheld(&policy.name, &config.grants);
    PolicyStatus {
        name: policy.name.clone(),
        source: source_status(catalog, policy),
        summary: description.summary,
        triggers: description.triggers,
        tools: config.tools.clone(),
        mode: config.mode,
        on_failure: config.on_failure(&catalog.host_config),
        locked: config.locked,
        paused_until: paused_until.map(clock::rfc3339),
        paused_rules: own_pauses.filter_map(|pause| pause.rule.clone()).collect(),
        grants: config.grants.clone(),
        withheld: withheld.iter().map(|one| one.permit.to_string()).collect(),
        sha256: policy.sha256().map(String::from),
        pinned: config.sha256.is_some(),
        health,
        problem: policy.problem().map(ToString::to_string),
    }
}

fn source_status(catalog: &Catalog, policy: &Policy) -> Option<SourceStatus> {
    let source = catalog.source(source_of(&policy.name)?)?;
    Some(SourceStatus {
        name: source.name.clone(),
        git: source.config.address(),
        commit: source.commit().map(String::from),
        skipped: catalog.is_skipped(policy),
        stale: source.why_stale(),
    })
}
