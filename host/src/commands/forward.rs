//! `wasmhook forward`.

use super::CommandError;
use crate::catalog::Catalog;
use crate::forward::{Forwarder, Sent};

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
