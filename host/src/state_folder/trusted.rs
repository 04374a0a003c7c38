//! `wasmhook trust`: the projects that the person has consented to, each with the outward grants that it had then.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::db::validate::EVERY_TABLE;
use crate::services::GrantName;
use crate::services::files::Root;
use crate::services::http::{Method, PathPattern};
use crate::util::{digest, disk, stored, worktree};

/// One thing that a grant lets a policy do beyond the hook call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "grant", rename_all = "lowercase")]
pub enum Permit {
    Approve,
    Rewrite,
    Read {
        database: String,
        table: String,
    },
    Execute {
        database: String,
        statement: String,
    },
    Run {
        name: String,
        command: String,
    },
    Http {
        endpoint: String,
        method: Method,
        path: PathPattern,
    },
    Env {
        variable: String,
    },
    Write {
        root: Root,
    },
}

impl Permit {
    /// Release 0.1 had the others, and a project's own entry gave them with no `trust`. It still does.
    pub fn always_needs_trust(&self) -> bool {
        match self {
            Self::Approve | Self::Rewrite | Self::Read { .. } | Self::Execute { .. } => false,
            Self::Run { .. } | Self::Http { .. } | Self::Env { .. } | Self::Write { .. } => true,
        }
    }

    pub fn grant_name(&self) -> GrantName {
        match self {
            Self::Approve => GrantName::Approve,
            Self::Rewrite => GrantName::Rewrite,
            Self::Read { .. } | Self::Execute { .. } => GrantName::Db,
            Self::Run { .. } => GrantName::Run,
            Self::Http { .. } => GrantName::Http,
            Self::Env { .. } => GrantName::Env,
            Self::Write { .. } => GrantName::Files,
        }
    }

    /// Whether consent to this is consent to `other`, which is the same or narrower.
    pub fn includes(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read { database, table }, Self::Read { database: same, .. }) if table == EVERY_TABLE => {
                database == same
            }
            (Self::Write { root }, Self::Write { root: narrower }) => root.covers(narrower),
            (
                Self::Http { endpoint, method, path },
                Self::Http {
                    endpoint: same_endpoint,
                    method: same_method,
                    path: narrower,
                },
            ) => endpoint == same_endpoint && method == same_method && path.covers(narrower),
            _ => self == other,
        }
    }
}

impl fmt::Display for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approve => f.write_str("approve a call, which skips the agent's permission prompt"),
            Self::Rewrite => f.write_str("rewrite a tool's input"),
            Self::Read { database, table } => write!(f, "read {database}.{table}"),
            Self::Execute { database, statement } => write!(f, "execute on {database}: {statement}"),
            Self::Run { name, command } => write!(f, "run {name}: {command}"),
            Self::Http { endpoint, method, path } => write!(f, "send {method} {endpoint}/{}", path.as_written),
            Self::Env { variable } => write!(f, "read the variable {variable}"),
            Self::Write { root } => write!(f, "write below {}", root.as_written),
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
    /// The same for each endpoint.
    #[serde(default)]
    pub endpoints: BTreeMap<String, BTreeMap<String, String>>,
    /// By the source's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, Origin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forward: Option<Forwarding>,
    /// Only `add` has recorded anything. That is no consent to the rest of the directory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recipes_only: bool,
}

impl Outward {
    pub fn is_empty(&self) -> bool {
        self.policies.is_empty() && self.sources.is_empty() && self.forward.is_none()
    }

    /// A sentence for each thing that it holds.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, Origin { git, signers }) in &self.sources {
            lines.push(format!("the source {name} is fetched from {git}"));
            for key in signers {
                lines.push(format!(
                    "the source {name} has every grant in a revision signed by {key}"
                ));
            }
        }
        for (policy, permits) in &self.policies {
            lines.extend(permits.iter().map(|permit| format!("[{policy}] may {permit}")));
        }
        for (kind, destinations) in [("database", &self.databases), ("endpoint", &self.endpoints)] {
            for (name, keys) in destinations {
                lines.push(format!("the {kind} {name} has {}", list_keys(keys)));
            }
        }
        if let Some(Forwarding { database, all_calls }) = &self.forward {
            let which = if *all_calls {
                "all audit records"
            } else {
                "audit records"
            };
            lines.push(format!("{which} are sent to the database with {}", list_keys(database)));
        }
        lines
    }
}

fn list_keys(keys: &BTreeMap<String, String>) -> String {
    let pairs: Vec<String> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    pairs.join(", ")
}

/// Where a source is fetched from, and who may sign for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub git: String,
    pub signers: BTreeSet<String>,
}

impl Origin {
    /// Fewer signers are narrower, but none at all is no check.
    pub fn includes(&self, other: &Self) -> bool {
        let checks_as_much = self.signers.is_empty() || !other.signers.is_empty();
        self.git == other.git && other.signers.is_subset(&self.signers) && checks_as_much
    }
}

/// Where `[audit] forward` leads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Forwarding {
    pub database: BTreeMap<String, String>,
    pub all_calls: bool,
}

impl Forwarding {
    pub fn includes(&self, other: &Self) -> bool {
        self.database == other.database && (self.all_calls || !other.all_calls)
    }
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
    stored::refuse_later(&path, FORMAT_VERSION.into())?;
    disk::publish_private(&path, &stored::seal(&record)?).map_err(|error| disk::naming(&path, &error))
}

/// `None` if the directory is not trusted. A record that is damaged, or from a later release, trusts nothing.
pub fn read(dir: &Path) -> Option<Outward> {
    let record: Record = stored::unseal(&disk::read_text(&file(dir).ok()?).ok()?)?;
    (record.v == FORMAT_VERSION).then_some(record.grants)
}

/// Gives whether the directory had a record.
pub fn revoke(dir: &Path) -> io::Result<bool> {
    let Some(path) = file(dir).ok().filter(|path| path.exists()) else {
        return Ok(false);
    };
    let removed = disk::optional(fs::remove_file(&path)).map_err(|error| disk::naming(&path, &error))?;
    Ok(removed.is_some())
}

/// A repository's worktrees share one.
fn file(dir: &Path) -> io::Result<PathBuf> {
    Ok(subfolder("trusted")?.join(digest::of_path(&worktree::shared_path(dir))))
}
