//! From `decision` records back to the calls that they are about, and counting what came of those.

use std::rc::Rc;

use serde::Serialize;

use super::{Caller, Entry, Objection};

pub struct JudgedCall {
    pub time: u64,
    pub caller: Rc<Caller>,
    /// The user's entry can judge a call in a second directory.
    second_caller: Option<Rc<Caller>>,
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
    open: Option<JudgedCall>,
}

impl CallReader {
    /// Gives the call before, if this record begins another.
    pub fn add(&mut self, entry: Entry<'_>, caller: &Rc<Caller>) -> Option<JudgedCall> {
        let ended = self.open.take_if(|open| !open.takes_in(caller));
        let open = self.open.get_or_insert_with(|| JudgedCall {
            time: entry.time_in_ms(),
            caller: Rc::clone(caller),
            second_caller: None,
            runs: Vec::new(),
        });
        open.runs.push(JudgedRun {
            objection: entry.objection(),
            policy: entry.hook_name.unwrap_or_default(),
            rule: entry.rule,
            cause: entry.cause,
            message: entry.message,
        });
        ended
    }

    pub fn finish(self) -> Option<JudgedCall> {
        self.open
    }
}

impl JudgedCall {
    /// Whether the records of `caller` belong to this call.
    fn takes_in(&mut self, caller: &Rc<Caller>) -> bool {
        if let Some(second) = &self.second_caller {
            return Rc::ptr_eq(second, caller);
        }
        let is_second_directory = caller.call == self.caller.call && caller.dir != self.caller.dir;
        if is_second_directory {
            self.second_caller = Some(Rc::clone(caller));
        }
        is_second_directory || Rc::ptr_eq(&self.caller, caller)
    }

    /// Only a directory in which some policy had something to say has logged what the call was about.
    pub fn best_informed_caller(&self) -> &Rc<Caller> {
        match &self.second_caller {
            Some(second) if self.caller.subject.is_none() && second.subject.is_some() => second,
            _ => &self.caller,
        }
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
