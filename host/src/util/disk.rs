//! Reading and writing files so that no FIFO hangs a call and no reader sees half a write.

use std::fs::{self, File, Metadata, OpenOptions, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;

use super::clock;
use super::text::BOM;
use crate::os;
pub use crate::os::files::Stamp;

pub const MIB: u64 = 1 << 20;
const MAX_TEXT_FILE: u64 = 4 * MIB;
const MAX_LINKS: usize = 40;
/// With a coarse clock, a file this fresh can be rewritten without its stamp changing.
const SETTLING_MS: i64 = 2000;

/// An open file that is no folder, FIFO or device.
pub struct RegularFile {
    pub file: File,
    pub meta: Metadata,
}

impl RegularFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::check(os::files::open_to_read(path)?)
    }

    pub fn check(file: File) -> io::Result<Self> {
        let meta = file.metadata()?;
        if !meta.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self { file, meta })
    }

    /// The file's stamp, if it is old enough to prove later that the file is unchanged.
    pub fn settled_stamp(&self) -> Option<Stamp> {
        let stamp = Stamp::of(&self.meta);
        let settled_at = stamp.changed_at().saturating_add(SETTLING_MS);
        (settled_at <= clock::now() as i64).then_some(stamp)
    }

    pub fn read(self, limit: u64) -> io::Result<Vec<u8>> {
        if self.meta.len() > limit {
            return Err(too_large(limit));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.meta.len() as usize + 1)?;
        // It may have grown since it was opened.
        read_up_to(self.file, limit, bytes)
    }

    /// For a file that people edit: its text, without a byte-order mark.
    pub fn read_text(self) -> io::Result<String> {
        text_without_bom(self.read(MAX_TEXT_FILE)?)
    }
}

/// As [`read_text`], for a pipe.
pub fn read_text_from(source: impl Read) -> io::Result<String> {
    text_without_bom(read_up_to(source, MAX_TEXT_FILE, Vec::new())?)
}

fn read_up_to(source: impl Read, limit: u64, mut buffer: Vec<u8>) -> io::Result<Vec<u8>> {
    if source.take(limit + 1).read_to_end(&mut buffer)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(buffer)
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than {}", ByteSize(limit)))
}

fn text_without_bom(bytes: Vec<u8>) -> io::Result<String> {
    Ok(utf8(bytes)?.trim_start_matches(BOM).into())
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    RegularFile::open(path)?.read(limit)
}

pub fn read_text(path: &Path) -> io::Result<String> {
    RegularFile::open(path)?.read_text()
}

pub fn utf8(bytes: Vec<u8>) -> io::Result<String> {
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

/// Turns "not found" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// What is at a path, without following a link there.
pub fn entry_at(path: &Path) -> io::Result<Option<Metadata>> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
        found => optional(found).map_err(|error| naming(path, &error)),
    }
}

/// The paths in a folder, in order of name. A missing folder is an empty one.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let Some(entries) = optional(fs::read_dir(folder))? else {
        return Ok(Vec::new());
    };
    let mut paths = Vec::new();
    for entry in entries {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Opens a private file, and makes its folder if that is missing.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    if let Some(file) = optional(os::files::open_private(path, options))? {
        return Ok(file);
    }
    if let Some(folder) = path.parent() {
        os::files::create_private_dir(folder)?;
    }
    os::files::open_private(path, options)
}

/// Gives whether it got the lock. The wait is short, since the process that holds it may have been stopped.
pub fn lock_briefly(file: &File, max_wait_ms: u32) -> bool {
    for _ in 0..max_wait_ms {
        match file.try_lock() {
            Ok(()) => return true,
            Err(TryLockError::Error(_)) => return false,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    false
}

/// Makes an empty private file, unless there is a file already.
pub fn touch(path: &Path) -> io::Result<()> {
    open_private(path, OpenOptions::new().create(true).append(true))?;
    Ok(())
}

/// Replaces a file that anyone may read, such as one in a project.
pub fn publish(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(path, bytes, os::files::shared_permissions())
}

/// Replaces a file that only this user may read. Missing folders are made private too.
pub fn publish_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    os::files::create_private_dir(folder_of(path))?;
    replace(path, bytes, os::files::private_permissions())
}

/// Replaces somebody else's file: the one that a symlink leads to, with the permissions that it has.
pub fn publish_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = real_path(&std::path::absolute(path)?)?;
    match optional(fs::metadata(&target))? {
        Some(meta) => replace(&target, bytes, meta.permissions()),
        None => publish(&target, bytes),
    }
}

/// Adds a line to a list such as `.gitignore`, unless it is there.
pub fn add_line(path: &Path, line: &str) -> io::Result<()> {
    let mut bytes = optional(read(path, MAX_TEXT_FILE))?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if text.trim_start_matches(BOM).lines().any(|listed| listed.trim() == line) {
        return Ok(());
    }
    if !bytes.is_empty() && !bytes.ends_with(b"\n") {
        bytes.push(b'\n');
    }
    writeln!(bytes, "{line}")?;
    publish_in_place(path, &bytes)
}

/// Write, fsync and rename, so that a reader finds the old file or the new one, even after a crash.
pub fn replace(path: &Path, bytes: &[u8], permissions: Permissions) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder_of(path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

pub fn is_older(meta: &Metadata, age: Duration) -> bool {
    let elapsed = meta.modified().ok().and_then(|time| time.elapsed().ok());
    elapsed.is_some_and(|elapsed| elapsed > age)
}

/// Removes a folder's old files. It is housekeeping, so errors are ignored.
pub fn sweep(folder: &Path, age: Duration) {
    for path in list(folder).unwrap_or_default() {
        if path.symlink_metadata().is_ok_and(|meta| is_older(&meta, age)) {
            fs::remove_file(path).ok();
        }
    }
}

/// As `realpath -m`: `fs::canonicalize` refuses a file that is yet to be written, and a dangling link.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    let mut rest = path.to_owned();
    for _ in 0..=MAX_LINKS {
        match walk_to_link(&mut real, &rest) {
            Some(through_link) => rest = through_link,
            None => return Ok(os::names::as_on_disk(real)),
        }
    }
    Err(os::files::too_many_links())
}

/// The same, but a link that the path ends in stands for itself.
pub fn real_path_of_entry(path: &Path) -> io::Result<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_symlink() => Ok(real_path(folder)?.join(name)),
        _ => real_path(path),
    }
}

/// Moves `real` along `path` as far as the first symlink, and gives the way on from there.
fn walk_to_link(real: &mut PathBuf, path: &Path) -> Option<PathBuf> {
    let mut parts = path.components();
    while let Some(part) = parts.next() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            Component::RootDir | Component::Prefix(_) => real.push(part),
            Component::Normal(name) => match fs::read_link(real.join(name)) {
                Ok(target) => return Some(target.join(parts.as_path())),
                Err(_) => real.push(name),
            },
        }
    }
    None
}

/// Finds out whether a private folder can be made and written to.
pub fn check_writable(folder: &Path) -> io::Result<()> {
    let write = || {
        os::files::create_private_dir(folder)?;
        tempfile::tempfile_in(folder)?.write_all(b"probe")
    };
    write().map_err(|error| naming(folder, &error))
}

/// The same error, with the path that it is about.
pub fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
