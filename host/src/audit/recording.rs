//! Recordings, format 1: all that is needed to judge a call again.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::format::VERSION;
use super::{Journal, Versioned};
use crate::agents::wire::{self, Hints};
use crate::agents::{AgentRef, Event};
use crate::services::{Backend, Lookup};

#[derive(Clone, Serialize, Deserialize)]
pub struct Recording {
    v: u64,
    pub call: String,
    /// Milliseconds since the Unix epoch.
    pub time: u64,
    pub dir: String,
    agent: AgentRef,
    /// The agent's own name for it.
    event: String,
    pub payload: String,
    fault: Option<String>,
    pub rewrite: Option<Rewrite>,
    pub policies: BTreeMap<String, RecordedRun>,
}

/// The input that one policy made and the others judged. It is stored as a pair.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(String, String)", into = "(String, String)")]
pub struct Rewrite {
    pub policy: String,
    pub input: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedRun {
    /// The name of the verdict, or of the failure's cause.
    pub outcome: String,
    pub fuel: u64,
    pub answers: Vec<Lookup>,
}

impl Recording {
    pub fn new(call_id: &str, dir: &Path, event: &Event) -> Self {
        Self {
            v: VERSION,
            call: call_id.into(),
            time: event.time,
            dir: dir.to_string_lossy().into(),
            agent: event.agent,
            event: event.native_name.clone(),
            payload: event.raw.clone(),
            fault: event.fault.clone(),
            rewrite: None,
            policies: BTreeMap::new(),
        }
    }

    pub fn append_to(&self, recordings: &Journal) -> io::Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        recordings.append(self.time, line.as_bytes())
    }

    /// The event as the agent sent it.
    pub fn event(&self) -> Event {
        let hints = Hints {
            agent: Some(self.agent),
            event: Some(self.event.clone()),
        };
        wire::read_with_fault(self.payload.as_bytes(), self.fault.clone(), &hints, self.time)
    }

    /// The rewritten input, if this policy judged that and not the agent's.
    pub fn input_for(&self, policy: &str) -> Option<&str> {
        let rewrite = self.rewrite.as_ref()?;
        (rewrite.policy != policy).then_some(&rewrite.input)
    }

    /// The event as this policy saw it.
    pub fn event_for(&self, policy: &str) -> Event {
        match self.input_for(policy) {
            Some(input) => wire::with_input(&self.event(), input),
            None => self.event(),
        }
    }

    /// Services that give the recorded answers, which they take from `self`.
    pub fn take_backend(&mut self) -> Backend {
        let mut answers = BTreeMap::new();
        for (name, run) in &mut self.policies {
            answers.insert(name.clone(), std::mem::take(&mut run.answers));
        }
        Backend::Replay(answers)
    }
}

impl Versioned for Recording {
    fn version(&self) -> u64 {
        self.v
    }
}

impl From<(String, String)> for Rewrite {
    fn from((policy, input): (String, String)) -> Self {
        Self { policy, input }
    }
}

impl From<Rewrite> for (String, String) {
    fn from(rewrite: Rewrite) -> Self {
        (rewrite.policy, rewrite.input)
    }
}
