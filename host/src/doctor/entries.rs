//! The entries that start wasmhook on the directory under examination, and what is wrong with each.

use super::examination::Subject;
use crate::agents::settings::{Hook, Invocation, Obstacle, Origin, Reach, Source, is_stopped, search_path};
use crate::model::{EventName, Finding, Findings, Level, Mode, Topic};
use crate::project::{self, Consent, Standing, Withheld};
use crate::state_folder::trusted::Permit;

pub struct OurEntry<'a> {
    pub source: &'a Source,
    pub hook: &'a Hook,
    pub event: EventName,
    pub invocation: Invocation,
    /// It names another directory, and comes to this one by finding the project.
    pub is_by_search: bool,
    /// It would find the project, but the person has not trusted that.
    pub awaits_wasmhook_trust: bool,
}

impl OurEntry<'_> {
    pub fn is_within(&self, reach: &Reach) -> bool {
        reach.covers(self.hook, self.source.origin)
    }

    pub fn is_stopped_by(&self, obstacles: &[Obstacle]) -> bool {
        is_stopped(self.hook, self.source.origin, obstacles)
    }

    /// How to bring it up to date.
    pub fn fix(&self) -> &'static str {
        match self.source.origin {
            Origin::Managed => "Ask your administrator to mend this entry.",
            _ if !self.hook.is_from_init() => {
                "This entry was written by hand. Mend it, or remove it and run `wasmhook init`."
            }
            Origin::User => "Run `wasmhook init --user`, which brings the entries up to date.",
            Origin::Project => "Run `wasmhook init`, which brings the entries up to date.",
        }
    }
}

pub fn find<'a>(subject: &Subject<'a>) -> Vec<OurEntry<'a>> {
    let Subject { catalog, agent, .. } = subject;
    let scope = subject.scope();
    let search_finds_it = project::is_found_from(subject.start, &catalog.dir);
    let is_untrusted = Consent::to_found(catalog).is_none();

    let mut entries = Vec::new();
    for source in subject.sources {
        for hook in &source.hooks {
            let Some(invocation) = Invocation::of(hook, &scope) else {
                continue;
            };
            let is_by_search = !invocation.runs(&catalog.dir);
            if !is_by_search || (invocation.finds_project && search_finds_it) {
                entries.push(OurEntry {
                    source,
                    hook,
                    event: agent.vocabulary().common_event(&hook.event),
                    invocation,
                    is_by_search,
                    awaits_wasmhook_trust: is_by_search && is_untrusted,
                });
            }
        }
    }
    entries
}

pub fn check(subject: &Subject<'_>, entry: &OurEntry<'_>) -> Vec<Obstacle> {
    let hook = entry.hook;
    let reach = || Reach::hooks([hook]);
    let problem = |topic, problem: &str| Finding::problem(topic, format!("{}: {problem}", hook.place()), entry.fix());
    let mut obstacles = Vec::new();
    for (topic, reason) in ways_to_lose_a_denial(subject, entry) {
        obstacles.push(Obstacle::stopping(reach(), problem(topic, &reason)));
    }
    // An entry that finds projects may fail closed for the sake of another one.
    if hook.fails_closed == Some(true) && !should_fail_closed(subject, entry) && !entry.invocation.finds_project {
        let reason = "the entry fails closed, but no policy blocks on failure there";
        obstacles.push(Obstacle::remark(reach(), problem(Topic::FailClosed, reason)));
    }
    if entry.awaits_wasmhook_trust {
        let message = format!(
            "you have not trusted {}, so your own entries do not run it",
            subject.catalog.dir.display()
        );
        let finding = Finding::problem(
            Topic::Untrusted,
            message,
            "Look at its policies, then run `wasmhook trust`.",
        );
        obstacles.push(Obstacle::stopping(reach(), finding));
    }
    obstacles
}

/// Why the agent would give up on a call that wasmhook is still judging.
fn timeout_too_short(subject: &Subject<'_>, entry: &OurEntry<'_>) -> Option<String> {
    let timeout = entry.hook.timeout_seconds?;
    let cap = subject.agent.timeout_cap_seconds(&entry.event);
    if cap.is_some_and(|cap| timeout >= cap as f64) {
        // The agent allows no more, so there is nothing to mend.
        return None;
    }
    let deadline = subject.catalog.host_config.deadline.as_secs_f64();
    if timeout <= deadline {
        return Some(format!(
            "the timeout of {timeout} s is not above the deadline of {deadline} s"
        ));
    }
    let stated = entry.invocation.time_limit?.as_secs_f64();
    if timeout < stated {
        return Some(format!(
            "the timeout is {timeout} s, but the entry's WASMHOOK_ENTRY_TIMEOUT tells wasmhook that it has {stated} s"
        ));
    }
    None
}

