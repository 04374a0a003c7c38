//! `wasmhook trust`.

use serde::Serialize;

use super::{CommandError, audit_trail};
use crate::audit::{Action, mask};
use crate::catalog::Catalog;
use crate::config::HOST;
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
    /// It is the user's own directory, where only what the sources bring needed trust.
    RevokedForSources,
    WasNotTrusted,
    /// It is the user's own directory, and no source without signers brings it an outward grant.
    NotNeeded,
    Managed,
}

pub fn grant(catalog: &Catalog) -> Result<TrustReport, CommandError> {
    if catalog.is_managed {
        return Ok(TrustReport::new(catalog, Change::Managed));
    }
    let grants = project::outward_grants(catalog);
    if project::is_users_own(&catalog.dir) && grants.is_empty() {
        return Ok(TrustReport::new(catalog, Change::NotNeeded));
    }
    // What is printed must be what the files say.
    if let Some(mistake) = catalog.config_problem() {
        return Err(mistake.clone().into());
    }
    let mut report = TrustReport::new(catalog, Change::Trusted);
    project::trust(catalog, grants.clone())?;
    let action = Action::Trust {
        grants: grants.describe().iter().map(|line| mask(line)).collect(),
    };
    report.warnings = audit_trail::write_action(catalog, HOST, action);
    report.grants = grants;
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
    if catalog.is_managed {
        return Ok(TrustReport::new(catalog, Change::Managed));
    }
    let was_trusted = project::revoke(catalog)?;
    let change = match (project::is_users_own(&catalog.dir), was_trusted) {
        (true, true) => Change::RevokedForSources,
        (true, false) => Change::NotNeeded,
        (false, true) => Change::Revoked,
        (false, false) => Change::WasNotTrusted,
    };
    let mut report = TrustReport::new(catalog, change);
    if was_trusted {
        report.warnings = audit_trail::write_action(catalog, HOST, Action::TrustRevoke {});
    }
    Ok(report)
}

impl TrustReport {
    fn new(catalog: &Catalog, change: Change) -> Self {
        Self {
            dir: catalog.dir.to_string_lossy().into(),
            trusted: !matches!(change, Change::Revoked | Change::WasNotTrusted),
            grants: Outward::default(),
            change,
            warnings: Vec::new(),
        }
    }
}
