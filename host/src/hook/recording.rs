//! Keeping a whole call for `replay`.

use std::io;

use super::{Call, Directory};
use crate::audit::{RecordedRun, Recording};
use crate::pipeline::Evaluation;

/// Does so only if the directory asks for that. The lookups are taken from `evaluation`.
pub fn record(call: &Call, directory: &Directory, evaluation: &mut Evaluation) -> io::Result<()> {
    let catalog = &directory.catalog;
    if !catalog.host_config.audit.record {
        // Recordings outlive the setting, and still expire.
        if let Ok(journal) = directory.journal() {
            journal.recordings().start_expiry(call.event.time);
        }
        return Ok(());
    }
    let mut recording = Recording::new(&call.id, &catalog.dir, &call.event);
    recording.rewrite = evaluation.rewrite.take();
    for run in &evaluation.runs {
        let answers = match evaluation.services.get_mut(&run.name) {
            Some(services) => std::mem::take(&mut services.lookups),
            None => Vec::new(),
        };
        let recorded = RecordedRun {
            outcome: run.outcome_name().into(),
            fuel: run.fuel(),
            answers,
        };
        recording.policies.insert(run.name.clone(), recorded);
    }
    recording.append_to(&directory.journal()?.recordings())
}
