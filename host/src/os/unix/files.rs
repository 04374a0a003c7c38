//! Permissions, file identity, and opening files without blocking.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use serde::{Deserialize, Serialize};

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;
const SHARED_FILE: u32 = 0o644;
const SHARED_FOLDER: u32 = 0o755;
const WRITABLE_BY_OTHERS: u32 = 0o022;
/// Opening a FIFO would otherwise wait for a writer, and opening a terminal would attach us to it.
pub(super) const NO_BLOCKING: i32 = libc::O_NONBLOCK | libc::O_NOCTTY;

/// The metadata that changes whenever a file does. Each time is in seconds and nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    mtime: (i64, i64),
    ctime: (i64, i64),
}

impl Stamp {
    pub fn of(meta: &Metadata) -> Self {
        Self {
            device: meta.dev(),
            inode: meta.ino(),
            size: meta.size(),
            mtime: (meta.mtime(), meta.mtime_nsec()),
            ctime: (meta.ctime(), meta.ctime_nsec()),
        }
    }

    /// When the file last changed in any way, in milliseconds since the Unix epoch.
    pub fn changed_at(self) -> i64 {
        let (seconds, nanoseconds) = self.ctime;
        seconds.saturating_mul(1000) + nanoseconds / 1_000_000
    }

    pub fn holds_for(self, path: &Path) -> bool {
        path.metadata().is_ok_and(|meta| Self::of(&meta) == self)
    }
}

/// When the file was last read or written, in seconds since the Unix epoch.
pub fn last_used(meta: &Metadata) -> i64 {
    meta.atime().max(meta.mtime())
}

/// The bits that `chmod` sets.
pub fn mode(meta: &Metadata) -> u32 {
    meta.mode() & 0o7777
}

pub fn is_named_pipe(meta: &Metadata) -> bool {
    meta.file_type().is_fifo()
}

pub fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

pub fn private_permissions() -> Permissions {
    Permissions::from_mode(PRIVATE_FILE)
}

pub fn shared_permissions() -> Permissions {
    Permissions::from_mode(SHARED_FILE)
}

/// Makes a folder, and any missing ones above it, that only this user can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(path)
}

/// Makes a folder, and any missing ones above it, that everyone can read whatever the umask.
pub fn create_shared_dir(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    DirBuilder::new().recursive(true).mode(SHARED_FOLDER).create(path)?;
    for folder in missing {
        std::fs::set_permissions(folder, Permissions::from_mode(SHARED_FOLDER))?;
    }
    Ok(())
}

/// Whether this user owns the folder, and nobody else can write to it.
pub fn is_private_dir(meta: &Metadata) -> bool {
    meta.is_dir() && meta.uid() == super::process::effective_user_id() && meta.mode() & WRITABLE_BY_OTHERS == 0
}

/// Whether the permissions and the mount let this user write there. The disk may still be full.
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Whether nobody but the owner of `root` can change a file, or any folder between the two.
pub fn is_administrators_alone(path: &Path, root: &Path) -> bool {
    let administrator = root.metadata().map_or(0, |meta| meta.uid());
    let is_protected = |meta: Metadata| meta.uid() == administrator && meta.mode() & WRITABLE_BY_OTHERS == 0;
    path.ancestors()
        .take_while(|part| *part != root)
        .all(|part| part.metadata().is_ok_and(is_protected))
}

pub fn open_to_read(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(NO_BLOCKING).open(path)
}

/// If `options` create the file, only this user can read it.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.mode(PRIVATE_FILE).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Gives a name to a file that was made without one. Only Linux can, and not on every file system.
pub fn link_unnamed(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};

    let open_file = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, open_file, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

pub fn byte_at(file: &File, offset: u64) -> io::Result<u8> {
    Ok(bytes_at(file, offset, 1)?[0])
}

/// It leaves the file's position where it is.
pub fn bytes_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

pub fn too_many_links() -> io::Error {
    io::Error::from_raw_os_error(libc::ELOOP)
}
