//! Runs one case through the real sandbox, and sets what happened beside what was expected.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::case::{Emitted, Expectation};
use super::stage::Stage;
use super::{AuthorError, Case};
use crate::catalog::{Catalog, Policy};
use crate::config::{Draft, HostConfig};
use crate::model::{Mode, Note, OnFailure, PolicyOutput, Run, Status};
use crate::pipeline::Pipeline;
use crate::services::{Lookup, files, snapshot};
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
    let stage = Stage::set(catalog, case)?;

    // Only the last run is judged. The earlier ones build up its state.
    let times = case.times.map_or(1, |times| times.get().into());
    let own_events = std::iter::repeat_n(case.event(&stage.project), times);
    let mut last = None;
    for event in case.earlier_events(&stage.project).into_iter().chain(own_events) {
        let pipeline = Pipeline::new(catalog, stage.environment(catalog, case));
        last = pipeline.run_one(&policy, event).await;
    }
    let (last_run, services) = last.map(|ran| (ran.run, ran.services)).unzip();
    let lookups = services.flatten().map(|services| services.lookups).unwrap_or_default();
    let notes = last_run.as_ref().map_or(&[][..], |run| &run.notes);

    let mut misses = compare(case, last_run.as_ref());
    misses.extend(check_command_names(case, &policy));
    misses.extend(check_programs(case.ran.as_deref(), notes, &stage.project));
    for (path, expected) in case.wrote.iter().flatten() {
        let written = written_to(&stage.project.join(path), &lookups, &stage.project);
        misses.extend(check_text("wrote", Some(expected), &written));
    }
    misses.extend(check_set(
        "saves",
        case.saves.as_deref(),
        saved(&lookups, &stage.project),
    ));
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
    let host_config = &catalog.home_of(&case.policy).host_config;
    excuse_undefined_endpoint(&mut draft, host_config);
    if let Some(overrides) = &case.settings
        && !overrides.is_empty()
    {
        let mut settings = draft.config.settings.clone();
        settings.extend(overrides.clone());
        draft = draft.edited(host_config, |toml| {
            toml.insert("settings".into(), settings.into());
        });
        excuse_undefined_endpoint(&mut draft, host_config);
    }
    Ok(catalog.compile(&draft).await.into_enforced()?)
}

/// A case answers for the endpoints, so a recipe can be tried before its endpoint is set up.
fn excuse_undefined_endpoint(draft: &mut Draft, host: &HostConfig) {
    let config = &draft.config;
    if draft.parses && config.undefined_endpoint(host).is_some() && config.undefined_database(host).is_none() {
        draft.mistake = None;
    }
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
        check_text(
            "notice",
            case.notice.as_deref(),
            &[output.notices, output.once_notices].concat().join("\n"),
        ),
        check_set("hides", case.hides.as_deref(), run.hidden.clone()),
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

/// In any order.
fn check_set(what: &'static str, expected: Option<&[String]>, actual: Vec<String>) -> Option<Miss> {
    let (expected, actual) = (BTreeSet::from_iter(expected?), BTreeSet::from_iter(&actual));
    (expected != actual).then(|| Miss {
        what,
        expected: format!("{expected:?}"),
        actual: format!("{actual:?}"),
    })
}

fn saved(lookups: &[Lookup], project: &Path) -> Vec<String> {
    let mut saved = Vec::new();
    for lookup in lookups {
        if let Lookup::Snapshot(exchange) = lookup
            && exchange.answer.is_ok()
        {
            let snapshot::Request::Save { paths, .. } = &exchange.request;
            let from_project = |path: &Path| path.strip_prefix(project).unwrap_or(path).display().to_string();
            saved.extend(paths.iter().map(Path::new).map(from_project));
        }
    }
    saved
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

/// An answer under a misspelt name would leave the real command to succeed.
fn check_command_names(case: &Case, policy: &Policy) -> Option<Miss> {
    let granted = &policy.config.grants.run.by_name;
    let unknown = case.run.as_ref()?.keys().find(|name| !granted.contains_key(*name))?;
    Some(Miss {
        what: "run",
        expected: format!("one of the granted commands, {:?}", granted.keys()),
        actual: unknown.clone(),
    })
}

fn check_programs(expected: Option<&[String]>, notes: &[Note], project: &Path) -> Option<Miss> {
    let expected = expected?;
    let mut actual = Vec::new();
    for note in notes {
        if let Note::Run {
            name, paths, status, ..
        } = note
            && !matches!(status, Status::Skipped | Status::Denied)
        {
            let mut line = name.clone();
            for path in paths.iter().map(Path::new) {
                line += &format!(" {}", path.strip_prefix(project).unwrap_or(path).display());
            }
            actual.push(line);
        }
    }
    (actual != expected).then(|| Miss {
        what: "ran",
        expected: format!("{expected:?}"),
        actual: format!("{actual:?}"),
    })
}

fn written_to(file: &Path, lookups: &[Lookup], project: &Path) -> String {
    let mut written = String::new();
    for lookup in lookups {
        if let Lookup::Files(exchange) = lookup
            && let files::Request::Change { path, change } = &exchange.request
            && exchange.answer.is_ok()
            && project.join(path) == file
        {
            written += &String::from_utf8_lossy(change.bytes().unwrap_or_default());
        }
    }
    written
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
