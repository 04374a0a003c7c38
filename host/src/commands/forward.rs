//! `wasmhook forward`.

use std::time::Duration;

use super::{CommandError, policy_dir};
use crate::catalog::Catalog;
use crate::forward::{Forwarder, Sent};

/// A database that is away must not hold up another command.
const BRIEF_WAIT: Duration = Duration::from_secs(5);

/// The managed directory, if it forwards and this one does not.
pub fn managed_in_place_of(catalog: &Catalog) -> Option<Catalog> {
    let forwards = |catalog: &Catalog| catalog.host_config.audit.forward.is_some();
    if forwards(catalog) || catalog.config_problem().is_some() {
        return None;
    }
    Some(Catalog::open(&policy_dir::managed()?)).filter(forwards)
}

pub async fn run(catalog: &Catalog, creates_table: bool) -> Result<Sent, CommandError> {
    let mut forwarder = Forwarder::open(catalog)?;
    if creates_table {
        forwarder.create_table().await?;
    }
    let sent = forwarder.send_all().await?;
    // A run that had nothing to send must not vouch for a database that is not there.
    if sent.sent + sent.already_there == 0 {
        Forwarder::open(catalog)?.check().await?;
    }
    Ok(sent)
}

/// For a command whose records no later hook call would send. Gives a warning if some are left.
pub async fn send_briefly(catalog: &Catalog) -> Option<String> {
    catalog.host_config.audit.forward.as_ref()?;
    let send = async { Forwarder::open(catalog)?.send_all().await };
    let outcome = tokio::time::timeout(BRIEF_WAIT, send).await;
    let cause = match outcome {
        Ok(Ok(_)) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the database took too long".into(),
    };
    Some(format!("some audit records wait for `wasmhook forward`: {cause}"))
}
