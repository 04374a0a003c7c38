//! `wasmhook pause`: policies, or single rules, that only observe for a while. A repository's worktrees share them.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::{Waiver, places};
use crate::decide::Waivers;
use crate::util::{digest, disk, worktree};

/// What a pause is about.
#[derive(Clone, Copy, Default)]
pub struct Subject<'a> {
    /// `None` means all of the directory's.
    pub policy: Option<&'a str>,
    pub rule: Option<&'a str>,
}

pub fn start(dir: &Path, subject: Subject<'_>, length: Duration, reason: &str) -> io::Result<Waiver> {
    let pause = Waiver::starting_now(subject.policy.map(|name| vec![name.into()]), length, reason);
    let pause = pause.only_for_rule(subject.rule);
    let dir = worktree::shared_path(dir);
    let names: Vec<&str> = subject.policy.into_iter().chain(subject.rule).collect();
    places::write_to_first(|place| pause.write(&folder(place, &dir).join(digest::of_path_and(&dir, &names))))?;
    Ok(pause)
}

/// This ends the narrower pauses too: those of single policies, or of a policy's rules. Gives whether there was any.
pub fn end(dir: &Path, subject: Subject<'_>) -> io::Result<bool> {
    let mut has_ended_one = false;
    for place in places::existing() {
        for path in files(&place, dir) {
            let Some(pause) = Waiver::read_if_active(&path) else {
                fs::remove_file(&path).ok();
                continue;
            };
            if subject.includes(&pause) {
                disk::optional(fs::remove_file(&path)).map_err(|error| disk::naming(&path, &error))?;
                has_ended_one = true;
            }
        }
    }
    Ok(has_ended_one)
}

pub fn active(dir: &Path) -> Vec<Waiver> {
    places::gather(|place| {
        let paths = files(place, dir);
        paths.iter().filter_map(|path| Waiver::read_if_active(path)).collect()
    })
}

/// When the last of the pauses ends that cover a whole policy, and not just one of its rules.
pub fn end_of_whole(pauses: &[Waiver], policy: &str) -> Option<u64> {
    let of_whole = pauses
        .iter()
        .filter(|pause| pause.rule.is_none() && pause.covers(policy));
    of_whole.map(|pause| pause.until).max()
}

/// The active pauses, as `decide` takes them.
pub fn as_waivers(dir: &Path) -> Waivers {
    let mut waivers = Waivers::default();
    for pause in active(dir) {
        match (pause.policies, pause.rule) {
            (None, _) => waivers.all_paused = true,
            (Some(names), None) => waivers.paused.extend(names),
            (Some(names), Some(rule)) => {
                for name in names {
                    waivers.paused_rules.entry(name).or_default().push(rule.clone());
                }
            }
        }
    }
    waivers
}

impl Subject<'_> {
    fn includes(self, pause: &Waiver) -> bool {
        let Some(policy) = self.policy else { return true };
        let names_policy = pause.policies.is_some() && pause.covers(policy);
        names_policy && (self.rule.is_none() || self.rule == pause.rule.as_deref())
    }
}

fn files(place: &Path, dir: &Path) -> Vec<PathBuf> {
    let shared = worktree::shared_path(dir);
    let mut files = disk::list(&folder(place, &shared)).unwrap_or_default();
    // Release 0.1 kept a linked worktree's pauses under its own path.
    if shared != dir {
        files.extend(disk::list(&folder(place, dir)).unwrap_or_default());
    }
    files
}

fn folder(place: &Path, dir: &Path) -> PathBuf {
    place.join(places::PAUSED).join(digest::of_path(dir))
}
