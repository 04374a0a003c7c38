//! `wasmhook uninstall`.

use std::io;
use std::path::{Path, PathBuf};

use super::target::{Change, SettingsChange, Target};
use super::{CommandError, Sink, audit_trail, forward, policy_dir};
use crate::agents::settings::{SettingsError, SettingsScope};
use crate::agents::{AGENTS, AgentRef, entry_owner};
use crate::audit::Action;
use crate::catalog::Catalog;
use crate::config::HOST;
use crate::project;

pub enum Step {
    Changed(SettingsChange),
    /// An entry that still starts wasmhook, and that `init` did not write.
    KeptByHand {
        path: PathBuf,
        command: String,
    },
    /// The file's entries run the directory of another project in this repository.
    KeptForOther {
        path: PathBuf,
        dir: PathBuf,
    },
    /// The agent has no project settings, so the entries were the user's own.
    RemovedUsersEntry(AgentRef),
    Unreadable(SettingsError),
    /// The user's own entry would have gone on running this directory.
    Distrusted(PathBuf),
    KeptManaged(PathBuf),
    Warning(String),
}

#[derive(Default)]
pub struct Summary {
    /// Those whose entries were taken out.
    pub agents: Vec<AgentRef>,
    pub unreadable_files: usize,
}

pub async fn run(target: &Target, report: Sink<'_, Step>) -> Result<Summary, CommandError> {
    let mut summary = Summary::default();
    for &agent in AGENTS {
        let is_named = target.agents.iter().any(|named| entry_owner(*named) == agent);
        // The user's entry guards other projects too, so from a project it is taken out only by name.
        let scope = if is_named {
            target.scope.for_agent(agent)
        } else if target.agents.is_empty() && entry_owner(agent) == agent {
            &target.scope
        } else {
            continue;
        };
        for path in scope.hook_files(agent) {
            clean_file(target, agent, &path, &mut summary, report)?;
        }
    }
    let catalog = Catalog::open(&target.dir);
    let is_for_all = target.agents.is_empty();
    let is_whole_project = target.scope != SettingsScope::User && is_for_all;
    let revokes = is_whole_project && project::is_trusted(&catalog.dir);
    if !target.dry_run && (revokes || !summary.agents.is_empty()) {
        put_on_record(&catalog, &summary, is_for_all, report).await?;
    }
    if is_whole_project && !target.dry_run && project::revoke(&catalog)? {
        report(Step::Distrusted(target.dir.clone()))?;
    }
    if let Some(dir) = policy_dir::managed() {
        report(Step::KeptManaged(dir))?;
    }
    Ok(summary)
}

/// No later hook call would forward the record, so it is sent now.
pub(super) async fn put_on_record(
    catalog: &Catalog,
    summary: &Summary,
    is_for_all: bool,
    report: Sink<'_, Step>,
) -> io::Result<()> {
    let mut agents: Vec<&str> = summary.agents.iter().map(|agent| agent.name()).collect();
    agents.dedup();
    let action = Action::Uninstall {
        agents,
        all: is_for_all,
    };
    for warning in audit_trail::write_action(catalog, HOST, action) {
        report(Step::Warning(warning))?;
    }
    match forward::send_briefly(catalog).await {
        Some(warning) => report(Step::Warning(warning)),
        None => Ok(()),
    }
}

fn clean_file(
    target: &Target,
    agent: AgentRef,
    path: &Path,
    summary: &mut Summary,
    report: Sink<'_, Step>,
) -> Result<(), CommandError> {
    let mut settings = match agent.open_settings(path) {
        Ok(settings) => settings,
        // One broken file must not keep the person from getting out of the others.
        Err(error) => {
            summary.unreadable_files += 1;
            return Ok(report(Step::Unreadable(error))?);
        }
    };
    if let Some(dir) = target.other_project_in(settings.as_ref()) {
        let path = path.into();
        return Ok(report(Step::KeptForOther { path, dir })?);
    }
    settings.unregister();
    let saved = target.save(agent, settings.as_ref())?;
    if saved.change != Change::None {
        summary.agents.push(agent);
        report(Step::Changed(saved))?;
        if target.needs_users_entry(agent) {
            report(Step::RemovedUsersEntry(agent))?;
        }
    }
    for hook in settings.hooks() {
        if hook.starts_wasmhook() && !hook.is_from_init() {
            report(Step::KeptByHand {
                path: hook.file,
                command: hook.command.unwrap_or_default(),
            })?;
        }
    }
    Ok(())
}
