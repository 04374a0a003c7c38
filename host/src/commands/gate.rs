//! `wasmhook gate`: the failure gate by itself.

use std::io::Read;

use serde::Serialize;

use super::{CommandError, Sink};
use crate::agents::wire::PAYLOAD_LIMIT;
use crate::catalog::{Catalog, CompileWait};
use crate::model::Branch;
use crate::pipeline::classify;
use crate::util::json;
use crate::util::text::BOM;

#[derive(Serialize)]
pub struct GateReport {
    pub branch: Branch,
    pub blocked: bool,
}

/// `input` holds one callback result, or one on each line.
pub async fn run(catalog: &Catalog, input: impl Read, report: Sink<'_, GateReport>) -> Result<(), CommandError> {
    // The gate needs no wasmhook.toml, but a directory that was named must be there.
    if let Some(mistake) = &catalog.config_mistake
        && !catalog.dir.is_dir()
    {
        return Err(mistake.clone().into());
    }
    let mut bytes = Vec::new();
    if input.take(PAYLOAD_LIMIT as u64 + 1).read_to_end(&mut bytes)? > PAYLOAD_LIMIT {
        return Err(CommandError::InputTooLarge);
    }
    for callback_result in split(&String::from_utf8_lossy(&bytes)) {
        let branch = classify(catalog, callback_result, CompileWait::unhurried().without_fallback)
            .await?
            .branch;
        report(GateReport {
            branch,
            blocked: branch.blocks(),
        })?;
    }
    Ok(())
}

fn split(input: &str) -> Vec<&str> {
    let input = input.trim_start_matches(BOM).trim();
    if input.is_empty() || json::is_valid(input) {
        return vec![input];
    }
    input.lines().filter(|line| !line.trim().is_empty()).collect()
}
