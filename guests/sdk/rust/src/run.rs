//! Starts the command lines that `grants.run` names.
//!
//! ```no_run
//! # fn main() -> wasmhook_sdk::Result<()> {
//! let outcome = wasmhook_sdk::run::command("lint").paths(["src/cart.py"]).run()?;
//! # Ok(()) }
//! ```

use crate::Result;
use crate::error::from_host;
use crate::host::run;

/// A granted command, and what fills it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Command {
    name: String,
    paths: Vec<String>,
    text: Option<String>,
    stdin: Option<String>,
}

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// False if nothing was run: the command takes `{paths}` and got none, or the call is not for real.
    pub started: bool,
    /// The command has `{paths}`.
    pub takes_paths: bool,
    /// Minus the signal's number, if one ended it. 0 if it was not started, or runs in the background.
    pub exit_code: i32,
    /// The last 64 KiB of both streams, in the order in which they came.
    pub output: String,
    /// The last 64 KiB of standard output alone.
    pub stdout: String,
    /// `output` has lost its start.
    pub truncated: bool,
}

/// The command of this name.
pub fn command(name: &str) -> Command {
    Command {
        name: name.into(),
        paths: Vec::new(),
        text: None,
        stdin: None,
    }
}

impl Command {
    /// Fills `{paths}` with files of the project. Those that do not exist are left out.
    pub fn paths(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.paths.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Fills `{text}`.
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.text = Some(text.into());
        self
    }

    /// Gives the program this on its standard input.
    pub fn stdin(mut self, input: impl Into<String>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    /// Waits for the program. One that is missing or overruns is an error, and one that exits with 1 is not.
    #[track_caller]
    pub fn run(&self) -> Result<Outcome> {
        let ended = from_host(run::command(
            &self.name,
            &self.paths,
            self.text.as_deref(),
            self.stdin.as_deref(),
        ))?;
        Ok(Outcome {
            started: ended.started,
            takes_paths: ended.takes_paths,
            exit_code: ended.exit_code,
            output: ended.output,
            stdout: ended.stdout,
            truncated: ended.truncated,
        })
    }
}
