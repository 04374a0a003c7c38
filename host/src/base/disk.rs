//! Reading and writing files so that no FIFO hangs a call and no reader sees half a write.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::clock;

pub const PRIVATE: u32 = 0o600;
pub const SHARED: u32 = 0o644;
pub const MIB: u64 = 1 << 20;
const MAX_LINKS: usize = 40;

/// What proves that a file is unchanged.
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
        let (mtime, ctime) = ((meta.mtime(), meta.mtime_nsec()), (meta.ctime(), meta.ctime_nsec()));
        Self {
            device: meta.dev(),
            inode: meta.ino(),
            size: meta.size(),
            mtime,
            ctime,
        }
    }

    /// A stamp worth keeping. With a coarse clock, a fresh file can be rewritten without its stamp changing.
    pub fn settled(meta: &Metadata) -> Option<Self> {
        let changed = meta.ctime().saturating_mul(1000) + meta.ctime_nsec() / 1_000_000;
        (changed.saturating_add(2000) <= clock::now() as i64).then(|| Self::of(meta))
    }

    pub fn holds_for(self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|meta| Self::of(&meta) == self)
    }
}

pub fn open_regular(path: &Path) -> io::Result<(File, Metadata)> {
    regular(
        OpenOptions::new()
            .read(true)
            .custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY)
            .open(path)?,
    )
}

pub fn regular(file: File) -> io::Result<(File, Metadata)> {
    let meta = file.metadata()?;
    if meta.is_file() {
        Ok((file, meta))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

pub fn read_open((file, meta): (File, Metadata), limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if meta.len() <= limit {
        bytes.try_reserve_exact(meta.len() as usize + 1)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if meta.len().max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("it is larger than {}", ByteSize(limit))));
    }
    Ok(bytes)
}

/// A file's bytes, and its stamp if that can be trusted later.
pub fn read(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Option<Stamp>)> {
    let opened = open_regular(path)?;
    let stamp = Stamp::settled(&opened.1);
    Ok((read_open(opened, limit)?, stamp))
}

/// A file that people edit, without its byte-order mark.
pub fn read_text(path: &Path) -> io::Result<(String, Option<Stamp>)> {
    let (bytes, stamp) = read(path, 4 * MIB)?;
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))?;
    Ok((text.trim_start_matches('\u{feff}').into(), stamp))
}

/// Turns "not found" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

pub fn private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens a private file, and makes its folder if that is missing.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.mode(PRIVATE).custom_flags(libc::O_NONBLOCK);
    match (optional(options.open(path))?, path.parent()) {
        (Some(file), _) => Ok(file),
        (None, folder) => folder.map_or(Ok(()), private_dir).and_then(|()| options.open(path)),
    }
}

/// Replaces a file by write, fsync and rename. Missing folders are private if the file is.
pub fn publish(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    if mode == PRIVATE {
        private_dir(folder)
    } else {
        fs::create_dir_all(folder)
    }?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(mode))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

pub fn is_older(meta: &Metadata, age: Duration) -> bool {
    meta.modified()
        .is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Removes a folder's old files. It is housekeeping, so errors are ignored.
pub fn sweep(folder: &Path, age: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.metadata().is_ok_and(|meta| is_older(&meta, age)) {
            _ = fs::remove_file(entry.path());
        }
    }
}

/// As `realpath -m`: `fs::canonicalize` refuses a file that is yet to be written, and a dangling link.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let (mut real, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
    'restart: loop {
        let mut parts = rest.components();
        while let Some(part) = parts.next() {
            match part {
                Component::ParentDir => _ = real.pop(),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => real.push(part),
                Component::Normal(name) => {
                    let Ok(target) = fs::read_link(real.join(name)) else {
                        real.push(name);
                        continue;
                    };
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::from_raw_os_error(libc::ELOOP));
                    }
                    rest = target.join(parts.as_path());
                    continue 'restart;
                }
            }
        }
        return Ok(real);
    }
}

/// Whether a private folder can be made and written to.
pub fn probe(folder: &Path) -> io::Result<()> {
    let write = || private_dir(folder).and_then(|()| tempfile::tempfile_in(folder)?.write_all(b"probe"));
    write().map_err(|error| naming(folder, &error))
}

/// The same error, with the path that it is about.
pub fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
