//! A real hook call, with all its effects: reading the payload, the audit log, and what the person is told.

pub mod last_resort;
mod policies;
mod script;
mod stdin;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use policies::run;
pub use script::{Script, wrap};
pub use stdin::read_event;

use crate::agents::Event;
use crate::agents::probe::SESSION as PROBE_SESSION;
use crate::agents::wire::{self, Hints};
use crate::audit::new_call_id;
use crate::audit::{self, Caller, Journal};
use crate::catalog::Catalog;
use crate::decide::{decide, takes_effect};
use crate::desk::Desk;
use crate::model::{Answer, Decision, Exemption, Mode, Moment, Notice, Run, Verdict};
use crate::pipeline::Timetable;
use crate::util::runtime::block_on;

pub struct Call {
    id: String,
    pub catalog: Catalog,
    timetable: Timetable,
    pub event: Arc<Event>,
}

impl Call {
    /// Never looks in the working directory: a cloned repository must not bring policies by itself.
    /// A wrapped script's own `timeout` can lengthen the deadline.
    pub fn begin(dir: Option<PathBuf>, hints: &Hints, timeout: Option<Duration>) -> Self {
        let started = Instant::now();
        last_resort::prepare(&wire::read(b"{}", hints, 0), true);
        let catalog = dir.map_or_else(Catalog::of_user, |dir| Catalog::open(&dir));
        let timetable = Timetable {
            started,
            deadline: catalog.host.deadline,
        }
        .with_room_for(timeout);
        crate::os::watchdog::set_deadline(timetable.deadline.saturating_sub(started.elapsed()));
        let event = read_event(hints, Some(timetable.policies()));
        last_resort::prepare(&event, true);
        if event.session.as_deref() != Some(PROBE_SESSION) {
            _ = Desk(&catalog.dir).mark_used();
        }
        Self {
            id: new_call_id(),
            catalog,
            timetable,
            event: event.into(),
        }
    }

    fn desk(&self) -> Desk<'_> {
        Desk(&self.catalog.dir)
    }

    /// Decides, and writes the audit log.
    fn conclude(&self, runs: &mut [Run], notices: Vec<Notice>) -> Answer {
        let event = &*self.event;
        let mut answer = crate::decide::fit(event, event.abilities(), decide(event, runs, &self.id));
        if matches!(answer.verdict, Verdict::Deny(_))
            && (event.moment().precedes_tool() || event.moment() == Moment::Prompt)
        {
            answer = self.consider_ways_out(runs, answer);
        }
        let stale = self
            .catalog
            .host_stale
            .iter()
            .map(|mistake| format!("the last good wasmhook.toml is in use, because {mistake}"));
        let unread = self
            .catalog
            .host_mistake
            .iter()
            .filter(|_| runs.is_empty() && event.moment() == Moment::BeforeTool);
        let upkeep = stale
            .chain(unread.map(ToString::to_string))
            .map(|text| Notice::once("host", format!("wasmhook: {text}")));
        notices
            .into_iter()
            .chain(upkeep)
            .for_each(|notice| warn(&mut answer, notice));
        if !runs.is_empty() {
            last_resort::settle(event, &answer);
            let caller = Caller {
                call: &self.id,
                time: event.time,
                dir: &self.catalog.dir,
            };
            let records = audit::call(&caller, event, runs, &answer, self.timetable.started.elapsed());
            if let Err(error) = self.journal().and_then(|journal| journal.append(event.time, &records)) {
                warn(
                    &mut answer,
                    Notice::always(format!("wasmhook: this call is not in the audit log: {error}")),
                );
            }
        }
        answer
    }

    fn journal(&self) -> io::Result<Journal> {
        Journal::audit(&self.catalog.dir, &self.catalog.host)
    }

    /// Lets a refused call through if a person has allowed it. Otherwise tells them, and not the model, how to.
    fn consider_ways_out(&self, runs: &mut [Run], mut answer: Answer) -> Answer {
        let (event, id) = (&*self.event, &self.id);
        let least = if event.abilities().ask || event.moment() == Moment::Permission {
            Decision::Blocked
        } else {
            Decision::Asked
        };
        let stops = |run: &Run| takes_effect(event, run) && run.decision() >= least;
        let names = |locked| {
            runs.iter()
                .filter(|run| stops(run) && run.locked == locked)
                .map(|run| run.name.clone())
                .collect::<Vec<_>>()
        };
        let (open, locked) = (names(false), names(true));
        if locked.is_empty() && self.desk().take_allowance(event, &open) {
            runs.iter_mut()
                .filter(|run| stops(run))
                .for_each(|run| run.exemption = Some(Exemption::Allow));
            // The others judged the rewritten input, so that is what has to run.
            let rewrite = runs
                .iter()
                .filter(|run| run.mode == Mode::Enforce)
                .find_map(|run| run.outcome.as_ref().ok()?.rewrite.clone());
            let mut answer = crate::decide::fit(
                event,
                event.abilities(),
                Answer {
                    rewrite,
                    ..decide(event, runs, id)
                },
            );
            answer.notices.push(Notice::always(format!(
                "wasmhook: let past {} once, as you allowed.",
                open.join(", ")
            )));
            return answer;
        }
        let text = match (open.as_slice(), locked.as_slice()) {
            (_, [_, ..]) => format!(
                "wasmhook: blocked by {}, which is locked: only its TOML file can lift that.",
                locked.join(", ")
            ),
            (names, []) => {
                let one = if let [name] = names {
                    format!(" {name}")
                } else {
                    String::new()
                };
                let dir = self.catalog.dir.to_string_lossy();
                let dir = shlex::try_quote(&dir).unwrap_or_default();
                format!(
                    "wasmhook: blocked by {}. In your own terminal, let it through once with `wasmhook allow {id} --reason WHY`, \
                     or stop enforcing with `wasmhook pause{one} --for 15m --reason WHY --dir {dir}`.",
                    names.join(", ")
                )
            }
        };
        answer.notices.push(Notice::always(text));
        _ = self.desk().issue_ticket(id, event, open, locked);
        answer
    }

    /// Drops what the person has already been told in this session.
    fn without_repeats(&self, mut answer: Answer) -> Answer {
        let is_news = |key: &String| self.desk().is_news(self.event.session.as_deref(), key);
        for notice in &mut answer.notices {
            notice.is_repeat = !notice.once_key.as_ref().is_none_or(is_news);
        }
        answer
    }
}

fn warn(answer: &mut Answer, notice: Notice) {
    answer.warn(notice);
}
