//! A call's part in keeping sources up to date. The start of a session has them fetched, and a tool call never does.

use std::process::Child;
use std::thread;
use std::time::{Duration, Instant};

use super::{Call, Directory};
use crate::catalog::{Catalog, Source};
use crate::config::short_commit;
use crate::model::{EventName, Moment, Notice};
use crate::pipeline::Timetable;
use crate::project;
use crate::sync;
use crate::util::text::shell_word;

/// For a source that has nothing to run meanwhile.
const FIRST_FETCH_WAIT: Duration = Duration::from_secs(60);
/// For one that has. A server that is away must not hold up every session.
const UPDATE_WAIT: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Gives the directory as it stands afterwards.
pub fn fetch_at_session_start(call: &Call, directory: Directory) -> Directory {
    let catalog = &directory.catalog;
    // Only root can write to the managed directory.
    if call.event.name != EventName::SessionStart || catalog.is_managed {
        return directory;
    }
    let is_to_fetch = |source: &&Source| sync::is_due(source) && project::may_fetch(catalog, source);
    let due: Vec<&Source> = catalog.sources.iter().filter(is_to_fetch).collect();
    if due.is_empty() {
        return directory;
    }
    let Ok(mut worker) = sync::start_worker(catalog) else {
        return directory;
    };
    let is_first = due.iter().any(|source| source.running.is_none());
    // An entry that has no time to spare keeps half of its deadline for the policies.
    let half_time = Timetable::new(&call.clock, directory.deadline).half_time();
    let longest = if is_first { FIRST_FETCH_WAIT } else { UPDATE_WAIT };
    call.clock
        .excuse(longest, |until| wait_for(&mut worker, until.max(half_time)));
    let directory = directory.reopen();
    call.clock.make_room_for(directory.deadline);
    directory
}

fn wait_for(worker: &mut Child, until: Instant) {
    while Instant::now() < until && matches!(worker.try_wait(), Ok(None)) {
        thread::sleep(POLL_INTERVAL);
    }
}

/// What the person should know of the sources that run. One that has never been fetched fails, and says so itself.
pub fn notices(call: &Call, catalog: &Catalog) -> Vec<Notice> {
    let is_session_start = call.event.name == EventName::SessionStart;
    if !is_session_start && call.event.moment() != Moment::BeforeTool {
        return Vec::new();
    }
    let mut texts = Vec::new();
    for source in &catalog.sources {
        let name = &source.name;
        if let (Some(commit), Some(cause)) = (source.commit(), source.why_stale()) {
            texts.push(format!(
                "wasmhook: the source {name} runs its last good revision, {}, because {}. To try again, run `{}`.",
                short_commit(commit),
                cause.trim_end_matches('.'),
                catalog.sync_command(source)
            ));
        }
        if !is_session_start {
            continue;
        }
        if !project::may_fetch(catalog, source) {
            texts.push(format!(
                "wasmhook: the source {name} is not fetched, since its address or its signers are not trusted. \
                 If they are your team's, run `wasmhook trust --dir {}` in your own terminal.",
                shell_word(&catalog.opened_as)
            ));
        }
        for policy in catalog.locked_but_skipped(source) {
            texts.push(format!(
                "wasmhook: {policy} is locked, so it runs although `skip` names it."
            ));
        }
    }
    texts.into_iter().map(|text| Notice::once(text.clone(), text)).collect()
}
