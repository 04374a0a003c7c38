//! Whether the policies have their grants, and their programs and endpoints are there. No program is run, and no request is sent.

use std::path::Path;

use crate::catalog::{Catalog, Compiled, Policy};
use crate::model::source_names::{as_meant_by, source_of};
use crate::model::{Finding, Findings, Level, Mode, PROJECT_DIR, Section, Topic};
use crate::project::Consent;
use crate::services::run::Launch;
use crate::state_folder::trusted::Permit;
use crate::util::dotenv::Secrets;
use crate::util::text::one_line;

/// `start` is the folder that the agent starts in.
pub fn check_services(catalog: &Catalog, policies: &[Compiled], start: &Path, findings: &mut Findings) {
    let consent = Consent::to_named(catalog);
    let project = match catalog.dir.parent() {
        Some(project) if catalog.dir.ends_with(PROJECT_DIR) => project,
        _ => start,
    };
    for Compiled { policy, .. } in policies {
        if policy.config.mode != Mode::Off {
            check_trust(policy, &consent, findings);
            check_optional_grants(policy, catalog, findings);
            check_programs(policy, project, findings);
            check_endpoints(policy, catalog, findings);
        }
    }
}

fn check_trust(policy: &Policy, consent: &Consent, findings: &mut Findings) {
    for withheld in consent.withheld(&policy.name, &policy.config.grants) {
        // No verdict depends on a write.
        let level = match withheld.permit {
            Permit::Write { .. } => Level::Note,
            _ => level_for(policy),
        };
        let message = one_line(&withheld.to_string());
        findings.push(Finding::new(level, Topic::Withheld, message, "Run `wasmhook trust`."));
    }
}

fn check_optional_grants(policy: &Policy, catalog: &Catalog, findings: &mut Findings) {
    let Some(description) = &policy.description else { return };
    let lines = policy.config.grants.missing_optional(&description.needs);
    // A source's files are not this person's to edit.
    if lines.is_empty() || source_of(&policy.name).is_some() {
        return;
    }
    let file = catalog.draft(&policy.name).and_then(|draft| draft.files.toml);
    let file = file.unwrap_or_else(|| catalog.dir.join(format!("{}.toml", policy.name)));
    let message = format!("{} lacks grants with which it would do more", policy.name);
    let fix = format!(
        "Add these lines under [grants] in {}:\n{}",
        file.display(),
        lines.join("\n")
    );
    findings.push(Finding::note(Topic::Grant, message, &fix).under(Section::Upkeep));
}

/// Only a note, since a recipe grants the tools of several languages, and the agent may have another PATH.
fn check_programs(policy: &Policy, project: &Path, findings: &mut Findings) {
    let mut missing = Vec::new();
    for (name, granted) in &policy.config.grants.run.by_name {
        if Launch::find(granted, project).is_err() {
            missing.push(format!("`{name}` ({})", granted.command.program));
        }
    }
    if !missing.is_empty() {
        let message = format!("{} cannot run these here: {}", policy.name, missing.join(", "));
        let fix = "Install the ones that this project needs, and take the others out of the policy.";
        findings.note(Topic::Program, one_line(&message), fix);
    }
}

fn check_endpoints(policy: &Policy, catalog: &Catalog, findings: &mut Findings) {
    // A `.env` that cannot be read has a finding of its own.
    let secrets = Secrets::read(&catalog.dir).unwrap_or_default();
    let endpoints = catalog.endpoints();
    for name in policy.config.grants.http.by_endpoint.keys() {
        if let Some(endpoint) = endpoints.get(&as_meant_by(&policy.name, name))
            && let Err(error) = endpoint.resolve(&secrets)
        {
            let message = format!("{} cannot reach {name}: {error}", policy.name);
            let fix = "Mend its table in wasmhook.toml, or .env.";
            findings.push(Finding::new(level_for(policy), Topic::Endpoint, message, fix));
        }
    }
}

fn level_for(policy: &Policy) -> Level {
    if policy.config.mode == Mode::Enforce {
        Level::Problem
    } else {
        Level::Note
    }
}
