//! One policy directory's part in `wasmhook run`.

use super::turn::{Judged, Turn};
use super::{Call, Directory, absence, last_resort, recording, sources};
use crate::catalog::{Drafts, Module};
use crate::config::Draft;
use crate::decide::{Ruling, Situation, Waivers, decide};
use crate::model::{Cause, Decision, EventName, Mode, Moment, Notice, Run, Verdict};
use crate::pipeline::{Evaluation, Pipeline, StopCount};
use crate::project::Withheld;
use crate::roster;
use crate::services::Grant;
use crate::state_folder::pauses;
use crate::util::text::{one_line, shell_word};

pub struct Part<'a> {
    pub directory: &'a Directory,
    /// The policies that may ask for the event. Only loading one can tell for sure.
    drafts: Drafts,
    /// Of all the directory's policies, as this call has found them.
    checksum: u64,
    /// The call starts a session, and no other entry has put that on record.
    records_session: bool,
    waivers: Waivers,
    /// The grants of those policies that this entry withholds, and that the project's own would give.
    withheld: Vec<Withheld>,
    turn: Turn,
    /// What the person is told, whatever the policies say.
    notices: Vec<Notice>,
    /// The objection of another entry that has judged the call for this directory.
    pub repeated: Verdict,
    /// That entry has kept the agent from stopping.
    pub was_sent_back: bool,
}

impl<'a> Part<'a> {
    pub fn prepare(call: &Call, directory: &'a Directory) -> Self {
        let catalog = &directory.catalog;
        let mut part = Self {
            directory,
            drafts: Drafts::default(),
            checksum: 0,
            records_session: call.event.name == EventName::SessionStart,
            waivers: Waivers::default(),
            withheld: Vec::new(),
            turn: Turn::default(),
            notices: Vec::new(),
            repeated: Verdict::Pass,
            was_sent_back: false,
        };
        absence::keep_secrets_out_of_git(call, catalog);
        if let Some(stand_in) = absence::stand_in(call, catalog) {
            part.drafts = stand_in;
        } else {
            part.drafts = drafts_to_run(call, directory);
            part.notices.extend(absence::notice(call, directory));
        }
        part.checksum = part.drafts.checksum;
        part.notices.extend(sources::notices(call, catalog));
        if part.records_session {
            part.notices.extend(directory.notice_about_forwarding());
        }
        if part.has_policies() {
            part.waivers = pauses::as_waivers(&catalog.dir);
        }
        for draft in &part.drafts.policies {
            let withheld = directory.consent().withheld(&draft.name, &draft.config.grants);
            part.notices.extend(notice_about(&withheld, directory));
            part.withheld
                .extend(withheld.into_iter().filter(|one| !one.is_under_every_entry()));
        }
        part
    }

    pub fn has_policies(&self) -> bool {
        !self.drafts.policies.is_empty()
    }

    /// Whether it has anything to do that two entries should not both do.
    pub fn needs_turn(&self) -> bool {
        self.has_policies() || self.records_session
    }

    /// If wasmhook breaks down, every policy has failed.
    pub fn blocks_on_breakdown(&self) -> bool {
        self.drafts.policies.iter().any(|draft| {
            let config = &draft.config;
            let is_enforced = self.waivers.effective_mode(&draft.name, config.mode, config.locked) == Mode::Enforce;
            is_enforced && (draft.mistake.is_some() || config.blocks_on_failure(&self.directory.catalog.host_config))
        })
    }

    /// Finds out whether another entry has judged the call. If so, this one takes over its id.
    pub fn take_turn(&mut self, call: &mut Call) {
        if !self.needs_turn() {
            return;
        }
        self.turn = Turn::take(call, self.directory, !self.withheld.is_empty(), self.may_run_programs());
        let Some(earlier) = &self.turn.earlier else { return };
        call.id = earlier.call.clone();
        self.records_session = false;
        if earlier.is_whole {
            self.was_sent_back = earlier.sends_back;
            self.drafts = Drafts::default();
            self.repeated = std::mem::take(&mut self.turn).follow(call);
        } else {
            self.waivers.allowed = earlier.allowed.clone();
        }
    }

    fn may_run_programs(&self) -> bool {
        self.drafts
            .policies
            .iter()
            .any(|draft| draft.config.grants.run.is_given())
    }

    pub fn modules_to_await(&self, call: &Call) -> Vec<Module> {
        let drafts = self.drafts.policies.iter();
        drafts
            .filter_map(|draft| self.directory.catalog.module_to_await(draft, &call.event))
            .collect()
    }

