//! How one machine stands: a user on a host, with the policy directories that it has used.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::directory::{Directory, ListedDirectory};
use super::{shown, shown_if_some};
use crate::audit::Caller;
use crate::util::clock;

pub const STALE_AFTER_DAYS: u64 = 7;
pub const STALE_AFTER: u64 = STALE_AFTER_DAYS * clock::DAY;
/// Each worktree has one.
const MAX_DIRECTORIES: usize = 50;
const MAX_CONCERNS: usize = 6;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Missing,
    Off,
    Stale,
    Partial,
    Unknown,
    Guarded,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedMachine {
    host: String,
    user: Option<String>,
    is_expected: bool,
    pub status: Status,
    last_session: Option<String>,
    version: Option<String>,
    agent: Option<String>,
    concerns: Vec<String>,
    directories: Vec<ListedDirectory>,
    omitted_directories: usize,
}

#[derive(Default)]
pub struct Machine {
    pub is_expected: bool,
    /// When an agent last called wasmhook.
    pub last_used: u64,
    /// The time of any record.
    pub last_seen: u64,
    version: Option<String>,
    agent: Option<String>,
    pub directories: BTreeMap<String, Directory>,
    omitted_directories: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct MachineName {
    pub host: String,
    pub user: Option<String>,
}

impl Machine {
    pub fn new(is_expected: bool) -> Self {
        Self {
            is_expected,
            ..Self::default()
        }
    }

    pub fn note_use(&mut self, time: u64, caller: &Caller) {
        if time >= self.last_used {
            self.last_used = time;
            self.version = shown_if_some(&caller.version);
            self.agent = shown_if_some(&caller.agent);
        }
    }

    pub fn directory(&mut self, dir: &str) -> &mut Directory {
        if self.directories.len() >= MAX_DIRECTORIES && !self.directories.contains_key(dir) {
            let oldest = self.directories.iter().min_by_key(|(_, directory)| directory.last_seen);
            let oldest = oldest.map(|(dir, _)| dir.clone()).unwrap_or_default();
            self.directories.remove(&oldest);
            self.omitted_directories += 1;
        }
        self.directories.entry(dir.into()).or_default()
    }

    pub fn weight(&self) -> usize {
        4 + self.directories.values().map(Directory::weight).sum::<usize>()
    }

    pub fn into_listed(self, name: MachineName, end: u64) -> ListedMachine {
        let mut directories: Vec<(String, Directory)> = self.directories.into_iter().collect();
        directories.sort_by_key(|(_, directory)| Reverse(directory.last_seen));
        let recent = end.saturating_sub(STALE_AFTER);
        for (_, directory) in &mut directories {
            directory.settle(recent, end);
        }
        let in_use = lately_in_use(&directories);
        let mut concerns = BTreeSet::new();
        for directory in &in_use {
            concerns.extend(directory.concerns(|policy| in_use.iter().any(|one| one.has_locked(policy))));
        }
        let status = Status::of(
            &in_use,
            !concerns.is_empty(),
            self.last_used > 0 && self.last_used < recent,
        );
        let last_session = directories.iter().filter_map(|(_, one)| one.last_session).max();
        ListedMachine {
            host: name.host,
            user: name.user,
            is_expected: self.is_expected,
            status,
            last_session: last_session.map(clock::rfc3339),
            version: self.version,
            agent: self.agent,
            concerns: first_concerns(&concerns),
            directories: directories
                .into_iter()
                .map(|(dir, one)| one.into_listed(&dir))
                .collect(),
            omitted_directories: self.omitted_directories,
        }
    }
}

/// Those used within a week of the latest, which comes first. An abandoned project says nothing about the machine.
fn lately_in_use(directories: &[(String, Directory)]) -> Vec<&Directory> {
    let mut known: Vec<&Directory> = directories.iter().map(|(_, directory)| directory).collect();
    known.retain(|directory| directory.is_known());
    let latest = known.first().map_or(0, |directory| directory.last_seen);
    known.retain(|directory| directory.last_seen + STALE_AFTER >= latest);
    known
}

impl Status {
    fn of(in_use: &[&Directory], has_concerns: bool, has_gone_quiet: bool) -> Self {
        if !in_use.is_empty() && !in_use.iter().any(|directory| directory.guards()) {
            Self::Off
        } else if has_gone_quiet {
            Self::Stale
        } else if in_use.is_empty() {
            Self::Unknown
        } else if has_concerns {
            Self::Partial
        } else {
            Self::Guarded
        }
    }
}

fn first_concerns(concerns: &BTreeSet<String>) -> Vec<String> {
    let mut first: Vec<String> = concerns.iter().take(MAX_CONCERNS).map(|text| shown(text)).collect();
    if concerns.len() > MAX_CONCERNS {
        first.push(format!("and {} more", concerns.len() - MAX_CONCERNS));
    }
    first
}

impl ListedMachine {
    pub fn missing(host: String) -> Self {
        Self {
            status: Status::Missing,
            ..Machine::new(true).into_listed(MachineName { host, user: None }, 0)
        }
    }

    pub fn needs_attention(&self) -> bool {
        self.status <= Status::Partial
    }
}
