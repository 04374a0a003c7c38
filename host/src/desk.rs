//! What a person has set aside, been told or put to use, kept in the user's state folder.
//! None of it depends on the configuration, so the ways out work when that is broken.

use std::fs::{self, OpenOptions};
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::agents::Event;
use crate::audit::Journal;

use crate::os::folders;
use crate::util::{clock, digest, disk};

const VERSION: u32 = 1;
pub const ALLOWANCE_LIFE: Duration = Duration::from_secs(600);

/// Leave to pass some policies, for a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leave {
    v: u32,
    /// `None` means every policy.
    pub policies: Option<Vec<String>>,
    from: u64,
    pub until: u64,
    pub reason: String,
}

impl Leave {
    pub fn new(policies: Option<Vec<String>>, length: Duration, reason: &str) -> Self {
        let from = clock::now();
        Self {
            v: VERSION,
            policies,
            from,
            until: from + clock::millis(length),
            reason: reason.into(),
        }
    }

    /// A clock set back must not stretch it.
    fn is_running(&self) -> bool {
        self.v == VERSION && (self.from.saturating_sub(60_000)..self.until).contains(&clock::now())
    }

    pub fn any_covers(leaves: &[Self], policy: &str) -> bool {
        leaves.iter().any(|leave| leave.covers(policy))
    }

    pub fn covers(&self, policy: &str) -> bool {
        self.policies
            .as_ref()
            .is_none_or(|policies| policies.iter().any(|name| name == policy))
    }
}

/// A blocked call, as `allow` needs to know it.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    v: u32,
    pub call: String,
    pub dir: PathBuf,
    input: String,
    pub policies: Vec<String>,
    pub locked: Vec<String>,
}

/// One policy directory's part of the state folder.
pub struct Desk<'a>(pub &'a Path);

impl Desk<'_> {
    fn key(&self, more: &[&str]) -> String {
        let parts = [self.0.as_os_str().as_encoded_bytes()]
            .into_iter()
            .chain(more.iter().map(|part| part.as_bytes()));
        digest::key(&parts.collect::<Vec<_>>())
    }

    fn path(&self, drawer: &str, more: &[&str]) -> io::Result<PathBuf> {
        Ok(folders::state()?.join(drawer).join(self.key(more)))
    }

    fn pause_path(&self, policy: Option<&str>) -> io::Result<PathBuf> {
        Ok(self.path("paused", &[])?.join(self.key(policy.as_slice())))
    }

    pub fn pause(&self, policy: Option<&str>, leave: &Leave) -> io::Result<()> {
        write(&self.pause_path(policy)?, leave)
    }

    /// With no policy named, ends every pause.
    pub fn end_pause(&self, policy: Option<&str>) -> io::Result<()> {
        let removed = if policy.is_some() {
            fs::remove_file(self.pause_path(policy)?)
        } else {
            fs::remove_dir_all(self.path("paused", &[])?)
        };
        disk::optional(removed).map(drop)
    }

    pub fn pauses(&self) -> Vec<Leave> {
        let entries = self
            .path("paused", &[])
            .and_then(fs::read_dir)
            .into_iter()
            .flatten()
            .flatten();
        entries
            .filter_map(|entry| read(&entry.path()))
            .filter(Leave::is_running)
            .collect()
    }

    /// Stands for the exact tool input, or the prompt, in whatever order its keys come.
    fn input_key(&self, event: &Event) -> String {
        let sorted = event
            .input
            .as_deref()
            .and_then(|input| serde_json::from_str::<serde_json::Value>(input).ok())
            .map(|mut input| {
                input.sort_all_objects();
                input.to_string()
            });
        let input = sorted
            .as_ref()
            .or(event.input.as_ref())
            .or(event.prompt.as_ref())
            .unwrap_or(&event.raw);
        self.key(&[
            &event.name.to_string(),
            event.tool.as_ref().map_or("", |tool| &tool.name),
            input,
        ])
    }

    pub fn issue_ticket(
        &self,
        call: &str,
        event: &Event,
        policies: Vec<String>,
        locked: Vec<String>,
    ) -> io::Result<()> {
        let ticket = Ticket {
            v: VERSION,
            call: call.into(),
            dir: self.0.into(),
            input: self.input_key(event),
            policies,
            locked,
        };
        tickets()?.append(event.time, &[serde_json::to_vec(&ticket)?, vec![b'\n']].concat())
    }

    /// Uses up the allowance for this input, if it covers all of `policies`. Of two calls at once, one gets it.
    pub fn take_allowance(&self, event: &Event, policies: &[String]) -> bool {
        let input = self.input_key(event);
        let running = |policy: &String| {
            allowance_path(&input, policy)
                .ok()
                .filter(|path| read(path).as_ref().is_some_and(Leave::is_running))
        };
        let paths: Option<Vec<PathBuf>> = policies.iter().map(running).collect();
        paths.is_some_and(|paths| !paths.is_empty() && paths.iter().all(|path| fs::remove_file(path).is_ok()))
    }

    /// Whether the person has yet to hear this in this session. In doubt, they have.
    pub fn is_news(&self, session: Option<&str>, key: &str) -> bool {
        let Some(path) = session.and_then(|session| self.path("told", &[session, key]).ok()) else {
            return true;
        };
        let news = !path.exists();
        if news {
            path.parent()
                .into_iter()
                .for_each(|told| disk::sweep(told, Duration::from_secs(7 * 86_400)));
            _ = touch(&path);
        }
        news
    }

    /// Notes that the person's agent, or `init`, has used this directory.
    pub fn mark_used(&self) -> io::Result<()> {
        if self.is_used() {
            Ok(())
        } else {
            touch(&self.path("used", &[])?)
        }
    }

    pub fn is_used(&self) -> bool {
        self.path("used", &[]).is_ok_and(|path| path.exists())
    }
}

impl Ticket {
    pub fn find(wanted: impl Fn(&Self) -> bool) -> io::Result<Option<Self>> {
        let mut lines = tickets()?.lines(None);
        while let Some(line) = lines.next(false)? {
            if let Some(ticket) = serde_json::from_slice::<Self>(line).ok().filter(&wanted) {
                return Ok(Some(ticket));
            }
        }
        Ok(None)
    }

    pub fn allow(&self, leave: &Leave) -> io::Result<()> {
        disk::sweep(&folders::state()?.join("allowed"), ALLOWANCE_LIFE);
        self.policies
            .iter()
            .try_for_each(|policy| write(&allowance_path(&self.input, policy)?, leave))
    }
}

fn tickets() -> io::Result<Journal> {
    Ok(Journal {
        dir: folders::state()?.join("blocked"),
        keep_days: NonZeroU32::new(1),
        tenant: None,
    })
}

/// One for each policy, since two hook entries may block the same input.
fn allowance_path(input: &str, policy: &str) -> io::Result<PathBuf> {
    Ok(folders::state()?
        .join("allowed")
        .join(digest::key(&[input.as_bytes(), policy.as_bytes()])))
}

fn touch(path: &Path) -> io::Result<()> {
    disk::open_private(path, OpenOptions::new().create(true).append(true)).map(drop)
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_str(&disk::read_text(path).ok()?).ok()
}

fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    disk::publish_private(path, &serde_json::to_vec(value)?)
}
