//! Runs one case through the real sandbox, and sets what happened beside what was expected.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::case::{Emitted, Expectation};
use super::{AuthorError, Case};
use crate::catalog::{Catalog, Policy};
use crate::model::{Mode, Note, OnFailure, PolicyOutput, Run};
use crate::pipeline::{Pipeline, environment};
use crate::services::{Backend, Fixtures};
use crate::util::mistake::Mistake;
use crate::util::toml_file::to_json;

/// One way in which a run was not as expected.
#[derive(Serialize)]
pub struct Miss {
    pub what: &'static str,
    pub expected: String,
    pub actual: String,
}

pub struct Trial {
    pub misses: Vec<Miss>,
    /// What the guest wrote for its author.
    pub log: String,
}

pub async fn run_case(catalog: &Catalog, case: &Case) -> Result<Trial, AuthorError> {
    let policy = policy_for(catalog, case).await?;
    let scratch = tempfile::tempdir()?;
    let backend = backend_for(case, scratch.path());
    let project = catalog.dir.parent().unwrap_or(&catalog.dir);

    // Only the last run is judged. The earlier ones build up its state.
    let mut last_run = None;
    for _ in 0..case.times.map_or(1, |times| times.get()) {
        let pipeline = Pipeline::new(catalog, environment(catalog, backend.clone()));
        last_run = pipeline.run_one(&policy, case.event(project)).await.map(|ran| ran.run);
    }

    let misses = compare(case, last_run.as_ref());
    let log = last_run.and_then(|run| run.usage).unwrap_or_default().log;
    Ok(Trial { misses, log })
}

/// The policy, enforced whatever its mode, with the case's settings over its own.
async fn policy_for(catalog: &Catalog, case: &Case) -> Result<Policy, AuthorError> {
    let Some(mut draft) = catalog.draft(&case.policy) else {
        if let Some(not_built) = catalog.not_built(&case.policy) {
            return Err(not_built.into());
        }
        let problem = format!("there is no policy {}, which {} is a case of", case.policy, case.place);
        return Err(Mistake::in_file(&catalog.dir, problem).into());
    };
    if let Some(overrides) = &case.settings
        && !overrides.is_empty()
    {
        let mut settings = draft.config.settings.clone();
        settings.extend(overrides.clone());
        draft = draft.edited(&catalog.host_config, |toml| {
            toml.insert("settings".into(), settings.into());
        });
    }
    Ok(catalog.compile(&draft).await.into_enforced()?)
}

fn backend_for(case: &Case, scratch: &Path) -> Backend {
    if let Ok(Some(answers)) = case.recorded_answers() {
        return Backend::Replay([(case.policy.clone(), answers)].into());
    }
    Backend::Test(Fixtures {
        database_script: case.fixture.clone(),
        database_failure: case.db_failure.clone(),
        git_branch: case.branch.clone(),
        state_file: scratch.join("state.db"),
    })
}

/// No run means that the policy does not ask for the event, which is a pass.
fn compare(case: &Case, run: Option<&Run>) -> Vec<Miss> {
    let silent_pass = Run::new(
        &case.policy,
        Mode::Enforce,
        OnFailure::Continue,
        Ok(PolicyOutput::default()),
    );
    let (run, explanation) = match run {
        Some(run) => (run, run.message()),
        None => (&silent_pass, Some("the policy does not ask for this event")),
    };
    let output = run.output().cloned().unwrap_or_default();
    let misses = [
        check_outcome(case, run, explanation),
        check_text("reason", case.reason.as_deref(), run.message().unwrap_or_default()),
        check_text("context", case.context.as_deref(), &output.context.join("\n")),
        check_text("notice", case.notice.as_deref(), &output.notices.join("\n")),
        check_rule(case.rule.as_deref(), run.rule()),
        check_fuel(case.max_fuel, run.fuel()),
        check_records(case.emits.as_deref(), &run.notes),
    ];
    misses.into_iter().flatten().collect()
}

fn check_outcome(case: &Case, run: &Run, explanation: Option<&str>) -> Option<Miss> {
    let is_met = match case.expectation() {
        Ok(Expectation::Failure) => run.failure().is_some(),
        _ => case.expect == run.outcome_name(),
    };
    if is_met {
        return None;
    }
    let actual = match explanation {
        Some(explanation) => format!("{}: {explanation}", run.outcome_name()),
        None => run.outcome_name().into(),
    };
    Some(Miss {
        what: "outcome",
        expected: case.expect.clone(),
        actual,
    })
}

fn check_text(what: &'static str, expected: Option<&str>, actual: &str) -> Option<Miss> {
    let expected = expected?;
    // Every text holds the empty one, so that stands for "none at all".
    let is_met = if expected.is_empty() {
        actual.is_empty()
    } else {
        actual.contains(expected)
    };
    (!is_met).then(|| Miss {
        what,
        expected: format!("text that holds {expected:?}"),
        actual: format!("{actual:?}"),
    })
}

fn check_rule(expected: Option<&str>, actual: Option<&str>) -> Option<Miss> {
    let expected = expected?;
    (actual != Some(expected)).then(|| Miss {
        what: "rule",
        expected: expected.into(),
        actual: actual.unwrap_or("none").into(),
    })
}

fn check_fuel(max_fuel: Option<u64>, used: u64) -> Option<Miss> {
    let max_fuel = max_fuel?;
    (used > max_fuel).then(|| Miss {
        what: "fuel",
        expected: format!("at most {max_fuel}"),
        actual: used.to_string(),
    })
}

fn check_records(expected: Option<&[Emitted]>, notes: &[Note]) -> Option<Miss> {
    let expected: Value = expected?
        .iter()
        .map(|record| json!([record.name, record.data.as_ref().map(to_json)]))
        .collect();
    let mut emitted = Vec::new();
    for note in notes {
        if let Note::Event { name, data } = note {
            emitted.push(json!([name, data]));
        }
    }
    let actual = Value::from(emitted);
    (!holds(&actual, &expected)).then(|| Miss {
        what: "records",
        expected: expected.to_string(),
        actual: actual.to_string(),
    })
}

/// Equal, except that `actual` may have keys that `expected` leaves out.
fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::Null) => true,
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len()
                && actual
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| holds(actual, expected))
        }
        (Value::Object(_), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| holds(&actual[key], expected))
        }
        _ => actual == expected,
    }
}
