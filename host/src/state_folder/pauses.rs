//! `wasmhook pause`: policies that only observe for a while. No `policy` means all of a directory's.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::{Waiver, subfolder};
use crate::decide::Waivers;
use crate::util::{digest, disk};

pub fn start(dir: &Path, policy: Option<&str>, length: Duration, reason: &str) -> io::Result<Waiver> {
    let pause = Waiver::starting_now(policy.map(|name| vec![name.into()]), length, reason);
    pause.write(&file(dir, policy)?)?;
    Ok(pause)
}

/// With no policy named, this ends the pauses of single policies too.
pub fn end(dir: &Path, policy: Option<&str>) -> io::Result<()> {
    let removed = match policy {
        Some(_) => fs::remove_file(file(dir, policy)?),
        None => fs::remove_dir_all(folder(dir)?),
    };
    disk::optional(removed)?;
    Ok(())
}

pub fn active(dir: &Path) -> Vec<Waiver> {
    let paths = folder(dir).and_then(|folder| disk::list(&folder)).unwrap_or_default();
    paths.iter().filter_map(|path| Waiver::read_if_active(path)).collect()
}

/// The active pauses, as `decide` takes them.
pub fn as_waivers(dir: &Path) -> Waivers {
    let mut waivers = Waivers::default();
    for pause in active(dir) {
        match pause.policies {
            Some(names) => waivers.paused.extend(names),
            None => waivers.all_paused = true,
        }
    }
    waivers
}

fn folder(dir: &Path) -> io::Result<PathBuf> {
    Ok(subfolder("paused")?.join(digest::of_path(dir)))
}

fn file(dir: &Path, policy: Option<&str>) -> io::Result<PathBuf> {
    Ok(folder(dir)?.join(digest::of_path_and(dir, policy.as_slice())))
}
