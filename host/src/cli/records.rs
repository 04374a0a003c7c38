//! The audit records that `log` and `stats` read.

use std::io;
use std::path::PathBuf;

use super::dir::{self, Dir};
use super::out::{remark, remark_skipped};
use crate::audit::{Entry, Lines};
use crate::config::canonical_name;
use crate::util::clock;

#[derive(clap::Args)]
pub struct Selection {
    #[command(flatten)]
    dir: Dir,
    /// From this age (2h, 7d), date or UTC time on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<u64>,
    /// Before this age, date or UTC time
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<u64>,
    /// Only this hookName
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Also the records of your other policy directories
    #[arg(long)]
    pub all: bool,
}

impl Selection {
    fn takes(&self, entry: &Entry<'_>) -> bool {
        let time = || humantime::parse_rfc3339_weak(&entry.time).map_or(0, clock::of);
        self.since.is_none_or(|since| time() >= since)
            && self.until.is_none_or(|until| time() < until)
            && self
                .policy
                .as_deref()
                .is_none_or(|policy| entry.hook_name.as_deref().map(canonical_name) == Some(canonical_name(policy)))
    }
}

pub struct Records<'a> {
    selection: &'a Selection,
    lines: Lines,
    /// The directory to keep to, in a folder that several share.
    tenant: Option<PathBuf>,
    /// The latest call of another directory. Only a call's first record names one.
    foreign: Option<String>,
}

impl<'a> Records<'a> {
    pub fn open(selection: &'a Selection, everywhere: bool) -> io::Result<Self> {
        let journal = dir::journal(&selection.dir.open_or_empty())?;
        let tenant = journal.owner.clone().filter(|tenant| !everywhere && tenant.is_dir());
        Ok(Self {
            selection,
            lines: journal.lines(selection.since),
            tenant,
            foreign: None,
        })
    }

    /// Gives each selected record written so far, with its line. Returns the number of torn lines.
    pub fn read(
        &mut self,
        following: bool,
        mut each: impl FnMut(Entry<'_>, &[u8]) -> io::Result<()>,
    ) -> io::Result<u64> {
        let (mut torn, mut left_out) = (0, false);
        if following {
            self.lines.follow();
        }
        while let Some(line) = self.lines.next_line()? {
            let Ok(entry) = serde_json::from_slice::<Entry<'_>>(line) else {
                torn += 1;
                continue;
            };
            if let (Some(dir), Some(tenant)) = (&entry.dir, &self.tenant) {
                self.foreign = (*dir != tenant.to_string_lossy()).then(|| entry.call.to_string());
            }
            match (
                self.selection.takes(&entry),
                self.foreign.as_deref() == Some(&*entry.call),
            ) {
                (true, false) => each(entry, line)?,
                (true, true) => left_out = true,
                (false, _) => {}
            }
        }
        remark_skipped(torn);
        if left_out && !following {
            remark("the records of other policy directories are left out; --all takes them in");
        }
        Ok(torn)
    }
}
