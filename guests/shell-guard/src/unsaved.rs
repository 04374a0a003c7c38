//! Deletes and overwrites inside the project, which lose work only if git does not hold it.

use guard_kit::protect::{Reach, Risk, Stake, UNSAVED_WORK, is_kept_out_of_git};
use guard_kit::{Extent, Objection, Rulebook, WordList, quoted};
use wasmhook_sdk::Access;
use wasmhook_sdk::git::WorkKind;
use wasmhook_shell::{ANY_DEPTH, Command, MARKS, SOME_NAME, UNKNOWN};

use crate::deletes::Target;
use crate::earlier::Earlier;
use crate::{Findings, Step, objection};

/// Where the text alone decides, a delete of one of these is taken to lose nothing.
const BUILD_OUTPUT: WordList =
    WordList("node_modules dist build target out coverage __pycache__ .venv .next .cache .pytest_cache");

/// Further copies and moves join the risk before them, since no message could quote them all.
const MAX_QUOTED_RISKS: usize = 100;

pub fn check(
    step: Step<'_>,
    mut targets: Vec<Target<'_>>,
    rules: &Rulebook,
    earlier: &mut Earlier<'_>,
    found: &mut Findings,
) {
    if targets.is_empty() || found.is_full() {
        return;
    }
    if !rules.protects(UNSAVED_WORK) {
        let about_text = objection(
            UNSAVED_WORK,
            step.command,
            "can destroy work that git does not hold, in",
        );
        found
            .objections
            .extend(targets.iter().filter_map(|target| by_text(target, &about_text)));
        return;
    }
    let is_guessed = |target: &Target<'_>| {
        let path = &target.touch.path;
        target.is_routine || target.touch.is_fallback || (!path.is_ascii() && path.contains([UNKNOWN, SOME_NAME]))
    };
    let guessed = targets.extract_if(.., |target| is_guessed(target)).collect();
    for (targets, reach) in [(targets, Reach::Named), (guessed, Reach::Guessed)] {
        let is_long_line = found.risks.len() >= MAX_QUOTED_RISKS && targets.iter().all(|target| target.is_routine);
        match found.risks.last_mut() {
            _ if targets.is_empty() => {}
            Some(last) if is_long_line && last.rule == UNSAVED_WORK && last.stake.reach == reach => {
                last.stake
                    .patterns
                    .extend(targets.iter().map(|target| pattern(&target.path, target.touch.extent)));
            }
            _ => found.risks.push(risk(step, targets, reach, rules, earlier)),
        }
    }
}

fn risk(step: Step<'_>, targets: Vec<Target<'_>>, reach: Reach, rules: &Rulebook, earlier: &mut Earlier<'_>) -> Risk {
    let mut stake = Stake {
        kinds: WorkKind::ALL.into(),
        reach,
        ..Stake::default()
    };
    let mut fallback = Vec::new();
    let copies_folders = copies_folders(step.command);
    for target in targets {
        // `cp -r a b` merges a folder into `b/a`. Its last touch is `b` itself, of which it replaces nothing else.
        let is_last = step.touched.last().is_some_and(|last| std::ptr::eq(last, target.touch));
        let extent = if copies_folders && !is_last {
            Extent::Recursive
        } else {
            target.touch.extent
        };
        stake.patterns.push(pattern(&target.path, extent));
        let moved_there = earlier.moved_into(step.index, &target.touch.path);
        stake
            .patterns
            .extend(moved_there.iter().map(|source| pattern(source, Extent::Recursive)));
        fallback.extend(target.fallback);
    }
    Risk {
        rule: UNSAVED_WORK,
        typed: step.command.typed().into(),
        command: rules
            .has_exceptions(UNSAVED_WORK)
            .then(|| step.command.to_string().into()),
        stake,
        position: step.position(),
        fallback,
    }
}

fn copies_folders(command: &Command) -> bool {
    let options = match command.program() {
        "cp" => command.options("t", &[]),
        "rsync" | "scp" => command.options("", &[]),
        program => return program == "ditto",
    };
    options.has("rRa", "recursive") || options.has("", "archive")
}

/// A path with the shell library's marks, as the host matches it.
pub fn pattern(path: &str, extent: Extent) -> String {
    let mut pattern = path.to_owned();
    if !path.is_ascii() {
        // A whole name that is not known may be empty, or a path of any depth.
        let any_path = format!("/{UNKNOWN}/");
        let with_depths = format!("{path}/").replace(&any_path, "/**/*/").replace(ANY_DEPTH, "**");
        pattern = with_depths.trim_end_matches('/').replace(MARKS, "*");
    }
    if extent == Extent::Recursive {
        pattern += "/**";
    }
    pattern
}

fn by_text(Target { touch, path, .. }: &Target<'_>, about_text: &Objection) -> Option<Objection> {
    let deletes_tree = touch.access == Access::Delete && touch.extent == Extent::Recursive;
    let is_work =
        is_kept_out_of_git(path) || (deletes_tree && !path.split('/').any(|name| BUILD_OUTPUT.contains(name)));
    (is_work && !touch.is_fallback).then(|| Objection {
        message: format!("{} {}. Leave that to the person.", about_text.message, quoted(path)),
        path: Some(path.clone()),
        ..about_text.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_become_globs() {
        for (path, extent, expected) in [
            ("/shop/é".to_owned(), Extent::Single, "/shop/é"),
            ("/shop/a".to_owned(), Extent::Recursive, "/shop/a/**"),
            (format!("/shop/{ANY_DEPTH}/*.o"), Extent::Recursive, "/shop/**/*.o/**"),
            (format!("/shop/a-{UNKNOWN}/{SOME_NAME}"), Extent::Single, "/shop/a-*/*"),
            (format!("/shop/a/{UNKNOWN}"), Extent::Single, "/shop/a/**/*"),
        ] {
            assert_eq!(pattern(&path, extent), expected);
        }
    }
}
