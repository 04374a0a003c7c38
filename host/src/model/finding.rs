//! What `doctor` and `check` report.

use serde::Serialize;

use super::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Note,
    /// The person is not guarded until it is mended.
    Problem,
}

/// What a finding is about. These names are in the JSON output, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Cache,
    Database,
    Disabled,
    Duplicate,
    Entry,
    Env,
    Event,
    FailClosed,
    Gate,
    Log,
    NotBlockMode,
    Off,
    Paused,
    Policy,
    Probe,
    Schema,
    Shadowed,
    State,
    Table,
    Timeout,
    Tools,
    Unregistered,
    Untrusted,
    /// A policy, or the whole directory, cannot be loaded for this cause.
    #[strum(transparent)]
    Failure(Cause),
}

impl From<Topic> for String {
    fn from(topic: Topic) -> Self {
        topic.to_string()
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    #[serde(rename = "kind")]
    pub topic: Topic,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

/// Findings in the order that they were made, each once.
#[derive(Debug, Default, Serialize)]
pub struct Findings(Vec<Finding>);

impl Findings {
    pub fn ok(&mut self, topic: Topic, message: String) {
        self.push(Finding {
            level: Level::Ok,
            topic,
            message,
            fix: None,
        });
    }

    pub fn note(&mut self, topic: Topic, message: String, fix: &str) {
        self.add(Level::Note, topic, message, fix);
    }

    pub fn problem(&mut self, topic: Topic, message: String, fix: &str) {
        self.add(Level::Problem, topic, message, fix);
    }

    pub fn add(&mut self, level: Level, topic: Topic, message: String, fix: &str) {
        self.push(Finding {
            level,
            topic,
            message,
            fix: Some(fix.into()),
        });
    }

    fn push(&mut self, finding: Finding) {
        if !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    pub fn all(&self) -> &[Finding] {
        &self.0
    }

    pub fn has_problem(&self) -> bool {
        self.0.iter().any(|finding| finding.level == Level::Problem)
    }
}
