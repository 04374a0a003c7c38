//! Which modules a call has to wait for, because no compiled version of their policies can run meanwhile.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::{Catalog, Module};
use crate::agents::Event;
use crate::config::Draft;

/// How long a call waits for a module that has no compiled version yet.
pub const FIRST_COMPILE_WAIT: Duration = Duration::from_secs(60);

impl Catalog {
    /// `None` if the policy can run, or fail, at once.
    pub fn module_to_await(&self, draft: &Draft, event: &Event) -> Option<Module> {
        let home = self.home_of(&draft.name);
        if home.is_ready_as_before(draft, event) {
            return None;
        }
        let last_good = home.last_good_policy(draft).and_then(|policy| policy.module.ok());
        if last_good.as_ref().is_some_and(|module| self.loader.is_ready(module)) {
            return None;
        }
        // As in `load`: with a mistake, the last good version runs, or else the guest is only asked for its triggers.
        let loads_own_module = draft.mistake.is_none() || (last_good.is_none() && draft.has_whole_settings);
        let own = loads_own_module.then(|| home.pinned_module(draft)).flatten();
        own.or(last_good).filter(|module| !self.loader.is_ready(module))
    }

    /// Waits for all of them, and for the failure gate. A module that fails says why when its policy is loaded.
    pub async fn await_modules(&self, mut modules: Vec<Module>, until: Instant) {
        modules.extend(self.gate());
        modules.extend(self.revisions().flat_map(|(_, revision)| revision.gate()));
        modules.sort_by(|one, other| one.sha256.cmp(&other.sha256));
        modules.dedup_by(|one, other| one.sha256 == other.sha256);
        join_all(modules.iter().map(|module| self.loader.guest(module, until))).await;
    }

    /// The usual case, which must cost nothing: the code that this loads is kept for the run.
    fn is_ready_as_before(&self, draft: &Draft, event: &Event) -> bool {
        match self.index.policies.get(&draft.name) {
            Some(last) if last.toml != draft.toml.text || draft.mistake.is_some() => false,
            Some(last) if last.asks_for(event) => self.loader.is_ready(&Module::known(&last.sha256, None)),
            Some(last) => last.is_current(&draft.files),
            None => false,
        }
    }

    fn pinned_module(&self, draft: &Draft) -> Option<Module> {
        Some(self.find_pinned_module(draft).ok()?.0)
    }
}
