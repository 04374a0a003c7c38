//! Whether each agent will really start wasmhook for this directory.

use std::path::Path;

use wildmatch::WildMatch;

use super::schema::{self, FILE_LOST, place};
use super::{Findings, probe, trust};
use crate::agents::{Hook, Invocation, Registration, Scope, Settings};
use crate::catalog::{Catalog, Policy};
use crate::config::Draft;
use crate::dialect;
use crate::model::{Agent, Mode, Moment};

const RERUN: &str = "Run `wasmhook init`, which brings the entries up to date.";
const REPLACE: &str = "This entry was written by hand. Mend it, or remove it and run `wasmhook init`.";

/// An entry that starts `wasmhook run` on the directory under examination.
pub struct Ours<'a> {
    pub scope: &'a Scope,
    pub settings: &'a Settings,
    pub hook: Hook,
    pub invocation: Invocation,
}

impl Ours<'_> {
    fn event(&self) -> &str {
        dialect::common_event(self.settings.agent, &self.hook.event)
    }
}

/// Looks at the project's and the user's settings, or at `only`.
pub fn check_agents(
    catalog: &Catalog,
    policies: &[(Draft, Policy)],
    project: &Scope,
    only: Option<(&Path, Agent)>,
    findings: &mut Findings,
) {
    let scopes = [project.clone(), Scope::User];
    let mut registered = false;
    for agent in Agent::ALL
        .into_iter()
        .filter(|agent| only.is_none_or(|only| only.1 == *agent))
    {
        let mut paths: Vec<_> = scopes
            .iter()
            .flat_map(|scope| scope.files(agent).into_iter().map(move |path| (scope, path)))
            .collect();
        paths.dedup_by(|a, b| a.1 == b.1);
        let paths = only.map_or(paths, |(path, _)| vec![(project, path.into())]);
        let mut loaded = Vec::new();
        for (scope, path) in paths {
            match Settings::read(&path, agent) {
                Ok(settings) if schema::check(&settings, findings) => loaded.push((scope, settings)),
                Ok(_) => {}
                Err(error) => findings.problem("schema", format!("{error}; {FILE_LOST}"), "Mend the file."),
            }
        }
        let ours: Vec<Ours<'_>> = loaded
            .iter()
            .flat_map(|(scope, settings)| ours(scope, settings, &catalog.dir))
            .collect();
        // The most local file that has the switch decides.
        let switch = |settings: &&Settings| settings.disables_hooks() || settings.value["disableAllHooks"] == false;
        let by_rank = || {
            loaded
                .iter()
                .filter(|(scope, _)| *scope == project)
                .rev()
                .chain(&loaded)
                .map(|(_, settings)| settings)
        };
        if let Some(settings) = by_rank().find(switch).filter(|settings| settings.disables_hooks()) {
            let message = format!("{} turns {agent}'s hooks off", settings.path.display());
            findings.problem(
                "disabled",
                message,
                "Remove `disableAllHooks`, or `hooksConfig.enabled`.",
            );
        }
        if !ours.is_empty() {
            registered = true;
            check_entries(catalog, policies, agent, &ours, findings);
            trust::check(agent, &ours, findings);
        }
    }
    if !registered {
        findings.problem(
            "unregistered",
            format!("no agent has a working entry for {}", catalog.dir.display()),
            "Run `wasmhook init`.",
        );
    }
}

fn ours<'a>(scope: &'a Scope, settings: &'a Settings, dir: &Path) -> Vec<Ours<'a>> {
    let read = |hook: Hook| {
        Some(Ours {
            invocation: Invocation::read(hook.command()?, scope)?,
            scope,
            settings,
            hook,
        })
    };
    settings
        .hooks()
        .into_iter()
        .filter_map(read)
        .filter(|ours| ours.invocation.dir.as_deref() == Some(dir))
        .collect()
}

