//! Which policy directories judge a call: the one that the entry names and, under the user's entry, the project's.

use std::env;
use std::path::{Path, PathBuf};

use super::{Call, Directory};
use crate::agents::entry_owner;
use crate::agents::settings::{Invocation, SettingsScope, has_own_entry};
use crate::catalog::Catalog;
use crate::model::{EventName, Moment, Notice};
use crate::project::{self, Consent};
use crate::roster;
use crate::state_folder::judged;
use crate::util::digest;
use crate::util::text::shell_word;

#[derive(Default)]
pub struct Lineup {
    pub directories: Vec<Directory>,
    /// Why the project's directory is not among them.
    pub notice: Option<Notice>,
}

/// A plain `run` never looks in the working directory: a cloned repository must not bring policies by itself.
pub fn of(call: &Call, named: Directory) -> Lineup {
    let mut lineup = Lineup::default();
    let mut found = None;
    if call.terms.finds_project {
        judged::enable();
        match look_for_project(call, &named) {
            Ok(directory) => found = directory,
            Err(notice) => lineup.notice = Some(notice),
        }
    }
    lineup.directories.push(named);
    lineup.directories.extend(found);
    lineup
        .directories
        .retain(|directory| !is_left_to_own_entry(call, directory));
    lineup
}

/// The error is for a project that the person may believe to be guarded.
fn look_for_project(call: &Call, named: &Directory) -> Result<Option<Directory>, Notice> {
    let Some(start) = start_folder(call) else {
        return Ok(None);
    };
    let Some(found) = project::find(&start) else {
        return vanished_notice(call, &start).map_or(Ok(None), Err);
    };
    let dir = found.dir;
    if real(dir.clone()) == named.catalog.dir {
        return Ok(None);
    }
    // Nothing of a stranger's directory is so much as parsed.
    if !Consent::is_for_every_project() && !project::is_trusted(&dir) {
        return Err(untrusted_notice(&dir));
    }
    let catalog = named.catalog.open_another(&dir);
    let consent = Consent::to_found(&catalog).ok_or_else(|| untrusted_notice(&dir))?;
    let directory = Directory::found(catalog, found.root, consent);
    call.clock.make_room_for(directory.deadline);
    Ok(Some(directory))
}

fn start_folder(call: &Call) -> Option<PathBuf> {
    let from_agent = call.event.agent.start_folder(&call.event);
    from_agent
        .filter(|folder| folder.is_absolute())
        .or_else(|| env::current_dir().ok())
}

fn untrusted_notice(dir: &Path) -> Notice {
    let mut text = format!(
        "wasmhook: this project is not trusted, so your own hook entry does not run its policies. \
         If they are yours or your team's, run `wasmhook trust --dir {}` in your own terminal.",
        shell_word(dir)
    );
    if let Some(hidden) = project::hidden_by(dir).filter(|hidden| project::is_trusted(hidden)) {
        text += &format!(
            " That directory also hides {}, which does not judge here until it is removed.",
            hidden.display()
        );
    }
    Notice::once(format!("untrusted {}", digest::of_path(dir)), text)
}

fn vanished_notice(call: &Call, start: &Path) -> Option<Notice> {
    if call.event.name != EventName::SessionStart && call.event.moment() != Moment::BeforeTool {
        return None;
    }
    let dir = project::find_vanished(start, project::is_trusted_but_gone)?;
    roster::note_changes_at_call(&Catalog::open(&dir), 0);
    let text = format!(
        "wasmhook: this project's policies have gone, and do not check its calls. If a checkout took them, \
         `git checkout -` brings them back. If you removed them, run `wasmhook trust --revoke --dir {}`.",
        shell_word(&dir)
    );
    Some(Notice::once(format!("gone {}", digest::of_path(&dir)), text).into_warning())
}

/// Copilot, for one, runs Claude Code's entries as well as its own. A directory judges the call through its own.
fn is_left_to_own_entry(call: &Call, directory: &Directory) -> bool {
    let event = &call.event;
    let Some(entry_agent) = call
        .entry_agent
        .filter(|entry_agent| *entry_agent != entry_owner(event.agent))
    else {
        return false;
    };
    // The administrator's policies must not depend on an entry that the user can change.
    if directory.catalog.is_managed {
        return false;
    }
    let dir = &directory.catalog.dir;
    let mut scopes = Vec::from_iter(SettingsScope::of_policy_dir(dir));
    scopes.retain(|scope| loads_project_entries(call, directory, scope));
    scopes.push(SettingsScope::User);
    let runs_it = |entry: &Invocation| entry.runs(dir) || (entry.finds_project && is_found_whole(call, directory));
    has_own_entry(event, &scopes, entry_agent, runs_it)
}

/// A project's entry would not be running, unless the agent had loaded the project's settings.
fn loads_project_entries(call: &Call, directory: &Directory, scope: &SettingsScope) -> bool {
    let Some(root) = &directory.found_in else { return true };
    let started_at_top = start_folder(call).is_some_and(|start| real(start) == *root);
    scope.project() == Some(root) && (started_at_top || call.event.agent.layout().loads_project_file_in_subfolder)
}

/// Whether an entry that finds projects would find this directory, and give it all that this entry does.
fn is_found_whole(call: &Call, directory: &Directory) -> bool {
    if directory.found_in.is_some() {
        return true;
    }
    if !start_folder(call).is_some_and(|start| project::is_found_from(&start, &directory.catalog.dir)) {
        return false;
    }
    match project::standing(&directory.catalog) {
        project::Standing::Trusted { withheld } => withheld.iter().all(project::Withheld::is_under_every_entry),
        project::Standing::Untrusted => false,
    }
}

fn real(path: PathBuf) -> PathBuf {
    path.canonicalize().unwrap_or(path)
}
