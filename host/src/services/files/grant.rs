//! `grants.files`.

use std::path::{Component, PathBuf};

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::services::{Folder, Grant, GrantName};

const TRANSCRIPT: &str = "transcript";

/// With no roots, a policy can still ask where folders and symlinks lead.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilesGrant {
    pub read: Vec<Root>,
    #[serde(deserialize_with = "read_writable_roots")]
    pub write: Vec<Root>,
}

impl Grant for Option<FilesGrant> {
    fn is_given(&self) -> bool {
        self.is_some()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = self.clone()?;
        let other = other.as_ref()?;
        common.read.retain(|root| other.read.contains(root));
        common.write.retain(|root| other.write.contains(root));
        Some(common)
    }

    fn summary(&self, name: &GrantName) -> Vec<String> {
        let Some(grant) = self else { return Vec::new() };
        let mut summary = vec![name.to_string()];
        summary.extend(grant.read.iter().map(|root| format!("read {}", root.as_written)));
        summary.extend(grant.write.iter().map(|root| format!("write {}", root.as_written)));
        summary
    }

    /// A part is `read.ROOT` or `write.ROOT`.
    fn lines_to_give(&self, name: &GrantName, parts: &[&str]) -> Vec<String> {
        let grant = self.clone().unwrap_or_default();
        let mut lines = Vec::new();
        for (key, roots) in [("read", &grant.read), ("write", &grant.write)] {
            let mut all: Vec<&str> = roots.iter().map(|root| root.as_written.as_str()).collect();
            let needed = parts
                .iter()
                .filter_map(|part| part.strip_prefix(key)?.strip_prefix('.'));
            all.extend(needed.filter(|needed| !roots.iter().any(|root| root.may_cover(needed))));
            if all.len() > roots.len() {
                lines.push(format!("{name}.{key} = {all:?}"));
            }
        }
        if lines.is_empty() && self.is_none() {
            lines.push(format!("{name} = {{ read = [] }}"));
        }
        lines
    }
}

/// A folder's name with an optional path below it, such as `project/docs`. Or `transcript`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Root {
    pub base: Base,
    pub below: PathBuf,
    pub as_written: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Folder(Folder),
    /// The files in which the agent keeps this conversation.
    Transcript,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a root is home, temp, project, policy, cache or state, with an optional path below it and no `..`; or transcript"
)]
pub struct BadRoot;

impl Root {
    /// Whether it is the same as another, or lies above it.
    pub fn covers(&self, other: &Self) -> bool {
        self.base == other.base && other.below.starts_with(&self.below)
    }

    /// Before a call, nobody knows where the project is, and it is often below the home folder.
    fn may_cover(&self, needed: &str) -> bool {
        let Ok(needed) = Self::try_from(needed.to_owned()) else {
            return false;
        };
        let holds_others = matches!(self.base, Base::Folder(Folder::Home | Folder::Temp));
        self.covers(&needed) || (holds_others && self.base != needed.base)
    }
}

impl TryFrom<String> for Root {
    type Error = BadRoot;

    fn try_from(as_written: String) -> Result<Self, BadRoot> {
        let (name, below) = as_written.split_once('/').unwrap_or((&as_written, ""));
        let base = if as_written == TRANSCRIPT {
            Base::Transcript
        } else {
            Base::Folder(name.parse().or(Err(BadRoot))?)
        };
        let below = PathBuf::from(below);
        if !below.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(BadRoot);
        }
        Ok(Self {
            base,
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

fn read_writable_roots<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Root>, D::Error> {
    let roots = Vec::<Root>::deserialize(from)?;
    let is_writable = |root: &Root| matches!(root.base, Base::Folder(Folder::Home | Folder::Temp | Folder::Project));
    if !roots.iter().all(is_writable) {
        return Err(D::Error::custom("a policy can write only below home, temp or project"));
    }
    Ok(roots)
}
