//! `grants.db`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::db::validate::EVERY_TABLE;
use crate::services::{Grant, GrantName};

/// A policy's grant on each database, by the database's name in `wasmhook.toml`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DbGrants {
    pub by_database: BTreeMap<String, DbGrant>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DbGrant {
    /// Tables that a SELECT may read.
    pub read: Vec<String>,
    /// Statements that may be run, word for word.
    pub execute: Vec<String>,
}

/// A table that a policy declares that it reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableNeed {
    pub database: Option<String>,
    pub table: String,
}

impl DbGrants {
    /// The database that a request means, with its grant. With no name, that is the only granted one.
    pub fn find(&self, named: Option<&str>) -> Option<(&str, &DbGrant)> {
        let (name, grant) = match named {
            Some(name) => self.by_database.get_key_value(name)?,
            None if self.by_database.len() == 1 => self.by_database.first_key_value()?,
            None => return None,
        };
        Some((name, grant))
    }

    /// The needed tables that cannot be read, by database. `default_database` stands in where none is known.
    pub fn missing_tables<'a>(
        &'a self,
        needs: &'a [TableNeed],
        default_database: &'a str,
    ) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut missing: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for need in needs {
            let database = match self.find(need.database.as_deref()) {
                Some((_, grant)) if grant.reads(&need.table) => continue,
                Some((name, _)) => name,
                None => need.database.as_deref().unwrap_or(default_database),
            };
            missing.entry(database).or_default().push(&need.table);
        }
        missing
    }
}

impl Grant for DbGrants {
    fn is_given(&self) -> bool {
        !self.by_database.is_empty()
    }

    fn within(&self, other: &Self) -> Self {
        let mut common = Self::default();
        for (name, ours) in &self.by_database {
            if let Some(theirs) = other.by_database.get(name) {
                common.by_database.insert(name.clone(), ours.within(theirs));
            }
        }
        common
    }

    fn summary(&self, _name: &GrantName) -> Vec<String> {
        let mut summary = Vec::new();
        for (database, grant) in &self.by_database {
            summary.extend(grant.read.iter().map(|table| format!("{database}.{table}")));
            if !grant.execute.is_empty() {
                summary.push(format!("{database}: {} to execute", grant.execute.len()));
            }
        }
        summary
    }
}

impl DbGrant {
    pub fn reads(&self, table: &str) -> bool {
        self.read
            .iter()
            .any(|granted| granted == EVERY_TABLE || granted == table)
    }

    fn within(&self, other: &Self) -> Self {
        // From both lists, since either may be `*`.
        let mut read = [self.read.as_slice(), &other.read].concat();
        read.retain(|table| self.reads(table) && other.reads(table));
        let mut execute = self.execute.clone();
        execute.retain(|statement| other.execute.contains(statement));
        Self { read, execute }
    }
}

impl fmt::Display for TableNeed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.table),
            None => f.write_str(&self.table),
        }
    }
}
