//! The rules for git.

pub mod arguments;
mod branches;
mod head;
mod losses;
mod own_commits;
mod stakes;

use guard_kit::Rulebook;
use guard_kit::protect::{Reach, Risk};
use wasmhook_shell::Command;

pub use branches::{PROTECTED_BRANCH, ProtectedBranches};
pub use losses::{DISCARD, HISTORY, PUSH, STASH};
pub use own_commits::OwnCommits;

use crate::earlier::Earlier;
use crate::{Findings, Step, objection};

const DROPS_OWN_COMMIT: &str = "would drop the commit that this line makes, which nothing else would hold. \
    Keep it first with `git branch NAME`.";

const FOLLOWS_POP: &str = "could discard what this line takes out of a stash, which cannot be seen or saved yet. \
    Run it as a command of its own, afterwards.";

/// `subcommand` is what [`Command::git_subcommand`] gives for the step's command.
pub fn check(step: Step<'_>, subcommand: &Command, rules: &Rulebook, earlier: &mut Earlier<'_>, found: &mut Findings) {
    let command = step.command;
    let by_text = losses::of(command, subcommand);
    let Some(loss) = by_text.or_else(|| losses::only_by_looking(subcommand)) else {
        return;
    };
    if rules.protects(loss.rule()) && found.is_full() {
        return;
    }
    let fallback = Vec::from_iter(by_text.map(|loss| objection(loss.rule(), command, loss.message())));
    if !rules.protects(loss.rule()) {
        return found.objections.extend(fallback);
    }
    earlier.read_before(step.index);
    let repository = &earlier.repository;
    // This much is plain even where the branches cannot be seen.
    let resets_own_commit = repository.has_committed
        && !repository.has_kept_head(command)
        && by_text.is_some()
        && stakes::moves_head(subcommand);
    if resets_own_commit || earlier.own_commits.are_dropped_by(command, subcommand) {
        return found.objections.push(objection(loss.rule(), command, DROPS_OWN_COMMIT));
    }
    if repository.has_popped && by_text.is_some() && loss.rule() == DISCARD {
        return found.objections.push(objection(DISCARD, command, FOLLOWS_POP));
    }
    let Some(stakes) = stakes::of(command, loss, &earlier.repository) else {
        return found.objections.extend(fallback);
    };
    let risk = |stake, fallback| Risk {
        rule: loss.rule(),
        typed: command.typed().into(),
        command: Some(command.to_string().into()),
        stake,
        position: step.position(),
        fallback,
    };
    found
        .risks
        .extend(stakes.into_iter().map(|stake| risk(stake, fallback.clone())));
    for elsewhere in command.fallbacks() {
        for mut stake in stakes::of(&elsewhere, loss, &earlier.repository).unwrap_or_default() {
            // It gets there only if a `cd` fails. That is worth a snapshot, but not a denial.
            (stake.reach, stake.tip) = (Reach::Guessed, None);
            found.risks.push(risk(stake, Vec::new()));
        }
    }
}
