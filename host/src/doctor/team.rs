//! Whether the directory's sources run the revisions that they should, and its records reach the team's database.

use std::time::Duration;

use crate::catalog::{Catalog, Source};
use crate::config::{LOCK_FILE, short_commit};
use crate::forward::{ForwardError, Forwarder};
use crate::model::source_names::qualified;
use crate::model::{Finding, Findings, Section, Topic};
use crate::project;

const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
const MEND_DATABASE: &str = "See that the database's variables are set, that its server runs, that `wasmhook forward --init` has made the table, and that this account may INSERT.";

/// Nothing is fetched. A source that has never been is reported as a policy that does not load.
pub fn check_sources(catalog: &Catalog, findings: &mut Findings) {
    for source in &catalog.sources {
        let name = &source.name;
        if !project::may_fetch(catalog, source) {
            let message = format!("the source {name} is not fetched, since its address or its signers are not trusted");
            findings.note(
                Topic::Source,
                message,
                "Look at wasmhook.toml, then run `wasmhook trust`.",
            );
        }
        let Some(commit) = source.commit().map(short_commit) else {
            continue;
        };
        let fix = format!("Run `{}`.", catalog.sync_command(source));
        match source.why_stale() {
            Some(cause) => {
                let message = format!("the source {name} runs its last good revision, {commit}, because {cause}");
                findings.push(Finding::problem(Topic::Source, message, &fix).under(Section::Upkeep));
            }
            None => findings.ok(Topic::Source, format!("the source {name} runs {commit}")),
        }
        if source.config.refresh.is_none() && matches!(source.lock_entry, Ok(None)) {
            let message =
                format!("{LOCK_FILE} has no entry for the source {name}, so machines may run different commits");
            findings.note(Topic::Source, message, &fix);
        }
        check_skip(catalog, source, findings);
    }
}

fn check_skip(catalog: &Catalog, source: &Source, findings: &mut Findings) {
    let fix = "Take it out of `skip` in wasmhook.toml.";
    for policy in catalog.locked_but_skipped(source) {
        findings.note(
            Topic::Source,
            format!("{policy} is locked, so it runs although `skip` names it"),
            fix,
        );
    }
    for policy in source.config.skip.iter().map(|name| qualified(&source.name, name)) {
        if catalog.draft(&policy).is_none() {
            findings.note(
                Topic::Source,
                format!("`skip` names {policy}, and there is no such policy"),
                fix,
            );
        }
    }
}

/// No record is sent. With an `offline_reason`, the database is not tried.
pub async fn check_forwarding(catalog: &Catalog, offline_reason: Option<&str>, findings: &mut Findings) {
    let Some(database) = catalog
        .host_config
        .audit
        .forward
        .as_ref()
        .filter(|_| offline_reason.is_none())
    else {
        return;
    };
    let try_insert = async { Forwarder::open(catalog)?.check().await };
    let (cause, fix) = match tokio::time::timeout(CHECK_TIMEOUT, try_insert).await {
        Ok(Ok(())) => return findings.ok(Topic::Forward, format!("{database} takes the audit records")),
        Ok(Err(error @ ForwardError::Untrusted)) => (error.to_string(), "Run `wasmhook trust`."),
        Ok(Err(error)) => (error.to_string(), MEND_DATABASE),
        Err(_) => (format!("{database} does not answer"), MEND_DATABASE),
    };
    let message = format!("audit records wait on this machine: {cause}");
    findings.push(Finding::problem(Topic::Forward, message, fix).under(Section::Upkeep));
}
