//! `wasmhook check`, and `wasmhook doctor`, which goes on from there.

use std::io;
use std::path::Path;

use serde::Serialize;

use crate::agents::AgentRef;
use crate::agents::settings::{SettingsScope, agent_of_file};
use crate::catalog::{Catalog, Compiled};
use crate::doctor::{self, OneFile};
use crate::model::{Findings, Topic};
use crate::util::disk;

#[derive(Serialize)]
pub struct CheckReport {
    pub ok: bool,
    pub dir: String,
    pub findings: Findings,
}

#[derive(Serialize)]
pub struct DoctorReport {
    pub guarded: bool,
    pub dir: String,
    pub findings: Findings,
}

impl DoctorReport {
    /// Some agent skips its hooks here until the person trusts the folder.
    pub fn awaits_trust(&self) -> bool {
        self.findings
            .all()
            .iter()
            .any(|finding| finding.topic == Topic::Untrusted)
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

/// With an `offline_reason`, no database is tried.
pub async fn doctor(
    catalog: &Catalog,
    only: Option<&OneFile>,
    offline_reason: Option<&str>,
) -> io::Result<DoctorReport> {
    let here = SettingsScope::Project(std::env::current_dir()?);
    let project = SettingsScope::of_policy_dir(&catalog.dir).unwrap_or(here);
    let mut findings = Findings::default();
    let policies = compile_and_check(catalog, &mut findings).await;
    doctor::check_enforcement(catalog, &policies, &mut findings);
    doctor::check_databases(catalog, &policies, offline_reason, &mut findings).await;
    doctor::check_folders(catalog, &mut findings);
    doctor::check_agents(catalog, &policies, &project, only, &mut findings);
    Ok(DoctorReport {
        guarded: !findings.has_problem(),
        dir: catalog.dir.to_string_lossy().into(),
        findings,
    })
}

/// The settings file that a person has named, which must exist. With no `agent`, its path tells whose it is.
pub fn named_settings(path: &Path, agent: Option<AgentRef>) -> io::Result<OneFile> {
    path.metadata().map_err(|error| disk::naming(path, &error))?;
    let path = std::path::absolute(path)?;
    Ok(OneFile {
        agent: agent.unwrap_or_else(|| agent_of_file(&path)),
        path,
    })
}

async fn compile_and_check(catalog: &Catalog, findings: &mut Findings) -> Vec<Compiled> {
    let policies = catalog.compile_all().await;
    doctor::check_policies(catalog, &policies, findings).await;
    catalog.save_index();
    policies
}
