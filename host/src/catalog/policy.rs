//! A policy after loading: ready to run, or with the reason why it cannot.

use super::Module;
use crate::agents::Event;
use crate::config::{Draft, PolicyConfig};
use crate::model::{EventName, Failure, Mode, Trigger};
use crate::sandbox::Description;

pub struct Policy {
    pub name: String,
    pub config: PolicyConfig,
    /// The digest of its TOML file, if it has one.
    pub config_sha256: Option<String>,
    /// `None` while the triggers are unknown.
    pub description: Option<Description>,
    pub module: Result<Module, Failure>,
    /// What is wrong with the present files, when this is the last good version.
    pub stale: Option<Failure>,
}

/// A policy as a call would find it, beside its files as they stand.
pub struct Compiled {
    pub draft: Draft,
    pub policy: Policy,
}

impl Policy {
    pub fn triggers(&self) -> &[Trigger] {
        match &self.description {
            Some(description) => &description.triggers,
            None => &[],
        }
    }

    /// The name under which the policy asked for this event. `None` if it does not run for it.
    pub fn asks_for<'a>(&'a self, event: &'a Event) -> Option<&'a EventName> {
        if self.config.mode == Mode::Off || !event.fits_tools(&self.config.tools) {
            return None;
        }
        // A policy whose triggers are unknown may want any event, so its failure shows at each.
        if self.description.is_none() {
            return Some(&event.name);
        }
        let mut asked_as = None;
        for trigger in self.triggers().iter().filter(|trigger| event.fires(trigger)) {
            if trigger.event == event.name {
                return Some(&trigger.event);
            }
            asked_as = Some(&trigger.event);
        }
        asked_as
    }

    pub fn sha256(&self) -> Option<&str> {
        self.module.as_ref().ok().map(|module| module.sha256.as_str())
    }

    /// What a person has to mend.
    pub fn problem(&self) -> Option<&Failure> {
        self.stale.as_ref().or(self.module.as_ref().err())
    }

    /// The policy as it would be when switched on, if it loads.
    pub fn into_enforced(mut self) -> Result<Self, Failure> {
        if let Err(failure) = &self.module {
            return Err(failure.clone());
        }
        self.config.mode = Mode::Enforce;
        Ok(self)
    }
}
