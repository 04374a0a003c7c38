//! `wasmhook test`.

use serde::Serialize;

use super::{CommandError, Sink};
use crate::author::{Miss, read_cases, run_case};
use crate::catalog::Catalog;

#[derive(Default)]
pub struct Totals {
    pub passed: usize,
    pub missed: usize,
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
    let cases = read_cases(&catalog.dir, policy)?;
    if cases.is_empty() {
        let file = policy.map(|name| format!("{name}.toml")).unwrap_or_default();
        return Err(CommandError::NoCases(catalog.dir.join("tests").join(file)));
    }
    let mut totals = Totals::default();
    for case in cases {
        let trial = run_case(catalog, &case).await?;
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
