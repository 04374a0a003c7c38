//! A policy after loading: ready to run, or with the reason why it cannot.

use super::Module;
use crate::agents::Event;
use crate::config::{Draft, PolicyConfig};
use crate::model::{EventName, Failure, Mode, Trigger};
use crate::sandbox::Description;
use crate::util::digest;

/// A policy gives one verdict, so that of a paused rule could hide another rule's. These are told which to put last.
const KNOW_OF_PAUSED_RULES: [&str; 3] = ["rules", "shell-guard", "file-guard"];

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
    /// The draft itself, and not its last good version.
    pub(super) fn of(draft: &Draft, description: Option<Description>, module: Result<Module, Failure>) -> Self {
        Self {
            name: draft.name.clone(),
            config: draft.config.clone(),
            config_sha256: draft.files.toml.is_some().then(|| digest::sha256(&draft.toml.text)),
            description,
            module,
            stale: None,
        }
    }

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

    /// What its guest is given as its settings.
    pub fn settings_json(&self, paused_rules: &[String]) -> String {
        if paused_rules.is_empty() || !self.knows_of_paused_rules() {
            return self.config.settings_json();
        }
        let mut config = self.config.clone();
        config
            .settings
            .insert("paused_rules".into(), paused_rules.to_vec().into());
        config.settings_json()
    }

    pub fn knows_of_paused_rules(&self) -> bool {
        let builtin = self.module.as_ref().ok().and_then(Module::builtin_name);
        builtin.is_some_and(|name| KNOW_OF_PAUSED_RULES.contains(&name))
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
