//! Records for the audit log, and lines for the policy's author.

use crate::host::audit;
use crate::{Error, Result};

/// Appends an `event` record. One run may emit 64 records of 16 KiB.
#[track_caller]
pub fn emit(name: &str, data: &impl serde::Serialize) -> Result<()> {
    match audit::emit(name, &serde_json::to_string(data)?) {
        Ok(()) => Ok(()),
        Err(message) => Err(Error::new(message)),
    }
}

/// A line that `explain` and `test` show.
pub fn log(line: impl AsRef<str>) {
    audit::log(line.as_ref());
}

/// Whether `explain` or `test` will show the log, so that it is worth saying more.
pub fn is_explaining() -> bool {
    audit::is_explaining()
}
