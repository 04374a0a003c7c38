//! Commits and pushes on the branches that a team protects.

use std::collections::BTreeMap;

use guard_kit::{Objection, Rule, escaped, wildcard_matches};
use wasmhook_sdk::Result;
use wasmhook_shell::{Command, Options, Place, UNKNOWN, Word};

use super::arguments::{self, switch_target};
use super::head::{Head, repository};
use crate::{Step, objection};

pub const PROTECTED_BRANCH: Rule = Rule::denying("protected-branch");

/// With one of these long options, a command makes no new commit on any branch.
const HARMLESS_OPTIONS: [&str; 4] = ["dry-run", "abort", "ff-only", "help"];

const MAX_SHOWN_CHARS: usize = 200;

/// What a subcommand does to branches.
#[derive(Clone, Copy)]
enum Effect {
    Commit,
    Push,
    Switch,
    /// It prints the current branch, for a later command to use.
    Print,
}

impl Effect {
    fn of(subcommand: &Command) -> Option<Self> {
        match subcommand.program() {
            "commit" | "merge" | "cherry-pick" | "revert" | "am" => Some(Self::Commit),
            "push" => Some(Self::Push),
            "checkout" | "switch" => Some(Self::Switch),
            "branch" | "rev-parse" | "symbolic-ref" if prints_current_branch(subcommand) => Some(Self::Print),
            _ => None,
        }
    }
}

/// Follows which branch each repository is on, as the line goes along.
pub struct ProtectedBranches<'a> {
    patterns: &'a [String],
    /// By the repository's root.
    heads: BTreeMap<String, Head>,
    /// The branches that commands have printed, by each command's index in the line.
    printed: BTreeMap<usize, String>,
}

impl<'a> ProtectedBranches<'a> {
    pub fn new(patterns: &'a [String]) -> Self {
        Self {
            patterns,
            heads: BTreeMap::new(),
            printed: BTreeMap::new(),
        }
    }

    /// `subcommand` is what [`Command::git_subcommand`] gives for the step's command.
    pub fn check(&mut self, step: Step<'_>, subcommand: &Command) -> Result<Option<Objection>> {
        let command = step.command;
        if self.patterns.is_empty() || subcommand.place != Place::Here {
            return Ok(None);
        }
        let Some(effect) = Effect::of(subcommand) else {
            return Ok(None);
        };
        let (root, checked_out) = match repository(command)? {
            Some(repository) => (repository.root, repository.branch),
            None => (String::new(), None),
        };
        let Some(branch) = self.follow(step.index, subcommand, effect, root, checked_out) else {
            return Ok(None);
        };
        let message = format!(
            "would change the protected branch {} with no review. \
             Work on a branch of your own: `git switch -c NAME`.",
            escaped(&branch, MAX_SHOWN_CHARS)
        );
        Ok(Some(Objection {
            path: Some(branch),
            ..objection(PROTECTED_BRANCH, command, &message)
        }))
    }

    /// Notes a switch, or gives the protected branch that would change. `checked_out` is the branch before the line.
    fn follow(
        &mut self,
        index: usize,
        subcommand: &Command,
        effect: Effect,
        root: String,
        checked_out: Option<String>,
    ) -> Option<String> {
        let options = arguments::options(subcommand);
        if HARMLESS_OPTIONS.iter().any(|long| options.has("", long)) {
            return None;
        }
        let head = self.heads.entry(root).or_insert_with(|| Head::on(checked_out));
        let changed = match effect {
            Effect::Commit => Vec::from_iter(head.branch().map(String::from)),
            Effect::Push if options.has("n", "") => Vec::new(),
            Effect::Push if options.has("", "all") || options.has("", "mirror") => {
                return self.patterns.first().cloned();
            }
            Effect::Push => pushed_branches(&options, head, &self.printed),
            Effect::Switch => {
                head.switch_to(&with_printed_branch(switch_target(&options)?, &self.printed));
                return None;
            }
            Effect::Print => {
                self.printed.insert(index, head.branch()?.into());
                return None;
            }
        };
        changed.into_iter().find(|branch| self.is_protected(branch))
    }

    fn is_protected(&self, branch: &str) -> bool {
        self.patterns.iter().any(|pattern| wildcard_matches(pattern, branch))
    }
}

