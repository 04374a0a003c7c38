//! The policy directories that this person's agent, or `init`, has used. Any other may have come with a clone.

use std::io;
use std::path::{Path, PathBuf};

use super::subfolder;
use crate::util::{digest, disk};

/// If the mark cannot be written, the directory only stays a stranger's to the commands that ask.
pub fn mark(dir: &Path) {
    if let Ok(path) = file(dir)
        && !path.exists()
    {
        disk::touch(&path).ok();
    }
}

pub fn is_marked(dir: &Path) -> bool {
    file(dir).is_ok_and(|path| path.exists())
}

fn file(dir: &Path) -> io::Result<PathBuf> {
    Ok(subfolder("used")?.join(digest::of_path(dir)))
}
