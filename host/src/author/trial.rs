//! Runs one case through the real sandbox, and sets what happened beside what was expected.

use serde::Serialize;
use serde_json::Value;

use super::{AuthorError, Case};
use crate::catalog::Catalog;
use crate::util::mistake::Mistake;
use crate::util::toml_file::to_json;

use crate::model::{Note, Run};
use crate::pipeline::{Pipeline, environment};
use crate::services::Backend;

#[derive(Serialize)]
pub struct Miss {
    pub what: &'static str,
    pub expected: String,
    pub actual: String,
}

#[derive(Default, Serialize)]
pub struct Trial {
    pub misses: Vec<Miss>,
    pub log: String,
}

pub async fn run_case(catalog: &Catalog, case: &Case) -> Result<Trial, AuthorError> {
    let unbuilt = || {
        Mistake::in_file(
            &catalog.dir,
            format!("there is no policy {} yet; run `wasmhook build`", case.policy),
        )
    };
    let mut draft = catalog.draft(&case.policy).ok_or_else(unbuilt)?;
    if let Some(settings) = case.settings.as_ref().filter(|settings| !settings.is_empty()) {
        let merged: toml::Table = draft
            .config
            .settings
            .clone()
            .into_iter()
            .chain(settings.clone())
            .collect();
        draft = draft.edited(&catalog.host, |toml| _ = toml.insert("settings".into(), merged.into()));
    }
    let policy = catalog.compile(&draft).await.into_enforced()?;
    let scratch = tempfile::tempdir()?;
    let backend = match case.recorded_answers().unwrap_or_default() {
        Some(answers) => Backend::Replay([(policy.name.clone(), answers)].into()),
        None => {
            let (fixture, outage, branch) = (case.fixture.clone(), case.db_failure.clone(), case.branch.clone());
            Backend::Test(crate::services::Fixtures {
                database_script: fixture,
                database_failure: outage,
                git_branch: branch,
                state_file: scratch.path().join("state.db"),
            })
        }
    };
    let mut run = None;
    for _ in 0..case.times.map_or(1, |times| times.get()) {
        let pipeline = Pipeline::new(catalog, environment(catalog, backend.clone()));
        run = pipeline
            .run_one(&policy, case.event(catalog.dir.parent().unwrap_or(&catalog.dir)))
            .await
            .map(|judged| judged.run);
    }
    let log = run
        .as_ref()
        .and_then(|run| run.usage.as_ref())
        .map(|usage| usage.log.clone())
        .unwrap_or_default();
    Ok(Trial {
        misses: compare(case, run.as_ref()),
        log,
    })
}

/// No run means that the policy does not ask for the event, which is a pass.
fn compare(case: &Case, run: Option<&Run>) -> Vec<Miss> {
    let mut misses = Vec::new();
    let mut miss = |what, expected: String, actual: String| misses.push(Miss { what, expected, actual });
    let (word, output) = (
        run.map_or("pass", Run::outcome_name),
        run.and_then(|run| run.outcome.as_ref().ok()),
    );
    let message = run.map_or(Some("the policy does not ask for this event"), Run::message);
    if case.expect != word && !(case.expect == "failure" && run.is_some_and(|run| run.outcome.is_err())) {
        miss(
            "outcome",
            case.expect.clone(),
            message.map_or(word.into(), |message| format!("{word}: {message}")),
        );
    }
    let texts = [
        (
            "reason",
            &case.reason,
            run.and_then(Run::message).unwrap_or_default().into(),
        ),
        (
            "context",
            &case.context,
            output.map(|output| output.context.join("\n")).unwrap_or_default(),
        ),
        (
            "notice",
            &case.notice,
            output.map(|output| output.notices.join("\n")).unwrap_or_default(),
        ),
    ];
    for (what, expected, actual) in texts {
        // Every text holds the empty one, so that stands for "none at all".
        if let Some(expected) = expected
            .as_ref()
            .filter(|text| !actual.contains(*text) || text.is_empty() && !actual.is_empty())
        {
            miss(what, format!("text that holds {expected:?}"), format!("{actual:?}"));
        }
    }
    if let Some(rule) = case
        .rule
        .as_deref()
        .filter(|rule| run.and_then(Run::rule) != Some(rule))
    {
        miss("rule", rule.into(), run.and_then(Run::rule).unwrap_or("none").into());
    }
    let fuel = run.and_then(|run| run.usage.as_ref()).map_or(0, |usage| usage.fuel);
    if let Some(ceiling) = case.max_fuel.filter(|ceiling| fuel > *ceiling) {
        miss("fuel", format!("at most {ceiling}"), fuel.to_string());
    }
    if let Some(emits) = &case.emits {
        let expected: Value = emits
            .iter()
            .map(|record| serde_json::json!([record.name, record.data.as_ref().map(to_json)]))
            .collect();
        let actual: Value = run.iter().flat_map(|run| &run.notes).filter_map(emitted).collect();
        if !holds(&actual, &expected) {
            miss("records", expected.to_string(), actual.to_string());
        }
    }
    misses
}

fn emitted(note: &Note) -> Option<Value> {
    if let Note::Event { name, data } = note {
        Some(serde_json::json!([name, data]))
    } else {
        None
    }
}

/// Equal, except that `actual` may have keys that `expected` leaves out.
fn holds(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::Null) => true,
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| holds(a, e))
        }
        (Value::Object(_), Value::Object(expected)) => {
            expected.iter().all(|(key, expected)| holds(&actual[key], expected))
        }
        _ => actual == expected,
    }
}
