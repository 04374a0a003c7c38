//! `wasmhook replay`: recorded calls against a policy, with no database.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{CommandError, Sink, find_draft};
use crate::audit::{Journal, Recording, UnreadLines, parse_line};
use crate::author::{self, AuthorError};
use crate::catalog::{Catalog, Policy};
use crate::config::{Draft, PolicyFiles, canonical_name};
use crate::model::Verdict;
use crate::pipeline::{Pipeline, PolicyRun, environment};
use crate::services::Lookup;
use crate::util::text::cut_chars;
use crate::util::{clock, disk};

pub struct Options {
    pub policy: String,
    /// A module or a TOML file to try in the place of the policy's own.
    pub with: Option<PathBuf>,
    pub since: Option<u64>,
}

pub enum Step {
    Started { total_bytes: u64 },
    Advanced { bytes_read: u64 },
    Differs(Difference),
}

/// A call whose outcome has changed, or cannot be known.
#[derive(Serialize)]
pub struct Difference {
    pub call: String,
    pub time: String,
    pub before: String,
    pub after: &'static str,
    pub subject: String,
    pub message: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub calls: u64,
    pub unchanged: u64,
    pub changed: u64,
    /// Calls in which the policy now asks for something that the recording lacks.
    pub unknown: u64,
    pub fuel_before: u64,
    pub fuel_after: u64,
    pub skipped_lines: u64,
}

pub async fn run(
    catalog: &Catalog,
    options: &Options,
    report: Sink<'_, Step>,
) -> Result<(Totals, UnreadLines), CommandError> {
    let draft = candidate(catalog, &canonical_name(&options.policy), options.with.as_deref())?;
    let policy = catalog.compile(&draft).await.into_enforced()?;
    replay_all(catalog, &policy.name, Some(&policy), options.since, report).await
}

/// Without a `policy`, shows what would change if the one of that name were gone.
pub(super) async fn replay_all(
    catalog: &Catalog,
    name: &str,
    policy: Option<&Policy>,
    since: Option<u64>,
    report: Sink<'_, Step>,
) -> Result<(Totals, UnreadLines), CommandError> {
    let recordings = some_recordings(catalog)?;
    let mut lines = recordings.lines(since);
    let mut totals = Totals::default();
    let mut unread = UnreadLines::default();
    report(Step::Started {
        total_bytes: lines.total_bytes(),
    })?;
    while let Some(line) = lines.next_line()? {
        match parse_line(line) {
            Ok(recording) if is_selected(&recording, &recordings, since) => {
                if let Some(difference) = replay_call(catalog, name, policy, recording, &mut totals).await {
                    report(Step::Differs(difference))?;
                }
            }
            Ok(_) => {}
            Err(cause) => unread.count(cause),
        }
        report(Step::Advanced {
            bytes_read: lines.bytes_read,
        })?;
    }
    totals.skipped_lines = unread.total();
    Ok((totals, unread))
}

/// Turns a recorded call into a test case, and gives the new file.
pub async fn save(catalog: &Catalog, policy: &str, call_id: &str) -> Result<PathBuf, CommandError> {
    let draft = find_draft(catalog, &canonical_name(policy))?;
    let name = &draft.name;
    let recording = find_recording(catalog, call_id)?;
    let path = catalog
        .dir
        .join("tests")
        .join(format!("{name}.{call_id}.toml").replace('/', "-"));
    if path.exists() {
        return Err(AuthorError::Exists(path).into());
    }
    let borrowed = borrowed_lookups(catalog, &draft, recording.clone()).await;
    let text = author::case_file_from(&recording, name, borrowed).map_err(io::Error::other)?;
    disk::publish(&path, text.as_bytes())?;
    Ok(path)
}

/// The other policies' answers that this one needs for the call. A policy that does not load needs none.
async fn borrowed_lookups(catalog: &Catalog, draft: &Draft, mut recording: Recording) -> Vec<Lookup> {
    let Ok(policy) = catalog.compile(draft).await.into_enforced() else {
        return Vec::new();
    };
    let ran = run_again(catalog, &policy, &mut recording).await;
    let services = ran.and_then(|ran| ran.services);
    services.map(|services| services.borrowed).unwrap_or_default()
}

