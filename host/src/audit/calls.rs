//! From `decision` records back to the calls that they are about, and counting what came of those.

use std::collections::VecDeque;
use std::rc::Rc;

use serde::Serialize;

use super::{Caller, Entry, Objection};

/// The records of calls that overlap in time are interleaved, one directory's at a time.
const CALLS_KEPT_OPEN: usize = 64;
/// Two entries can each judge a call in two directories.
const MAX_JUDGEMENTS: usize = 4;

pub struct JudgedCall {
    pub time: u64,
    /// One for each time that a directory has judged it. Never empty.
    callers: Vec<Rc<Caller>>,
    pub runs: Vec<JudgedRun>,
}

pub struct JudgedRun {
    pub policy: String,
    pub rule: Option<String>,
    pub objection: Option<Objection>,
    /// Why it failed, if it did.
    pub cause: Option<String>,
    pub message: Option<String>,
}

/// Takes `decision` records in the order of the log.
#[derive(Default)]
pub struct CallReader {
    /// The oldest first.
    open: VecDeque<JudgedCall>,
}

impl CallReader {
    /// Gives an earlier call, once no more of its records can be expected.
    pub fn add(&mut self, entry: Entry<'_>, caller: &Rc<Caller>) -> Option<JudgedCall> {
        let position = self.open.iter().rposition(|call| call.is_judged_by(caller));
        let position = position.unwrap_or_else(|| {
            self.open.push_back(JudgedCall {
                time: entry.time_in_ms(),
                callers: vec![Rc::clone(caller)],
                runs: Vec::new(),
            });
            self.open.len() - 1
        });
        let call = &mut self.open[position];
        if !call.has(caller) {
            call.callers.push(Rc::clone(caller));
        }
        call.runs.push(JudgedRun {
            objection: entry.objection(),
            policy: entry.hook_name.unwrap_or_default(),
            rule: entry.rule,
            cause: entry.cause,
            message: entry.message,
        });
        if self.open.len() > CALLS_KEPT_OPEN {
            self.open.pop_front()
        } else {
            None
        }
    }

    /// Gives the calls that are still open.
    pub fn flush(&mut self) -> Vec<JudgedCall> {
        self.open.drain(..).collect()
    }
}

impl JudgedCall {
    fn is_judged_by(&self, caller: &Rc<Caller>) -> bool {
        caller.call == self.callers[0].call && (self.has(caller) || self.callers.len() < MAX_JUDGEMENTS)
    }

    /// All the records that were written at once share one `Caller`.
    fn has(&self, caller: &Rc<Caller>) -> bool {
        self.callers.iter().any(|known| Rc::ptr_eq(known, caller))
    }

    /// Only a directory in which some policy had something to say has logged what the call was about.
    pub fn caller(&self) -> &Caller {
        let informed = self.callers.iter().find(|caller| caller.subject.is_some());
        informed.unwrap_or(&self.callers[0])
    }
}

/// A call counts under each heading that applies to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub calls: u64,
    pub refused: u64,
    pub asked: u64,
    pub failed: u64,
    pub would_refuse: u64,
    pub would_ask: u64,
    pub overridden: u64,
}

impl Counts {
    /// One call, as far as these runs go. Nobody is asked about a call that is refused.
    pub fn of_call<'a>(runs: impl Iterator<Item = &'a JudgedRun> + Clone) -> Self {
        let has = |objection| runs.clone().any(|run| run.objection == Some(objection));
        Self {
            calls: 1,
            refused: has(Objection::Refused).into(),
            asked: (has(Objection::Asked) && !has(Objection::Refused)).into(),
            failed: runs.clone().any(|run| run.cause.is_some()).into(),
            would_refuse: has(Objection::WouldRefuse).into(),
            would_ask: (has(Objection::WouldAsk) && !has(Objection::WouldRefuse)).into(),
            overridden: has(Objection::Overridden).into(),
        }
    }

    pub fn add(&mut self, more: Self) {
        self.calls += more.calls;
        self.refused += more.refused;
        self.asked += more.asked;
        self.failed += more.failed;
        self.would_refuse += more.would_refuse;
        self.would_ask += more.would_ask;
        self.overridden += more.overridden;
    }

    pub fn stopped(self) -> u64 {
        self.refused + self.asked
    }

    pub fn observed(self) -> u64 {
        self.would_refuse + self.would_ask
    }
}
