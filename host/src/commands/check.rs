//! `wasmhook check`, and `wasmhook doctor`, which goes on from there.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::policy_dir;
use crate::agents::AgentRef;
use crate::agents::settings::{SettingsScope, agent_of_file};
use crate::catalog::{Catalog, Compiled};
use crate::doctor::{self, AgentStatus, Question};
use crate::model::{Findings, Level, Section, Topic};
use crate::project;
use crate::util::disk;

#[derive(Serialize)]
pub struct CheckReport {
    pub ok: bool,
    pub dir: String,
    pub findings: Findings,
}

#[derive(Serialize)]
pub struct DoctorReport {
    /// A denial would reach each agent that counts.
    pub guarded: bool,
    /// The same, except that one named settings file must also be free of problems.
    pub ok: bool,
    pub dir: String,
    pub agents: Vec<AgentStatus>,
    pub findings: Findings,
}

impl DoctorReport {
    /// Some agent has yet to ask whether the person trusts the folder.
    pub fn awaits_trust(&self) -> bool {
        let mut findings = self.findings.in_section(Section::Guard);
        findings.any(|finding| finding.topic == Topic::Untrusted && finding.level == Level::Note)
    }
}

pub async fn check(catalog: &Catalog) -> CheckReport {
    let mut findings = Findings::default();
    compile_and_check(catalog, &mut findings).await;
    CheckReport {
        ok: !findings.has_problem(),
        dir: catalog.dir.to_string_lossy().into(),
        findings,
    }
}

/// The managed directory, if this one has left all its policies to it.
pub fn managed_in_place_of(catalog: &Catalog) -> Option<Catalog> {
    let has_nothing = catalog.all_drafts().policies.is_empty() && catalog.config_problem().is_none();
    let managed = policy_dir::managed().filter(|_| has_nothing && !catalog.is_managed)?;
    Some(Catalog::open(&managed))
}

/// With an `offline_reason`, no database is tried.
pub async fn doctor(catalog: &Catalog, question: &Question, offline_reason: Option<&str>) -> DoctorReport {
    let mut findings = Findings::default();
    let policies = compile_and_check(catalog, &mut findings).await;
    doctor::check_enforcement(catalog, &policies, &mut findings);
    doctor::check_databases(catalog, &policies, offline_reason, &mut findings).await;
    doctor::check_forwarding(catalog, offline_reason, &mut findings).await;
    doctor::check_services(catalog, &policies, &question.start, &mut findings);
    doctor::check_folders(catalog, &policies, &mut findings);
    let agents = doctor::check_agents(catalog, &policies, question, &mut findings);
    if question.only_file.is_none() {
        let counted = agents.iter().filter(|status| status.counts);
        let others: Vec<_> = counted.flat_map(|status| status.other_directories.clone()).collect();
        doctor::check_other_directories(&others, &question.start, &mut findings).await;
    }
    let all_reached = agents.iter().all(|status| status.reached || !status.counts);
    let guarded = all_reached && !findings.loses_a_denial();
    DoctorReport {
        guarded,
        ok: guarded && !(question.only_file.is_some() && findings.has_problem()),
        dir: catalog.dir.to_string_lossy().into(),
        agents,
        findings,
    }
}

/// About agents that start in the working directory. If that is outside the directory's project, they start at its top.
pub fn question_from_here(catalog: &Catalog, agents: Vec<AgentRef>) -> io::Result<Question> {
    let here = std::env::current_dir()?;
    let start = match top_of_project(catalog) {
        Some(top) if !here.starts_with(&top) && !project::is_found_from(&here, &catalog.dir) => top,
        _ => here,
    };
    Ok(Question {
        start,
        agents,
        only_file: None,
    })
}

/// About one settings file, which must exist. With no `agents`, its path tells whose it is.
pub fn question_about_file(catalog: &Catalog, path: &Path, mut agents: Vec<AgentRef>) -> io::Result<Question> {
    path.metadata().map_err(|error| disk::naming(path, &error))?;
    let path = std::path::absolute(path)?;
    if agents.is_empty() {
        agents.push(agent_of_file(&path));
    }
    Ok(Question {
        start: top_of_project(catalog).map_or_else(std::env::current_dir, Ok)?,
        agents,
        only_file: Some(path),
    })
}

fn top_of_project(catalog: &Catalog) -> Option<PathBuf> {
    Some(SettingsScope::of_policy_dir(&catalog.dir)?.project()?.into())
}

async fn compile_and_check(catalog: &Catalog, findings: &mut Findings) -> Vec<Compiled> {
    let policies = catalog.compile_all().await;
    doctor::check_policies(catalog, &policies, findings).await;
    catalog.save_index();
    policies
}
