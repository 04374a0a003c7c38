//! The steps that a policy directory takes in a hook call, whether policies run or a script does.

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use super::{Call, ways_out};
use crate::audit::{Batch, Journal};
use crate::catalog::Catalog;
use crate::decide::{Ruling, Situation, Waivers, allowance_needed, decide};
use crate::forward;
use crate::model::{Answer, Moment, Notice, Run};
use crate::pipeline::{self, Evaluation, Pipeline, Timetable};
use crate::project::{self, Consent};
use crate::roster;
use crate::services::{Backend, Environment};
use crate::state_folder::{allowances, blocked_calls, seen, told};
use crate::util::breaker::Breaking;
use crate::util::text::shell_word;

pub struct Directory {
    pub catalog: Catalog,
    pub deadline: Duration,
    /// The project in which the user's entry has found it. `None` if the command line names it.
    pub found_in: Option<PathBuf>,
    /// Read at first use, which a call that no policy asks for never reaches.
    consent: OnceCell<Consent>,
}

impl Directory {
    pub fn named(catalog: Catalog) -> Self {
        Self {
            deadline: catalog.host_config.deadline,
            catalog,
            found_in: None,
            consent: OnceCell::new(),
        }
    }

    pub fn found(catalog: Catalog, project: PathBuf, consent: Consent) -> Self {
        Self {
            found_in: Some(project),
            consent: consent.into(),
            ..Self::named(catalog)
        }
    }

    /// The same directory as it stands now.
    pub fn reopen(self) -> Self {
        let catalog = self.catalog.reopen();
        let Some(project) = self.found_in.clone() else {
            return Self::named(catalog);
        };
        match Consent::to_found(&catalog) {
            Some(consent) => Self::found(catalog, project, consent),
            None => self,
        }
    }

    pub fn consent(&self) -> &Consent {
        self.consent.get_or_init(|| Consent::to_named(&self.catalog))
    }

    /// Lengthens the deadline if it has to, so that a script gets all of its own timeout.
    pub fn make_room_for(&mut self, timeout: Duration) {
        self.deadline = self.deadline.max(Timetable::deadline_for(timeout));
    }

    /// The real services, less the databases that the person has not consented to.
    pub fn environment(&self, call: &Call) -> Environment {
        let mut environment = pipeline::environment(&self.catalog, Backend::Live);
        environment.clock = call.clock.clone();
        environment.breaking = Breaking::On;
        environment.project = self.found_in.clone();
        environment.keeps_lookups = self.catalog.host_config.audit.record;
        environment
            .databases
            .retain(|name, _| self.consent().covers_database(name));
        environment
    }

    pub fn pipeline(&self, call: &Call, environment: Environment, waivers: &Waivers) -> Pipeline<'_> {
        Pipeline {
            timetable: Timetable::new(&call.clock, self.deadline),
            waivers: waivers.clone(),
            consent: self.consent(),
            ..Pipeline::new(&self.catalog, environment)
        }
    }

    pub fn journal(&self) -> io::Result<Journal> {
        Journal::audit(&self.catalog.dir, &self.catalog.host_config)
    }

    /// Decides, and uses up an allowance if one is needed, which it adds to `waivers`. From here on, only notices are
    /// added to the answer.
    pub fn rule(&self, situation: Situation<'_>, evaluation: &Evaluation, waivers: &mut Waivers) -> Ruling {
        let (dir, runs) = (&self.catalog.dir, &evaluation.runs);
        if let Some(needed) = allowance_needed(situation, runs, waivers)
            && !needed.iter().all(|name| waivers.allowed.contains(name))
            && allowances::claim(dir, situation.event, &needed)
        {
            waivers.allowed = needed;
        }
        let mut ruling = decide(situation, runs, waivers);

        if let Some(refusal) = &ruling.refusal {
            let noted = blocked_calls::add(dir, situation.call_id, situation.event, refusal);
            let text = ways_out::describe(situation.call_id, dir, refusal, runs, noted);
            ruling.answer.notices.push(Notice::always(text));
        }
        let about_files = evaluation.notices.iter().cloned();
        for notice in about_files.chain(self.notice_about_host_config(situation.event.moment(), runs)) {
            ruling.answer.warn(notice);
        }
        ruling
    }

    /// Writes nothing for a call that no policy ran for.
    pub fn write_audit_log(&self, call: &Call, runs: &[Run], ruling: &mut Ruling) {
        if runs.is_empty() {
            return;
        }
        let mut batch = Batch::new(&call.id, call.event.time, &self.catalog.dir);
        batch.add_call(&call.event, runs, ruling, call.clock.elapsed());
        if let Err(error) = self.journal().and_then(|journal| batch.append_to(&journal)) {
            let text = format!("wasmhook: this call is not in the audit log: {error}");
            ruling.answer.warn(Notice::always(text));
        }
    }

    pub fn write_session_record(&self, call: &Call, evaluation: &Evaluation, answer: &mut Answer) {
        let session = roster::session_of(&self.catalog, self.consent(), &evaluation.problems);
        let mut batch = Batch::new(&call.id, call.event.time, &self.catalog.dir);
        batch.add_session(&call.event, &session);
        if let Err(error) = self.journal().and_then(|journal| batch.append_to(&journal)) {
            answer.warn(Notice::always(format!(
                "wasmhook: this session is not in the audit log: {error}"
            )));
        }
        if let Err(error) = seen::check_format(&self.catalog.dir) {
            let text = format!("wasmhook: changes to the policies are not recorded: {error}");
            answer.warn(Notice::once("seen", text));
        }
    }

    /// Why the records are not reaching the team's database, if they are meant to.
    pub fn notice_about_forwarding(&self) -> Option<Notice> {
        let catalog = &self.catalog;
        let database = catalog.host_config.audit.forward.as_ref()?;
        let dir = shell_word(&catalog.opened_as);
        let text = if project::may_forward(catalog) {
            let cause = forward::last_failure(catalog)?;
            format!(
                "wasmhook: audit records wait on this machine, since the last attempt to forward them failed: {cause}"
            )
        } else {
            format!(
                "wasmhook: audit records are not forwarded to {database} until you run `wasmhook trust --dir {dir}` \
                 in your own terminal."
            )
        };
        Some(Notice::once("forward", text))
    }

    /// Marks the notices that the person has already seen in this session, so that they are not shown again.
    pub fn mark_repeats(&self, call: &Call, answer: &mut Answer) {
        let Some(session) = &call.event.session else { return };
        for notice in &mut answer.notices {
            if let Some(key) = &notice.once_key {
                notice.is_repeat = told::mark(&self.catalog.dir, session, key);
            }
        }
    }

    fn notice_about_host_config(&self, moment: Moment, runs: &[Run]) -> Option<Notice> {
        if let Some(mistake) = &self.catalog.config_stale {
            let text = format!("wasmhook: the last good wasmhook.toml is in use, because {mistake}");
            return Some(Notice::once("host", text));
        }
        let mistake = self.catalog.config_mistake.as_ref()?;
        // Any run would have failed on the mistake, and said so itself.
        let is_unreported = runs.is_empty() && moment == Moment::BeforeTool;
        is_unreported.then(|| Notice::once("host", format!("wasmhook: {mistake}")))
    }
}
