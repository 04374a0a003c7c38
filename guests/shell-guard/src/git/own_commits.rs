//! The commits that a line makes. The host cannot see them yet, so it cannot say that moving a branch would drop one.

use std::collections::BTreeMap;

use wasmhook_shell::{Command, Options, UNKNOWN};

use super::arguments::{self, created_branch, moved_branch, refspecs, switch_target};
use super::head::{Head, repository};
use super::stakes::moves_head;

#[derive(Default)]
pub struct OwnCommits {
    /// By the path from which a command finds its repository, so that each is looked up once.
    roots: BTreeMap<Option<String>, Option<String>>,
    by_root: BTreeMap<String, Branches>,
}

/// Those of one repository.
struct Branches {
    head: Head,
    /// Each branch that alone holds a commit of the line, with the index of a later push of it, which may well fail.
    sole_holders: BTreeMap<String, Option<usize>>,
}

impl OwnCommits {
    /// Takes in the git command at `index`. `subcommand` is what [`Command::git_subcommand`] gives for it.
    pub fn read(&mut self, index: usize, command: &Command, subcommand: &Command) {
        let matters =
            !self.by_root.is_empty() || matches!(subcommand.program(), "commit" | "am" | "checkout" | "switch");
        if matters && let Some(branches) = self.branches_of(command) {
            branches.read(index, subcommand);
        }
    }

    /// Whether the command moves or deletes a branch that alone holds one of them.
    pub fn are_dropped_by(&mut self, command: &Command, subcommand: &Command) -> bool {
        !self.by_root.is_empty()
            && self
                .branches_of(command)
                .is_some_and(|branches| branches.lose_commit(subcommand))
    }

    /// `None` where no repository can be seen.
    fn branches_of(&mut self, command: &Command) -> Option<&mut Branches> {
        let root = self.roots.entry(command.repository_path()).or_insert_with(|| {
            let found = repository(command).ok()??;
            self.by_root
                .entry(found.root.clone())
                .or_insert_with(|| Branches::on(found.branch));
            Some(found.root)
        });
        self.by_root.get_mut(root.as_ref()?)
    }
}

impl Branches {
    fn on(branch: Option<String>) -> Self {
        Self {
            head: Head::on(branch),
            sole_holders: BTreeMap::new(),
        }
    }

    fn read(&mut self, index: usize, subcommand: &Command) {
        let options = arguments::options(subcommand);
        match subcommand.program() {
            "commit" | "am" => {
                if let Some(branch) = self.head.branch() {
                    self.sole_holders.insert(branch.into(), None);
                }
            }
            "checkout" | "switch" => self.read_switch(&options),
            "push" if !options.has("nd", "delete") => self.read_push(index, &options),
            "branch" | "tag" if !options.has("dDl", "delete") => match options.operands[..] {
                [_name] => self.share("HEAD"),
                // The first is the source in `git branch -m OLD NEW`.
                [first, second] => {
                    self.share(first.text());
                    self.share(second.text());
                }
                _ => {}
            },
            // The current branch takes in the commits of another.
            "merge" | "rebase" | "cherry-pick" | "reset" => {
                for source in &options.operands {
                    if self.head.resolve(source.text()) != self.head.branch() {
                        self.share(source.text());
                    }
                }
            }
            _ => {}
        }
    }

    fn read_switch(&mut self, options: &Options<'_>) {
        if let Some(created) = created_branch(options) {
            let start = options.operands.first().map_or("HEAD", |start| start.text());
            if self.head.resolve(start) != Some(created.text()) {
                self.share(start);
            }
        }
        if options.has("d", "detach") {
            self.head.switch_to(&UNKNOWN.to_string());
        } else if let Some(target) = switch_target(options) {
            self.head.switch_to(target.text());
        }
    }

    fn read_push(&mut self, index: usize, options: &Options<'_>) {
        let mut sources: Vec<&str> = refspecs(options)
            .filter_map(|refspec| refspec.trim_start_matches('+').split(':').next())
            .collect();
        if sources.is_empty() {
            sources.push("HEAD");
        }
        // A name that is not known could be that of any branch.
        let could_be = |source: &str, branch: &str| self.head.resolve(source).is_none_or(|name| name == branch);
        for (branch, push) in &mut self.sole_holders {
            if options.has("", "all") || sources.iter().any(|source| could_be(source, branch)) {
                *push = Some(index);
            }
        }
    }

    /// Another ref now holds the commits of the branch that this argument names.
    fn share(&mut self, name: &str) {
        if let Some(branch) = self.head.resolve(name) {
            self.sole_holders.remove(branch);
        }
    }

    fn lose_commit(&self, subcommand: &Command) -> bool {
        let options = arguments::options(subcommand);
        let holds_alone = |name: &str| match self.head.resolve(name).and_then(|branch| self.sole_holders.get(branch)) {
            Some(Some(push)) => !subcommand.succeeded.contains(push),
            Some(None) => true,
            None => false,
        };
        if let Some((branch, target)) = moved_branch(subcommand, &options) {
            let target = self.head.resolve(target.map_or("HEAD", |target| target.text()));
            return holds_alone(branch.text()) && target != Some(branch.text());
        }
        match subcommand.program() {
            "reset" => options.has("", "hard") && moves_head(subcommand) && holds_alone("HEAD"),
            "branch" => options.has("dD", "delete") && options.operands.iter().any(|name| holds_alone(name.text())),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::commands;

    /// Whether the last of these git commands drops a commit of the others, in a repository that starts on main.
    #[track_caller]
    fn check(subcommands: &str, expected: bool) {
        let line = format!("git {}", subcommands.replace("&& ", "&& git ").replace("; ", "; git "));
        let mut all = commands(&line);
        let last = all.pop().unwrap().git_subcommand().unwrap();
        let mut branches = Branches::on(Some("main".into()));
        for (index, command) in all.iter().enumerate() {
            branches.read(index, &command.git_subcommand().unwrap());
        }
        assert_eq!(branches.lose_commit(&last), expected, "{line}");
    }

    #[test]
    fn moving_the_only_holder_drops_the_commit() {
        check("commit && checkout -B main other", true);
        check("commit && switch -C main other", true);
        check("commit && switch --force-create main other", true);
        check("commit && switch other && branch -f main", true);
        check("commit && switch other && branch -D main", true);
        check("commit && switch other && switch - && reset --hard other", true);
        check("commit && switch -c new other && branch -f main other", true);
        check("commit; push; checkout -B main other", true);
    }

    #[test]
    fn other_branches_may_move() {
        check("commit && checkout -B main", false);
        check("commit && checkout -B new other", false);
        check("commit && switch other && reset --hard origin/other", false);
        check(
            "switch -c new && commit && switch main && reset --hard origin/main",
            false,
        );
    }

    #[test]
    fn a_second_holder_keeps_the_commit() {
        check("commit && branch keep && checkout -B main other", false);
        check("commit && switch -c new && branch -f main other", false);
        check("commit && push && checkout -B main other", false);
        check("commit && switch other && merge main && branch -D main", false);
        check("commit && switch other && push origin main && branch -f main", false);
    }
}
