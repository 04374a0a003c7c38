//! "Am I guarded?": findings about the agents' settings, the policies and what they depend on.

mod directory;
mod entries;
mod probe;
mod schema;
mod trust;

use serde::Serialize;

pub use directory::{check_dependencies, check_policies};
pub use entries::check_agents;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Note,
    Problem,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub level: Level,
    pub kind: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    fn add(&mut self, level: Level, kind: &'static str, message: String, fix: Option<&str>) {
        let finding = Finding {
            level,
            kind,
            message,
            fix: fix.map(String::from),
        };
        if !self.0.contains(&finding) {
            self.0.push(finding);
        }
    }

    fn ok(&mut self, kind: &'static str, message: String) {
        self.add(Level::Ok, kind, message, None);
    }

    fn note(&mut self, kind: &'static str, message: String, fix: &str) {
        self.add(Level::Note, kind, message, Some(fix));
    }

    fn problem(&mut self, kind: &'static str, message: String, fix: &str) {
        self.add(Level::Problem, kind, message, Some(fix));
    }

    pub fn are_clean(&self) -> bool {
        self.0.iter().all(|finding| finding.level != Level::Problem)
    }
}
