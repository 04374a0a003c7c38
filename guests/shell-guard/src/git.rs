//! git commands that lose work or history.

use std::collections::BTreeMap;

use guard_kit::{Objection, Rule, among, fits_words};
use wasmhook_sdk::{Result, git};
use wasmhook_shell::{Command, MARKS, Options, Place, Word};

use crate::object;

static DISCARD: Rule = Rule {
    name: "git-discard",
    asks: false,
};
static STASH: Rule = Rule {
    name: "git-stash",
    asks: false,
};
static HISTORY: Rule = Rule {
    name: "git-history",
    asks: false,
};
static PUSH: Rule = Rule {
    name: "git-push",
    asks: false,
};
static PROTECTED: Rule = Rule {
    name: "protected-branch",
    asks: false,
};
pub static RULES: [&Rule; 5] = [&DISCARD, &STASH, &HISTORY, &PUSH, &PROTECTED];

const FILE_ENDINGS: &str = "c cc cfg cjs conf cpp cs css csv dart ex exs go gradle h hpp html ini ipynb java js json jsx kt lock lua \
    md mjs mod php proto py rb rs rst scss sh sql sum svelte svg swift tf toml ts tsx txt vue xml yaml yml";

fn options(git: &Command) -> Options<'_> {
    match git.program() {
        "checkout" | "switch" => git.options("bBcC", &["orphan", "create", "force-create"]),
        "restore" => git.options("s", &["source"]),
        "clean" => git.options("e", &["exclude"]),
        "push" => git.options("o", &["push-option", "repo"]),
        _ => git.options("m", &["message"]),
    }
}

/// `git` is the subcommand with its arguments, and `whole` the command as written.
pub fn check(git: &Command, whole: &Command) -> Option<Objection> {
    let options = options(git);
    let (force, first) = (options.has("f", "force"), options.operand(0));
    let discards = "would discard uncommitted changes. Save them first with `git stash` or a commit.";
    let rewrites = "would remove the last way back to old commits. Leave them: git expires them by itself.";
    let (rule, message) = match git.program() {
        _ if options.has("h", "help") => return None,
        "reset" if options.has("", "hard") => (&DISCARD, discards),
        "checkout" if !options.has("p", "patch") && (force || checks_out_paths(&options)) => (&DISCARD, discards),
        "switch" if force || options.has("", "discard-changes") => (&DISCARD, discards),
        "restore"
            if !options.has("p", "patch")
                && !resolves_conflict(&options)
                && (options.has("W", "worktree") || !options.has("S", "staged")) =>
        {
            (&DISCARD, discards)
        }
        "checkout-index" if force && !options.has("", "prefix") => (&DISCARD, discards),
        "read-tree" if options.has("", "reset") && options.has("u", "") => (&DISCARD, discards),
        "rm" if force && !options.has("", "cached") && !options.has("n", "dry-run") => (
            &DISCARD,
            "would remove files even if they have uncommitted changes. Leave out -f, and git keeps those.",
        ),
        "clean"
            if !options.has("n", "dry-run")
                && !options.has("i", "interactive")
                && (force || whole.to_string().contains("requireForce")) =>
        {
            (
                &DISCARD,
                "would delete untracked files, which git cannot bring back. List them with `git clean -n`, and remove them by name.",
            )
        }
        "worktree" | "submodule" if force && among("remove deinit", first) => (
            &DISCARD,
            "would delete a working tree with its uncommitted changes. Commit them, and leave out --force.",
        ),
        "stash" if among("drop clear", first) => (
            &STASH,
            "would delete stashed work. Use `git stash pop`, or leave the stash.",
        ),
        "branch" if (options.has("D", "") || force && options.has("d", "delete")) && !options.has("r", "remotes") => (
            &HISTORY,
            "would delete a branch even if it is not merged. Use `git branch -d`.",
        ),
        "update-ref" if options.has("d", "") && first.contains("stash") => {
            (&STASH, "would delete every stash. Leave them.")
        }
        "update-ref" if options.has("d", "") && !first.starts_with("refs/remotes/") => (
            &HISTORY,
            "would delete a ref even if it is not merged. Use `git branch -d`.",
        ),
        "reflog" if among("expire delete drop", first) && !options.has("n", "dry-run") => (&HISTORY, rewrites),
        "gc" if options.values("", "prune").any(|age| among("now all", age.text())) => (&HISTORY, rewrites),
        "prune" if !options.has("n", "dry-run") => (&HISTORY, rewrites),
        "filter-branch" | "filter-repo" if !options.has("", "analyze") && !options.has("", "dry-run") => (
            &HISTORY,
            "would rewrite the whole history. Work on a fresh clone, with the person's consent.",
        ),
        "push" if options.has("n", "dry-run") => return None,
        "push" if force || options.has("", "mirror") || refspecs(&options).any(|spec| spec.starts_with('+')) => (
            &PUSH,
            "would overwrite commits on the remote. Pull and rebase, or use --force-with-lease on a branch of your own.",
        ),
        "push"
            if options.has("d", "delete")
                || options.has("", "prune")
                || refspecs(&options).any(|spec| spec.starts_with(':') && spec != ":") =>
        {
            (
                &PUSH,
                "would delete branches or tags on the remote. Leave that to the person, or to the merge of a pull request.",
            )
        }
        _ => return None,
    };
    Some(object(rule, whole, message))
}

