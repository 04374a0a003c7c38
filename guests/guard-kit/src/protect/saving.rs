//! One snapshot for all that a call is about to discard.

use std::collections::BTreeSet;

use wasmhook_sdk::git::WorkKind;
use wasmhook_sdk::{Result, reply, snapshot};

use super::{Finding, Reach, Risk, reasons};
use crate::{Folders, Objection, quoted};

const NO_GRANT: &str = "This guard could save what a command discards, for `wasmhook undo`, and would then refuse less. \
    To let it, add `snapshot = true` under [grants] in its TOML file.";
const OUTSIDE: &str = "it lies outside the project";
const TOO_MANY: &str = "a snapshot holds at most 10,000 files";

#[derive(Default)]
pub struct Saving<'a> {
    found: Vec<(&'a Risk, Finding)>,
}

impl<'a> Saving<'a> {
    /// Gives the objections to a risk whose files cannot be saved.
    pub fn add(&mut self, risk: &'a Risk, mut finding: Finding, folders: &Folders) -> Vec<Objection> {
        let mut objections = Vec::new();
        let outside = take_outside_files(&mut finding, folders);
        if !outside.to_save.is_empty() {
            objections.extend(judge_outside_files(risk, &outside, folders));
            if finding.to_save.is_empty() {
                return objections;
            }
        }
        if finding.is_truncated && risk.stake.reach != Reach::Guessed {
            objections.extend(cannot_save(risk, &finding, TOO_MANY));
        } else if finding.is_truncated || !finding.to_save.is_empty() {
            self.found.push((risk, finding));
        }
        objections
    }

    /// Takes the snapshot, and tells the person. Gives the objections that follow if that cannot be done.
    pub fn finish(mut self) -> Vec<Objection> {
        let mut objections = Vec::new();
        while let Err(error) = self.save() {
            if error.is_denied() {
                for (risk, finding) in &self.found {
                    objections.extend(without_grant(risk, finding));
                }
                break;
            }
            // Files that were only guessed at must not cost the others their snapshot. So it is tried again without
            // the ignored ones among them, and then without any of them, before the rest is given up.
            let why = error.to_string();
            if self.leave_out_ignored_guesses(&why) {
                continue;
            }
            let mut given_up = self.take_guesses();
            if given_up.is_empty() {
                given_up = std::mem::take(&mut self.found);
            }
            for (risk, finding) in given_up {
                objections.extend(after_failure(risk, &finding, &why));
            }
        }
        objections
    }

    fn take_guesses(&mut self) -> Vec<(&'a Risk, Finding)> {
        self.found
            .extract_if(.., |(risk, _)| risk.stake.reach == Reach::Guessed)
            .collect()
    }

    /// Says whether there were any.
    fn leave_out_ignored_guesses(&mut self, why: &str) -> bool {
        let mut has_left_out = false;
        for (risk, finding) in self
            .found
            .iter_mut()
            .filter(|(risk, _)| risk.stake.reach == Reach::Guessed)
        {
            let count = finding.to_save.len();
            finding
                .to_save
                .retain(|file| !matches!(file.kind, WorkKind::Ignored | WorkKind::Repository));
            if finding.to_save.len() < count {
                reply::notify(&format!(
                    "Ignored files that {} may discard were not saved: {why}.",
                    quoted(&risk.typed)
                ));
                has_left_out = true;
            }
        }
        self.found.retain(|(_, finding)| !finding.to_save.is_empty());
        has_left_out
    }

    fn save(&self) -> Result<()> {
        let Some((_, first)) = self.found.first() else {
            return Ok(());
        };
        let mut seen = BTreeSet::new();
        let files = self.found.iter().flat_map(|(_, finding)| &finding.to_save);
        let paths: Vec<String> = files
            .filter(|file| seen.insert(&file.path))
            .map(|file| file.path.clone())
            .collect();
        let typed: Vec<&str> = self.found.iter().map(|(risk, _)| &*risk.typed).collect();
        let cause = typed.join("; ");
        let (names, shown) = (
            reasons::names(paths.iter().map(String::as_str), &first.root, false),
            quoted(&cause),
        );
        // Whatever `on_failure` says, the command must not run past a snapshot that has not ended.
        reply::hold_denial(&format!("{shown} would lose {names}, which could not be saved."));
        if let Some(id) = snapshot::save(&paths, &cause)? {
            reply::notify(&format!(
                "Saved {names} before {shown}. To bring that back, run `wasmhook undo {id}`."
            ));
        }
        Ok(())
    }
}

/// The host would refuse a whole snapshot for one of these.
fn take_outside_files(finding: &mut Finding, folders: &Folders) -> Finding {
    let files = std::mem::take(&mut finding.to_save);
    let (inside, outside) = files
        .into_iter()
        .partition(|file| folders.tree_around(&file.path).is_some());
    finding.to_save = inside;
    Finding {
        root: finding.root.clone(),
        to_save: outside,
        is_truncated: finding.is_truncated,
        ..Finding::default()
    }
}

fn judge_outside_files(risk: &Risk, outside: &Finding, folders: &Folders) -> Vec<Objection> {
    if !risk.fallback.is_empty() {
        return vec![risk.objection(reasons::of_unsaved(risk, outside, OUTSIDE))];
    }
    // With no repository of its own, the project's files are not told from others, and the text decides.
    if folders.trees().is_empty() {
        return Vec::new();
    }
    if risk.stake.reach == Reach::Named {
        return cannot_save(risk, outside, OUTSIDE);
    }
    reply::notify(&format!(
        "Files outside the project that {} may discard were not saved.",
        quoted(&risk.typed)
    ));
    Vec::new()
}

/// For files that no snapshot would take.
fn cannot_save(risk: &Risk, finding: &Finding, why: &str) -> Vec<Objection> {
    // An empty snapshot shows whether there is a grant.
    match snapshot::save(&[], "") {
        Err(error) if error.is_denied() => without_grant(risk, finding),
        _ => after_failure(risk, finding, why),
    }
}

/// The verdict is that of the text alone. A denial can say more than the text did.
fn without_grant(risk: &Risk, finding: &Finding) -> Vec<Objection> {
    reply::notify_once(NO_GRANT);
    let mut objections = risk.fallback.clone();
    for objection in objections
        .iter_mut()
        .filter(|objection| objection.rule == risk.rule)
        .take(1)
    {
        objection.message = reasons::of_unsaved(risk, finding, "this guard has no `snapshot` grant");
    }
    objections
}

fn after_failure(risk: &Risk, finding: &Finding, why: &str) -> Vec<Objection> {
    if risk.stake.reach == Reach::Guessed {
        reply::notify(&format!(
            "What {} may discard was not saved: {why}.",
            quoted(&risk.typed)
        ));
        return risk.fallback.clone();
    }
    vec![risk.objection(reasons::of_unsaved(risk, finding, why))]
}
