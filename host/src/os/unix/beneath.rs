//! Files that must stay below a folder, even if a symlink has appeared on the way since their path was checked.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::files::NO_BLOCKING;

pub fn open(root: &Path, below: &Path) -> io::Result<File> {
    let file = open_root(root)?.open_with(below, OpenOptions::new().read(true).custom_flags(NO_BLOCKING))?;
    Ok(file.into_std())
}

/// By rename, so that a reader finds the old file or the new one, and a hard link elsewhere keeps the old.
pub fn replace(root: &Path, below: &Path, bytes: &[u8]) -> io::Result<()> {
    let (folder, name) = make_folder_of(root, below)?;
    let draft = format!(".wasmhook-{:016x}", fastrand::u64(..));
    let write = || {
        let mut file = folder.open_with(&draft, OpenOptions::new().write(true).create_new(true))?;
        if let Ok(old) = folder.metadata(name) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        folder.rename(&draft, &folder, name)
    };
    write().inspect_err(|_| {
        folder.remove_file(&draft).ok();
    })
}

pub fn append(root: &Path, below: &Path, bytes: &[u8]) -> io::Result<()> {
    let (folder, name) = make_folder_of(root, below)?;
    let mut options = OpenOptions::new();
    options.append(true).create(true).custom_flags(NO_BLOCKING);
    let mut file = folder.open_with(name, &options)?.into_std();
    if !is_lone_regular_file(&file.metadata()?) {
        return Err(io::Error::other("it is not a regular file, or has a hard link"));
    }
    file.write_all(bytes)
}

/// A file, a link or an empty folder.
pub fn remove(root: &Path, below: &Path) -> io::Result<()> {
    let root = open_root(root)?;
    if root.symlink_metadata(below)?.is_dir() {
        root.remove_dir(below)
    } else {
        root.remove_file(below)
    }
}

fn is_lone_regular_file(meta: &Metadata) -> bool {
    meta.is_file() && meta.nlink() == 1
}

/// Gives that folder, and the file's name in it.
fn make_folder_of<'a>(root: &Path, below: &'a Path) -> io::Result<(Dir, &'a OsStr)> {
    let name = below.file_name().ok_or(io::ErrorKind::IsADirectory)?;
    let folder = Path::new(".").join(below.parent().unwrap_or(Path::new("")));
    let root = open_root(root)?;
    root.create_dir_all(&folder)?;
    Ok((root.open_dir(folder)?, name))
}

fn open_root(root: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(root, cap_std::ambient_authority())
}
