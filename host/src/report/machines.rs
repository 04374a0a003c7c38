//! The fleet: which machines there are, and which of the expected ones are missing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::changes::{Action, Happening};
use super::machine::{ListedMachine, Machine, MachineName};
use super::{Omitted, shown, shown_if_some};
use crate::audit::{Caller, is_same_host, short_host_name};

/// Of all machines together, as [`Machine::weight`] counts. Each container of a build farm is a new machine.
const MAX_WEIGHT: usize = 50_000;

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
            Machine::new(alike.any(|expected| is_same_host(expected, host)))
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
            listed.push(ListedMachine::missing(shown(&host)));
        }
        listed.sort_by_key(|machine| machine.status);
        listed
    }
}

fn index_name(host: &str) -> String {
    short_host_name(host).to_lowercase()
}