pub(super) fn find_recording(catalog: &Catalog, call_id: &str) -> Result<Recording, CommandError> {
    let mut lines = recordings(catalog)?.lines(None);
    let mut unread = UnreadLines::default();
    while let Some(line) = lines.next_line()? {
        match parse_line::<Recording>(line) {
            Ok(recording) if recording.call == call_id => return Ok(recording),
            Ok(_) => {}
            Err(cause) => unread.count(cause),
        }
    }
    if unread.later_format > 0 {
        return Err(CommandError::NoReadableRecording(call_id.into()));
    }
    Err(CommandError::NoRecording(call_id.into()))
}

fn recordings(catalog: &Catalog) -> io::Result<Journal> {
    Ok(Journal::audit(&catalog.dir, &catalog.host_config)?.recordings())
}

pub(super) fn some_recordings(catalog: &Catalog) -> Result<Journal, CommandError> {
    let recordings = recordings(catalog)?;
    if recordings.lines(None).total_bytes() == 0 {
        return Err(CommandError::NoRecordings);
    }
    Ok(recordings)
}

fn is_selected(recording: &Recording, recordings: &Journal, since: Option<u64>) -> bool {
    let is_ours = recordings
        .owner
        .as_ref()
        .is_none_or(|owner| recording.dir == owner.to_string_lossy());
    is_ours && since.is_none_or(|since| recording.time >= since)
}

/// The policy as it stands, or with one of its two files replaced. With `with`, it need not exist yet.
fn candidate(catalog: &Catalog, name: &str, with: Option<&Path>) -> Result<Draft, CommandError> {
    let Some(file) = with else {
        return find_draft(catalog, name);
    };
    let file = std::path::absolute(file)?;
    let home = catalog.home_of(name);
    let present = catalog.draft(name).unwrap_or_else(|| catalog.blank_draft(name));
    if disk::has_extension(&file, "toml") {
        file.metadata().map_err(|error| disk::naming(&file, &error))?;
        let files = PolicyFiles {
            toml: Some(file),
            ..present.files
        };
        return Ok(Draft::read(&home.dir, name, &files, &home.host_config));
    }
    Ok(present.edited(&home.host_config, |toml| {
        toml.insert("module".into(), file.to_string_lossy().as_ref().into());
        toml.remove("sha256");
    }))
}

async fn replay_call(
    catalog: &Catalog,
    name: &str,
    policy: Option<&Policy>,
    mut recording: Recording,
    totals: &mut Totals,
) -> Option<Difference> {
    let now = match policy {
        Some(policy) => run_again(catalog, policy, &mut recording).await,
        None => None,
    };
    let then = recording.policies.get(name);
    if then.is_none() && now.is_none() {
        return None;
    }
    totals.calls += 1;

    // A call that the policy does not ask for, then or now, counts as a pass.
    let pass = Verdict::Pass.into_str();
    let before = then.map_or(pass, |then| &then.outcome);
    if let Some(request) = now.as_ref().and_then(unrecorded_request) {
        totals.unknown += 1;
        let message = format!("the recording lacks {request}");
        return Some(Difference::new(&recording, name, before, "unknown", Some(&message)));
    }
    let run = now.map(|now| now.run);
    totals.fuel_before += then.map_or(0, |then| then.fuel);
    totals.fuel_after += run.as_ref().map_or(0, |run| run.fuel());
    let after = run.as_ref().map_or(pass, |run| run.outcome_name());
    if after == before {
        totals.unchanged += 1;
        return None;
    }
    totals.changed += 1;
    Some(Difference::new(
        &recording,
        name,
        before,
        after,
        run.as_ref().and_then(|run| run.message()),
    ))
}

/// Takes the answers out of `recording`. `None` if the policy does not ask for the call.
async fn run_again(catalog: &Catalog, policy: &Policy, recording: &mut Recording) -> Option<PolicyRun> {
    let pipeline = Pipeline::new(catalog, environment(catalog, recording.take_backend()));
    pipeline.run_one(policy, recording.event_for(&policy.name)).await
}

fn unrecorded_request(ran: &PolicyRun) -> Option<&String> {
    ran.services.as_ref()?.unrecorded.as_ref()
}

impl Difference {
    fn new(recording: &Recording, policy: &str, before: &str, after: &'static str, message: Option<&str>) -> Self {
        let event = recording.event_for(policy);
        let event_name = event.name.to_string();
        let subject = event.subject().or(event.prompt.as_deref()).unwrap_or(&event_name);
        Self {
            call: recording.call.clone(),
            time: clock::rfc3339(recording.time),
            before: before.into(),
            after,
            subject: cut_chars(subject, 500).into(),
            message: message.map(String::from),
        }
    }
}
