//! What `doctor` and `check` report.

use serde::Serialize;

use super::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Note,
    /// In [`Section::Guard`], the person is not guarded until it is mended.
    Problem,
}

/// What a finding is about. These names are in the JSON output, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(into = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Agent,
    Cache,
    Database,
    Disabled,
    Duplicate,
    Endpoint,
    Entry,
    Env,
    Event,
    FailClosed,
    Forward,
    Gate,
    Gone,
    Grant,
    Locked,
    Log,
    NotBlockMode,
    Off,
    Outdated,
    Paused,
    Policy,
    Probe,
    Program,
    Schema,
    Shadowed,
    Source,
    State,
    Subfolder,
    Table,
    Timeout,
    Tools,
    Unregistered,
    Untrusted,
    Withheld,
    /// A policy, or the whole directory, cannot be loaded for this cause.
    #[strum(transparent)]
    Failure(Cause),
}

impl From<Topic> for String {
    fn from(topic: Topic) -> Self {
        topic.to_string()
    }
}

/// Where a finding is listed. Only the first of these bears on whether the person is guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Guard,
    /// It is about wasmhook, and loses no denial here.
    Upkeep,
    OtherHooks,
    /// It is about an agent that this person does not have.
    AbsentAgent,
}

impl Section {
    pub fn guard_if(loses_a_denial: bool) -> Self {
        if loses_a_denial { Self::Guard } else { Self::Upkeep }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    #[serde(rename = "kind")]
    pub topic: Topic,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    pub section: Section,
}

impl Finding {
    pub fn new(level: Level, topic: Topic, message: String, fix: &str) -> Self {
        Self {
            level,
            topic,
            message,
            fix: Some(fix.into()),
            section: Section::Guard,
        }
    }

    pub fn note(topic: Topic, message: String, fix: &str) -> Self {
        Self::new(Level::Note, topic, message, fix)
    }

    pub fn problem(topic: Topic, message: String, fix: &str) -> Self {
        Self::new(Level::Problem, topic, message, fix)
    }

    pub fn under(self, section: Section) -> Self {
        Self { section, ..self }
    }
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
            section: Section::Guard,
        });
    }

    pub fn note(&mut self, topic: Topic, message: String, fix: &str) {
        self.push(Finding::note(topic, message, fix));
    }

    pub fn problem(&mut self, topic: Topic, message: String, fix: &str) {
        self.push(Finding::problem(topic, message, fix));
    }

    pub fn push(&mut self, finding: Finding) {
        if !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    pub fn append(&mut self, more: Self) {
        for finding in more.0 {
            self.push(finding);
        }
    }

    /// The same findings, all in one section.
    pub fn under(self, section: Section) -> Self {
        Self(self.0.into_iter().map(|finding| finding.under(section)).collect())
    }

    pub fn all(&self) -> &[Finding] {
        &self.0
    }

    pub fn in_section(&self, section: Section) -> impl Iterator<Item = &Finding> {
        self.0.iter().filter(move |finding| finding.section == section)
    }

    pub fn has_problem(&self) -> bool {
        self.0.iter().any(|finding| finding.level == Level::Problem)
    }

    pub fn loses_a_denial(&self) -> bool {
        self.in_section(Section::Guard)
            .any(|finding| finding.level == Level::Problem)
    }
}
