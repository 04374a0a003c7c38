//! `grants.files`.

use std::path::{Component, PathBuf};

use serde::{Deserialize, Serialize};

use crate::services::{Folder, Grant, GrantName};

/// With no roots, a policy can still ask where folders and symlinks lead.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilesGrant {
    pub read: Vec<Root>,
}

impl Grant for Option<FilesGrant> {
    fn is_given(&self) -> bool {
        self.is_some()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = self.clone()?;
        let other = other.as_ref()?;
        common.read.retain(|root| other.read.contains(root));
        Some(common)
    }

    fn summary(&self, name: &GrantName) -> Vec<String> {
        let Some(grant) = self else { return Vec::new() };
        let mut summary = vec![name.to_string()];
        summary.extend(grant.read.iter().map(|root| format!("read {}", root.as_written)));
        summary
    }

    fn least_value(&self) -> &'static str {
        "{ read = [] }"
    }
}

/// A readable root, written as a folder's name with an optional path below it: `project/docs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Root {
    pub folder: Folder,
    pub below: PathBuf,
    as_written: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a root is home, temp, project, policy, cache or state, with an optional path below it and no `..`")]
pub struct BadRoot;

impl TryFrom<String> for Root {
    type Error = BadRoot;

    fn try_from(as_written: String) -> Result<Self, BadRoot> {
        let (folder, below) = as_written.split_once('/').unwrap_or((&as_written, ""));
        let folder = folder.parse().or(Err(BadRoot))?;
        let below = PathBuf::from(below);
        if !below.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(BadRoot);
        }
        Ok(Self {
            folder,
            below,
            as_written,
        })
    }
}

impl From<Root> for String {
    fn from(root: Root) -> Self {
        root.as_written
    }
}
