//! The commands that a Bash line would run, found without running it.
//!
//! ```
//! use wasmhook_shell::{Context, parse};
//!
//! let script = parse("cd docs && sudo sh -c 'rm -rf \"$OUT\"'", &Context::in_folder("/shop"));
//! let rm = script.commands.last().unwrap();
//! assert_eq!(rm.program(), "rm");
//! assert_eq!(rm.cwd.as_deref(), Some("/shop/docs"));
//! assert!(rm.options("", &[]).has("rR", "recursive"));
//! assert_eq!(rm.args()[1].known(), None);
//! ```
#![deny(missing_docs)]

mod builtins;
mod command;
mod cost;
mod expand;
mod folders;
mod git;
mod limits;
mod lists;
mod names;
mod options;
mod output;
mod path;
mod shell_names;
#[cfg(test)]
mod testing;
mod variables;
mod walk;
mod word;
mod wrappers;
mod zsh;

pub use command::{Command, Output, Place, Redirect};
pub use options::Options;
pub use variables::Variable;
pub use word::{ANY_DEPTH, MARKS, SOME_NAME, UNKNOWN, Word};

/// What is known of the shell before the line starts. Each folder is absolute.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    /// The working directory.
    pub cwd: Option<String>,
    /// For `~` and `$HOME`.
    pub home: Option<String>,
    /// For `$TMPDIR` and `mktemp`.
    pub temp: Option<String>,
    /// For `git rev-parse --show-toplevel` and `$CLAUDE_PROJECT_DIR`.
    pub project: Option<String>,
    /// Takes `RM`, Homebrew's `grm` and zsh's `=rm` for `rm`, since on macOS they all delete. See [`Command::program`].
    pub uses_usual_names: bool,
}

impl Context {
    /// Knows the working directory alone.
    pub fn in_folder(cwd: &str) -> Self {
        Self {
            cwd: Some(cwd.into()),
            ..Self::default()
        }
    }
}

/// What a line would do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Script {
    /// Every command on every branch, in order. A wrapper such as `sudo` comes before the command that it runs.
    /// One that earlier branches leave with several folders, or several values of a variable, is there once for each.
    pub commands: Vec<Command>,
    /// The name in each of its assignments, whether that is for one command or for the shell.
    pub assigned: Vec<String>,
    /// It is more than commands joined by pipes, `&&`, `||` and `;`: it has a loop, a group or a function, say.
    pub is_compound: bool,
    /// Why `commands` may not be all of them: part of the line is not valid Bash, or is past a limit.
    pub unparsed: Option<String>,
}

/// Reads a line of Bash.
pub fn parse(line: &str, context: &Context) -> Script {
    walk::Walker::new(context).walk_line(line)
}
