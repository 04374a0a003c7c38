//! Runs the user's own git, such that nothing which a repository configures gets to run, and no lock is taken.
//!
//! An agent can often write `.git/config` from inside its sandbox, and we run outside of that.

use std::env;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Stdio;

use futures_util::future::try_join3;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::os::process::absolute_search_path;
use crate::util::text::cut_chars;

pub const MAX_OUTPUT: u64 = 4 << 20;
/// Enough for an index of two million files.
pub const MAX_LISTING: u64 = 256 << 20;
const SETTINGS: [(&str, &str); 4] = [
    ("core.fsmonitor", ""),
    ("core.hooksPath", "/dev/null"),
    ("core.quotePath", "false"),
    ("i18n.logOutputEncoding", "UTF-8"),
];
/// Those of git's variables that say where the user's own settings are. The rest could lead it elsewhere.
const KEPT_VARIABLES: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Io(#[from] io::Error),
    #[error("git failed: {0}")]
    Failed(String),
    #[error("git's answer is larger than {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("the repository has a filter whose name cannot be read, and which git would run")]
    Filter,
}

pub struct GitProgram<'a> {
    root: &'a Path,
    /// As `-c` takes them.
    settings: Vec<String>,
}

impl<'a> GitProgram<'a> {
    pub fn at(root: &'a Path) -> Self {
        let settings = SETTINGS.map(|(key, value)| format!("{key}={value}"));
        Self {
            root,
            settings: settings.into(),
        }
    }

    /// For a command that reads the working tree, where git would pass each file through its filter.
    pub async fn without_filters(mut self) -> Result<Self, GitError> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"]).await?;
        for key in keys.split('\0').filter(|key| key.starts_with("filter.")) {
            // `-c` could not name it.
            if key.contains(['=', char::REPLACEMENT_CHARACTER]) {
                return Err(GitError::Filter);
            }
            // An empty command is none, and an empty `required` is false.
            self.settings.push(format!("{key}="));
        }
        Ok(self)
    }

    /// Gives its standard output.
    pub async fn run(&self, arguments: &[&str]) -> Result<String, GitError> {
        let output = self.exchange(arguments, &[], MAX_OUTPUT).await?;
        Ok(String::from_utf8_lossy(&output).into())
    }

    /// The same with an input, and for up to `limit` bytes that need not be text.
    pub async fn exchange(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        limit: u64,
    ) -> Result<Vec<u8>, GitError> {
        let mut child = self.command().args(arguments).spawn()?;
        let stdin = child.stdin.take();
        let write = async move {
            // If git has stopped reading, its exit status says why.
            if let Some(mut stdin) = stdin {
                stdin.write_all(input).await.ok();
            }
            Ok(())
        };
        let (stdout, stderr) = (read(child.stdout.take(), limit), read(child.stderr.take(), MAX_OUTPUT));
        let ((), stdout, stderr) = try_join3(write, stdout, stderr).await?;
        if !child.wait().await?.success() {
            return Err(GitError::Failed(
                cut_chars(String::from_utf8_lossy(&stderr).trim(), 500).into(),
            ));
        }
        Ok(stdout)
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !KEPT_VARIABLES.contains(&&*text) {
                git.env_remove(name);
            }
        }
        match absolute_search_path() {
            Some(search_path) => git.env("PATH", search_path),
            None => git.env_remove("PATH"),
        };
        // A partial clone would fetch what it lacks, by a program of the repository's choice.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        git.args(["--no-pager", "--no-optional-locks", "--work-tree=."]);
        for setting in &self.settings {
            git.args(["-c", setting]);
        }
        git.current_dir(self.root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        git
    }
}

async fn read(stream: Option<impl AsyncRead + Unpin>, limit: u64) -> Result<Vec<u8>, GitError> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        stream.take(limit + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() as u64 > limit {
        return Err(GitError::TooLarge(limit));
    }
    Ok(bytes)
}
