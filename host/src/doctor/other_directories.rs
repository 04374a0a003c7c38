//! The policy directories that judge calls here beside the one under examination: the user's own, the managed one,
//! and one that has gone.

use std::path::{Path, PathBuf};

use super::examination::Subject;
use super::{check_databases, check_forwarding, check_policies, machine};
use crate::agents::settings::{Invocation, Obstacle, Origin, is_stopped};
use crate::catalog::Catalog;
use crate::model::{Finding, Findings, Level, Topic};
use crate::project;
use crate::util::text::shell_word;

#[derive(Clone, PartialEq)]
pub struct OtherDirectory {
    dir: PathBuf,
    /// Of the entries that run it.
    origin: Origin,
}

/// Those that `init`'s entries name, if the agent would run the entry.
pub fn named_by_entries(subject: &Subject<'_>, obstacles: &[Obstacle]) -> Vec<OtherDirectory> {
    let mut others = Vec::new();
    for source in subject.sources {
        for hook in source.hooks.iter().filter(|hook| hook.is_from_init()) {
            let origin = source.origin;
            let runs = !is_stopped(hook, origin, obstacles);
            if let Some(Invocation { dir: Some(dir), .. }) = Invocation::of(hook, &subject.scope())
                && runs
                && dir != subject.catalog.dir
            {
                others.push(OtherDirectory { dir, origin });
            }
        }
    }
    others
}

pub async fn check_other_directories(named: &[OtherDirectory], start: &Path, findings: &mut Findings) {
    if let Some(dir) = project::find_vanished(start, project::is_trusted_but_gone) {
        let message = format!("this project's policies have gone from {}", dir.display());
        let fix = format!(
            "If a checkout took them, run `git checkout -`. If you removed them, run `wasmhook trust --revoke --dir {}`.",
            shell_word(&dir)
        );
        findings.problem(Topic::Gone, message, &fix);
    }
    for (position, other) in named.iter().enumerate() {
        if named[..position].contains(other) {
            continue;
        }
        if !other.dir.exists() {
            report_missing(other, findings);
        } else if other.origin != Origin::Project {
            // A project's entries may have come with a clone, so what else they name is not opened.
            check_other(&other.dir, findings).await;
        }
    }
}

fn report_missing(other: &OtherDirectory, findings: &mut Findings) {
    let message = format!(
        "{} does not exist, so the entries that run it refuse every tool",
        other.dir.display()
    );
    let fix = match other.origin {
        Origin::Project => "Bring it back, or take the entries out with `wasmhook uninstall`.",
        Origin::User => "Run `wasmhook init --user`.",
        Origin::Managed => "Ask your administrator to bring it back.",
    };
    findings.problem(Topic::Gone, message, fix);
}

/// It may well hold no policy at all.
async fn check_other(dir: &Path, findings: &mut Findings) {
    let catalog = Catalog::open(dir);
    let policies = catalog.compile_all().await;
    let mut found = Findings::default();
    check_policies(&catalog, &policies, &mut found).await;
    machine::check_locks_and_pauses(&catalog, &policies, &mut found);
    check_databases(&catalog, &policies, None, &mut found).await;
    check_forwarding(&catalog, None, &mut found).await;
    let whose = if catalog.is_managed { "the managed" } else { "your own" };
    for finding in found.all().iter().filter(|finding| finding.level != Level::Ok) {
        let message = format!("in {whose} directory (--dir {}): {}", shell_word(dir), finding.message);
        findings.push(Finding {
            message,
            ..finding.clone()
        });
    }
}
