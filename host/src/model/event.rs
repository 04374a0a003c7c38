use std::fmt;

use serde::{Deserialize, Serialize};

/// Claude Code's events, which are also the names that policies use under every agent.
#[rustfmt::skip]
pub const EVENTS: [&str; 35] = [
    "PreToolUse", "PreSkillShellCommand", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "PostToolBatch",
    "UserPromptSubmit", "UserPromptExpansion", "Stop", "SubagentStop", "SubagentStart", "SessionStart", "SessionEnd",
    "Interrupt", "Setup", "InstructionsLoaded", "ConfigChange", "CwdChanged", "FileChanged", "MessageDisplay",
    "PreCompact", "PostCompact", "WorktreeCreate", "WorktreeRemove", "PreModelSwitch", "PostModelSwitch",
    "TaskCreated", "TaskCompleted", "TeammateIdle", "Elicitation", "ElicitationResult", "PermissionDenied",
    "Notification", "StopFailure", "DirectoryAdded",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

impl Agent {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot, Self::Cursor];
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["claude", "codex", "gemini", "copilot", "cursor"][*self as usize])
    }
}

/// Events that an answer has the same effect on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    BeforeTool,
    Permission,
    AfterTool,
    Prompt,
    Stop,
    Other,
}

impl Moment {
    pub fn of(event: &str) -> Self {
        match event {
            "PreToolUse" | "PreSkillShellCommand" => Self::BeforeTool,
            "PermissionRequest" => Self::Permission,
            "PostToolUse" | "PostToolUseFailure" => Self::AfterTool,
            "UserPromptSubmit" => Self::Prompt,
            "Stop" | "SubagentStop" => Self::Stop,
            _ => Self::Other,
        }
    }

    pub fn precedes_tool(self) -> bool {
        matches!(self, Self::BeforeTool | Self::Permission)
    }

    pub fn has_tool(self) -> bool {
        self.precedes_tool() || self == Self::AfterTool
    }
}

/// One hook call, the same whichever agent made it.
#[derive(Clone, Debug, Default)]
pub struct Event {
    pub name: String,
    pub agent: Agent,
    /// The agent's own name for the event.
    pub native_name: String,
    pub session: Option<String>,
    pub cwd: Option<String>,
    pub time: u64,
    pub tool: Option<Tool>,
    pub tool_use_id: Option<String>,
    pub input: Option<String>,
    pub output: Option<String>,
    pub shell_command: Option<String>,
    pub files: Vec<FileAccess>,
    /// Why `files` is not the whole list.
    pub files_fault: Option<String>,
    pub prompt: Option<String>,
    /// The agent is already going on because a hook told it to.
    pub stop_hook_active: bool,
    pub raw: String,
    /// Why the payload could not be read. The other fields then hold what came before the fault.
    pub fault: Option<String>,
}

impl Event {
    pub fn moment(&self) -> Moment {
        Moment::of(&self.name)
    }

    /// What the call is about: the command, the path or else the input.
    pub fn subject(&self) -> Option<&str> {
        let path = self.files.first().map(|file| file.path.as_str());
        self.shell_command.as_deref().or(path).or(self.input.as_deref())
    }
}

#[derive(Clone, Debug)]
pub struct Tool {
    /// As the agent spelt it.
    pub native: String,
    /// Claude Code's name for it.
    pub name: String,
    /// Other names that select it, and other readings of an ambiguous MCP name.
    pub aliases: Vec<String>,
    /// The agent turns `-` into `_`.
    pub loses_hyphens: bool,
    /// An MCP tool's own name, where the agent leaves out the server.
    pub serverless: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileAccess {
    pub path: String,
    pub access: Access,
    pub new_text: Option<String>,
}
