//! One hook call, in the same form whichever agent made it.

use super::AgentRef;
use crate::model::{Abilities, EventName, FileAccess, Moment, Notice, Tool, Trigger};

#[derive(Clone, Debug, Default)]
pub struct Event {
    pub agent: AgentRef,
    pub name: EventName,
    /// The agent's own name for the event.
    pub native_name: String,
    pub session: Option<String>,
    pub cwd: Option<String>,
    /// When the call began, in milliseconds since the Unix epoch.
    pub time: u64,
    pub tool: Option<Tool>,
    pub tool_use_id: Option<String>,
    /// The tool's input, as JSON.
    pub input: Option<String>,
    /// The tool's output, as JSON.
    pub output: Option<String>,
    pub shell_command: Option<String>,
    pub files: Vec<FileAccess>,
    /// Why `files` is not the whole list.
    pub files_fault: Option<String>,
    /// Why the command or the files of a known tool could not be found. Unlike `fault`, it concerns only the policies
    /// that ask for that tool.
    pub input_fault: Option<String>,
    pub prompt: Option<String>,
    /// The agent is already going on because a hook told it to.
    pub stop_hook_active: bool,
    /// The agent's id for all that it does about one prompt.
    pub turn: Option<String>,
    /// The id of the subagent that the event is about.
    pub subagent: Option<String>,
    /// The files in which the agent keeps the conversation: the session's, and then the subagent's.
    pub transcripts: Vec<String>,
    /// The whole payload.
    pub raw: String,
    /// Why the payload could not be read. The other fields then hold what came before the fault.
    pub fault: Option<String>,
}

impl Event {
    pub fn moment(&self) -> Moment {
        self.name.moment()
    }

    /// What the agent can do with an answer to this event.
    pub fn abilities(&self) -> Abilities {
        self.agent.abilities(self)
    }

    pub fn tool_name(&self) -> Option<&str> {
        self.tool.as_ref().map(|tool| tool.name.as_str())
    }

    /// What the call is about: the command, the path or else the input.
    pub fn subject(&self) -> Option<&str> {
        let path = self.files.first().map(|file| file.path.as_str());
        self.shell_command.as_deref().or(path).or(self.input.as_deref())
    }

    /// What the person should know about how well this call was understood.
    pub fn notice(&self) -> Option<Notice> {
        let text = "wasmhook: PowerShell is only partly understood. Its commands are judged as if they were Bash, so \
            git and other programs are checked, but cmdlets such as Remove-Item are not.";
        (self.tool_name() == Some(Tool::POWERSHELL)).then(|| Notice::once("powershell", text))
    }

    /// The call without the names of the tools that it only resembles, if there are any.
    pub fn without_resemblances(&self) -> Option<Self> {
        let tool = self.tool.as_ref().filter(|tool| !tool.resembles.is_empty())?;
        let tool = Some(Tool {
            resembles: Vec::new(),
            ..tool.clone()
        });
        Some(Self { tool, ..self.clone() })
    }

    pub fn fires(&self, trigger: &Trigger) -> bool {
        // A skill's inline command is a shell call like any other, and must not slip past the guards.
        let is_inline_command = self.name == EventName::PreSkillShellCommand && trigger.event == EventName::PreToolUse;
        (self.name == trigger.event || is_inline_command) && self.fits_tools(&trigger.tools)
    }

    /// Tool patterns narrow only the calls that name a tool and could be read.
    pub fn fits_tools(&self, patterns: &[String]) -> bool {
        let Some(tool) = &self.tool else { return true };
        patterns.is_empty() || self.fault.is_some() || patterns.iter().any(|pattern| tool.fits(pattern))
    }
}
