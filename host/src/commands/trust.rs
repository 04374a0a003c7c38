//! `wasmhook trust`.

use serde::Serialize;

use super::CommandError;
use crate::catalog::Catalog;
use crate::project;
use crate::state_folder::trusted::Outward;
use crate::state_folder::{judged, used};

#[derive(Serialize)]
pub struct TrustReport {
    pub dir: String,
    pub trusted: bool,
    #[serde(flatten)]
    pub grants: Outward,
    #[serde(skip)]
    pub change: Change,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub enum Change {
    Trusted,
    Revoked,
    WasNotTrusted,
    /// It is the user's own directory.
    NotNeeded,
}

pub fn grant(catalog: &Catalog) -> Result<TrustReport, CommandError> {
    if project::is_users_own(&catalog.dir) {
        return Ok(TrustReport::new(catalog, Change::NotNeeded));
    }
    // What is printed must be what the files say.
    if let Some(mistake) = catalog.config_problem() {
        return Err(mistake.clone().into());
    }
    let mut report = TrustReport::new(catalog, Change::Trusted);
    report.grants = project::outward_grants(catalog);
    project::trust(catalog, report.grants.clone())?;
    used::mark(&catalog.dir);
    judged::forget_all();
    for draft in catalog.all_drafts().policies.iter().filter(|draft| !draft.parses) {
        let name = &draft.name;
        report.warnings.push(format!(
            "{name}.toml cannot be read, so its grants are not trusted. Mend it, and run this again"
        ));
    }
    if let Err(error) = project::keep_out_of_git(&catalog.dir) {
        report
            .warnings
            .push(format!(".env is ignored by .gitignore alone: {error}"));
    }
    Ok(report)
}

pub fn revoke(catalog: &Catalog) -> Result<TrustReport, CommandError> {
    let change = if project::is_users_own(&catalog.dir) {
        Change::NotNeeded
    } else if project::revoke(catalog)? {
        Change::Revoked
    } else {
        Change::WasNotTrusted
    };
    Ok(TrustReport::new(catalog, change))
}

impl TrustReport {
    fn new(catalog: &Catalog, change: Change) -> Self {
        Self {
            dir: catalog.dir.to_string_lossy().into(),
            trusted: matches!(change, Change::Trusted | Change::NotNeeded),
            grants: Outward::default(),
            change,
            warnings: Vec::new(),
        }
    }
}