    pub async fn evaluate(&self, call: &Call) -> Evaluation {
        if !self.has_policies() {
            return Evaluation::default();
        }
        let mut environment = self.directory.environment(call);
        // An entry that cannot wait for a first compile may also leave the call half judged.
        let may_be_judged_again = !self.withheld.is_empty() || call.terms.time_limit.is_none();
        environment.keeps_lookups |= self.turn.is_shared() && may_be_judged_again;
        if let Some(earlier) = &self.turn.earlier {
            environment.earlier_lookups = earlier.lookups.clone();
        }
        let on_run = |run: &Run| self.hold_if_denial(call, run);
        let pipeline = Pipeline {
            on_run: &on_run,
            ..self.directory.pipeline(call, environment, &self.waivers)
        };
        let mut evaluation = pipeline.run_policies(&self.drafts, &call.event).await;
        if call.terms.time_limit.is_none() {
            evaluation.runs.iter_mut().for_each(advise_new_entry);
        }
        evaluation
    }

    pub fn rule(&mut self, situation: Situation<'_>, evaluation: &Evaluation) -> Ruling {
        let spent = self.claim_tries(situation, &evaluation.runs);
        let situation = Situation {
            spent: &spent,
            ..situation
        };
        let mut ruling = self.directory.rule(situation, evaluation, &mut self.waivers);
        ruling.answer.notices.append(&mut self.notices);
        if !evaluation.runs.is_empty() {
            ruling.answer.notices.extend(situation.event.notice());
        }
        if self.repeated != Verdict::Pass {
            ruling.answer.verdict = self.repeated.clone();
        }
        ruling
    }

    /// Gives the policies that have no try left. Uncounted tries could keep the agent working for ever.
    fn claim_tries(&mut self, situation: Situation<'_>, runs: &[Run]) -> Vec<String> {
        if runs.is_empty() {
            return Vec::new();
        }
        let count = StopCount::read(&self.directory.catalog.dir, situation);
        let spent = count.spent(runs);
        let Err(error) = count.claim(runs, &self.waivers) else {
            return spent;
        };
        let text = format!("wasmhook: the agent is let stop, since the tries cannot be stored: {error}");
        self.notices.push(Notice::always(text).into_warning());
        runs.iter().map(|run| run.name.clone()).collect()
    }

    /// Writes the audit log, lets the other entry go on, and keeps the call for `replay`.
    pub fn write_down(&mut self, call: &Call, evaluation: &mut Evaluation, ruling: &mut Ruling) {
        roster::note_changes_at_call(&self.directory.catalog, self.checksum);
        if self.records_session {
            self.directory
                .write_session_record(call, evaluation, &mut ruling.answer);
        }
        self.directory.write_audit_log(call, &evaluation.runs, ruling);
        let judged = Judged {
            evaluation,
            answer: &ruling.answer,
            withheld: &self.withheld,
            allowed: &self.waivers.allowed,
        };
        std::mem::take(&mut self.turn).leave(call, &judged);
        if !evaluation.runs.is_empty()
            && let Err(error) = recording::record(call, self.directory, evaluation)
        {
            let text = format!("wasmhook: this call was not recorded: {error}");
            ruling.answer.warn(Notice::once("recording", text));
        }
    }

    /// A denial must survive a crash in the policies that are still running.
    fn hold_if_denial(&self, call: &Call, run: &Run) {
        // At Stop it must first get a try.
        if run.decision() != Decision::Blocked || call.event.moment() == Moment::Stop {
            return;
        }
        let alone = decide(call.situation(), std::slice::from_ref(run), &self.waivers);
        if alone.enforcement[0].counts() {
            last_resort::hold_answer(&call.event, &alone.answer);
        }
    }
}

fn drafts_to_run(call: &Call, directory: &Directory) -> Drafts {
    // SessionStart loads every policy, to warm the cache.
    let mut drafts = if call.event.name == EventName::SessionStart {
        directory.catalog.all_drafts()
    } else {
        directory.catalog.drafts_for(&call.event)
    };
    // `mode` and `tools` are believed only if the TOML parses.
    let opts_out =
        |draft: &Draft| draft.parses && (draft.config.mode == Mode::Off || !call.event.fits_tools(&draft.config.tools));
    drafts.policies.retain(|draft| !opts_out(draft));
    drafts
}

/// About one policy's grants. It is news again when they change.
fn notice_about(withheld: &[Withheld], directory: &Directory) -> Option<Notice> {
    let policy = &withheld.first()?.policy;
    let permits: Vec<String> = withheld.iter().map(|one| one.permit.to_string()).collect();
    let text = format!(
        "wasmhook: [{policy}] may not yet {}. To give it that, run `wasmhook trust --dir {}` in your own terminal.",
        permits.join("; "),
        shell_word(&directory.catalog.opened_as)
    );
    Some(Notice::once(text.clone(), one_line(&text)))
}

/// For a run under an entry that does not say how long the agent would wait.
fn advise_new_entry(run: &mut Run) {
    if let Err(failure) = &mut run.outcome
        && failure.cause == Cause::Compile
    {
        failure.message += ". Run `wasmhook init` again, so that calls can wait for a first compile";
    }
}
