//! A settings file and its hooks, whatever format the agent keeps them in.

use std::io;
use std::path::{Path, PathBuf};

use super::{MatcherRules, Registration, entry};
use crate::util::disk::{self, MIB};

const MAX_SIZE: u64 = 16 * MIB;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}, line {line}: not valid JSON: {problem}", path.display())]
    Syntax {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error("{}, line {line}: {problem}", path.display())]
    Shape {
        path: PathBuf,
        line: usize,
        problem: String,
    },
    #[error(
        "{}: an entry for {event} there would switch off the {event} hooks in {}; move them to the first file",
        path.display(),
        hidden.display()
    )]
    WouldHide {
        path: PathBuf,
        event: String,
        hidden: PathBuf,
    },
}

impl SettingsError {
    pub fn io(path: &Path, source: io::Error) -> Self {
        Self::Io {
            path: path.into(),
            source,
        }
    }
}

/// A missing file reads as an empty one.
pub fn read_or_empty(path: &Path) -> Result<String, SettingsError> {
    let text = disk::optional(disk::read(path, MAX_SIZE).and_then(disk::utf8));
    Ok(text
        .map_err(|source| SettingsError::io(path, source))?
        .unwrap_or_default())
}

/// One file of an agent's settings. Edits stay in memory until they are saved, and leave all else as it was written.
pub trait SettingsFile {
    fn path(&self) -> &Path;

    /// Its hooks as they were read, before any edit.
    fn hooks(&self) -> Vec<Hook>;

    /// Adds our entries, or brings them up to date in place.
    fn register(&mut self, registration: &Registration<'_>) -> Result<(), SettingsError>;

    /// Takes out our entries, and whatever that alone leaves empty.
    fn unregister(&mut self);

    /// The file's new text, if an edit has changed it.
    fn edited_text(&self) -> Option<String>;

    /// Whether an edit has left the file with no purpose, so that saving removes it.
    fn is_removed(&self) -> bool {
        false
    }

    fn save(&self, text: &str) -> Result<(), SettingsError> {
        let path = self.path();
        let saved = if self.is_removed() {
            std::fs::remove_file(path)
        } else {
            disk::publish_in_place(path, text.as_bytes())
        };
        saved.map_err(|source| SettingsError::io(path, source))
    }
}

/// One hook entry in a settings file: ours, or anybody's.
#[derive(Clone)]
pub struct Hook {
    pub file: PathBuf,
    /// The agent's own name for the event.
    pub event: String,
    /// The position of its matcher group in the event's list, and its own in that group.
    pub group: usize,
    pub index: usize,
    /// `None` if it runs for every tool.
    pub matcher: Option<String>,
    /// How the agent reads a matcher at this event, if that is known.
    pub matcher_rules: Option<&'static MatcherRules>,
    /// A further test of the call, which the agent makes before it runs the hook.
    pub condition: Option<String>,
    /// As a shell would take it.
    pub command: Option<String>,
    pub timeout_seconds: Option<f64>,
    /// Whether the agent refuses the tool when this hook crashes. `None` if it has no such switch.
    pub fails_closed: Option<bool>,
    /// The agent does not wait for it.
    pub is_async: bool,
    /// The whole entry.
    pub handler: serde_json::Value,
}

impl Hook {
    /// One that runs a command for every tool, and has no other settings.
    pub fn plain(file: &Path, event: &str, position: usize, command: Option<&str>) -> Self {
        Self {
            file: file.into(),
            event: event.into(),
            group: position,
            index: 0,
            matcher: None,
            matcher_rules: None,
            condition: None,
            command: command.map(String::from),
            timeout_seconds: None,
            fails_closed: None,
            is_async: false,
            handler: serde_json::Value::Null,
        }
    }

    pub fn id(&self) -> HookId {
        HookId {
            file: self.file.clone(),
            event: self.event.clone(),
            group: self.group,
            index: self.index,
        }
    }

    /// Where it stands, for a message.
    pub fn place(&self) -> String {
        format!("{}, {}[{}]", self.file.display(), self.event, self.group)
    }

    /// `init` and `uninstall` touch no other entry.
    pub fn is_from_init(&self) -> bool {
        self.command.as_deref().is_some_and(entry::is_from_init)
    }

    /// Whether `init --require` wrote it.
    pub fn requires_binary(&self) -> bool {
        self.command.as_deref().is_some_and(entry::requires_binary)
    }

    /// Starts wasmhook's `run` or `wrap`, whoever wrote it.
    pub fn starts_wasmhook(&self) -> bool {
        let words: Vec<String> = shlex::Shlex::new(self.command.as_deref().unwrap_or_default()).collect();
        words.array_windows().any(|[program, command]| {
            Path::new(program).ends_with("wasmhook") && matches!(command.as_str(), "run" | "wrap")
        })
    }
}

/// Tells one hook from all others.
#[derive(Clone, PartialEq)]
pub struct HookId {
    file: PathBuf,
    event: String,
    group: usize,
    index: usize,
}
