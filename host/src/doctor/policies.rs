//! Whether the directory's files load. This needs no database and no agent.

use super::team;
use crate::catalog::{Catalog, CompileWait, Compiled, Policy};
use crate::config::{BUILTIN_PREFIX, Draft};
use crate::model::{Cause, Failure, Finding, Findings, Mode, Section, Topic};
use crate::pipeline::classify;
use crate::util::dotenv::Secrets;

const MEND: &str = "Mend the file, then run `wasmhook check`.";
const BUILD: &str = "Build it, then run `wasmhook check`.";
const FETCH: &str = "Fetch it, then run `wasmhook check`.";
const MEND_MACHINE: &str =
    "It is built in, so look to this machine, such as its limits on memory, then run `wasmhook check`.";

pub async fn check_policies(catalog: &Catalog, policies: &[Compiled], findings: &mut Findings) {
    if let Some(mistake) = catalog.config_problem() {
        findings.problem(Topic::Failure(Cause::Config), mistake.to_string(), MEND);
    }
    team::check_sources(catalog, findings);
    // Otherwise each policy would only repeat that mistake.
    if catalog.config_mistake.is_none() {
        for compiled in policies {
            check_policy(catalog, compiled, findings);
        }
    }
    note_unbuilt_sources(catalog, findings);
    if let Err(failure) = classify(catalog, "{}", CompileWait::unhurried().without_fallback).await {
        let message = format!("the failure gate does not work: {failure}");
        let fix = if catalog.has_own_gate() {
            "Replace or remove failure-gate.wasm."
        } else {
            MEND_MACHINE
        };
        findings.problem(Topic::Gate, message, fix);
    }
    match Secrets::read(&catalog.dir) {
        Ok(secrets) => {
            for mistake in secrets.skipped() {
                findings.note(Topic::Env, mistake.to_string(), "Mend the line, which is skipped.");
            }
        }
        Err(mistake) => findings.problem(Topic::Env, mistake.to_string(), MEND),
    }
}

fn check_policy(catalog: &Catalog, Compiled { draft, policy }: &Compiled, findings: &mut Findings) {
    let name = &policy.name;
    match policy.problem() {
        None => findings.ok(
            Topic::Policy,
            format!("{name} loads ({})", policy.config.mode.into_str()),
        ),
        Some(problem) if draft.parses && policy.config.mode == Mode::Off => {
            findings.note(
                Topic::Off,
                format!("{name} is off, and cannot run as it is: {problem}"),
                fix_for(catalog, draft, problem),
            );
        }
        Some(problem) => {
            let meanwhile = if policy.stale.is_some() {
                " (its last good version runs meanwhile)"
            } else {
                ""
            };
            let message = format!("{name}{meanwhile}: {problem}");
            let only_observes = draft.parses && policy.config.mode == Mode::Observe;
            let finding = Finding::problem(Topic::Failure(problem.cause), message, fix_for(catalog, draft, problem));
            findings.push(finding.under(Section::guard_if(!only_observes)));
        }
    }
    if asks_for_none_of_its_tools(policy) {
        let message = format!("{name} may never run: it asks for none of its `tools`");
        findings.note(Topic::Tools, message, "Mend or remove `tools`.");
    }
    for path in &draft.files.shadowed {
        let message = format!("{} is ignored for a newer file of the same name", path.display());
        findings.note(Topic::Shadowed, message, "Remove it.");
    }
}

fn fix_for(catalog: &Catalog, draft: &Draft, problem: &Failure) -> &'static str {
    if draft.unfetched.is_some() {
        return FETCH;
    }
    if problem.cause != Cause::Load {
        return MEND;
    }
    if catalog.not_built(&draft.name).is_some() {
        return BUILD;
    }
    let named = draft.config.module.as_deref().unwrap_or_default();
    let is_builtin = named.starts_with(BUILTIN_PREFIX) && draft.files.wasm.is_none();
    // Even a built-in policy can break a pin.
    if is_builtin && draft.config.sha256.is_none() {
        MEND_MACHINE
    } else {
        MEND
    }
}

/// Source with neither a module nor a TOML is no policy yet, so nothing else speaks of it.
fn note_unbuilt_sources(catalog: &Catalog, findings: &mut Findings) {
    for source in catalog.source_code().unwrap_or_default() {
        if catalog.draft(&source.policy).is_none()
            && let Some(not_built) = catalog.not_built(&source.policy)
        {
            findings.note(Topic::Policy, not_built.to_string(), BUILD);
        }
    }
}

fn asks_for_none_of_its_tools(policy: &Policy) -> bool {
    let narrowed_to = &policy.config.tools;
    if narrowed_to.is_empty() || policy.description.is_none() {
        return false;
    }
    !policy
        .triggers()
        .iter()
        .any(|trigger| may_overlap(&trigger.tools, narrowed_to))
}

/// Any wildcard gets the benefit of the doubt.
fn may_overlap(asked: &[String], narrowed_to: &[String]) -> bool {
    let has_wildcard = asked.iter().chain(narrowed_to).any(|pattern| pattern.contains('*'));
    asked.is_empty() || has_wildcard || asked.iter().any(|tool| narrowed_to.contains(tool))
}
