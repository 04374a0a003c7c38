//! `wasmhook report`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use super::CommandError;
use super::records::{Records, Selection, Skipped};
use crate::audit::{Caller, Entry};
use crate::catalog::Catalog;
use crate::os;
use crate::report::{Builder, Report, STALE_AFTER, Scope};
use crate::util::clock;
use crate::util::disk::{self, RegularFile};

pub async fn run(
    catalog: &Catalog,
    selection: Selection,
    expected_hosts: Vec<String>,
) -> Result<(Report, Skipped), CommandError> {
    let mut builder = Builder::new(Scope {
        origin: describe_origin(catalog, &selection),
        since: selection.since,
        until: selection.until,
        has_allowed_calls: selection.from.is_none(),
        expected_hosts,
    });
    for earlier in earlier_selections(&selection) {
        let add_earlier = |entry: Entry<'_>, caller: &Rc<Caller>, line: &[u8]| {
            builder.add_earlier(&entry, caller, line);
            Ok(())
        };
        Records::open(catalog, earlier)?.read(add_earlier).await?;
    }
    let add = |entry: Entry<'_>, caller: &Rc<Caller>, line: &[u8]| {
        builder.add(entry, caller, line);
        Ok(())
    };
    let skipped = Records::open(catalog, selection)?.read(add).await?;
    Ok((builder.finish(skipped.lines.total()), skipped))
}

/// What else a machine's status depends on: all its sessions and changes, and its calls of the last few days.
fn earlier_selections(selection: &Selection) -> Vec<Selection> {
    let Some(since) = selection.since else {
        return Vec::new();
    };
    let end = selection.until.unwrap_or(u64::MAX).min(clock::now());
    let before_period = |from: Option<u64>, kinds| Selection {
        since: from,
        until: Some(since.min(end)),
        kinds,
        ..selection.clone()
    };
    vec![
        before_period(None, &["session", "change", "action"]),
        before_period(Some(end.saturating_sub(STALE_AFTER)), &["call"]),
    ]
}

fn describe_origin(catalog: &Catalog, selection: &Selection) -> String {
    let host = os::process::host_name();
    match &selection.from {
        Some(database) => format!("the database {database}"),
        None if selection.all_directories => format!("the audit log on {host}"),
        None => format!("the audit log of {} on {host}", catalog.dir.display()),
    }
}

/// `written` is a file of host names, or the names themselves with commas between them.
pub fn read_hosts(written: &str) -> Result<Vec<String>, CommandError> {
    let path = Path::new(written);
    let is_file = path.is_file()
        || written.contains('/')
        || ["txt", "csv"].iter().any(|ending| disk::has_extension(path, ending));
    let text = if is_file {
        disk::read_text(path).map_err(|error| disk::naming(path, &error))?
    } else {
        written.into()
    };
    let mut hosts = Vec::new();
    for line in text.lines() {
        let (names, _comment) = line.split_once('#').unwrap_or((line, ""));
        hosts.extend(names.replace(',', " ").split_whitespace().map(String::from));
    }
    if hosts.is_empty() {
        return Err(CommandError::NoHosts(written.into()));
    }
    Ok(hosts)
}

/// A new file is private, as the log is.
pub fn save(page: &str, path: &Path) -> io::Result<()> {
    let write = || {
        let file = os::files::open_private(path, OpenOptions::new().create(true).write(true).truncate(true))?;
        RegularFile::check(file)?.file.write_all(page.as_bytes())
    };
    write().map_err(|error| disk::naming(path, &error))
}
