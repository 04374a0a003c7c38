//! Variables from the environment and from `.env` files.

pub mod parse;
mod pipe;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk;
use super::mistake::Mistake;
use crate::os::folders;
use parse::EnvFile;

/// The real environment, then a policy directory's `.env`, then the user's.
///
/// For the managed directory its own `.env` comes first, and the user's is not read: a user must not be able to point
/// its policies at another server.
pub struct Secrets {
    sources: Vec<Source>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self {
            sources: vec![Source::Environment],
        }
    }
}

enum Source {
    Environment,
    File(EnvFile),
    /// It is opened only for a variable that nothing before it gives.
    Pipe(PathBuf),
}

impl Secrets {
    pub fn read(dir: &Path) -> Result<Self, Mistake> {
        let is_managed = folders::is_managed_policies(dir);
        let mut sources = Vec::new();
        for path in env_files(dir, is_managed) {
            if pipe::is_pipe(&path) {
                sources.push(Source::Pipe(path));
            } else if let Some(text) = read_file(&path)? {
                sources.push(Source::File(EnvFile::parse(&path, &text)));
            }
        }
        let place = if is_managed { sources.len() } else { 0 };
        sources.insert(place, Source::Environment);
        Ok(Self { sources })
    }

    /// Waits on another thread for the named pipes that these variables need, so that [`Self::get`] holds up no other
    /// policy. Any error is left for that to give.
    pub async fn wait_for_pipes(dir: &Path, names: Vec<String>, time_allowed: Duration) {
        if names.is_empty() {
            return;
        }
        let files = env_files(dir, folders::is_managed_policies(dir));
        if !files.iter().any(|path| pipe::is_pipe(path)) {
            return;
        }
        let Ok(secrets) = Self::read(dir) else { return };
        let wait = time_allowed.min(pipe::LONGEST_WAIT);
        let get_each = move || {
            names
                .iter()
                .try_for_each(|name| secrets.get_within(name, wait).map(drop))
        };
        tokio::task::spawn_blocking(get_each).await.ok();
    }

    /// Those of the variables that the directory's own `.env` gives, with their values there, whatever wins over that.
    /// This is for the record of trust, which is checked on every call, so a pipe is named and not read.
    pub fn in_own_file(dir: &Path, names: &[impl AsRef<str>]) -> Vec<(String, String)> {
        if names.is_empty() {
            return Vec::new();
        }
        let path = dir.join(".env");
        let names = names.iter().map(|name| name.as_ref().to_owned());
        if pipe::is_pipe(&path) {
            return names.map(|name| (name, "(from a named pipe)".into())).collect();
        }
        let text = disk::read_text(&path).unwrap_or_default();
        let mut file = EnvFile::parse(&path, &text);
        names.filter_map(|name| file.values.remove_entry(&name)).collect()
    }

    pub fn get(&self, name: &str) -> Result<Option<String>, Mistake> {
        self.get_within(name, pipe::LONGEST_WAIT)
    }

    fn get_within(&self, name: &str, wait: Duration) -> Result<Option<String>, Mistake> {
        for source in &self.sources {
            let value = match source {
                Source::Environment => env::var(name).ok(),
                Source::File(file) => look_up(file, name)?,
                Source::Pipe(path) => look_up(&EnvFile::parse(path, &pipe::read(path, wait)?), name)?,
            };
            if value.is_some() {
                return Ok(value);
            }
        }
        Ok(None)
    }

    /// The lines of the files that could not be read.
    pub fn skipped(&self) -> Vec<&Mistake> {
        let mut mistakes = Vec::new();
        for source in &self.sources {
            if let Source::File(file) = source {
                mistakes.extend(file.skipped.iter().map(|line| &line.mistake));
            }
        }
        mistakes
    }
}

/// A skipped line that names the variable is an error, since its default would be the wrong account.
fn look_up(file: &EnvFile, name: &str) -> Result<Option<String>, Mistake> {
    if let Some(value) = file.values.get(name) {
        return Ok(Some(value.clone()));
    }
    match file.skipped.iter().find(|line| line.name.as_deref() == Some(name)) {
        Some(line) => Err(line.mistake.clone()),
        None => Ok(None),
    }
}

fn env_files(dir: &Path, is_managed: bool) -> Vec<PathBuf> {
    let mut paths = vec![dir.join(".env")];
    if let Ok(user_dir) = folders::config()
        && user_dir != dir
        && !is_managed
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
    disk::optional(disk::read_text(path)).map_err(|error| Mistake::unreadable(path, &error))
}
