//! Whether anything is enforced right now, and whether wasmhook can write to its folders.

use std::io;

use crate::audit::Journal;
use crate::catalog::{Catalog, Compiled};
use crate::config::HOST;
use crate::model::source_names::source_of;
use crate::model::{Finding, Findings, Mode, Section, Topic};
use crate::os::folders;
use crate::services::state::{self, StateError};
use crate::state_folder::pauses;
use crate::util::text::shell_word;
use crate::util::{clock, disk};

pub fn check_enforcement(catalog: &Catalog, policies: &[Compiled], findings: &mut Findings) {
    if !policies.iter().any(is_enforced) {
        let fix = "Add one, as with `wasmhook add shell-guard`, or set mode = \"enforce\".";
        findings.problem(
            Topic::Policy,
            format!("no policy in {} is enforced", catalog.dir.display()),
            fix,
        );
    }
    check_locks_and_pauses(catalog, policies, findings);
}

fn is_enforced(Compiled { policy, .. }: &Compiled) -> bool {
    policy.config.mode == Mode::Enforce && policy.name != HOST
}

pub fn check_locks_and_pauses(catalog: &Catalog, policies: &[Compiled], findings: &mut Findings) {
    for Compiled { policy, .. } in policies {
        // An administrator or a source may well try a policy out in observe mode, and keep users from skipping it.
        let is_own = !catalog.is_managed && source_of(&policy.name).is_none();
        if is_own && policy.config.locked && policy.config.mode != Mode::Enforce {
            let mode = policy.config.mode.into_str();
            let message = format!(
                "{} is locked, but has mode = \"{mode}\" and so denies nothing",
                policy.name
            );
            let fix = "Remove `mode`, or remove `locked` if the policy need not hold.";
            findings.problem(Topic::Locked, message, fix);
        }
    }
    for pause in pauses::active(&catalog.dir) {
        let paused = match (&pause.policies, &pause.rule) {
            (Some(names), Some(rule)) => format!("the rule {rule} of {}", names.join(", ")),
            (Some(names), None) => names.join(", "),
            (None, _) => "every policy that is not locked".into(),
        };
        let message = format!(
            "{paused} is paused until {}: {}",
            clock::rfc3339(pause.until),
            pause.reason
        );
        let finding = Finding::problem(Topic::Paused, message, "Wait, or run `wasmhook pause --end`.");
        let lifts = |compiled: &Compiled| !compiled.policy.config.locked && pause.covers(&compiled.policy.name);
        let lifts_a_policy = policies.iter().any(|compiled| is_enforced(compiled) && lifts(compiled));
        findings.push(finding.under(Section::guard_if(lifts_a_policy)));
    }
}

/// A call is judged without its log or cache. Without its state, a policy that counts lets everything pass.
pub fn check_folders(catalog: &Catalog, policies: &[Compiled], findings: &mut Findings) {
    let keeps_state =
        |Compiled { policy, .. }: &Compiled| policy.config.mode == Mode::Enforce && policy.config.grants.state;
    let state_section = Section::guard_if(policies.iter().any(keeps_state));
    for (topic, section, checked) in [
        (Topic::Log, Section::Upkeep, check_log(catalog)),
        (Topic::Cache, Section::Upkeep, check_cache(catalog)),
        (Topic::State, state_section, check_state()),
    ] {
        if let Err(error) = checked {
            let fix = "Give the folder to your user, with mode 700, or free some space.";
            let message = format!("the {topic} cannot be written: {error}");
            findings.push(Finding::problem(topic, message, fix).under(section));
        }
    }
    if let Some(finding) = check_state_db() {
        findings.push(finding.under(state_section));
    }
}

fn check_state_db() -> Option<Finding> {
    let path = state::users_file().ok()?;
    let error = state::check_health(&path).err().filter(|error| !error.is_busy())?;
    let fix = match error {
        StateError::Newer(_) => "Upgrade wasmhook.".into(),
        _ => format!(
            "Run `rm {}`. Every count then starts again from zero.",
            shell_word(&path)
        ),
    };
    let message = format!("{}: {error}; policies cannot count or remember", path.display());
    Some(Finding::problem(Topic::State, message, &fix))
}

fn check_log(catalog: &Catalog) -> io::Result<()> {
    Journal::audit(&catalog.dir, &catalog.host_config)?.check_writable(clock::now())
}

fn check_cache(catalog: &Catalog) -> io::Result<()> {
    let cache = folders::cache()?;
    disk::check_writable(&cache)?;
    if catalog.loader.cache.root.as_ref() != Some(&cache) {
        return Err(io::Error::other(format!("{} is not private to you", cache.display())));
    }
    Ok(())
}

fn check_state() -> io::Result<()> {
    disk::check_writable(&folders::state()?)
}
