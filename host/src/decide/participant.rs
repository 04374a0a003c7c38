//! One run, and whether it has a say in the call. Each of these conditions is narrower than the one before:
//!
//! 1. It *counts* if its policy is enforced, and the person has not set it aside.
//! 2. It *takes effect* if its outcome also means something at this event.
//! 3. It is *enforced* if the agent can also do what it says.

use super::{Enforcement, Exemption, Situation, Waivers};
use crate::model::{Cause, Decision, Mode, Moment, Run};

#[derive(Clone)]
pub struct Participant<'a> {
    situation: Situation<'a>,
    pub run: &'a Run,
    /// After any pause.
    pub mode: Mode,
    pub exemption: Option<Exemption>,
    /// It counts, but as if it had passed.
    pub verdict_is_paused: bool,
}

impl<'a> Participant<'a> {
    pub fn all(situation: Situation<'a>, runs: &'a [Run], waivers: &Waivers) -> Vec<Self> {
        runs.iter().map(|run| Self::new(situation, run, waivers)).collect()
    }

    fn new(situation: Situation<'a>, run: &'a Run, waivers: &Waivers) -> Self {
        let mode = waivers.effective_mode(&run.name, run.mode, run.locked);
        let exemption = if mode != run.mode {
            Some(Exemption::Pause)
        } else if mode == Mode::Enforce && run.script_exit_code == Some(2) && situation.abilities.ignores_exit_2 {
            Some(Exemption::Ignored)
        } else {
            None
        };
        Self {
            situation,
            run,
            mode,
            exemption,
            verdict_is_paused: mode == Mode::Enforce && waivers.pauses_verdict(run),
        }
    }

    pub fn counts(&self) -> bool {
        self.mode == Mode::Enforce && self.exemption.is_none()
    }

    pub fn takes_effect(&self) -> bool {
        if !self.counts() || self.verdict_is_paused {
            return false;
        }
        let decision = self.run.decision();
        let moment = self.situation.event.moment();
        // Such a script's reply goes to the agent as it is.
        if matches!(self.run.script_exit_code, Some(0 | 2)) {
            return true;
        }
        match &self.run.outcome {
            // Objecting again would keep the agent going for ever.
            Ok(_) if self.situation.has_no_try_left(self.run) => decision == Decision::Allowed,
            Ok(_) => true,
            Err(_) if decision != Decision::Blocked => true,
            // It may never have asked for this event. Before a tool, it is taken for a guard.
            Err(_) if self.run.has_unknown_triggers => moment == Moment::BeforeTool,
            // A blocked prompt would keep the person from asking for help with the mistake.
            Err(failure) if moment == Moment::Prompt => failure.cause != Cause::Config,
            // At any other event, blocking would prevent nothing.
            Err(_) => moment.precedes_tool(),
        }
    }

    /// Whether it stops the call: by a denial, or by a question that cannot be put to the person.
    pub fn refuses(&self) -> bool {
        let person_is_asked = self.situation.abilities.ask || self.situation.event.moment() == Moment::Permission;
        let stops = match self.run.decision() {
            Decision::Blocked => true,
            Decision::Asked => !person_is_asked,
            Decision::Allowed | Decision::Approved => false,
        };
        stops && self.takes_effect()
    }

    pub fn enforcement(&self) -> Enforcement {
        if self.verdict_is_paused {
            return Enforcement {
                mode: Mode::Observe,
                exemption: Some(Exemption::Pause),
                enforced: false,
            };
        }
        let objects = self.run.decision() >= Decision::Asked;
        let agent_complies = !objects || self.situation.abilities.block;
        Enforcement {
            mode: self.mode,
            exemption: self.exemption,
            enforced: self.takes_effect() && agent_complies,
        }
    }
}
