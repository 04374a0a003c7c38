//! One agent: which of our entries would run, whether those are enough, and where each finding belongs.

use std::path::Path;

use super::entries::{self, OurEntry};
use super::other_directories::{self, OtherDirectory};
use super::{coverage, other_hooks, probe};
use crate::agents::AgentRef;
use crate::agents::settings::{Obstacle, Reach, SettingsScope, Source};
use crate::catalog::{Catalog, Compiled};
use crate::model::{EventName, Finding, Findings, Level, Section, Topic};

pub struct Subject<'a> {
    pub catalog: &'a Catalog,
    pub policies: &'a [Compiled],
    pub agent: AgentRef,
    pub start: &'a Path,
    pub sources: &'a [Source],
    /// The person has named one file, so whether the agent trusts this folder is beside the point.
    pub is_one_file: bool,
}

impl Subject<'_> {
    /// In any file, an expression for the project stands for the one that the agent has started in.
    pub fn scope(&self) -> SettingsScope {
        SettingsScope::Project(self.agent.layout().root_expands_to.resolve(self.start).into())
    }
}

pub struct Examination {
    pub agent: AgentRef,
    /// It reads some entry for the policy directory, whether or not that would run.
    pub has_entries: bool,
    /// It has some settings file here that is not another agent's.
    pub has_own_settings: bool,
    pub is_reached: bool,
    pub other_directories: Vec<OtherDirectory>,
    pub findings: Findings,
}

impl Examination {
    /// The entries that an agent borrows from another stand aside for its own, so they are tried only after those.
    pub fn of(subject: &Subject<'_>) -> Self {
        let all = entries::find(subject);
        let own: Vec<&OurEntry<'_>> = all.iter().filter(|entry| !entry.source.is_borrowed).collect();
        let by_own = Self::with_entries(subject, &own);
        if by_own.is_reached || own.len() == all.len() {
            return by_own;
        }
        let by_all = Self::with_entries(subject, &all.iter().collect::<Vec<_>>());
        if by_all.is_reached || own.is_empty() {
            by_all
        } else {
            by_own
        }
    }

    fn with_entries(subject: &Subject<'_>, entries: &[&OurEntry<'_>]) -> Self {
        let mut findings = Findings::default();
        let mut obstacles = obstacles_in_settings(subject);
        for entry in entries {
            obstacles.extend(entries::check(subject, entry));
        }
        probe_until_one_answers(subject, entries, &mut obstacles, &mut findings);

        let mut working = entries.to_vec();
        working.retain(|entry| !entry.is_stopped_by(&obstacles));
        let is_reached = !entries.is_empty() && coverage::check(subject, entries, &working, &mut findings);
        for obstacle in &obstacles {
            if let Some(finding) = place(obstacle, entries, is_reached) {
                findings.push(finding);
            }
        }
        entries::note_limits(subject, entries, &working, &mut findings);
        entries::check_withheld_grants(subject, &working, &mut findings);
        other_hooks::note_those_that_fail_open(subject, &obstacles, &mut findings);
        Self {
            agent: subject.agent,
            has_entries: !entries.is_empty(),
            has_own_settings: subject.sources.iter().any(|source| !source.is_borrowed),
            is_reached,
            other_directories: other_directories::named_by_entries(subject, &obstacles),
            findings,
        }
    }
}

fn obstacles_in_settings(subject: &Subject<'_>) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for source in subject.sources {
        // A borrowed file's lesser mistakes are reported for the agent that it belongs to.
        let matters = |mistake: &&Obstacle| !source.is_borrowed || matches!(mistake.reach, Reach::File(_));
        obstacles.extend(source.mistakes.iter().filter(matters).cloned());
    }
    for mut obstacle in subject.agent.obstacles(subject.start, subject.sources) {
        let is_about_folder = obstacle.finding.topic == Topic::Untrusted && !matches!(obstacle.reach, Reach::Hooks(_));
        if subject.is_one_file && is_about_folder {
            obstacle.stops_hooks = false;
            obstacle.finding.level = Level::Note;
        }
        obstacles.push(obstacle);
    }
    obstacles
}

/// An entry that the agent would skip is probed too, so that the person learns of all that is wrong in one go.
fn probe_until_one_answers(
    subject: &Subject<'_>,
    entries: &[&OurEntry<'_>],
    obstacles: &mut Vec<Obstacle>,
    findings: &mut Findings,
) {
    let mut before_tool = entries.to_vec();
    before_tool.retain(|entry| entry.event == EventName::PreToolUse && !entry.awaits_wasmhook_trust);
    before_tool.sort_by_key(|entry| (entry.is_stopped_by(obstacles), entry.source.origin));
    for entry in before_tool {
        match probe::send(subject, entry) {
            Ok(()) => {
                let message = format!("{}'s entry reaches wasmhook, and its refusal comes back", subject.agent);
                findings.ok(Topic::Probe, message);
                return;
            }
            Err(obstacle) => obstacles.push(*obstacle),
        }
    }
}

/// An obstacle counts against the answer only if it is in the way of our entries, and no others make up for them.
fn place(obstacle: &Obstacle, entries: &[&OurEntry<'_>], is_reached: bool) -> Option<Finding> {
    let finding = obstacle.finding.clone();
    let is_mistake = !matches!(finding.topic, Topic::Disabled | Topic::Untrusted);
    let is_about_ours = match obstacle.reach {
        Reach::Unread { mentions_wasmhook } => mentions_wasmhook,
        // It would also stop the entries that `init` is about to write.
        Reach::All | Reach::Unmanaged if entries.is_empty() => obstacle.stops_hooks,
        _ => entries.iter().any(|entry| entry.is_within(&obstacle.reach)),
    };
    if !is_about_ours {
        let is_worth_telling = is_mistake || matches!(obstacle.reach, Reach::Hooks(_));
        return is_worth_telling.then(|| finding.under(Section::OtherHooks));
    }
    if finding.level == Level::Note || !is_reached {
        return Some(finding);
    }
    let level = if is_mistake { Level::Problem } else { Level::Note };
    Some(Finding { level, ..finding }.under(Section::Upkeep))
}