fn check_entries(
    catalog: &Catalog,
    policies: &[(Draft, Policy)],
    agent: Agent,
    entries: &[Ours<'_>],
    findings: &mut Findings,
) {
    let live = || {
        policies
            .iter()
            .map(|(_, policy)| policy)
            .filter(|policy| policy.config.mode != Mode::Off)
    };
    let blocks = live().any(|policy| policy.config.blocks_on_failure(&catalog.host));
    for entry in entries {
        let (at, deadline) = (place(entry.settings, &entry.hook), catalog.host.deadline.as_secs_f64());
        let fix = if entry.hook.is_from_init() { RERUN } else { REPLACE };
        if let Some(timeout) = entry.hook.timeout_seconds(agent).filter(|timeout| *timeout <= deadline) {
            findings.problem(
                "timeout",
                format!("{at}: the timeout of {timeout} s is not above the deadline of {deadline} s"),
                fix,
            );
        }
        if entry.invocation.relative {
            findings.problem(
                "entry",
                format!("{at}: --dir is relative, and is lost when the agent changes folder"),
                fix,
            );
        }
        if entry.hook.handler["async"] == true {
            findings.problem("entry", format!("{at}: an `async` hook cannot refuse anything"), fix);
        }
        let wanted = blocks && Moment::of(entry.event()).precedes_tool();
        match entry.hook.fails_closed(agent) {
            Some(false) if wanted => findings.problem(
                "fail_closed",
                format!("{at}: a policy has on_failure = \"block\", but the entry fails open"),
                fix,
            ),
            Some(true) if !wanted => findings.problem(
                "fail_closed",
                format!("{at}: the entry fails closed, but no policy blocks on failure there"),
                fix,
            ),
            _ => {}
        }
    }
    for policy in live() {
        for trigger in policy.description.iter().flat_map(|description| &description.triggers) {
            let (name, event) = (&policy.name, trigger.event.as_str());
            let at_event: Vec<_> = entries.iter().filter(|entry| entry.event() == event).collect();
            let tools = if policy.config.tools.is_empty() {
                &trigger.tools
            } else {
                &policy.config.tools
            };
            let selects = |matcher: &String| {
                !tools.is_empty()
                    && tools
                        .iter()
                        .all(|tool| matcher.split(['|', ',']).any(|part| part.trim() == tool))
            };
            let message = format!("{name} asks for {event}, which is not registered with {agent}");
            if at_event.is_empty() && Registration::events(agent).any(|registered| registered == event) {
                findings.problem("event", message, RERUN);
            } else if at_event.is_empty() {
                let report = if agent == Agent::Claude {
                    Findings::problem
                } else {
                    Findings::note
                };
                report(
                    findings,
                    "event",
                    message,
                    "If the agent has that event, copy one of wasmhook's entries to it.",
                );
            } else if !at_event
                .iter()
                .any(|entry| entry.hook.matcher.as_ref().is_none_or(selects))
            {
                let shut = agent == Agent::Claude
                    && at_event
                        .iter()
                        .all(|entry| entry.hook.matcher.iter().any(|matcher| shuts_out(matcher, tools)));
                let (report, keeps): (fn(_, _, _, _), _) = if shut {
                    (Findings::problem, "keeps all")
                } else {
                    (Findings::note, "may keep")
                };
                report(
                    findings,
                    "event",
                    format!("{agent}'s matcher {keeps} calls from {name}, which asks for {trigger}"),
                    "Remove the matcher.",
                );
            }
        }
    }
    if let Some(entry) = entries.iter().find(|entry| entry.event() == "PreToolUse") {
        probe::send(entry, &catalog.dir, findings);
    }
}

/// Whether a matcher is a list of plain names, none of which a policy asks for.
fn shuts_out(matcher: &str, tools: &[String]) -> bool {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let is_wanted = |name: &str| tools.is_empty() || tools.iter().any(|tool| WildMatch::new(tool).matches(name));
    matcher
        .split(['|', ','])
        .map(str::trim)
        .all(|name| is_plain(name) && !is_wanted(name))
}
