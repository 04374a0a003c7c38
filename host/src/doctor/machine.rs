//! Whether anything is enforced right now, and whether wasmhook can write to its folders.

use std::io;

use crate::audit::Journal;
use crate::catalog::{Catalog, Compiled};
use crate::config::HOST;
use crate::model::{Findings, Mode, Topic};
use crate::os::folders;
use crate::state_folder::pauses;
use crate::util::{clock, disk};

pub fn check_enforcement(catalog: &Catalog, policies: &[Compiled], findings: &mut Findings) {
    let is_enforced = |Compiled { policy, .. }: &Compiled| policy.config.mode == Mode::Enforce && policy.name != HOST;
    if !policies.iter().any(is_enforced) {
        let fix = "Add one, as with `wasmhook add shell-guard`, or set mode = \"enforce\".";
        findings.problem(
            Topic::Policy,
            format!("no policy in {} is enforced", catalog.dir.display()),
            fix,
        );
    }
    for pause in pauses::active(&catalog.dir) {
        let paused = match &pause.policies {
            Some(names) => names.join(", "),
            None => "every policy that is not locked".into(),
        };
        let message = format!(
            "{paused} is paused until {}: {}",
            clock::rfc3339(pause.until),
            pause.reason
        );
        findings.problem(Topic::Paused, message, "Wait, or run `wasmhook pause --end`.");
    }
}

pub fn check_folders(catalog: &Catalog, findings: &mut Findings) {
    for (topic, checked) in [
        (Topic::Log, check_log(catalog)),
        (Topic::Cache, check_cache(catalog)),
        (Topic::State, check_state()),
    ] {
        if let Err(error) = checked {
            let fix = "Give the folder to your user, with mode 700, or free some space.";
            findings.problem(topic, format!("the {topic} cannot be written: {error}"), fix);
        }
    }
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
