//! `wasmhook test`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{CommandError, Sink};
use crate::author::{Case, Miss, read_cases, run_case};
use crate::catalog::{Catalog, Source};
use crate::config::canonical_name;
use crate::model::source_names::{qualified, source_of, unqualified};

#[derive(Default)]
pub struct Totals {
    pub passed: usize,
    pub missed: usize,
    /// The policies that are off and cannot load yet, each with the cause.
    pub skipped: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct CaseReport {
    pub policy: String,
    pub name: String,
    /// Its file and line.
    pub place: String,
    pub passed: bool,
    pub misses: Vec<Miss>,
    pub log: String,
}

/// With no `policy`, runs the cases of them all.
pub async fn run(
    catalog: &Catalog,
    policy: Option<&str>,
    report: Sink<'_, CaseReport>,
) -> Result<Totals, CommandError> {
    if let Some(mistake) = catalog.config_problem() {
        return Err(mistake.clone().into());
    }
    let mut cases = read_cases(&catalog.dir, policy)?;
    for source in &catalog.sources {
        if policy.is_none_or(|policy| source_of(&canonical_name(policy)) == Some(&source.name)) {
            cases.extend(cases_of_source(catalog, source, policy.map(unqualified))?);
        }
    }
    if cases.is_empty() {
        let file = policy
            .map(|name| format!("{}.toml", unqualified(name)))
            .unwrap_or_default();
        let home = catalog.home_of(policy.unwrap_or_default());
        return Err(CommandError::NoCases(home.dir.join("tests").join(file)));
    }
    let mut totals = Totals::default();
    for case in cases {
        let trial = match run_case(catalog, &case).await {
            Ok(trial) => trial,
            // As a recipe is that waits for its database. It must not keep the others from being tested.
            Err(error) if policy.is_none() && awaits_setup(catalog, &case.policy) => {
                totals.skipped.insert(case.policy, error.to_string());
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        let passed = trial.misses.is_empty();
        if passed {
            totals.passed += 1;
        } else {
            totals.missed += 1;
        }
        let name = case.title().to_owned();
        report(CaseReport {
            policy: case.policy,
            name,
            place: case.place,
            passed,
            misses: trial.misses,
            log: trial.log,
        })?;
    }
    Ok(totals)
}

fn awaits_setup(catalog: &Catalog, policy: &str) -> bool {
    catalog.draft(policy).is_some_and(|draft| draft.is_off())
}

/// Those in the `tests/` of the revision that runs.
fn cases_of_source(catalog: &Catalog, source: &Source, policy: Option<&str>) -> Result<Vec<Case>, CommandError> {
    let Some(running) = &source.running else {
        return Err(catalog.failure_of_unfetched(source).into());
    };
    let mut cases = read_cases(&running.catalog.dir, policy)?;
    for case in &mut cases {
        case.policy = qualified(&source.name, &case.policy);
    }
    Ok(cases)
}
