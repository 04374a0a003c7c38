//! The records that are not about a tool call: sessions, what people did, and how policies changed.

use serde::{Deserialize, Serialize};

use super::newest::{Listed, size_of};
use super::{shown, shown_if_some};
use crate::audit::{Caller, Change, Entry, Kind, Session};
use crate::config::{HOST, short_commit};
use crate::util::clock;

pub enum Happening {
    Session(Session),
    Change { policy: String, change: Box<Change> },
    Action(Box<Action>),
}

#[derive(Deserialize)]
pub struct Action {
    pub name: String,
    /// `None` if it is about the whole directory.
    #[serde(skip)]
    pub policy: Option<String>,
    #[serde(default)]
    pub data: ActionData,
}

/// The fields of every kind of action.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ActionData {
    pub call: Option<String>,
    pub rule: Option<String>,
    pub reason: Option<String>,
    pub until: Option<String>,
    pub agents: Vec<String>,
    pub all: bool,
    snapshot: Option<String>,
    grants: Vec<String>,
    source: Option<String>,
    from: Option<String>,
    to: Option<String>,
    error: Option<String>,
}

impl Happening {
    pub fn read(entry: &Entry<'_>, line: &[u8]) -> Option<Self> {
        match entry.kind {
            Kind::Session => Some(Self::Session(serde_json::from_slice(line).ok()?)),
            Kind::Change => Some(Self::Change {
                policy: entry.hook_name.clone()?,
                change: serde_json::from_slice(line).ok()?,
            }),
            Kind::Action => Some(Self::Action(Box::new(Action {
                policy: entry.hook_name.clone().filter(|name| name != HOST),
                ..serde_json::from_slice(line).ok()?
            }))),
            _ => None,
        }
    }
}

#[derive(Serialize)]
pub struct ListedChange {
    time: String,
    user: Option<String>,
    host: Option<String>,
    dir: Option<String>,
    what: String,
    policy: Option<String>,
    detail: Option<String>,
}

impl ListedChange {
    pub fn of(time: u64, caller: &Caller, happening: &Happening) -> Option<Self> {
        let (what, policy, details) = match happening {
            Happening::Session(_) => return None,
            Happening::Change { policy, change } => (change.change.to_string(), Some(policy), change.details()),
            Happening::Action(action) => (shown(&action.name), action.policy.as_ref(), action.data.details()),
        };
        Some(Self {
            time: clock::rfc3339(time),
            user: shown_if_some(&caller.user),
            host: shown_if_some(&caller.host),
            dir: shown_if_some(&caller.dir),
            what,
            policy: policy.map(|name| shown(name)),
            detail: (!details.is_empty()).then(|| shown(&details.join("; "))),
        })
    }
}

impl ActionData {
    /// A few words for each field that it has.
    fn details(&self) -> Vec<String> {
        let mut details = Vec::new();
        for (label, value) in [
            ("rule", self.rule.as_deref()),
            ("call", self.call.as_deref()),
            ("reason:", self.reason.as_deref()),
            ("until", self.until.as_deref()),
            ("snapshot", self.snapshot.as_deref()),
            ("source", self.source.as_deref()),
            ("from", self.from.as_deref().map(short_commit)),
            ("to", self.to.as_deref().map(short_commit)),
            ("failed:", self.error.as_deref()),
        ] {
            details.extend(value.map(|value| format!("{label} {value}")));
        }
        details.extend(self.grants.iter().cloned());
        if !self.agents.is_empty() {
            details.push(format!("the entries of {}", self.agents.join(", ")));
        }
        details
    }
}

impl Listed for ListedChange {
    fn time(&self) -> &str {
        &self.time
    }

    fn size(&self) -> usize {
        size_of(&[&self.dir, &self.policy, &self.detail])
    }
}
