//! Where things are, and the files below granted roots. Needs the `files` grant.
//!
//! A relative path starts at the event's working directory.

use crate::Result;
use crate::error::from_host;
use crate::host::files;

/// A folder that the host can locate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folder {
    /// The user's home.
    Home,
    /// The folder for temporary files.
    Temp,
    /// The project that the agent works in.
    Project,
    /// The policy directory.
    Policy,
    /// wasmhook's cache.
    Cache,
    /// wasmhook's state.
    State,
}

/// Where the folder really is, or `None` if the user has no such folder.
#[track_caller]
pub fn locate(folder: Folder) -> Result<Option<String>> {
    let folder = match folder {
        Folder::Home => files::Folder::Home,
        Folder::Temp => files::Folder::Temp,
        Folder::Project => files::Folder::Project,
        Folder::Policy => files::Folder::Policy,
        Folder::Cache => files::Folder::Cache,
        Folder::State => files::Folder::State,
    };
    from_host(files::locate(folder))
}

/// Where any path really leads, through symlinks and `..`. It need not exist.
#[track_caller]
pub fn resolve(path: &str) -> Result<String> {
    from_host(files::resolve(path))
}

/// Whether something is at this path below a granted root.
#[track_caller]
pub fn exists(path: &str) -> Result<bool> {
    from_host(files::exists(path))
}

/// A regular file of at most 4 MiB below a granted root.
#[track_caller]
pub fn read(path: &str) -> Result<Vec<u8>> {
    from_host(files::read(path))
}

/// [`read`], as UTF-8.
#[track_caller]
pub fn read_text(path: &str) -> Result<String> {
    Ok(String::from_utf8(read(path)?)?)
}
