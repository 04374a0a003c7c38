//! What a policy may do beyond refusing, asking and talking.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::Description;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub approve: bool,
    pub rewrite: bool,
    pub git: bool,
    pub state: bool,
    pub files: Option<FilesGrant>,
    pub db: BTreeMap<String, DbGrant>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DbGrant {
    pub read: Vec<String>,
    pub execute: Vec<String>,
}

impl DbGrant {
    pub fn reads(&self, table: &str) -> bool {
        self.read.iter().any(|granted| granted == "*" || granted == table)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FilesGrant {
    pub read: Vec<Root>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Folder {
    Home,
    Temp,
    Project,
    Policy,
    Cache,
    State,
}

/// A readable root, written as a folder's word with an optional path below it: `project/docs`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Root {
    pub folder: Folder,
    pub below: PathBuf,
    written: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a root is home, temp, project, policy, cache or state, with an optional path below it and no `..`")]
pub struct BadRoot;

impl TryFrom<String> for Root {
    type Error = BadRoot;

    fn try_from(written: String) -> Result<Self, BadRoot> {
        let (word, below) = written.split_once('/').unwrap_or((&written, ""));
        let folder = serde_json::from_value(word.into()).or(Err(BadRoot))?;
        let downward = Path::new(below)
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if downward {
            Ok(Self {
                folder,
                below: below.into(),
                written,
            })
        } else {
            Err(BadRoot)
        }
    }
}

impl From<Root> for String {
    fn from(root: Root) -> Self {
        root.written
    }
}

impl Grants {
    /// The database that a request means, with its grant.
    pub fn database(&self, named: Option<&str>) -> Option<(&String, &DbGrant)> {
        named.map_or_else(
            || self.db.first_key_value().filter(|_| self.db.len() == 1),
            |name| self.db.get_key_value(name),
        )
    }

    fn switches(&self) -> [(&'static str, bool); 5] {
        let files = self.files.is_some();
        [
            ("approve", self.approve),
            ("rewrite", self.rewrite),
            ("git", self.git),
            ("state", self.state),
            ("files", files),
        ]
    }

    /// What both give.
    pub fn within(&self, other: &Self) -> Self {
        let db = self.db.iter().filter_map(|(name, ours)| {
            let theirs = other.db.get(name)?;
            let tables = ours
                .read
                .iter()
                .chain(&theirs.read)
                .filter(|table| ours.reads(table) && theirs.reads(table));
            let execute = ours
                .execute
                .iter()
                .filter(|statement| theirs.execute.contains(statement))
                .cloned()
                .collect();
            Some((
                name.clone(),
                DbGrant {
                    read: tables.cloned().collect(),
                    execute,
                },
            ))
        });
        let files = self
            .files
            .as_ref()
            .zip(other.files.as_ref())
            .map(|(ours, theirs)| FilesGrant {
                read: ours
                    .read
                    .iter()
                    .filter(|root| theirs.read.contains(root))
                    .cloned()
                    .collect(),
            });
        Self {
            approve: self.approve && other.approve,
            rewrite: self.rewrite && other.rewrite,
            git: self.git && other.git,
            state: self.state && other.state,
            files,
            db: db.collect(),
        }
    }

    /// The TOML that would give what a policy declares and lacks. `database` stands in where the policy names none.
    pub(super) fn lacking(&self, needs: &Description, database: &str) -> Option<String> {
        let lacks = |grant: &&String| !self.switches().contains(&(grant.as_str(), true));
        let switch = |grant: &String| {
            if grant == "files" {
                "files = { read = [] }".into()
            } else {
                format!("{grant} = true")
            }
        };
        let mut lines: Vec<String> = needs.grants.iter().filter(lacks).map(switch).collect();
        if !lines.is_empty() {
            lines.insert(0, "[grants]".into());
        }
        let mut tables: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (named, table) in &needs.tables {
            let granted = self.database(named.as_deref());
            if !granted.is_some_and(|(_, grant)| grant.reads(table)) {
                let name = named
                    .as_ref()
                    .or(granted.map(|granted| granted.0))
                    .map_or(database, String::as_str);
                tables.entry(name).or_default().push(table);
            }
        }
        lines.extend(
            tables
                .iter()
                .map(|(name, tables)| format!("[grants.db.{name}]\nread = {tables:?}")),
        );
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// A short form for people.
    pub fn summary(&self) -> Vec<String> {
        let switches = self
            .switches()
            .into_iter()
            .filter(|switch| switch.1)
            .map(|switch| switch.0.to_string());
        let roots = self
            .files
            .iter()
            .flat_map(|files| &files.read)
            .map(|root| format!("read {}", root.written));
        let tables = self.db.iter().flat_map(|(name, grant)| {
            let writes = (!grant.execute.is_empty()).then(|| format!("{name}: {} to execute", grant.execute.len()));
            grant
                .read
                .iter()
                .map(move |table| format!("{name}.{table}"))
                .chain(writes)
        });
        switches.chain(roots).chain(tables).collect()
    }
}
