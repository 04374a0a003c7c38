//! The user's folders, by the XDG rules.

use std::env;
use std::io;
use std::path::PathBuf;

/// A path from the environment. A relative one would follow the agent around, so it does not count.
pub fn from_env(variable: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(variable)?);
    path.is_absolute().then_some(path)
}

pub fn home() -> Option<PathBuf> {
    from_env("HOME")
}

pub fn temp() -> PathBuf {
    from_env("TMPDIR").unwrap_or_else(|| "/tmp".into())
}

/// The user's own policy directory.
pub fn config() -> io::Result<PathBuf> {
    ours("XDG_CONFIG_HOME", ".config")
}

pub fn state() -> io::Result<PathBuf> {
    ours("XDG_STATE_HOME", ".local/state")
}

pub fn cache() -> io::Result<PathBuf> {
    ours("XDG_CACHE_HOME", ".cache")
}

/// For when [`cache`] cannot be used.
pub fn fallback_cache() -> PathBuf {
    temp().join(format!("wasmhook-{}", super::process::effective_user_id()))
}

fn ours(variable: &str, below_home: &str) -> io::Result<PathBuf> {
    if let Some(folder) = from_env(variable) {
        return Ok(folder.join("wasmhook"));
    }
    match home() {
        Some(home) => Ok(home.join(below_home).join("wasmhook")),
        None => Err(io::Error::other(format!("neither HOME nor {variable} is set"))),
    }
}
