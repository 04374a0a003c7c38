//! The names of hook events.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::util::text::nearest;

/// Claude Code's events, which are also the names that policies use under every agent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(from = "String", into = "String")]
pub enum EventName {
    #[default]
    PreToolUse,
    PreSkillShellCommand,
    PermissionRequest,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    UserPromptSubmit,
    UserPromptExpansion,
    Stop,
    SubagentStop,
    SubagentStart,
    SessionStart,
    SessionEnd,
    Interrupt,
    Setup,
    InstructionsLoaded,
    ConfigChange,
    CwdChanged,
    FileChanged,
    MessageDisplay,
    PreCompact,
    PostCompact,
    WorktreeCreate,
    WorktreeRemove,
    PreModelSwitch,
    PostModelSwitch,
    TaskCreated,
    TaskCompleted,
    TeammateIdle,
    Elicitation,
    ElicitationResult,
    PermissionDenied,
    Notification,
    StopFailure,
    DirectoryAdded,
    /// An agent's own event, a newer one, or a misspelling.
    #[strum(default)]
    Unknown(String),
}

impl EventName {
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown(_))
    }

    /// The known event that `name` is probably a misspelling of.
    pub fn nearest(name: &str) -> Option<Self> {
        nearest(name, Self::VARIANTS).map(Self::from).filter(Self::is_known)
    }

    pub fn moment(&self) -> Moment {
        match self {
            Self::PreToolUse | Self::PreSkillShellCommand => Moment::BeforeTool,
            Self::PermissionRequest => Moment::Permission,
            Self::PostToolUse | Self::PostToolUseFailure => Moment::AfterTool,
            Self::UserPromptSubmit => Moment::Prompt,
            Self::Stop | Self::SubagentStop => Moment::Stop,
            _ => Moment::Other,
        }
    }
}

impl From<String> for EventName {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<EventName> for String {
    fn from(name: EventName) -> Self {
        name.to_string()
    }
}

/// A group of events at which an answer has the same effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    BeforeTool,
    /// The agent is about to ask the person whether a tool may run.
    Permission,
    AfterTool,
    Prompt,
    /// The agent wants to end its turn. A denial keeps it working.
    Stop,
    Other,
}

impl Moment {
    /// The tool has not run yet, so a denial prevents it.
    pub fn precedes_tool(self) -> bool {
        matches!(self, Self::BeforeTool | Self::Permission)
    }

    pub fn has_tool(self) -> bool {
        self.precedes_tool() || self == Self::AfterTool
    }
}
