//! A project's policy directory that has gone or is empty, as after a checkout of a branch from before `init`.

use super::{Call, Directory};
use crate::catalog::{Catalog, Drafts};
use crate::model::{EventName, Mode, Moment, Notice, PROJECT_DIR};
use crate::project;
use crate::util::mistake::Mistake;

/// Git refuses these if they would lose a change.
const WAYS_BACK: [&str; 2] = ["git checkout -", "git switch -"];
const ADVICE: &str = "If a checkout took the policies away, `git checkout -` brings them back";

/// What is run in the place of policies that must be there and are not. It refuses every tool but the way back.
pub fn stand_in(call: &Call, catalog: &Catalog) -> Option<Drafts> {
    let problem = if catalog.config_mistake.is_some() && is_projects(catalog) && !catalog.dir.exists() {
        format!("cannot read the policy directory: it does not exist. {ADVICE}.")
    } else if call.terms.requires_policies && catalog.is_vacant() {
        format!(
            "holds no policies, and this hook entry requires them. {ADVICE}; a submodule needs `git submodule update --init`."
        )
    } else {
        return None;
    };
    let mut drafts = catalog.stand_in(Some(Mistake::in_file(&catalog.dir, problem)));
    let command = call.event.shell_command.as_deref().unwrap_or_default();
    if WAYS_BACK.contains(&command.trim()) {
        drafts.policies[0].config.mode = Mode::Observe;
    }
    Some(drafts)
}

/// Tells the person that policies have gone from a directory that is still there.
pub fn notice(call: &Call, directory: &Directory) -> Option<Notice> {
    let catalog = &directory.catalog;
    let dir = catalog.dir.display();
    let vanished = catalog.vanished_policies();
    let text = if !vanished.is_empty() {
        let names = vanished.join(", ");
        format!("wasmhook: policies have gone from {dir}, and check nothing any more: {names}. {ADVICE}.")
    } else if catalog.is_vacant() && should_have_policies(call, catalog) {
        format!(
            "wasmhook: {dir} holds no policies: they have gone, or have yet to come, so it checks nothing. {ADVICE}; \
             a submodule needs `git submodule update --init`."
        )
    } else {
        return None;
    };
    Some(Notice::once("policies gone", text).into_warning())
}

/// The checkout that takes the policies takes their `.gitignore` too, and leaves the `.env`.
pub fn keep_secrets_out_of_git(call: &Call, catalog: &Catalog) {
    let is_due =
        call.event.name == EventName::SessionStart || catalog.is_vacant() || !catalog.vanished_policies().is_empty();
    if is_due && catalog.dir.join(".env").exists() {
        project::keep_out_of_git(&catalog.dir).ok();
    }
}

/// A plain `run` on an empty folder is someone trying it out.
fn should_have_policies(call: &Call, catalog: &Catalog) -> bool {
    let matters_now = call.event.name == EventName::SessionStart || call.event.moment() == Moment::BeforeTool;
    let was_set_up = || call.is_from_init || catalog.dir.join(".env").exists() || project::is_trusted(&catalog.dir);
    matters_now && is_projects(catalog) && was_set_up()
}

fn is_projects(catalog: &Catalog) -> bool {
    catalog.dir.ends_with(PROJECT_DIR)
}
