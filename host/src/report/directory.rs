//! One policy directory on one machine: its last session, and what has happened to it since.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::changes::Action;
use super::{shown, shown_if_some};
use crate::audit::{Caller, Change, Session, SessionPolicy, SessionSource};
use crate::model::Mode;
use crate::model::source_names::source_of;
use crate::util::clock;

#[derive(Default)]
pub struct Directory {
    pub last_session: Option<u64>,
    /// The time of its last session, change or action.
    pub last_seen: u64,
    agent: Option<String>,
    version: Option<String>,
    session: Session,
    /// When each policy that was enforced stopped being so.
    weakened: BTreeMap<String, u64>,
    /// When `uninstall` took out every entry.
    uninstalled: Option<u64>,
    /// The agents whose entries it took out by name.
    unguarded_agents: BTreeSet<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedDirectory {
    dir: String,
    last_session: Option<String>,
    agent: Option<String>,
    version: Option<String>,
    uninstalled: Option<String>,
    policies: Vec<SessionPolicy>,
    sources: Vec<SessionSource>,
}

impl Directory {
    pub fn start_session(&mut self, time: u64, caller: &Caller, session: Session) {
        self.last_session = Some(time);
        self.agent = shown_if_some(&caller.agent);
        self.version = shown_if_some(&caller.version);
        self.uninstalled = None;
        self.unguarded_agents
            .retain(|agent| Some(agent) != caller.agent.as_ref());
        for policy in session.policies.iter().filter(|policy| policy.mode == Mode::Enforce) {
            self.weakened.remove(&policy.name);
        }
        self.session = session;
    }

    pub fn apply_change(&mut self, time: u64, name: String, change: Change) {
        let was_enforced = change.before.is_some_and(|before| before.mode == Mode::Enforce);
        if change.after.as_ref().is_some_and(|after| after.mode == Mode::Enforce) {
            self.weakened.remove(&name);
        } else if was_enforced {
            self.weakened.insert(name.clone(), time);
        }
        let policies = &mut self.session.policies;
        let position = policies.iter().position(|policy| policy.name == name);
        let known = position.map(|position| policies.remove(position)).unwrap_or_default();
        if let Some(after) = change.after {
            policies.push(SessionPolicy {
                name,
                mode: after.mode,
                sha256: after.sha256,
                config_sha256: after.config_sha256,
                locked: after.locked,
                skipped: known.skipped && after.mode == Mode::Off,
                paused_until: known.paused_until,
                problem: None,
            });
        }
    }

    pub fn apply_action(&mut self, time: u64, action: &Action) {
        match action.name.as_str() {
            "uninstall" if action.data.all => self.uninstalled = Some(time),
            "uninstall" => self.unguarded_agents.extend(action.data.agents.clone()),
            "pause" | "pause_end" if action.data.rule.is_none() => {
                for policy in self.session.policies.iter_mut().filter(|policy| !policy.locked) {
                    if action.policy.as_ref().is_none_or(|name| *name == policy.name) {
                        policy.paused_until = action.data.until.clone();
                    }
                }
            }
            _ => {}
        }
    }

    /// Forgets the pauses that are over by `end`, and the changes from before `recent`.
    pub fn settle(&mut self, recent: u64, end: u64) {
        let end = clock::rfc3339(end);
        for policy in &mut self.session.policies {
            policy.paused_until.take_if(|until| *until <= end);
        }
        self.weakened.retain(|_, time| *time >= recent);
    }

    /// Whether it is known to stop anything.
    pub fn guards(&self) -> bool {
        let is_enforced = |policy: &SessionPolicy| policy.mode == Mode::Enforce && policy.paused_until.is_none();
        self.uninstalled.is_none() && self.session.policies.iter().any(is_enforced)
    }

    /// Whether it enforces a locked policy of this name, as the managed directory does.
    pub fn has_locked(&self, name: &str) -> bool {
        let holds = |policy: &SessionPolicy| policy.name == name && policy.locked && policy.mode == Mode::Enforce;
        self.uninstalled.is_none() && self.session.policies.iter().any(holds)
    }

    /// Whether it is known how it stands.
    pub fn is_known(&self) -> bool {
        self.last_session.is_some() || self.uninstalled.is_some()
    }

    /// A sentence for each way in which it guards less than it should. A policy that has moved has not been removed.
    pub fn concerns(&self, is_enforced_elsewhere: impl Fn(&str) -> bool) -> Vec<String> {
        if self.uninstalled.is_some() {
            return vec!["wasmhook was uninstalled".into()];
        }
        let mut concerns = Vec::new();
        for agent in &self.unguarded_agents {
            concerns.push(format!("wasmhook was uninstalled from {agent}"));
        }
        if self.session.problem.is_some() {
            concerns.push("the directory or its wasmhook.toml is broken".into());
        }
        for source in self.session.sources.iter().filter(|source| source.problem.is_some()) {
            let state = if source.commit.is_some() {
                "could not be updated"
            } else {
                "has not been fetched"
            };
            concerns.push(format!("the source {} {state}", source.name));
        }
        concerns.extend(
            self.session
                .policies
                .iter()
                .filter_map(|policy| self.concern_about(policy)),
        );
        for name in self.weakened.keys().filter(|name| !self.is_decided_by_source(name)) {
            if self.session.policies.iter().all(|policy| policy.name != *name) && !is_enforced_elsewhere(name) {
                concerns.push(format!("{name} was removed"));
            }
        }
        concerns
    }

    fn concern_about(&self, policy: &SessionPolicy) -> Option<String> {
        let is_local = !self.is_decided_by_source(&policy.name);
        let state = match policy.mode {
            Mode::Off if is_local => "is off",
            Mode::Observe if is_local && self.weakened.contains_key(&policy.name) => "now only observes",
            Mode::Enforce if policy.paused_until.is_some() => "is paused",
            Mode::Enforce if policy.problem.is_some() => "has a problem",
            _ => return None,
        };
        Some(format!("{} {state}", policy.name))
    }

    /// What a source does with its own policies is the company's choice, and says nothing about this machine.
    fn is_decided_by_source(&self, policy: &str) -> bool {
        let mut sources = self.session.sources.iter();
        source_of(policy).is_some_and(|name| sources.any(|source| source.name == name))
    }

    /// Roughly the memory that it takes, in policies.
    pub fn weight(&self) -> usize {
        2 + self.session.policies.len() + self.weakened.len()
    }

    pub fn into_listed(self, dir: &str) -> ListedDirectory {
        let Session {
            mut policies,
            mut sources,
            ..
        } = self.session;
        policies.sort_by(|one, other| one.name.cmp(&other.name));
        for policy in &mut policies {
            policy.name = shown(&policy.name);
            policy.problem = shown_if_some(&policy.problem);
        }
        for source in &mut sources {
            source.problem = shown_if_some(&source.problem);
        }
        ListedDirectory {
            dir: shown(dir),
            last_session: self.last_session.map(clock::rfc3339),
            agent: self.agent,
            version: self.version,
            uninstalled: self.uninstalled.map(clock::rfc3339),
            policies,
            sources,
        }
    }
}
