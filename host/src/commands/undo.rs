//! `wasmhook undo`.

use std::env;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{CommandError, audit_trail, policy_dir};
use crate::audit::Action;
use crate::catalog::Catalog;
use crate::config::HOST;
use crate::services::snapshot::{self, Header, Kind, Reader, Restored, SnapshotError, store};
use crate::util::{clock, worktree};

/// One line of `--list`.
#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub time: String,
    pub cause: String,
    pub bytes: u64,
    pub paths: Vec<String>,
}

pub struct Undone {
    pub header: Header,
    pub restored: Restored,
    pub warnings: Vec<String>,
}

/// This project's snapshots, the newest first, or only the one with this id. Those that cannot be read are warned of.
pub fn list(id: Option<&str>, warnings: &mut Vec<String>) -> Result<Vec<Listed>, CommandError> {
    store::expire();
    if let Some(id) = id {
        return Ok(vec![describe(open(id)?)?]);
    }
    let project = this_project()?;
    let mut listed = Vec::new();
    for (path, _) in store::list()? {
        let described = match Reader::open(&path) {
            Ok(snapshot) if snapshot.header.project != project => continue,
            opened => opened.and_then(describe),
        };
        match described {
            Ok(snapshot) => listed.push(snapshot),
            Err(error) => warnings.push(format!("{}: {error}", path.display())),
        }
    }
    Ok(listed)
}

fn describe(mut snapshot: Reader) -> Result<Listed, SnapshotError> {
    let mut entries = snapshot.entries()?;
    entries.retain(|entry| !matches!(entry.kind, Kind::Folder { .. }));
    let header = snapshot.header;
    let mut paths: Vec<String> = entries
        .iter()
        .map(|entry| shown(&entry.path, &header.project))
        .collect();
    paths.sort();
    paths.dedup();
    Ok(Listed {
        id: header.id,
        time: clock::rfc3339(header.time),
        cause: header.cause,
        bytes: header.bytes,
        paths,
    })
}

pub async fn restore(id: Option<&str>) -> Result<Undone, CommandError> {
    store::expire();
    let mut warnings = Vec::new();
    let snapshot = match id {
        Some(id) => open(id)?,
        None => newest()?,
    };
    let header = snapshot.header.clone();
    let restored = snapshot::restore(snapshot).await?;
    if let Some(dir) = policy_dir::nearest() {
        let action = Action::Undo { snapshot: &header.id };
        warnings.extend(audit_trail::write_action(&Catalog::open(&dir), HOST, action));
    }
    Ok(Undone {
        header,
        restored,
        warnings,
    })
}

/// A path from the project, if it lies there.
pub fn shown(path: &Path, project: &Path) -> String {
    path.strip_prefix(project).unwrap_or(path).display().to_string()
}

fn open(id: &str) -> Result<Reader, CommandError> {
    let path = store::path_of(id)?;
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) || !path.exists() {
        return Err(CommandError::NoSnapshot(id.into()));
    }
    Ok(Reader::open(&path)?)
}

/// An older one must not be put back in the place of one that cannot be read.
fn newest() -> Result<Reader, CommandError> {
    let project = this_project()?;
    for (path, _) in store::list()? {
        let snapshot = Reader::open(&path).map_err(|error| CommandError::NewestSnapshotUnread(path, error))?;
        if snapshot.header.project == project {
            return Ok(snapshot);
        }
    }
    Err(CommandError::NoSnapshots(project))
}

fn this_project() -> Result<PathBuf, CommandError> {
    let folder = match policy_dir::nearest_project().as_deref().and_then(Path::parent) {
        Some(project) => project.into(),
        None => env::current_dir()?,
    };
    Ok(worktree::main_tree(&folder.canonicalize()?))
}