fn prints_current_branch(subcommand: &Command) -> bool {
    let options = arguments::options(subcommand);
    let is_about_head = matches!(options.operands[..], [name] if matches!(name.text(), "HEAD" | "@"));
    match subcommand.program() {
        "branch" => options.has("", "show-current"),
        "rev-parse" => is_about_head && (options.has("", "abbrev-ref") || options.has("", "symbolic-full-name")),
        _ => is_about_head,
    }
}

/// The word's text, with the branch filled in if it was made from `$(git branch --show-current)` or the like.
fn with_printed_branch(word: &Word, printed: &BTreeMap<usize, String>) -> String {
    let sources = word.sources();
    match printed.get(&sources.start) {
        Some(branch) if sources.len() == 1 => word.text().replace(UNKNOWN, branch),
        _ => word.text().into(),
    }
}

/// The remote's branches that a push would change.
fn pushed_branches(options: &Options<'_>, head: &Head, printed: &BTreeMap<usize, String>) -> Vec<String> {
    let refspecs = options.operands.get(1..).unwrap_or_default();
    let pushes_only_tags = options.has("", "tags");
    if refspecs.is_empty() && !pushes_only_tags {
        return Vec::from_iter(head.branch().map(String::from));
    }
    refspecs
        .iter()
        .filter_map(|refspec| destination(&with_printed_branch(refspec, printed), head))
        .collect()
}

/// The remote branch in a refspec such as `+topic:refs/heads/main`.
fn destination(refspec: &str, head: &Head) -> Option<String> {
    match refspec.trim_start_matches('+').rsplit(':').next()? {
        "HEAD" | "@" => head.branch().map(String::from),
        name => Some(name.trim_start_matches("refs/heads/").into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::commands;

    /// Compares the protected branch that the line's last command changes, in a repository that starts on `start`.
    #[track_caller]
    fn check(start: &str, line: &str, expected: Option<&str>) {
        let patterns = ["main".into(), "release/*".into()];
        let mut branches = ProtectedBranches::new(&patterns);
        let mut changed = None;
        for (index, command) in commands(line).iter().enumerate() {
            let subcommand = command.git_subcommand().unwrap();
            let effect = Effect::of(&subcommand).unwrap();
            changed = branches.follow(index, &subcommand, effect, "/shop".into(), Some(start.into()));
        }
        assert_eq!(changed.as_deref(), expected, "{line}");
    }

    #[test]
    fn commits() {
        check("main", "git commit -m a", Some("main"));
        check("release/1", "git merge topic", Some("release/1"));
        check("topic", "git commit -m a", None);
        check("main", "git merge --abort", None);
    }

    #[test]
    fn pushes() {
        check("main", "git push", Some("main"));
        check("main", "git push origin HEAD", Some("main"));
        check("main", "git push origin topic", None);
        check("main", "git push --tags", None);
        check("main", "git push -n", None);
        check("topic", "git push origin +topic:refs/heads/main", Some("main"));
        check("topic", "git push --all", Some("main"));
    }

    #[test]
    fn a_printed_branch_is_the_one_that_was_current_then() {
        for print in [
            "branch --show-current",
            "rev-parse --abbrev-ref HEAD",
            "symbolic-ref --short HEAD",
        ] {
            let push = format!(r#"git push -u origin "$(git {print})""#);
            check("main", &push, Some("main"));
            check("topic", &push, None);
            check("main", &format!("git switch -c topic && {push}"), None);
        }
        let note = "b=$(git branch --show-current)";
        check(
            "main",
            &format!("{note}; git switch a; git push origin HEAD:$b"),
            Some("main"),
        );
        check(
            "main",
            &format!("{note}; git switch a; git switch $b; git commit"),
            Some("main"),
        );
        check("main", &format!("{note}; git push origin $b:backup/$b"), None);
    }

    #[test]
    fn a_dash_is_the_branch_that_the_line_has_left() {
        check(
            "main",
            "git switch -c topic && git checkout - && git merge topic",
            Some("main"),
        );
        check("topic", "git switch main && git switch - && git push", None);
        check("main", "git checkout - && git merge other && git push", None);
    }

    #[test]
    fn switches_are_followed() {
        check("main", "git switch -c topic && git commit", None);
        check("topic", "git checkout main && git commit", Some("main"));
        check("topic", "git checkout main -- a && git commit", None);
    }
}
