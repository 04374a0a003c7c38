//! The steps that every hook call takes, whether it runs policies or a script.

use std::cell::Cell;
use std::io;
use std::sync::Arc;
use std::time::Instant;

use super::{Request, last_resort, read_event};
use crate::agents::{Event, probe, wire};
use crate::audit::{self, Batch, Journal};
use crate::catalog::Catalog;
use crate::decide::{Refusal, Ruling, Situation, Waivers, allowance_needed, decide};
use crate::model::{Answer, Moment, Notice, OnFailure, Reply, Run};
use crate::os;
use crate::pipeline::{self, Evaluation, Pipeline, Timetable};
use crate::services::Backend;
use crate::state_folder::{allowances, blocked_calls, told, used};
use crate::util::text::shell_word;

pub struct Call {
    pub id: String,
    pub catalog: Catalog,
    pub timetable: Timetable,
    pub event: Arc<Event>,
    on_breakdown: Cell<OnFailure>,
}

impl Call {
    /// Never looks in the working directory: a cloned repository must not bring policies by itself.
    pub fn begin(request: &Request) -> Self {
        let started = Instant::now();
        // Until the policies are known, a crash refuses the tool. Until the payload is, the flags name the agent.
        let guessed_event = wire::read(b"{}", &request.hints, 0);
        last_resort::hold_breakdown(&guessed_event, OnFailure::Block);

        let catalog = match &request.dir {
            Some(dir) => Catalog::open(dir),
            None => Catalog::of_user(),
        };
        let mut timetable = Timetable {
            started,
            deadline: catalog.host_config.deadline,
        };
        if let Some(timeout) = request.script.as_ref().and_then(|script| script.timeout) {
            timetable.make_room_for(timeout);
        }
        os::watchdog::set_deadline(timetable.deadline.saturating_sub(started.elapsed()));

        let event = read_event(&request.hints, Some(timetable.end_of_policies()));
        last_resort::hold_breakdown(&event, OnFailure::Block);
        if !probe::is_probe(&event) {
            used::mark(&catalog.dir);
        }
        Self {
            id: audit::new_call_id(),
            catalog,
            timetable,
            event: Arc::new(event),
            on_breakdown: Cell::new(OnFailure::Block),
        }
    }

    /// What it means for the call if wasmhook itself fails.
    pub fn on_breakdown(&self) -> OnFailure {
        self.on_breakdown.get()
    }

    pub fn set_on_breakdown(&self, on_failure: OnFailure) {
        self.on_breakdown.set(on_failure);
        last_resort::hold_breakdown(&self.event, on_failure);
    }

    /// A pipeline whose services are the real ones.
    pub fn pipeline(&self, waivers: &Waivers) -> Pipeline<'_> {
        let mut environment = pipeline::environment(&self.catalog, Backend::Live);
        environment.keeps_lookups = self.catalog.host_config.audit.record;
        Pipeline {
            timetable: self.timetable,
            waivers: waivers.clone(),
            ..Pipeline::new(&self.catalog, environment)
        }
    }

    pub fn situation(&self) -> Situation<'_> {
        Situation::new(&self.id, &self.event)
    }

    pub fn journal(&self) -> io::Result<Journal> {
        Journal::audit(&self.catalog.dir, &self.catalog.host_config)
    }

    /// Decides, and writes down what was decided. From here on, only notices are added to the answer.
    pub fn conclude(&self, evaluation: &Evaluation, mut waivers: Waivers) -> Ruling {
        let runs = &evaluation.runs;
        if let Some(needed) = allowance_needed(self.situation(), runs, &waivers)
            && allowances::claim(&self.catalog.dir, &self.event, &needed)
        {
            waivers.allowed = needed;
        }
        let mut ruling = decide(self.situation(), runs, &waivers);

        if let Some(refusal) = &ruling.refusal {
            ruling.answer.notices.push(Notice::always(self.ways_out(refusal)));
            // If this fails, `allow` will not find the call. The refusal stands either way.
            blocked_calls::add(&self.catalog.dir, &self.id, &self.event, refusal).ok();
        }
        for notice in evaluation
            .notices
            .iter()
            .cloned()
            .chain(self.notice_about_host_config(runs))
        {
            ruling.answer.warn(notice);
        }
        if !runs.is_empty() {
            last_resort::hold_answer(&self.event, &ruling.answer);
            if let Err(error) = self.write_audit_log(runs, &ruling) {
                ruling.answer.warn(Notice::always(format!(
                    "wasmhook: this call is not in the audit log: {error}"
                )));
            }
        }
        ruling
    }

    /// Marks the notices that the person has already seen in this session, so that they are not shown again.
    pub fn mark_repeats(&self, answer: &mut Answer) {
        let Some(session) = &self.event.session else { return };
        for notice in &mut answer.notices {
            if let Some(key) = &notice.once_key {
                notice.is_repeat = told::mark(&self.catalog.dir, session, key);
            }
        }
    }

    /// Holds the finished reply, and then does the work that only speeds up later calls.
    pub fn finish(&self, reply: Reply) -> Reply {
        last_resort::hold(reply.clone());
        self.catalog.save_index();
        reply
    }

    /// Tells the person, and not the model, how to get past a refusal.
    fn ways_out(&self, refusal: &Refusal) -> String {
        if !refusal.locked.is_empty() {
            let locked = refusal.locked.join(", ");
            return format!("wasmhook: blocked by {locked}, which is locked: only its TOML file can lift that.");
        }
        let pause = match refusal.liftable.as_slice() {
            [only] => format!("wasmhook pause {only}"),
            _ => "wasmhook pause".into(),
        };
        format!(
            "wasmhook: blocked by {names}. In your own terminal, let it through once with `wasmhook allow {id} --reason WHY`, \
             or stop enforcing with `{pause} --for 15m --reason WHY --dir {dir}`.",
            names = refusal.liftable.join(", "),
            id = self.id,
            dir = shell_word(&self.catalog.dir),
        )
    }

    fn notice_about_host_config(&self, runs: &[Run]) -> Option<Notice> {
        if let Some(mistake) = &self.catalog.config_stale {
            let text = format!("wasmhook: the last good wasmhook.toml is in use, because {mistake}");
            return Some(Notice::once("host", text));
        }
        let mistake = self.catalog.config_mistake.as_ref()?;
        // Any run would have failed on the mistake, and said so itself.
        let is_unreported = runs.is_empty() && self.event.moment() == Moment::BeforeTool;
        is_unreported.then(|| Notice::once("host", format!("wasmhook: {mistake}")))
    }

    fn write_audit_log(&self, runs: &[Run], ruling: &Ruling) -> io::Result<()> {
        let mut batch = Batch::new(&self.id, self.event.time, &self.catalog.dir);
        batch.add_call(&self.event, runs, ruling, self.timetable.started.elapsed());
        batch.append_to(&self.journal()?)
    }
}
