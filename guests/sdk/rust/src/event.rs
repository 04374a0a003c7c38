//! The hook call that a policy judges.

use crate::host::hook;
use crate::{Error, Json, Result};

/// The hook call under judgement, the same whichever agent made it.
pub struct Event {
    pub(crate) handle: hook::Event,
}

/// What a call does to a file. A search is a read; a move is a delete and a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Reads or searches it.
    Read,
    /// Creates or changes it.
    Write,
    /// Removes it.
    Delete,
}

/// One file that a file tool or a patch touches.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct FileAccess {
    /// Absolute, with `.` and `..` folded. Symlinks are not followed.
    pub path: String,
    /// What happens to it.
    pub access: Access,
    /// The text that the call adds, where the agent supplies it.
    pub new_text: Option<String>,
}

impl Access {
    pub(crate) fn from_host(access: hook::Access) -> Self {
        match access {
            hook::Access::Read => Self::Read,
            hook::Access::Write => Self::Write,
            hook::Access::Delete => Self::Delete,
        }
    }
}

impl FileAccess {
    fn from_host(file: hook::FileAccess) -> Self {
        Self {
            path: file.path(),
            access: Access::from_host(file.access()),
            new_text: file.new_text(),
        }
    }
}

impl Event {
    /// Claude Code's name for the event, such as `PreToolUse`.
    pub fn name(&self) -> String {
        self.handle.name()
    }

    /// The agent's name as `--agent` takes it, such as `claude` or `codex`. A later release may add others.
    pub fn agent(&self) -> String {
        self.handle.agent()
    }

    /// The agent's session id.
    pub fn session(&self) -> Option<String> {
        self.handle.session()
    }

    /// The folder that the call runs in.
    pub fn cwd(&self) -> Option<String> {
        self.handle.cwd()
    }

    /// When the call began, in milliseconds since the Unix epoch. Tests and replays set it.
    pub fn time(&self) -> u64 {
        self.handle.time()
    }

    /// The tool's name as the agent spelt it. Compare with [`Event::is_tool`].
    pub fn tool(&self) -> Option<String> {
        self.handle.tool()
    }

    /// Whether the tool fits a trigger pattern, however the agent spells it.
    pub fn is_tool(&self, pattern: &str) -> bool {
        self.handle.is_tool(pattern)
    }

    /// The whole tool input, or null. Fails if it nests deeper than 128; [`Event::field`] does not look at the rest.
    #[track_caller]
    pub fn input(&self) -> Result<Json> {
        parse(self.handle.tool_input())
    }

    /// The value at a JSON Pointer into the tool input, such as `/id`, or null.
    #[track_caller]
    pub fn field(&self, pointer: &str) -> Result<Json> {
        parse(self.handle.input_field(pointer))
    }

    /// What the tool gave back, or null.
    #[track_caller]
    pub fn output(&self) -> Result<Json> {
        parse(self.handle.tool_output())
    }

    /// Every text in that, or in a failed tool's error, each on its own lines.
    pub fn output_text(&self) -> Option<String> {
        self.handle.output_text()
    }

    /// The command line, for any tool that runs one.
    pub fn shell_command(&self) -> Option<String> {
        self.handle.shell_command()
    }

    /// The files that a file tool or a patch touches. Fails if the patch cannot be read.
    #[track_caller]
    pub fn files(&self) -> Result<Vec<FileAccess>> {
        match self.handle.files() {
            Ok(files) => Ok(files.into_iter().map(FileAccess::from_host).collect()),
            Err(message) => Err(Error::new(message)),
        }
    }

    /// The person's prompt.
    pub fn prompt(&self) -> Option<String> {
        self.handle.prompt()
    }

    /// The agent's whole payload.
    #[track_caller]
    pub fn raw(&self) -> Result<Json> {
        parse(Some(self.raw_text()))
    }

    /// The same as it was sent, which takes no fuel to parse.
    pub fn raw_text(&self) -> String {
        self.handle.raw()
    }

    /// The value at a JSON Pointer into the whole payload, such as `/source`, or null.
    #[track_caller]
    pub fn raw_field(&self, pointer: &str) -> Result<Json> {
        parse(self.handle.raw_field(pointer))
    }

    /// The file in which the agent keeps the conversation. The root `transcript` lets a policy read it.
    pub fn transcript(&self) -> Option<String> {
        self.handle.transcript()
    }
}

#[track_caller]
fn parse(json: Option<String>) -> Result<Json> {
    Ok(serde_json::from_str(json.as_deref().unwrap_or("null"))?)
}
