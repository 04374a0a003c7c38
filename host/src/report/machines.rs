//! How each machine stands: a user on a host, with the policy directories that it has used.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::changes::{Action, Happening};
use super::directory::{Directory, ListedDirectory};
use super::{Omitted, shown, shown_if_some};
use crate::audit::{Caller, is_same_host, short_host_name};
use crate::util::clock;

pub const STALE_AFTER_DAYS: u64 = 7;
pub const STALE_AFTER: u64 = STALE_AFTER_DAYS * clock::DAY;
/// Each worktree has one.
const MAX_DIRECTORIES: usize = 50;
const MAX_CONCERNS: usize = 6;
/// Of all machines together, as [`Machine::weight`] counts. Each container of a build farm is a new machine.
const MAX_WEIGHT: usize = 50_000;

/// The worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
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
    status: Status,
    last_session: Option<String>,
    version: Option<String>,
    agent: Option<String>,
    concerns: Vec<String>,
    directories: Vec<ListedDirectory>,
    omitted_directories: usize,
}

#[derive(Default)]
struct Machine {
    is_expected: bool,
    /// When an agent last called wasmhook.
    last_used: u64,
    /// The time of any record.
    last_seen: u64,
    version: Option<String>,
    agent: Option<String>,
    directories: BTreeMap<String, Directory>,
    omitted_directories: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MachineName {
    host: String,
    user: Option<String>,
}

pub struct Machines {
    /// By their short names in lower case, since a fleet's list is searched for each new machine.
    expected: BTreeMap<String, BTreeSet<String>>,
    machines: BTreeMap<MachineName, Machine>,
    /// At most this much has been added since the weights were last summed up.
    added_weight: usize,
    has_dropped_some: bool,
}

impl Machines {
    pub fn expecting(hosts: &[String]) -> Self {
        let mut expected: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for host in hosts {
            expected
                .entry(index_name(host))
                .or_default()
                .insert(host.to_lowercase());
        }
        Self {
            expected,
            machines: BTreeMap::new(),
            added_weight: 0,
            has_dropped_some: false,
        }
    }

    pub fn note_call(&mut self, time: u64, caller: &Caller) {
        if let Some(machine) = self.machine_of(time, caller) {
            machine.note_use(time, caller);
        }
    }

    pub fn note(&mut self, time: u64, caller: &Caller, happening: Happening) {
        if let Happening::Action(action) = &happening
            && action.name == "uninstall"
        {
            self.note_for_every_user(time, caller, action);
        }
        let Some(machine) = self.machine_of(time, caller) else {
            return;
        };
        if matches!(happening, Happening::Session(_)) {
            machine.note_use(time, caller);
        }
        let directory = machine.directory(caller.dir.as_deref().unwrap_or_default());
        directory.last_seen = directory.last_seen.max(time);
        match happening {
            Happening::Session(session) => directory.start_session(time, caller, session),
            Happening::Change { policy, change } => directory.apply_change(time, policy, *change),
            Happening::Action(action) => directory.apply_action(time, &action),
        }
        let weight = directory.weight();
        self.added_weight += weight;
    }

    /// Root takes the managed entries out for all the users of a host.
    fn note_for_every_user(&mut self, time: u64, caller: &Caller, action: &Action) {
        let (Some(host), Some(dir)) = (shown_if_some(&caller.host), &caller.dir) else {
            return;
        };
        let first = MachineName {
            host: host.clone(),
            user: None,
        };
        for (_, machine) in self
            .machines
            .range_mut(first..)
            .take_while(|(name, _)| name.host == host)
        {
            if let Some(directory) = machine.directories.get_mut(dir) {
                directory.apply_action(time, action);
            }
        }
    }

    /// `None` for a record that names no host.
    fn machine_of(&mut self, time: u64, caller: &Caller) -> Option<&mut Machine> {
        if self.added_weight > MAX_WEIGHT {
            self.keep_within_weight();
        }
        let host = caller.host.as_ref()?;
        let name = MachineName {
            host: shown(host),
            user: shown_if_some(&caller.user),
        };
        let machine = self.machines.entry(name).or_insert_with(|| {
            self.added_weight += Machine::default().weight();
            let mut alike = self.expected.get(&index_name(host)).into_iter().flatten();
            Machine {
                is_expected: alike.any(|expected| is_same_host(expected, host)),
                ..Machine::default()
            }
        });
        machine.last_seen = machine.last_seen.max(time);
        Some(machine)
    }

    /// Keeps every expected machine, and then those that were seen last.
    fn keep_within_weight(&mut self) {
        self.added_weight = 0;
        let mut machines: Vec<_> = std::mem::take(&mut self.machines).into_iter().collect();
        machines.sort_by_key(|(_, machine)| Reverse(machine.last_seen));
        let mut weight = 0;
        for (name, machine) in machines {
            weight += machine.weight();
            if machine.is_expected || weight <= MAX_WEIGHT {
                self.machines.insert(name, machine);
            } else {
                self.has_dropped_some = true;
            }
        }
    }

    /// Root's commands are on record, but root is no machine of its own where somebody else runs the agents.
    fn drop_administrators(&mut self) {
        let in_use = self.machines.iter().filter(|(_, machine)| machine.last_used > 0);
        let hosts_in_use: BTreeSet<String> = in_use.map(|(name, _)| name.host.clone()).collect();
        self.machines
            .retain(|name, machine| machine.last_used > 0 || !hosts_in_use.contains(&name.host));
    }

    /// As they stand at `end`. With a list of expected hosts, another one shows only if it was seen in the period.
    pub(super) fn finish(mut self, since: u64, end: u64, omitted: &mut Omitted) -> Vec<ListedMachine> {
        self.keep_within_weight();
        omitted.machines = self.has_dropped_some;
        self.drop_administrators();
        let has_list = !self.expected.is_empty();
        let mut listed = Vec::new();
        for (name, machine) in self.machines {
            if let Some(alike) = self.expected.get_mut(&index_name(&name.host)) {
                alike.retain(|expected| !is_same_host(expected, &name.host));
            }
            if !has_list || machine.is_expected || machine.last_seen >= since {
                listed.push(machine.into_listed(name, end));
            }
        }
        for host in self.expected.into_values().flatten() {
            let (host, user) = (shown(&host), None);
            listed.push(ListedMachine {
                is_expected: true,
                status: Status::Missing,
                ..Machine::default().into_listed(MachineName { host, user }, end)
            });
        }
        listed.sort_by_key(|machine| machine.status);
        listed
    }
}

fn index_name(host: &str) -> String {
    short_host_name(host).to_lowercase()
}

impl Machine {
    fn note_use(&mut self, time: u64, caller: &Caller) {
        if time >= self.last_used {
            self.last_used = time;
            self.version = shown_if_some(&caller.version);
            self.agent = shown_if_some(&caller.agent);
        }
    }

    fn directory(&mut self, dir: &str) -> &mut Directory {
        if self.directories.len() >= MAX_DIRECTORIES && !self.directories.contains_key(dir) {
            let oldest = self.directories.iter().min_by_key(|(_, directory)| directory.last_seen);
            let oldest = oldest.map(|(dir, _)| dir.clone()).unwrap_or_default();
            self.directories.remove(&oldest);
            self.omitted_directories += 1;
        }
        self.directories.entry(dir.into()).or_default()
    }

    fn weight(&self) -> usize {
        4 + self.directories.values().map(Directory::weight).sum::<usize>()
    }

    fn into_listed(self, name: MachineName, end: u64) -> ListedMachine {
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
    pub fn needs_attention(&self) -> bool {
        self.status <= Status::Partial
    }
}
