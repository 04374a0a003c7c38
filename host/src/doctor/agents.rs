//! Which agents the answer depends on, and what is said of those that have no entry.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::examination::{Examination, Subject};
use super::other_directories::OtherDirectory;
use crate::agents::settings::{Origin, SettingsScope, Source};
use crate::agents::{AGENTS, AgentRef};
use crate::catalog::{Catalog, Compiled};
use crate::model::{Findings, Section, Topic};
use crate::project;
use crate::util::worktree::shared_path;

pub struct Question {
    /// The folder that the agents would start in.
    pub start: PathBuf,
    /// If empty, those that this person has.
    pub agents: Vec<AgentRef>,
    /// A settings file to look at in place of all that the agents read.
    pub only_file: Option<PathBuf>,
}

impl Question {
    fn is_about(&self, agent: AgentRef) -> bool {
        if !self.agents.is_empty() {
            return self.agents.contains(&agent);
        }
        // The entries that an absent agent would rely on are examined for their owner.
        agent.relies_on_entries_of().is_none() || agent.sign_on_machine().is_some()
    }
}

#[derive(Serialize)]
pub struct AgentStatus {
    pub agent: AgentRef,
    /// The answer depends on it.
    pub counts: bool,
    /// Its entries bring each enforced policy its calls.
    pub reached: bool,
    #[serde(skip)]
    pub other_directories: Vec<OtherDirectory>,
}

pub fn check_agents(
    catalog: &Catalog,
    policies: &[Compiled],
    question: &Question,
    findings: &mut Findings,
) -> Vec<AgentStatus> {
    let mut examinations = Vec::new();
    for &agent in AGENTS {
        if question.is_about(agent) {
            examinations.push(Examination::of(&Subject {
                catalog,
                policies,
                agent,
                start: &question.start,
                sources: &sources_of(agent, question),
                is_one_file: question.only_file.is_some(),
            }));
        }
    }
    let counted = agents_that_count(&examinations, question, &catalog.dir, findings);
    let any_entry = examinations.iter().any(|examination| examination.has_entries);
    let skips = |agent| question.only_file.is_none() && skips_project_entries(agent, &catalog.dir, &question.start);
    let is_unregistered = !any_entry && !counted.iter().copied().any(skips);
    if is_unregistered {
        let message = format!("no agent has a working entry for {}", catalog.dir.display());
        findings.problem(
            Topic::Unregistered,
            message,
            &format!("Run `{}`.", init_command(&catalog.dir, &question.start)),
        );
    }

    let mut statuses = Vec::new();
    for examination in examinations {
        let agent = examination.agent;
        let counts = counted.contains(&agent);
        if counts {
            if !examination.has_entries && skips(agent) {
                report_skipped_entries(agent, &question.start, findings);
            } else if !examination.has_entries && !is_unregistered {
                report_no_entry(agent, &catalog.dir, &question.start, findings);
            }
            findings.append(examination.findings);
        } else if examination.has_own_settings {
            findings.append(examination.findings.under(Section::AbsentAgent));
        }
        statuses.push(AgentStatus {
            agent,
            counts,
            reached: examination.is_reached,
            other_directories: examination.other_directories,
        });
    }
    statuses
}

fn sources_of(agent: AgentRef, question: &Question) -> Vec<Source> {
    let Some(path) = &question.only_file else {
        return agent.sources(&question.start);
    };
    let is_users = SettingsScope::User
        .folder(agent)
        .is_some_and(|folder| path.starts_with(folder));
    let origin = match agent
        .sources(&question.start)
        .iter()
        .find(|source| source.path == *path)
    {
        Some(source) => source.origin,
        None if is_users => Origin::User,
        None => Origin::Project,
    };
    vec![agent.read_settings(path, origin)]
}

fn agents_that_count(
    examinations: &[Examination],
    question: &Question,
    dir: &Path,
    findings: &mut Findings,
) -> Vec<AgentRef> {
    if !question.agents.is_empty() {
        return question.agents.clone();
    }
    let those = |is_wanted: fn(&Examination) -> bool| -> Vec<AgentRef> {
        let wanted = examinations.iter().filter(|examination| is_wanted(examination));
        wanted.map(|examination| examination.agent).collect()
    };
    let present = those(|examination| examination.agent.sign_on_machine().is_some());
    if !present.is_empty() {
        return present;
    }
    // As on a build server. One agent that would be guarded is then enough.
    let message = "no agent was found on this machine, so the answer is about the entries alone".into();
    findings.note(Topic::Agent, message, "To ask about one agent, name it with --agent.");
    let reached = those(|examination| examination.is_reached);
    if !reached.is_empty() {
        return reached;
    }
    let project = SettingsScope::of_policy_dir(&shared_path(dir)).unwrap_or(SettingsScope::User);
    AGENTS.iter().copied().filter(|agent| project.uses(*agent)).collect()
}

/// Whether the project has entries for the agent, which it loads only when it starts at the main checkout's top.
fn skips_project_entries(agent: AgentRef, dir: &Path, start: &Path) -> bool {
    let Some(project) = SettingsScope::of_policy_dir(&shared_path(dir)) else {
        return false;
    };
    let Some(file) = project.entries_file(agent) else {
        return false;
    };
    let is_read_here = agent.sources(start).iter().any(|source| source.path == file);
    let has_entries = agent
        .read_settings(&file, Origin::Project)
        .wasmhook_entries()
        .next()
        .is_some();
    agent.reads_project_hooks() && project.project() != Some(start) && has_entries && !is_read_here
}

fn report_skipped_entries(agent: AgentRef, start: &Path, findings: &mut Findings) {
    let message = format!(
        "{agent} does not load the project's entries when it starts in {}, and you have no entry of your own that \
         finds the project",
        start.display()
    );
    let fix = format!("Run `wasmhook init --user --agent {agent}`.");
    findings.problem(Topic::Subfolder, message, &fix);
}

fn report_no_entry(agent: AgentRef, dir: &Path, start: &Path, findings: &mut Findings) {
    let sign = agent
        .sign_on_machine()
        .map(|path| format!(" (found at {})", path.display()));
    let message = format!("{agent}{} has no entry for {}", sign.unwrap_or_default(), dir.display());
    let fix = format!(
        "Run `{} --agent {agent}`. If you do not use it, name the agents that you do with `wasmhook doctor --agent`.",
        init_command(dir, start)
    );
    findings.problem(Topic::Unregistered, message, &fix);
}

/// In a worktree that uses the main one's directory, a plain `init` would make another and hide that one.
fn init_command(dir: &Path, start: &Path) -> &'static str {
    let is_projects = SettingsScope::of_policy_dir(dir).is_some();
    let is_borrowed = project::find(start).is_some_and(|found| found.dir.parent() != Some(&found.root));
    if is_projects && !is_borrowed {
        "wasmhook init"
    } else {
        "wasmhook init --user"
    }
}
