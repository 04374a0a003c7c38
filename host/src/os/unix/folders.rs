//! The user's folders, by the XDG rules.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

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

/// The folder that holds `/etc`. It can be moved, to examine a machine's image or to keep a test to itself.
pub fn system_root() -> PathBuf {
    from_env("WASMHOOK_SYSTEM_ROOT").unwrap_or_else(|| "/".into())
}

pub fn etc(name: &str) -> PathBuf {
    system_root().join("etc").join(name)
}

/// Where an administrator puts a program's settings, which goes by another name on macOS.
pub fn managed(name: &str, name_on_macos: &str) -> PathBuf {
    managed_below(&system_root(), name, name_on_macos)
}

/// The same on a machine whose root folder is `root`.
pub fn managed_below(root: &Path, name: &str, name_on_macos: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        root.join("Library/Application Support").join(name_on_macos)
    } else {
        root.join("etc").join(name)
    }
}

/// The managed policy directory of a machine whose root folder is `root`.
pub fn managed_policies(root: &Path) -> PathBuf {
    managed_below(root, "wasmhook", "wasmhook")
}

/// `dir` is a real path. The machine's own counts wherever the variable points, or a user could unlock it with that.
pub fn is_managed_policies(dir: &Path) -> bool {
    let is_below = |root: &Path| managed_policies(root).canonicalize().is_ok_and(|real| real == dir);
    let moved_root = system_root();
    is_below(&moved_root) || (moved_root != Path::new("/") && is_below(Path::new("/")))
}

/// Where desktop programs keep the user's settings.
pub fn application_settings() -> Option<PathBuf> {
    if cfg!(target_os = "macos") {
        return Some(home()?.join("Library/Application Support"));
    }
    from_env("XDG_CONFIG_HOME").or_else(|| Some(home()?.join(".config")))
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
