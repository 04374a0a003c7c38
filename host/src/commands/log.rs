//! `wasmhook log`.

use std::io;

use super::records::{Records, Selection, Skipped};
use crate::audit::Entry;
use crate::catalog::Catalog;
use crate::model::Decision;

pub struct Log {
    pub records: Records,
    decision: Option<Decision>,
    call: Option<String>,
}

impl Log {
    pub fn open(
        catalog: &Catalog,
        mut selection: Selection,
        decision: Option<Decision>,
        call: Option<String>,
    ) -> io::Result<Self> {
        // A call's id is unique, so it is found whichever directory judged it.
        if call.is_some() {
            selection.all_directories = true;
        }
        Ok(Self {
            records: Records::open(catalog, selection)?,
            decision,
            call,
        })
    }

    /// Gives each wanted record that has been written so far, with its line.
    pub fn read(&mut self, mut each: impl FnMut(&Entry<'_>, &[u8]) -> io::Result<()>) -> io::Result<Skipped> {
        self.records.read(|entry, line| {
            let is_wanted = self.decision.is_none_or(|decision| entry.decision == Some(decision))
                && self.call.as_ref().is_none_or(|call| *call == entry.call);
            if is_wanted { each(&entry, line) } else { Ok(()) }
        })
    }
}
