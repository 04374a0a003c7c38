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

/// What kind of thing an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symlink.
    Link,
    /// A socket, a FIFO or a device.
    Other,
}

/// Something in a folder.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Without its folder.
    pub name: String,
    /// What it is.
    pub kind: Kind,
    /// In bytes.
    pub size: u64,
    /// In milliseconds since the Unix epoch.
    pub modified: u64,
}

impl Entry {
    fn from_host(entry: files::Entry) -> Self {
        Self {
            name: entry.name,
            kind: match entry.kind {
                files::Kind::File => Kind::File,
                files::Kind::Folder => Kind::Folder,
                files::Kind::Link => Kind::Link,
                files::Kind::Other => Kind::Other,
            },
            size: entry.size,
            modified: entry.modified,
        }
    }
}

/// What the path leads to, if anything.
#[track_caller]
pub fn stat(path: &str) -> Result<Option<Entry>> {
    Ok(from_host(files::stat(path))?.map(Entry::from_host))
}

/// A folder's entries in order of name, at most 10,000. Links are not followed.
#[track_caller]
pub fn entries(folder: &str) -> Result<Vec<Entry>> {
    Ok(from_host(files::entries(folder))?
        .into_iter()
        .map(Entry::from_host)
        .collect())
}

/// Up to `length` bytes, at most 4 MiB, of a file of any size.
#[track_caller]
pub fn read_range(path: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
    from_host(files::read_range(path, offset, length))
}

/// Replaces a file below a root of `files.write`, with at most 4 MiB. Missing folders are made.
#[track_caller]
pub fn write(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    from_host(files::write(path, contents.as_ref()))
}

/// Adds to the end of such a file.
#[track_caller]
pub fn append(path: &str, contents: impl AsRef<[u8]>) -> Result<()> {
    from_host(files::append(path, contents.as_ref()))
}

/// Removes a file, a link or an empty folder there, if it exists.
#[track_caller]
pub fn remove(path: &str) -> Result<()> {
    from_host(files::remove(path))
}
