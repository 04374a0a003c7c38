//! Whether an agent's entries bring each policy the calls that it asks for.

use super::probe;
use crate::agents::AgentRef;
use crate::agents::settings::{Hook, Invocation, Registration, SettingsScope};
use crate::catalog::{Catalog, Compiled, Policy};
use crate::model::{EventName, Findings, Level, Mode, Topic, Trigger};

const RUN_INIT: &str = "Run `wasmhook init`, which brings the entries up to date.";
const MEND_BY_HAND: &str = "This entry was written by hand. Mend it, or remove it and run `wasmhook init`.";

/// An entry that starts `wasmhook run` on the directory under examination.
pub struct OurEntry<'a> {
    pub scope: &'a SettingsScope,
    pub event: EventName,
    pub hook: Hook,
    pub invocation: Invocation,
}

pub fn check(
    catalog: &Catalog,
    policies: &[Compiled],
    agent: AgentRef,
    entries: &[OurEntry<'_>],
    findings: &mut Findings,
) {
    let mut active: Vec<&Policy> = policies.iter().map(|compiled| &compiled.policy).collect();
    active.retain(|policy| policy.config.mode != Mode::Off);
    let any_blocks_on_failure = active
        .iter()
        .any(|policy| policy.config.blocks_on_failure(&catalog.host_config));
    for entry in entries {
        let should_fail_closed = any_blocks_on_failure && entry.event.moment().precedes_tool();
        check_entry(
            entry,
            catalog.host_config.deadline.as_secs_f64(),
            should_fail_closed,
            findings,
        );
    }
    for policy in active {
        for trigger in policy.triggers() {
            check_trigger(agent, policy, trigger, entries, findings);
        }
    }
    if let Some(entry) = entries.iter().find(|entry| entry.event == EventName::PreToolUse) {
        probe::send(agent, entry, &catalog.dir, findings);
    }
}

fn check_entry(entry: &OurEntry<'_>, deadline_seconds: f64, should_fail_closed: bool, findings: &mut Findings) {
    let hook = &entry.hook;
    let fix = if hook.is_from_init() { RUN_INIT } else { MEND_BY_HAND };
    let mut report = |topic, problem: &str| findings.problem(topic, format!("{}: {problem}", hook.place()), fix);
    if let Some(timeout) = hook.timeout_seconds
        && timeout <= deadline_seconds
    {
        report(
            Topic::Timeout,
            &format!("the timeout of {timeout} s is not above the deadline of {deadline_seconds} s"),
        );
    }
    if entry.invocation.dir_is_relative {
        report(
            Topic::Entry,
            "--dir is relative, and is lost when the agent changes folder",
        );
    }
    if hook.is_async {
        report(Topic::Entry, "an `async` hook cannot refuse anything");
    }
    if should_fail_closed && hook.fails_closed == Some(false) {
        report(
            Topic::FailClosed,
            "a policy has on_failure = \"block\", but the entry fails open",
        );
    }
    if !should_fail_closed && hook.fails_closed == Some(true) {
        report(
            Topic::FailClosed,
            "the entry fails closed, but no policy blocks on failure there",
        );
    }
}

fn check_trigger(
    agent: AgentRef,
    policy: &Policy,
    trigger: &Trigger,
    entries: &[OurEntry<'_>],
    findings: &mut Findings,
) {
    let tools = if policy.config.tools.is_empty() {
        &trigger.tools
    } else {
        &policy.config.tools
    };
    let mut narrow_matchers = Vec::new();
    for entry in entries.iter().filter(|entry| entry.event == trigger.event) {
        match &entry.hook.matcher {
            Some(matcher) if !lists_all(matcher, tools) => narrow_matchers.push(matcher),
            // This entry brings every call that the policy asks for.
            _ => return,
        }
    }
    if narrow_matchers.is_empty() {
        report_unregistered(agent, &policy.name, &trigger.event, findings);
        return;
    }
    let is_certain = narrow_matchers
        .iter()
        .all(|matcher| agent.matcher_excludes(matcher, tools));
    let (level, keeps) = if is_certain {
        (Level::Problem, "keeps all")
    } else {
        (Level::Note, "may keep")
    };
    let message = format!(
        "{agent}'s matcher {keeps} calls from {}, which asks for {trigger}",
        policy.name
    );
    findings.add(level, Topic::Event, message, "Remove the matcher.");
}

/// Whether a matcher names each of these tools. No tools means every tool, which no list can name.
fn lists_all(matcher: &str, tools: &[String]) -> bool {
    let listed: Vec<&str> = matcher.split(['|', ',']).map(str::trim).collect();
    !tools.is_empty() && tools.iter().all(|tool| listed.contains(&tool.as_str()))
}

fn report_unregistered(agent: AgentRef, policy: &str, event: &EventName, findings: &mut Findings) {
    let message = format!("{policy} asks for {event}, which is not registered with {agent}");
    if Registration::events(agent).any(|registered| registered == event) {
        findings.problem(Topic::Event, message, RUN_INIT);
    } else {
        let level = if agent.has_every_event() {
            Level::Problem
        } else {
            Level::Note
        };
        findings.add(
            level,
            Topic::Event,
            message,
            "If the agent has that event, copy one of wasmhook's entries to it.",
        );
    }
}
