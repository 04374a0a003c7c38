//! `wasmhook trust`: the projects that the user's own entry may run, each with the outward grants that it had then.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::util::{digest, disk, worktree};

/// One thing that a grant lets a policy do beyond the hook call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "grant", rename_all = "lowercase")]
pub enum Permit {
    Approve,
    Rewrite,
    Read { database: String, table: String },
    Execute { database: String, statement: String },
}

impl fmt::Display for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approve => f.write_str("approve a call, which skips the agent's permission prompt"),
            Self::Rewrite => f.write_str("rewrite a tool's input"),
            Self::Read { database, table } => write!(f, "read {database}.{table}"),
            Self::Execute { database, statement } => write!(f, "execute on {database}: {statement}"),
        }
    }
}

/// A directory's outward grants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outward {
    /// By the policy's name.
    pub policies: BTreeMap<String, BTreeSet<Permit>>,
    /// Where each database leads, by its name.
    pub databases: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    v: u32,
    /// For a person who looks into the folder.
    dir: String,
    #[serde(flatten)]
    grants: Outward,
}

pub fn write(dir: &Path, grants: Outward) -> io::Result<()> {
    let record = Record {
        v: FORMAT_VERSION,
        dir: worktree::shared_path(dir).to_string_lossy().into(),
        grants,
    };
    let path = file(dir)?;
    disk::publish_private(&path, &serde_json::to_vec(&record)?).map_err(|error| disk::naming(&path, &error))
}

/// `None` if the directory is not trusted. A record that is damaged, or from a later release, trusts nothing.
pub fn read(dir: &Path) -> Option<Outward> {
    let record: Record = serde_json::from_str(&disk::read_text(&file(dir).ok()?).ok()?).ok()?;
    (record.v == FORMAT_VERSION).then_some(record.grants)
}

/// Gives whether the directory was trusted.
pub fn revoke(dir: &Path) -> io::Result<bool> {
    let path = file(dir)?;
    let removed = disk::optional(fs::remove_file(&path)).map_err(|error| disk::naming(&path, &error))?;
    Ok(removed.is_some())
}

/// A repository's worktrees share one.
fn file(dir: &Path) -> io::Result<PathBuf> {
    Ok(subfolder("trusted")?.join(digest::of_path(&worktree::shared_path(dir))))
}
