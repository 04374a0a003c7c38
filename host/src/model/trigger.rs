use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{Event, Tool};

/// What a policy said about itself in `describe`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Description {
    pub summary: String,
    pub triggers: Vec<Trigger>,
    /// Each table, with its database if the policy named one.
    pub tables: Vec<(Option<String>, String)>,
    pub grants: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub event: String,
    /// Empty means every tool.
    pub tools: Vec<String>,
}

impl Trigger {
    pub fn fires_for(&self, event: &Event) -> bool {
        let inline_command = self.event == "PreToolUse" && event.name == "PreSkillShellCommand";
        (self.event == event.name || inline_command) && event.fits_any(&self.tools)
    }
}

impl std::fmt::Display for Trigger {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.tools.as_slice() {
            [] => f.write_str(&self.event),
            tools => write!(f, "{}({})", self.event, tools.join(", ")),
        }
    }
}

impl Event {
    /// Patterns narrow only the calls that name a tool and could be read.
    pub fn fits_any(&self, patterns: &[String]) -> bool {
        match &self.tool {
            Some(tool) if self.fault.is_none() && !patterns.is_empty() => patterns.iter().any(|p| tool.fits(p)),
            _ => true,
        }
    }
}

impl Tool {
    pub fn fits(&self, pattern: &str) -> bool {
        let matches = |pattern: &str, name: &str| match pattern.contains('*') {
            true => WildMatch::new(pattern).matches(name),
            false => pattern == name,
        };
        let any_name = |pattern: &str| {
            self.aliases
                .iter()
                .chain([&self.name])
                .any(|name| matches(pattern, name))
        };
        let tool_part = pattern
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"))
            .map(|parts| parts.1);
        any_name(pattern)
            || self.loses_hyphens && any_name(&pattern.replace('-', "_"))
            || self
                .serverless
                .as_deref()
                .zip(tool_part)
                .is_some_and(|(name, pattern)| matches(pattern, name))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the tool pattern `{0}` is empty or a regex; list each name apart, with `*` as the only wildcard")]
pub struct BadPattern(String);

/// A regex would match nothing, and leave its policy silently off.
pub fn check_tool_pattern(pattern: &str) -> Result<(), BadPattern> {
    let regex = pattern.contains(".*") || pattern.contains(|c| "|^$+?()[]{}\\, ".contains(c));
    if regex || pattern.is_empty() {
        Err(BadPattern(pattern.into()))
    } else {
        Ok(())
    }
}