fn ways_to_lose_a_denial(subject: &Subject<'_>, entry: &OurEntry<'_>) -> Vec<(Topic, String)> {
    let (agent, hook) = (subject.agent, entry.hook);
    let mut ways = Vec::new();
    if let Some(reason) = timeout_too_short(subject, entry) {
        ways.push((Topic::Timeout, reason));
    }
    if entry.invocation.dir_is_relative {
        let reason = "--dir is relative, and is lost when the agent changes folder";
        ways.push((Topic::Entry, reason.into()));
    }
    if let Some(named) = entry.invocation.agent
        && named != agent
        && !agent.also_runs_entries_of().contains(&named)
    {
        ways.push((
            Topic::Entry,
            format!("the entry answers in {named}'s form, and not in {agent}'s"),
        ));
    }
    if hook.is_async {
        ways.push((Topic::Entry, "an `async` hook cannot refuse anything".into()));
    }
    if let Some(condition) = &hook.condition {
        ways.push((
            Topic::Entry,
            format!("the entry runs only for calls that fit `{condition}`"),
        ));
    }
    if hook.fails_closed == Some(false) && should_fail_closed(subject, entry) {
        let reason = "a policy has on_failure = \"block\", but the entry fails open";
        ways.push((Topic::FailClosed, reason.into()));
    }
    ways
}

fn should_fail_closed(subject: &Subject<'_>, entry: &OurEntry<'_>) -> bool {
    let host_config = &subject.catalog.host_config;
    let mut configs = subject.policies.iter().map(|compiled| &compiled.policy.config);
    entry.event.moment().precedes_tool() && configs.any(|config| config.blocks_on_failure(host_config))
}

/// Notes where entries that work here would fall short.
pub fn note_limits(
    subject: &Subject<'_>,
    entries: &[&OurEntry<'_>],
    working: &[&OurEntry<'_>],
    findings: &mut Findings,
) {
    let agent = subject.agent;
    for entry in entries {
        if entry.hook.is_from_init() && entry.invocation.time_limit.is_none() {
            let or_find = if entry.source.origin == Origin::User {
                " or find the project that the agent started in"
            } else {
                ""
            };
            let message = format!(
                "{}: these entries are from wasmhook 0.1; they work, but cannot wait for a first compile or a program{or_find}",
                entry.source.path.display()
            );
            findings.note(Topic::Outdated, message, entry.fix());
        }
    }

    // The user's entries find no binary that is only a project's dependency.
    let is_installed = search_path::is_installed();
    let works_below =
        |entry: &&OurEntry<'_>| entry.source.origin != Origin::Project && (is_installed || !entry.hook.is_from_init());
    let has_only_the_projects = !entries.iter().any(works_below);
    let is_lost_below = !agent.layout().loads_project_file_in_subfolder;
    if !working.is_empty() && has_only_the_projects && is_lost_below && !subject.is_one_file {
        let message =
            format!("{agent} is not guarded when it starts in a subfolder, or in a worktree that lacks the entries");
        let first = if is_installed {
            "Run"
        } else {
            "Install wasmhook outside the project, and run"
        };
        let fix = format!("{first} `wasmhook init --user --agent {agent}`.");
        findings.note(Topic::Subfolder, message, &fix);
    }
}

/// Some grants await `wasmhook trust` only under an entry that has found the project. `check_services` has the rest.
pub fn check_withheld_grants(subject: &Subject<'_>, working: &[&OurEntry<'_>], findings: &mut Findings) {
    if !working.iter().any(|entry| entry.is_by_search) {
        return;
    }
    let Standing::Trusted { withheld } = project::standing(subject.catalog) else {
        return;
    };
    let has_no_other_entry = working.iter().all(|entry| entry.is_by_search);
    for grant in withheld.iter().filter(|grant| !grant.is_under_every_entry()) {
        let level = if has_no_other_entry && could_cost_a_denial(subject, grant) {
            Level::Problem
        } else {
            Level::Note
        };
        let message = format!("under your own entries, {grant}");
        findings.push(Finding::new(level, Topic::Withheld, message, "Run `wasmhook trust`."));
    }
}

fn could_cost_a_denial(subject: &Subject<'_>, grant: &Withheld) -> bool {
    let mut policies = subject.policies.iter().map(|compiled| &compiled.policy);
    matches!(grant.permit, Permit::Read { .. } | Permit::Execute { .. })
        && policies.any(|policy| policy.name == grant.policy && policy.config.mode == Mode::Enforce)
}
