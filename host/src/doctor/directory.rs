//! The policies, and the databases and folders that they need.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::audit::Journal;
use crate::catalog::{Catalog, CompileWait};
use crate::config::{DbGrant, HOST, Secrets};
use crate::db::{DbError, Link, Statement};
use crate::desk::Desk;
use crate::model::Mode;
use crate::model::{Findings, Topic};
use crate::os::folders;
use crate::pipeline::classify;
use crate::util::{clock, disk};

const MEND: &str = "Mend the file, then run `wasmhook check`.";

/// Needs no database and no agent.
pub async fn check_policies(catalog: &Catalog, policies: &[crate::catalog::Compiled], findings: &mut Findings) {
    for mistake in catalog.host_mistake.iter().chain(&catalog.host_stale) {
        findings.problem(Topic::Failure(crate::model::Cause::Config), mistake.to_string(), MEND);
    }
    for crate::catalog::Compiled { draft, policy } in policies.iter().filter(|_| catalog.host_mistake.is_none()) {
        let name = &policy.name;
        match (policy.problem(), policy.config.mode) {
            (Some(problem), Mode::Off) if draft.parses => findings.note(
                Topic::Off,
                format!("{name} is off, and cannot run as it is: {problem}"),
                MEND,
            ),
            (Some(problem), _) => {
                let stand_in = if policy.stale.is_some() {
                    " (its last good version runs meanwhile)"
                } else {
                    ""
                };
                findings.problem(
                    Topic::Failure(problem.cause),
                    format!("{name}{stand_in}: {problem}"),
                    MEND,
                );
            }
            (None, mode) => findings.ok(Topic::Policy, format!("{name} loads ({})", mode.into_str())),
        }
        let (narrowed, triggers) = (
            &policy.config.tools,
            policy.description.iter().flat_map(|description| &description.triggers),
        );
        let overlaps = |tools: &[String]| {
            tools.is_empty()
                || tools.iter().any(|tool| narrowed.contains(tool))
                || [tools, narrowed].concat().concat().contains('*')
        };
        if !narrowed.is_empty()
            && policy.description.is_some()
            && !triggers.into_iter().any(|trigger| overlaps(&trigger.tools))
        {
            findings.note(
                Topic::Tools,
                format!("{name} may never run: it asks for none of its `tools`"),
                "Mend or remove `tools`.",
            );
        }
        for path in &draft.files.shadowed {
            findings.note(
                Topic::Shadowed,
                format!("{} is ignored for a newer file of the same name", path.display()),
                "Remove it.",
            );
        }
    }
    if let Err(failure) = classify(catalog, "{}", CompileWait::ample().first).await {
        findings.problem(
            Topic::Gate,
            format!("the failure gate does not work: {failure}"),
            "Replace or remove failure-gate.wasm.",
        );
    }
    match Secrets::read(&catalog.dir) {
        Ok(secrets) => secrets
            .skipped()
            .for_each(|mistake| findings.note(Topic::Env, mistake.to_string(), "Mend the line, which is skipped.")),
        Err(mistake) => findings.problem(Topic::Env, mistake.to_string(), MEND),
    }
}

pub async fn check_dependencies(
    catalog: &Catalog,
    policies: &[crate::catalog::Compiled],
    offline: Option<&str>,
    findings: &mut Findings,
) {
    if policies
        .iter()
        .all(|crate::catalog::Compiled { policy, .. }| policy.config.mode != Mode::Enforce || policy.name == HOST)
    {
        let fix = "Add one, as with `wasmhook add shell-guard`, or set mode = \"enforce\".";
        findings.problem(
            Topic::Policy,
            format!("no policy in {} is enforced", catalog.dir.display()),
            fix,
        );
    }
    for pause in Desk(&catalog.dir).pauses() {
        let which = pause
            .policies
            .map_or("every policy that is not locked".into(), |names| names.join(", "));
        let message = format!(
            "{which} is paused until {}: {}",
            clock::rfc3339(pause.until),
            pause.reason
        );
        findings.problem(Topic::Paused, message, "Wait, or run `wasmhook pause --end`.");
    }
    for (name, database) in &catalog.host.databases {
        if let Some(reason) = offline {
            findings.note(Topic::Database, format!("{name} was not tried"), reason);
            continue;
        }
        let live = policies
            .iter()
            .filter(|crate::catalog::Compiled { policy, .. }| policy.config.mode != Mode::Off);
        let granted = live
            .filter_map(|crate::catalog::Compiled { policy, .. }| policy.config.grants.db.get(name))
            .flat_map(|grant| &grant.read);
        let tables: Vec<_> = granted.filter(|table| *table != "*").collect();
        check_database(
            Link::new(&catalog.dir, name, database),
            name,
            &tables,
            database.log_table.as_ref(),
            findings,
        )
        .await;
    }
    let folders = [
        (
            Topic::Log,
            Journal::audit(&catalog.dir, &catalog.host).and_then(|journal| journal.probe(clock::now())),
        ),
        (
            Topic::Cache,
            folders::cache().and_then(|cache| probe_cache(catalog, &cache)),
        ),
        (
            Topic::State,
            folders::state().and_then(|state| disk::check_writable(&state)),
        ),
    ];
    for (kind, probed) in folders {
        if let Err(error) = probed {
            findings.problem(
                kind,
                format!("the {kind} cannot be written: {error}"),
                "Give the folder to your user, with mode 700, or free some space.",
            );
        }
    }
}

async fn check_database(
    mut link: Link,
    name: &str,
    tables: &[&String],
    log_table: Option<&String>,
    findings: &mut Findings,
) {
    let everything = DbGrant {
        read: vec!["*".into()],
        execute: Vec::new(),
    };
    let mut select = async |sql: &str| {
        let deadline = Instant::now() + Duration::from_secs(5);
        let query = link.query(
            Statement {
                sql,
                params: &[],
                deadline,
            },
            &everything,
            1,
        );
        tokio::time::timeout_at(deadline.into(), query)
            .await
            .unwrap_or(Err(DbError::TimedOut))
    };
    if let Err(error) = select("SELECT 1").await {
        return findings.problem(
            Topic::Database,
            format!("{name}: {error}"),
            "Start the server, or mend its table in wasmhook.toml and .env.",
        );
    }
    findings.ok(Topic::Database, format!("{name} answers"));
    for table in tables.iter().copied().chain(log_table) {
        // An account that may only insert into the log table is a good one.
        let expected = |error: &str| Some(table) == log_table && error.contains("(error 1142)");
        if let Err(error) = select(&format!("SELECT 1 FROM `{}` LIMIT 0", table.replace('`', "``"))).await
            && !expected(&error.to_string())
        {
            findings.problem(
                Topic::Table,
                format!("{name}.{table} cannot be read: {error}"),
                "Create the table, or mend its name.",
            );
        }
    }
    link.close().await;
}

fn probe_cache(catalog: &Catalog, cache: &Path) -> std::io::Result<()> {
    disk::check_writable(cache)?;
    match catalog.store.cache.root.as_deref() == Some(cache) {
        true => Ok(()),
        false => Err(std::io::Error::other(format!(
            "{} is not private to you",
            cache.display()
        ))),
    }
}
