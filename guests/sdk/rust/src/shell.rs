//! What a Bash line would do, as the built-in guards see it. Needs no grant.
//!
//! The host does the parsing, so a policy stays small. The crate `wasmhook-shell` tells more, inside the policy.

use crate::error::from_host;
use crate::host::shell;
use crate::{Access, Result};

/// What a line would run.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Script {
    /// Those of every branch, in order. A wrapper such as `sudo` comes before what it runs.
    pub commands: Vec<Command>,
    /// Why they may not be all: the line is not valid Bash, or is past a limit.
    pub unparsed: Option<String>,
}

/// One program that the line would start.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Command {
    /// Without its folder.
    pub program: String,
    /// The words after it.
    pub args: Vec<Word>,
    /// Its working directory, if that is known.
    pub cwd: Option<String>,
    /// The variables that the line exports to it.
    pub env: Vec<(String, Word)>,
    /// It runs on another machine, or in a container.
    pub remote: bool,
    /// What its redirections touch, and its program if that is a well-known one.
    pub files: Vec<Touch>,
}

/// An argument after expansion, and without its quotes.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Word {
    /// With `…` for each part that cannot be known before the line runs.
    pub text: String,
    /// There is no such part.
    pub known: bool,
}

/// One access to one path.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Touch {
    /// Absolute, where its start is known. Globs stay as written.
    pub path: Word,
    /// What happens to it.
    pub access: Access,
    /// If it is a folder, all below it is touched too.
    pub recursive: bool,
}

/// Reads a line that starts in the event's working directory.
#[track_caller]
pub fn parse(line: &str) -> Result<Script> {
    Ok(script(from_host(shell::parse(line, None))?))
}

/// The same, with only the commands that match a pattern such as `git commit`, as in a rule's `command`.
#[track_caller]
pub fn find(line: &str, pattern: &str) -> Result<Script> {
    Ok(script(from_host(shell::parse(line, Some(pattern)))?))
}

fn script(script: shell::Script) -> Script {
    Script {
        commands: script.commands.into_iter().map(command).collect(),
        unparsed: script.unparsed,
    }
}

fn command(command: shell::Command) -> Command {
    Command {
        program: command.program,
        args: command.args.into_iter().map(word).collect(),
        cwd: command.cwd,
        env: command
            .env
            .into_iter()
            .map(|(name, value)| (name, word(value)))
            .collect(),
        remote: command.remote,
        files: command.files.into_iter().map(touch).collect(),
    }
}

fn touch(touch: shell::Touch) -> Touch {
    Touch {
        path: word(touch.path),
        access: Access::from_host(touch.access),
        recursive: touch.recursive,
    }
}

fn word(shell::Word { text, known }: shell::Word) -> Word {
    Word { text, known }
}
