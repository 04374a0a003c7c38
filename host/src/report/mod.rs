//! One HTML page about a period's audit records. It is given each record once, and keeps a bounded part of them.
//!
//! The page's own code is in `assets/report/`, and draws the [`Report`] that it finds in the page as JSON.

mod calls;
mod changes;
mod directory;
mod machine;
mod machines;
mod newest;
mod page;
mod rules;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use serde::Serialize;

pub use machine::STALE_AFTER;
pub use page::render;

use crate::audit::{CallReader, Caller, Counts, Entry, JudgedCall, Kind};
use crate::util::clock;
use crate::util::text::{cut_chars, printable};
use calls::ListedCall;
use changes::{Happening, ListedChange};
use machine::ListedMachine;
use machines::Machines;
use newest::Newest;
use rules::{RuleTables, Rules};

const MAX_CALLS: usize = 5000;
const MAX_CHANGES: usize = 2000;
const SESSIONS_REMEMBERED: usize = 16;
const MAX_TEXT: usize = 500;

/// What a report is about.
pub struct Scope {
    /// Where the records come from, in a few words.
    pub origin: String,
    pub since: Option<u64>,
    pub until: Option<u64>,
    /// A database usually lacks the calls that every policy allowed.
    pub has_allowed_calls: bool,
    pub expected_hosts: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    v: u32,
    version: &'static str,
    created: String,
    since: Option<String>,
    until: Option<String>,
    origin: String,
    pub records: u64,
    skipped_lines: u64,
    has_allowed_calls: bool,
    pub totals: Totals,
    days: Vec<Day>,
    #[serde(flatten)]
    rules: RuleTables,
    stale_after_days: u64,
    pub machines: Vec<ListedMachine>,
    calls: Vec<ListedCall>,
    changes: Vec<ListedChange>,
    omitted: Omitted,
}

#[derive(Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub counts: Counts,
    observed: u64,
    sessions: u64,
}

#[derive(Serialize)]
struct Day {
    day: String,
    refused: u64,
    asked: u64,
    failed: u64,
}

/// How many each list has had no room for.
#[derive(Default, Serialize)]
struct Omitted {
    rules: usize,
    overrides: usize,
    observed: usize,
    /// Their number is not known, since one may have been dropped twice.
    machines: bool,
    calls: usize,
    changes: usize,
}

pub struct Builder {
    scope: Scope,
    records: u64,
    sessions: u64,
    /// The ids of their calls.
    recent_sessions: VecDeque<String>,
    reader: CallReader,
    days: BTreeMap<String, Counts>,
    rules: Rules,
    machines: Machines,
    calls: Newest<ListedCall>,
    changes: Newest<ListedChange>,
}

impl Builder {
    pub fn new(scope: Scope) -> Self {
        Self {
            records: 0,
            sessions: 0,
            recent_sessions: VecDeque::new(),
            reader: CallReader::default(),
            days: BTreeMap::new(),
            rules: Rules::default(),
            machines: Machines::expecting(&scope.expected_hosts),
            calls: Newest::up_to(MAX_CALLS),
            changes: Newest::up_to(MAX_CHANGES),
            scope,
        }
    }

    /// For a record from before the period. Without those, a machine that has gone quiet would not show at all.
    pub fn add_earlier(&mut self, entry: &Entry<'_>, caller: &Caller, line: &[u8]) {
        if entry.kind == Kind::Call {
            self.machines.note_call(entry.time_in_ms(), caller);
        } else if let Some(happening) = Happening::read(entry, line) {
            self.machines.note(entry.time_in_ms(), caller, happening);
        }
    }

    pub fn add(&mut self, entry: Entry<'_>, caller: &Rc<Caller>, line: &[u8]) {
        self.records += 1;
        if entry.kind == Kind::Decision {
            if let Some(call) = self.reader.add(entry, caller) {
                self.add_call(call);
            }
            return;
        }
        let Some(happening) = Happening::read(&entry, line) else {
            return;
        };
        if entry.kind == Kind::Session {
            self.count_session(&caller.call);
        }
        // An `allow` names a call, which must have been counted by then.
        if matches!(&happening, Happening::Action(action) if action.data.call.is_some()) {
            self.end_calls();
        }
        let time = entry.time_in_ms();
        self.rules.note_override(&happening);
        if let Some(change) = ListedChange::of(time, caller, &happening) {
            self.changes.push(change);
        }
        self.machines.note(time, caller, happening);
    }

    /// The user's entry writes a record for each of a session's two directories.
    fn count_session(&mut self, call_id: &str) {
        if self.recent_sessions.iter().all(|recent| recent != call_id) {
            self.sessions += 1;
            self.recent_sessions.push_front(call_id.into());
            self.recent_sessions.truncate(SESSIONS_REMEMBERED);
        }
    }

    fn end_calls(&mut self) {
        for call in self.reader.flush() {
            self.add_call(call);
        }
    }

    fn add_call(&mut self, call: JudgedCall) {
        let counts = Counts::of_call(call.runs.iter());
        self.days.entry(clock::date(call.time)).or_default().add(counts);
        self.rules.count(&call);
        self.machines.note_call(call.time, call.caller());
        if let Some(listed) = ListedCall::of(&call, counts) {
            self.calls.push(listed);
        }
    }

    pub fn finish(mut self, skipped_lines: u64) -> Report {
        self.end_calls();
        let (scope, now) = (self.scope, clock::now());
        let mut counts = Counts::default();
        let mut days = Vec::new();
        for (day, of_day) in self.days {
            counts.add(of_day);
            days.push(Day {
                day,
                refused: of_day.refused,
                asked: of_day.asked,
                failed: of_day.failed,
            });
        }
        let mut omitted = Omitted {
            calls: self.calls.omitted,
            changes: self.changes.omitted,
            ..Omitted::default()
        };
        let end = scope.until.map_or(now, |until| until.min(now));
        Report {
            v: 1,
            version: env!("CARGO_PKG_VERSION"),
            created: clock::rfc3339(now),
            since: scope.since.map(clock::rfc3339),
            until: scope.until.map(clock::rfc3339),
            origin: scope.origin,
            records: self.records,
            skipped_lines,
            has_allowed_calls: scope.has_allowed_calls,
            totals: Totals {
                counts,
                observed: counts.observed(),
                sessions: self.sessions,
            },
            days,
            rules: self.rules.finish(&mut omitted),
            stale_after_days: machine::STALE_AFTER_DAYS,
            machines: self.machines.finish(scope.since.unwrap_or(0), end, &mut omitted),
            calls: self.calls.finish(),
            changes: self.changes.finish(),
            omitted,
        }
    }
}

/// A record's text as the page shows it: short, and with no character that hides or reorders others.
fn shown(text: &str) -> String {
    let start = cut_chars(text, MAX_TEXT);
    let ellipsis = if start.len() < text.len() { "…" } else { "" };
    printable(start) + ellipsis
}

fn shown_if_some(text: &Option<String>) -> Option<String> {
    text.as_deref().map(shown)
}
