//! A day's lines as batches: the records that were written at once, of which the first names the directory.

use std::io::{self, BufRead};

use crate::audit::{self, Entry, Kind, UnreadLines};
use crate::db::audit_table::AuditRow;
use crate::model::Decision;
use crate::os;
use crate::util::{clock, digest};

/// Which records are sent.
#[derive(Clone)]
pub struct Wanted {
    /// The policy directory, as records have it.
    pub dir: String,
    pub allowed_calls: bool,
}

/// Reads a file from the start of some batch on.
pub struct Batches<'a, R> {
    reader: R,
    wanted: &'a Wanted,
    /// Where the next line starts.
    offset: u64,
    open: Option<OpenBatch>,
    pub unread: UnreadLines,
}

pub struct Batch {
    /// Empty if it is not to be sent.
    pub rows: Vec<AuditRow>,
    /// Where in the file the next one starts.
    pub end: u64,
}

struct OpenBatch {
    call: String,
    /// Stands for its first line, which has the machine, the time and a random id.
    id: String,
    host: String,
    user: String,
    dir: String,
    rows: Vec<AuditRow>,
    /// It is a call, and every policy has allowed it without failing.
    is_plain_call: bool,
}

impl<'a, R: BufRead> Batches<'a, R> {
    pub fn new(reader: R, offset: u64, wanted: &'a Wanted) -> Self {
        Self {
            reader,
            wanted,
            offset,
            open: None,
            unread: UnreadLines::default(),
        }
    }

    /// The last one ends where the input does, and may hold no record at all.
    pub fn next_batch(&mut self) -> io::Result<Option<Batch>> {
        let (first_offset, mut line) = (self.offset, Vec::new());
        loop {
            let line_start = self.offset;
            line.clear();
            self.offset += self.reader.read_until(b'\n', &mut line)? as u64;
            if line.is_empty() {
                let has_more = self.open.is_some() || self.offset > first_offset;
                return Ok(has_more.then(|| self.close(line_start)));
            }
            let line = audit::trim(&line);
            let entry: Entry<'_> = match audit::parse_line(line) {
                Ok(entry) => entry,
                Err(_) if line.is_empty() => continue,
                Err(cause) => {
                    self.unread.count(cause);
                    continue;
                }
            };
            let ended = (entry.dir.is_some() && self.open.is_some()).then(|| self.close(line_start));
            self.add(entry, line);
            if ended.is_some() {
                return Ok(ended);
            }
        }
    }

    fn add(&mut self, entry: Entry<'_>, line: &[u8]) {
        if let Some(dir) = &entry.dir {
            self.open = Some(OpenBatch {
                call: entry.call.to_string(),
                id: digest::sha256(line)[..32].into(),
                // What a person did has no host in a record of release 0.1.
                host: entry.host.clone().unwrap_or_else(os::process::host_name),
                user: entry.user.clone().unwrap_or_default(),
                dir: dir.clone(),
                rows: Vec::new(),
                is_plain_call: entry.kind == Kind::Call,
            });
        }
        // A record whose first line was lost could be any directory's.
        let Some(batch) = self.open.as_mut().filter(|batch| batch.call == entry.call) else {
            return;
        };
        if batch.dir != self.wanted.dir {
            return;
        }
        let is_allowed = entry.decision.is_none_or(|decision| decision == Decision::Allowed);
        batch.is_plain_call &= is_allowed && entry.cause.is_none();
        batch.rows.push(AuditRow {
            time: clock::rfc3339(entry.time_in_ms()),
            id: format!("{}{:08x}", batch.id, batch.rows.len()),
            kind: entry.kind.to_string(),
            call: batch.call.clone(),
            host: batch.host.clone(),
            user: batch.user.clone(),
            dir: batch.dir.clone(),
            hook_name: entry.hook_name,
            decision: entry.decision.map(|decision| decision.into_str()),
            record: String::from_utf8_lossy(line).into(),
        });
    }

    fn close(&mut self, end: u64) -> Batch {
        let is_wanted = |batch: &OpenBatch| self.wanted.allowed_calls || !batch.is_plain_call;
        let batch = self.open.take().filter(is_wanted);
        Batch {
            rows: batch.map(|batch| batch.rows).unwrap_or_default(),
            end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line is the fields of a record of the call `c`, or else is left as it is.
    fn rows_of(lines: &[&str], allowed_calls: bool) -> Vec<AuditRow> {
        let as_record = |fields: &&str| match fields.strip_prefix('!') {
            Some(raw) => format!("{raw}\n"),
            None => format!("{{\"v\":1,\"time\":\"2026-12-25T09:00:00.000Z\",\"call\":\"c\",{fields}}}\r\n"),
        };
        let text: String = lines.iter().map(as_record).collect();
        let dir = "/shop".into();
        let wanted = Wanted { dir, allowed_calls };
        let mut batches = Batches::new(text.as_bytes(), 0, &wanted);
        let (mut rows, mut end) = (Vec::new(), 0);
        while let Some(batch) = batches.next_batch().unwrap() {
            rows.extend(batch.rows);
            end = batch.end;
        }
        assert_eq!(end, text.len() as u64);
        rows
    }

    const CALL: &str = r#""kind":"call","dir":"/shop","decision":"allowed""#;
    const PASS: &str = r#""kind":"decision","decision":"allowed""#;
    const DENIAL: &str = r#""kind":"decision","decision":"blocked""#;

    #[test]
    fn all_is_sent_but_what_every_policy_allowed() {
        let failure = r#""kind":"decision","decision":"allowed","cause":"trap""#;
        let anothers = r#""kind":"call","dir":"/blog","decision":"blocked""#;
        for (lines, usually, with_all) in [
            (&[CALL, PASS][..], 0, 2),
            (&[CALL, PASS, DENIAL], 3, 3),
            (&[CALL, failure], 2, 2),
            (&[r#""kind":"session","dir":"/shop""#, CALL, PASS], 1, 3),
            (&[anothers, DENIAL], 0, 0),
            (&[CALL, "!{\"torn", "!", DENIAL], 2, 2),
            (&["!{\"torn", DENIAL], 0, 0),
        ] {
            let counts = (rows_of(lines, false).len(), rows_of(lines, true).len());
            assert_eq!(counts, (usually, with_all), "{lines:?}");
        }
    }

    #[test]
    fn equal_records_of_one_call_have_keys_of_their_own_that_do_not_depend_on_the_rest() {
        let ids = |lines: &[&str]| rows_of(lines, false).into_iter().map(|row| row.id).collect::<Vec<_>>();
        let alone = ids(&[CALL, DENIAL, DENIAL]);
        assert!(alone.is_sorted_by(|one, next| one < next), "{alone:?}");
        assert_eq!(ids(&[r#""kind":"call","dir":"/blog""#, CALL, DENIAL, DENIAL]), alone);
    }
}
