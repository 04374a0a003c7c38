//! `wasmhook log`.

use std::io;
use std::rc::Rc;

use super::CommandError;
use super::records::{Records, Selection, Skipped};
use crate::audit::{Caller, Entry};
use crate::catalog::Catalog;
use crate::model::Decision;

pub struct Log {
    pub records: Records,
    decision: Option<Decision>,
}

impl Log {
    pub fn open(catalog: &Catalog, mut selection: Selection, decision: Option<Decision>) -> Result<Self, CommandError> {
        // A call's id is unique, so it is found whichever directory judged it.
        if selection.call.is_some() {
            selection.all_directories = true;
        }
        Ok(Self {
            records: Records::open(catalog, selection)?,
            decision,
        })
    }

    /// Gives each wanted record that has been written so far, with its line.
    pub async fn read(
        &mut self,
        mut each: impl FnMut(&Entry<'_>, &[u8]) -> io::Result<()>,
    ) -> Result<Skipped, CommandError> {
        let reader = |entry: Entry<'_>, _: &Rc<Caller>, line: &[u8]| {
            let is_wanted = self.decision.is_none_or(|decision| entry.decision == Some(decision));
            if is_wanted { each(&entry, line) } else { Ok(()) }
        };
        self.records.read(reader).await
    }
}
