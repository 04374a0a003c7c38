//! Whether an agent's working entries bring each policy the calls that it asks for.

use wildmatch::WildMatch;

use super::entries::OurEntry;
use super::examination::Subject;
use crate::agents::AgentRef;
use crate::agents::settings::{Hook, Registration, listed_names};
use crate::catalog::{Compiled, Policy};
use crate::model::{EventName, Finding, Findings, Level, Mode, Moment, Section, Topic, Trigger};
use crate::sandbox::Description;
use crate::services::GrantName;

/// Tools that do one job. An agent may have one tool for all of them.
struct ToolKind {
    description: &'static str,
    common_names: &'static [&'static str],
}

#[rustfmt::skip]
const SHELL: ToolKind = ToolKind { description: "shell commands", common_names: &["Bash"] };
#[rustfmt::skip]
const CHANGES: ToolKind = ToolKind { description: "changes to files", common_names: &["Write", "Edit"] };
#[rustfmt::skip]
const READS: ToolKind = ToolKind { description: "reads of files", common_names: &["Read"] };

/// Says whether every enforced policy gets its calls. `working` are those of `entries` that would run.
pub fn check(
    subject: &Subject<'_>,
    entries: &[&OurEntry<'_>],
    working: &[&OurEntry<'_>],
    findings: &mut Findings,
) -> bool {
    let mut is_covered = !working.is_empty();
    for Compiled { policy, .. } in subject.policies {
        if policy.config.mode == Mode::Off {
            continue;
        }
        for trigger in policy.triggers() {
            let is_enforced = policy.config.mode == Mode::Enforce;
            let working_here = at_event(working, trigger);
            let gap = if !working_here.is_empty() {
                narrowed_by_matchers(subject.agent, policy, trigger, &working_here)
            } else if at_event(entries, trigger).is_empty() {
                Some(unregistered(subject.agent, policy, trigger, entries[0]))
            } else {
                // What stops the entries has a finding of its own.
                is_covered &= !is_enforced;
                None
            };
            match gap {
                Some(_) if comes_as_another_event(subject.agent, trigger) => {}
                Some(gap) if is_optional(policy, trigger) => {
                    findings.push(
                        Finding {
                            level: Level::Note,
                            ..gap
                        }
                        .under(Section::Upkeep),
                    );
                }
                Some(gap) if is_enforced => {
                    is_covered &= gap.level != Level::Problem;
                    findings.push(gap);
                }
                Some(gap) => findings.push(gap.under(Section::Upkeep)),
                None => {}
            }
        }
    }
    is_covered
}

/// A guard that can also hide output does that after a tool, and loses no denial without those calls.
fn is_optional(policy: &Policy, trigger: &Trigger) -> bool {
    let may_hide = |description: &Description| description.needs.wants(&GrantName::Redact);
    trigger.event.moment() == Moment::AfterTool && policy.description.as_ref().is_some_and(may_hide)
}

/// An agent with no event for a failed tool reports that as it does any other result.
fn comes_as_another_event(agent: AgentRef, trigger: &Trigger) -> bool {
    trigger.event == EventName::PostToolUseFailure && agent.missing_events().contains(&trigger.event)
}

fn at_event<'a>(entries: &[&'a OurEntry<'a>], trigger: &Trigger) -> Vec<&'a OurEntry<'a>> {
    let mut found = entries.to_vec();
    found.retain(|entry| entry.event == trigger.event);
    found
}

fn narrowed_by_matchers(
    agent: AgentRef,
    policy: &Policy,
    trigger: &Trigger,
    entries: &[&OurEntry<'_>],
) -> Option<Finding> {
    let tools = if policy.config.tools.is_empty() {
        &trigger.tools
    } else {
        &policy.config.tools
    };
    let mut skipped_kinds = wanted_kinds(trigger, tools);
    let mut excludes_all = true;
    for entry in entries {
        let matcher = match entry.hook.matcher.as_deref() {
            // One entry that gets every call leaves no gap.
            None | Some(".*") => return None,
            Some(matcher) => matcher,
        };
        skipped_kinds.retain(|kind| surely_skips(agent, entry.hook, matcher, kind));
        if lists_all(matcher, tools) && skipped_kinds.is_empty() {
            return None;
        }
        excludes_all &= agent.matcher_excludes(matcher, tools);
    }
    let (level, keeps) = match skipped_kinds.first() {
        _ if excludes_all => (Level::Problem, "keeps all calls".into()),
        Some(kind) => (Level::Problem, format!("keeps {}", kind.description)),
        None => (Level::Note, "may keep calls".into()),
    };
    let message = format!(
        "{agent}'s matcher {keeps} from {}, which asks for {trigger}",
        policy.name
    );
    Some(Finding::new(level, Topic::Event, message, "Remove the matcher."))
}

/// A policy for every tool is taken to need the shell's calls alone.
fn wanted_kinds(trigger: &Trigger, tools: &[String]) -> Vec<&'static ToolKind> {
    if !trigger.event.moment().has_tool() {
        return Vec::new();
    }
    if tools.is_empty() {
        return vec![&SHELL];
    }
    let is_wanted = |name: &&str| tools.iter().any(|pattern| WildMatch::new(pattern).matches(name));
    let mut kinds = vec![&SHELL, &CHANGES, &READS];
    kinds.retain(|kind| kind.common_names.iter().any(is_wanted));
    kinds
}

fn surely_skips(agent: AgentRef, hook: &Hook, matcher: &str, kind: &ToolKind) -> bool {
    let is_of_kind = |tool: &str| kind.common_names.contains(&agent.vocabulary().common_tool(tool));
    hook.matcher_rules
        .is_some_and(|rules| rules.surely_skips(matcher, is_of_kind))
}

/// Whether a matcher names each of these tools. No tools means every tool, which no list can name.
fn lists_all(matcher: &str, tools: &[String]) -> bool {
    let listed: Vec<&str> = listed_names(matcher).collect();
    !tools.is_empty() && tools.iter().all(|tool| listed.contains(&tool.as_str()))
}

fn unregistered(agent: AgentRef, policy: &Policy, trigger: &Trigger, another: &OurEntry<'_>) -> Finding {
    let event = &trigger.event;
    let message = format!("{} asks for {event}, which is not registered with {agent}", policy.name);
    if Registration::events(agent).any(|registered| registered == event) {
        return Finding::problem(Topic::Event, message, another.fix());
    }
    let level = if agent.has_every_event() {
        Level::Problem
    } else {
        Level::Note
    };
    let fix = "If the agent has that event, copy one of wasmhook's entries to it.";
    Finding::new(level, Topic::Event, message, fix)
}
