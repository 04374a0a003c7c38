//! Recordings, format 1: all that is needed to judge a call again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Journal;
use crate::agents::wire::{self, Hints};
use crate::agents::{AgentRef, Event};

use crate::services::{Backend, Lookup};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    v: u32,
    pub call: String,
    /// Milliseconds since the Unix epoch.
    pub time: u64,
    pub dir: String,
    agent: AgentRef,
    /// The agent's own name for it.
    event: String,
    pub payload: String,
    fault: Option<String>,
    /// The rewriting policy's name and the input that the others judged.
    pub rewrite: Option<(String, String)>,
    pub policies: BTreeMap<String, RecordedRun>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedRun {
    /// The verdict, or the cause of the failure.
    pub outcome: String,
    pub fuel: u64,
    pub answers: Vec<Lookup>,
}

impl Recorded {
    pub fn new(call: &str, dir: &std::path::Path, event: &Event) -> Self {
        Self {
            v: VERSION,
            call: call.into(),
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

    /// `None` for a torn line, or one in a later format.
    pub fn parse(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line)
            .ok()
            .filter(|recorded: &Self| recorded.v == VERSION)
    }

    pub fn line(&self) -> Vec<u8> {
        [serde_json::to_vec(self).unwrap_or_default(), vec![b'\n']].concat()
    }

    pub fn event(&self) -> Event {
        let hints = Hints {
            agent: Some(self.agent),
            event: Some(self.event.clone()),
        };
        wire::read_with_fault(self.payload.as_bytes(), self.fault.clone(), &hints, self.time)
    }

    /// Services that give the recorded answers, which they take from `self`.
    pub fn take_backend(&mut self) -> Backend {
        Backend::Replay(
            self.policies
                .iter_mut()
                .map(|(name, run)| (name.clone(), std::mem::take(&mut run.answers)))
                .collect(),
        )
    }

    pub fn find(journal: &Journal, call: &str) -> std::io::Result<Option<Self>> {
        let mut lines = journal.lines(None);
        while let Some(line) = lines.next(false)? {
            if let Some(recorded) = Self::parse(line).filter(|recorded| recorded.call == call) {
                return Ok(Some(recorded));
            }
        }
        Ok(None)
    }

    /// The event as this policy saw it.
    pub fn event_for(&self, policy: &str) -> Event {
        match self.rewrite.as_ref().filter(|(rewriter, _)| rewriter != policy) {
            Some((_, input)) => wire::with_input(&self.event(), input),
            None => self.event(),
        }
    }
}
