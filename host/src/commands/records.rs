//! The audit records that `log`, `stats` and `report` read: this machine's, or those in a team's database.

use std::path::PathBuf;
use std::rc::Rc;
use std::{env, io};

use super::CommandError;
use crate::audit::{Caller, Entry, Journal, Lines, UnreadLines, is_same_host, parse_line};
use crate::catalog::Catalog;
use crate::config::canonical_name;
use crate::db::DataSource;
use crate::db::audit_table::{AuditTable, Filter, Position};
use crate::model::source_names::unqualified;
use crate::os::folders;
use crate::util::clock;

#[derive(Clone, Default)]
pub struct Selection {
    /// The database whose table is read in the place of the log.
    pub from: Option<String>,
    pub since: Option<u64>,
    pub until: Option<u64>,
    pub policy: Option<String>,
    pub user: Option<String>,
    pub host: Option<String>,
    pub call: Option<String>,
    /// If not empty, only records of these kinds. Each must be the first of its call.
    pub kinds: &'static [&'static str],
    /// In the folder that several policy directories share, take the records of them all.
    pub all_directories: bool,
}

/// What a pass over the records left out.
#[derive(Default)]
pub struct Skipped {
    pub lines: UnreadLines,
    /// Some selected records are another directory's.
    pub other_directories: bool,
}

/// Takes a record, with what the first record of its call says, and with its line.
pub trait Reader: FnMut(Entry<'_>, &Rc<Caller>, &[u8]) -> io::Result<()> {}

impl<F: FnMut(Entry<'_>, &Rc<Caller>, &[u8]) -> io::Result<()>> Reader for F {}

pub struct Records {
    origin: Origin,
    sieve: Sieve,
}

enum Origin {
    Log(Lines),
    Table { database: String, table: AuditTable },
}

/// Passes on the selected records.
struct Sieve {
    selection: Selection,
    /// The policy directory to keep to.
    owner: Option<PathBuf>,
    /// Of the call being read.
    caller: Rc<Caller>,
    skipped: Skipped,
}

impl Records {
    pub fn open(catalog: &Catalog, selection: Selection) -> Result<Self, CommandError> {
        let mut owner = None;
        let origin = match &selection.from {
            Some(database) => Origin::Table {
                database: database.clone(),
                table: open_table(catalog, database)?,
            },
            None => {
                let journal = Journal::audit(&catalog.dir, &catalog.host_config)?;
                // With no policy directory at all, there is nothing to keep to.
                owner = journal
                    .owner
                    .clone()
                    .filter(|dir| !selection.all_directories && dir.is_dir());
                Origin::Log(journal.lines(selection.since).until(selection.until))
            }
        };
        let sieve = Sieve {
            selection,
            owner,
            caller: Rc::default(),
            skipped: Skipped::default(),
        };
        Ok(Self { origin, sieve })
    }

    /// For a reader that will call [`Self::read`] again as more is written to the log.
    pub fn follow(&mut self) {
        if let Origin::Log(lines) = &mut self.origin {
            lines.follow();
        }
    }

    /// Gives each selected record that has been written so far.
    pub async fn read(&mut self, mut reader: impl Reader) -> Result<Skipped, CommandError> {
        match &mut self.origin {
            Origin::Log(lines) => {
                while let Some(line) = lines.next_line()? {
                    self.sieve.pass(line, &mut reader)?;
                }
            }
            Origin::Table { database, table } => {
                let filter = self.sieve.selection.filter();
                let mut position = Position::at_start(&filter);
                while !position.is_at_end {
                    let page = table.read_page(&filter, &mut position).await;
                    for line in page.map_err(|cause| CommandError::Database(database.clone(), cause))? {
                        self.sieve.pass(line.as_bytes(), &mut reader)?;
                    }
                }
                table.close().await;
            }
        }
        Ok(std::mem::take(&mut self.sieve.skipped))
    }
}

fn open_table(catalog: &Catalog, name: &str) -> Result<AuditTable, CommandError> {
    if let Some(mistake) = &catalog.config_mistake {
        return Err(mistake.clone().into());
    }
    let Some(database) = catalog.host_config.databases.get(name) else {
        let (name, dir) = (name.into(), catalog.dir.clone());
        return Err(CommandError::NoDatabase { name, dir });
    };
    // The managed `.env` has an account that may only insert, and would win over the reader's own.
    let brings_account = database
        .secret_variables()
        .iter()
        .any(|variable| env::var_os(variable).is_some());
    let source = if catalog.is_managed && brings_account {
        let mut database = database.clone();
        database.source_folder = Some(catalog.dir.clone());
        DataSource::resolve(name, &database, &folders::config()?)
    } else {
        DataSource::resolve(name, database, &catalog.dir)
    };
    Ok(AuditTable::of(
        source.map_err(|cause| CommandError::Database(name.into(), cause))?,
    ))
}

impl Sieve {
    fn pass(&mut self, line: &[u8], reader: &mut impl Reader) -> io::Result<()> {
        let mut entry: Entry<'_> = match parse_line(line) {
            Ok(entry) => entry,
            Err(cause) => {
                self.skipped.lines.count(cause);
                return Ok(());
            }
        };
        // Where a call's first record is lost, the next stands in for it.
        if entry.dir.is_some() || entry.call != self.caller.call {
            self.caller = Rc::new(Caller::take_from(&mut entry));
        }
        if !self.selection.includes(&entry, &self.caller) {
            return Ok(());
        }
        if let (Some(dir), Some(owner)) = (&self.caller.dir, &self.owner)
            && *dir != owner.to_string_lossy()
        {
            self.skipped.other_directories = true;
            return Ok(());
        }
        reader(entry, &self.caller, line)
    }
}

/// Why the log or the recordings still hold days that have expired.
pub fn expiry_failures(catalog: &Catalog) -> Vec<String> {
    let Ok(log) = Journal::audit(&catalog.dir, &catalog.host_config) else {
        return Vec::new();
    };
    let failures = [log.expiry_failure(), log.recordings().expiry_failure()];
    failures.into_iter().flatten().collect()
}

impl Selection {
    fn includes(&self, entry: &Entry<'_>, caller: &Caller) -> bool {
        let name = entry.hook_name.as_deref();
        // A source's policy also goes by the name that its file has.
        let is_about = |policy: &str| {
            let (name, wanted) = (canonical_name(name.unwrap_or_default()), canonical_name(policy));
            name == wanted || unqualified(&name) == wanted
        };
        let is_on = |wanted: &str| caller.host.as_ref().is_some_and(|host| is_same_host(host, wanted));
        self.since.is_none_or(|since| entry.time_in_ms() >= since)
            && self.until.is_none_or(|until| entry.time_in_ms() < until)
            && self.policy.as_deref().is_none_or(is_about)
            && (self.user.is_none() || self.user == caller.user)
            && self.host.as_deref().is_none_or(is_on)
            && self.call.as_ref().is_none_or(|call| *call == entry.call)
            && (self.kinds.is_empty() || self.kinds.contains(&entry.kind.to_string().as_str()))
    }

    fn filter(&self) -> Filter {
        Filter {
            since: self.since.map(clock::rfc3339),
            until: self.until.map(clock::rfc3339),
            call: self.call.clone(),
            kinds: self.kinds,
        }
    }
}