fn refspecs<'a>(options: &Options<'a>) -> impl Iterator<Item = &'a str> {
    options.operands.iter().skip(1).map(|word| word.text())
}

fn resolves_conflict(options: &Options<'_>) -> bool {
    options.has("", "ours") || options.has("", "theirs")
}

/// One operand alone is a branch, unless it looks like nothing but a path.
fn checks_out_paths(options: &Options<'_>) -> bool {
    let is_path = |text: &str| {
        let ending = text.rsplit_once('.').map_or("", |parts| parts.1);
        text.starts_with(['.', '/', ':'])
            || text.ends_with('/')
            || text.contains('*')
            || among(FILE_ENDINGS, ending)
            || among("Makefile Dockerfile Gemfile", text)
    };
    let creates = options.has("bB", "orphan") || options.has("t", "track");
    let named = match options.before_dashes {
        Some(before) => options.operands.len() > before,
        None => !creates && (options.operands.len() > 1 || is_path(options.operand(0))),
    };
    named && !resolves_conflict(options)
}

/// Which branch each repository is on, as the line goes along.
pub struct Branches<'a> {
    protected: &'a [String],
    switched: BTreeMap<String, Option<String>>,
}

impl<'a> Branches<'a> {
    pub fn new(protected: &'a [String]) -> Self {
        Self {
            protected,
            switched: BTreeMap::new(),
        }
    }

    pub fn check(&mut self, git: &Command, whole: &Command) -> Result<Option<Objection>> {
        let commits = among("commit merge cherry-pick revert am", git.program());
        if self.protected.is_empty()
            || git.place != Place::Here
            || !commits && !among("push checkout switch", git.program())
        {
            return Ok(None);
        }
        let repository = git
            .cwd
            .as_ref()
            .filter(|cwd| !cwd.contains(MARKS))
            .map(|cwd| git::find(cwd))
            .transpose()?
            .flatten();
        let (root, branch) = repository.map_or((String::new(), None), |found| (found.root, found.branch));
        let (options, current) = (options(git), self.switched.get(&root).cloned().unwrap_or(branch));
        let is_protected = |branch: &&str| self.protected.iter().any(|pattern| fits_words(pattern, branch));
        let reached = match git.program() {
            _ if ["dry-run", "abort", "ff-only", "help"]
                .iter()
                .any(|long| options.has("", long)) =>
            {
                None
            }
            _ if commits => current.as_deref().filter(is_protected),
            "push" if options.has("n", "") => None,
            "push" if options.has("", "all") || options.has("", "mirror") => self.protected.first().map(String::as_str),
            "push" if options.operands.len() < 2 => current
                .as_deref()
                .filter(|branch| is_protected(branch) && !options.has("", "tags")),
            "push" => {
                let targets = refspecs(&options).filter_map(|spec| spec.trim_start_matches('+').rsplit(':').next());
                targets
                    .filter_map(|target| {
                        if target == "HEAD" {
                            current.as_deref()
                        } else {
                            Some(target.trim_start_matches("refs/heads/"))
                        }
                    })
                    .find(is_protected)
            }
            _ => {
                let new = options
                    .values("bBcC", "create")
                    .chain(options.values("", "orphan"))
                    .next();
                if let Some(branch) = new.or(options
                    .operands
                    .first()
                    .copied()
                    .filter(|_| !checks_out_paths(&options)))
                {
                    self.switched.insert(root, Word::known(branch).map(String::from));
                }
                None
            }
        };
        Ok(reached.map(|branch| {
            let message = format!("would change the protected branch {branch} with no review. Work on a branch of your own: `git switch -c NAME`.");
            Objection { path: Some(branch.into()), ..object(&PROTECTED, whole, &message) }
        }))
    }
}
