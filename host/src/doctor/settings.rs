//! Finds each agent's entries for a policy directory, in the files that the agent really loads.

use std::path::{Path, PathBuf};

use super::entries::{self, OurEntry};
use crate::agents::settings::json::Consequence;
use crate::agents::settings::{Hook, Invocation, OffSwitch, SettingsFile, SettingsScope};
use crate::agents::{AGENTS, AgentRef};
use crate::catalog::{Catalog, Compiled};
use crate::model::{Findings, Topic};

/// A settings file to look at in place of the project's and the user's.
pub struct OneFile {
    pub agent: AgentRef,
    pub path: PathBuf,
}

struct LoadedFile<'a> {
    scope: &'a SettingsScope,
    settings: Box<dyn SettingsFile>,
}

pub fn check_agents(
    catalog: &Catalog,
    policies: &[Compiled],
    project: &SettingsScope,
    only: Option<&OneFile>,
    findings: &mut Findings,
) {
    let mut any_registered = false;
    for &agent in AGENTS {
        let paths = match only {
            None => files_of(agent, project),
            Some(file) if file.agent == agent => vec![(project, file.path.clone())],
            Some(_) => continue,
        };
        let files = load(agent, paths, findings);
        check_off_switches(agent, &files, findings);
        let ours = our_entries(agent, &files, &catalog.dir);
        if ours.is_empty() {
            continue;
        }
        any_registered = true;
        entries::check(catalog, policies, agent, &ours, findings);
        let hooks: Vec<&Hook> = ours.iter().map(|entry| &entry.hook).collect();
        agent.check_trust(&hooks, ours.iter().find_map(|entry| entry.scope.project()), findings);
    }
    if !any_registered {
        let message = format!("no agent has a working entry for {}", catalog.dir.display());
        findings.problem(Topic::Unregistered, message, "Run `wasmhook init`.");
    }
}

/// The project's files, then the user's.
fn files_of(agent: AgentRef, project: &SettingsScope) -> Vec<(&SettingsScope, PathBuf)> {
    let mut files = Vec::new();
    for scope in [project, &SettingsScope::User] {
        for path in scope.hook_files(agent) {
            files.push((scope, path));
        }
    }
    // The project may be the home folder.
    files.dedup_by(|(_, path), (_, earlier_path)| path == earlier_path);
    files
}

/// Checks each file, and keeps those that the agent would load.
fn load<'a>(agent: AgentRef, paths: Vec<(&'a SettingsScope, PathBuf)>, findings: &mut Findings) -> Vec<LoadedFile<'a>> {
    let mut loaded = Vec::new();
    for (scope, path) in paths {
        match agent.open_settings(&path) {
            Ok(settings) => {
                if settings.check(findings) {
                    loaded.push(LoadedFile { scope, settings });
                }
            }
            Err(error) => {
                findings.problem(
                    Topic::Schema,
                    format!("{error}; {}", Consequence::FileLost),
                    "Mend the file.",
                );
            }
        }
    }
    loaded
}

/// The most local file that has a switch decides. Of a project's files, a later one is more local.
fn check_off_switches(agent: AgentRef, files: &[LoadedFile<'_>], findings: &mut Findings) {
    let project_files = files.iter().rev().filter(|file| file.scope.project().is_some());
    let user_files = files.iter().filter(|file| file.scope.project().is_none());
    let deciding = project_files
        .chain(user_files)
        .find(|file| file.settings.hooks_enabled().is_some());
    if let Some(file) = deciding
        && file.settings.hooks_enabled() == Some(false)
    {
        let message = format!("{} turns {agent}'s hooks off", file.settings.path().display());
        let switches: Vec<String> = OffSwitch::all()
            .iter()
            .map(|switch| format!("`{}`", switch.name()))
            .collect();
        findings.problem(Topic::Disabled, message, &format!("Remove {}.", switches.join(", or ")));
    }
}

fn our_entries<'a>(agent: AgentRef, files: &[LoadedFile<'a>], dir: &Path) -> Vec<OurEntry<'a>> {
    let mut ours = Vec::new();
    for file in files {
        for hook in file.settings.hooks() {
            if let Some(invocation) = Invocation::of(&hook, file.scope)
                && invocation.runs(dir)
            {
                let event = agent.vocabulary().common_event(&hook.event);
                ours.push(OurEntry {
                    scope: file.scope,
                    event,
                    hook,
                    invocation,
                });
            }
        }
    }
    ours
}
