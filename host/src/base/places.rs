//! The user's folders, by the XDG rules.

use std::env;
use std::io;
use std::path::PathBuf;

/// The policy directory of a project.
pub const PROJECT_DIR: &str = ".wasmhook";

/// A path from the environment. A relative one would follow the agent around, so it does not count.
pub fn from_env(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

pub fn home() -> Option<PathBuf> {
    from_env("HOME")
}

pub fn temp() -> PathBuf {
    from_env("TMPDIR").unwrap_or_else(|| "/tmp".into())
}

pub fn config() -> io::Result<PathBuf> {
    ours("XDG_CONFIG_HOME", ".config")
}

pub fn state() -> io::Result<PathBuf> {
    ours("XDG_STATE_HOME", ".local/state")
}

pub fn cache() -> io::Result<PathBuf> {
    ours("XDG_CACHE_HOME", ".cache")
}

fn ours(variable: &str, default: &str) -> io::Result<PathBuf> {
    let base = from_env(variable).or_else(|| Some(home()?.join(default)));
    Ok(base
        .ok_or_else(|| io::Error::other(format!("neither HOME nor {variable} is set")))?
        .join("wasmhook"))
}
