//! Variables from the environment and from `.env` files.

mod parse;
mod pipe;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk;
use super::mistake::Mistake;
use crate::os::folders;
use parse::EnvFile;

/// The real environment, then a policy directory's `.env`, then the user's.
#[derive(Default)]
pub struct Secrets {
    files: Vec<EnvFile>,
}

impl Secrets {
    pub fn read(dir: &Path) -> Result<Self, Mistake> {
        let mut files = Vec::new();
        for path in env_files(dir) {
            if let Some(text) = read_file(&path)? {
                files.push(EnvFile::parse(&path, &text));
            }
        }
        Ok(Self { files })
    }

    /// Waits on another thread for each file that is a named pipe, so that [`Self::read`] holds up no other policy.
    pub async fn wait_for_pipes(dir: &Path, time_allowed: Duration) {
        let wait = time_allowed.min(pipe::LONGEST_WAIT);
        for path in env_files(dir) {
            if pipe::is_pipe(&path) {
                tokio::task::spawn_blocking(move || pipe::read(&path, wait)).await.ok();
            }
        }
    }

    /// What the directory's own `.env` gives a variable, whatever wins over that. This is for the record of trust, which
    /// is checked on every call, so a pipe is named and not read.
    pub fn in_own_file(dir: &Path, name: &str) -> Option<String> {
        let path = dir.join(".env");
        if pipe::is_pipe(&path) {
            return Some("(from a named pipe)".into());
        }
        let mut file = EnvFile::parse(&path, &disk::read_text(&path).ok()?);
        file.values.remove(name)
    }

    /// A skipped line that names the variable is an error, since its default would be the wrong account.
    pub fn get(&self, name: &str) -> Result<Option<String>, Mistake> {
        if let Ok(value) = env::var(name) {
            return Ok(Some(value));
        }
        for file in &self.files {
            if let Some(value) = file.values.get(name) {
                return Ok(Some(value.clone()));
            }
            if let Some(line) = file.skipped.iter().find(|line| line.name.as_deref() == Some(name)) {
                return Err(line.mistake.clone());
            }
        }
        Ok(None)
    }

    /// The lines that could not be read.
    pub fn skipped(&self) -> impl Iterator<Item = &Mistake> {
        self.files
            .iter()
            .flat_map(|file| &file.skipped)
            .map(|line| &line.mistake)
    }
}

fn env_files(dir: &Path) -> Vec<PathBuf> {
    let mut paths = vec![dir.join(".env")];
    if let Ok(user_dir) = folders::config()
        && user_dir != dir
    {
        paths.push(user_dir.join(".env"));
    }
    paths
}

fn read_file(path: &Path) -> Result<Option<String>, Mistake> {
    // A virtual environment is often called `.env`.
    if path.is_dir() {
        return Ok(None);
    }
    if pipe::is_pipe(path) {
        return pipe::read(path, pipe::LONGEST_WAIT).map(Some);
    }
    disk::optional(disk::read_text(path)).map_err(|error| Mistake::unreadable(path, &error))
}
