//! Which branch a repository is on, as a line goes along.

use wasmhook_sdk::Result;
use wasmhook_sdk::git::{self, Repository};
use wasmhook_shell::{Command, MARKS};

/// Each branch is `None` if it is not known.
pub struct Head {
    current: Option<String>,
    /// The one that `-` names. It is known only once the line has left a branch.
    previous: Option<String>,
}

impl Head {
    pub fn on(branch: Option<String>) -> Self {
        Self {
            current: branch,
            previous: None,
        }
    }

    pub fn branch(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// The branch that an argument names.
    pub fn resolve<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        match name {
            "HEAD" | "@" => self.branch(),
            "-" | "@{-1}" => self.previous.as_deref(),
            _ if name.contains(MARKS) => None,
            _ => Some(name.trim_start_matches("refs/heads/")),
        }
    }

    pub fn switch_to(&mut self, name: &str) {
        let branch = self.resolve(name).map(String::from);
        self.previous = std::mem::replace(&mut self.current, branch);
    }
}

/// As it is before the line. `None` also if the command's folder is not known.
pub fn repository(command: &Command) -> Result<Option<Repository>> {
    match command.repository_path() {
        Some(path) if !path.contains(MARKS) => git::find(&path),
        _ => Ok(None),
    }
}
