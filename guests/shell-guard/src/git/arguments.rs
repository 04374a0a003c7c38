//! Reads the arguments of git's subcommands.

use guard_kit::WordList;
use wasmhook_shell::{Command, Options, Word};

const FILE_EXTENSIONS: WordList = WordList(
    "c cc cfg cjs conf cpp cs css csv dart ex exs go gradle h hpp html ini ipynb java js json jsx kt lock lua \
     md mjs mod php proto py rb rs rst scss sh sql sum svelte svg swift tf toml ts tsx txt vue xml yaml yml",
);

/// How the names of branches often start.
const BRANCH_FOLDERS: WordList =
    WordList("feature feat fix bugfix hotfix chore refactor release upgrade dependabot renovate origin upstream");

pub fn options(subcommand: &Command) -> Options<'_> {
    match subcommand.program() {
        "checkout" | "switch" => subcommand.options(
            "bBcC",
            &["orphan", "create", "force-create", "conflict", "pathspec-from-file"],
        ),
        "restore" => subcommand.options("s", &["source", "conflict", "pathspec-from-file"]),
        "clean" => subcommand.options("e", &["exclude"]),
        "push" => subcommand.options("o", &["push-option", "repo"]),
        "commit" => subcommand.options(
            "mFCct",
            &["message", "file", "author", "date", "fixup", "squash", "trailer"],
        ),
        "branch" => subcommand.options("", &[]),
        _ => subcommand.options("m", &["message"]),
    }
}

/// The operands of `git push` after the remote.
pub fn refspecs<'a>(options: &Options<'a>) -> impl Iterator<Item = &'a str> {
    options.operands.iter().skip(1).map(|word| word.text())
}

pub fn resolves_conflict(options: &Options<'_>) -> bool {
    options.has("", "ours") || options.has("", "theirs")
}

/// Whether `git checkout` overwrites files, and does not switch branches or settle a conflict.
pub fn checks_out_paths(options: &Options<'_>) -> bool {
    if resolves_conflict(options) {
        return false;
    }
    if options.has("", "pathspec-from-file") {
        return true;
    }
    if let Some(before_dashes) = options.before_dashes {
        return options.operands.len() > before_dashes;
    }
    let creates_branch = options.has("bB", "orphan") || options.has("t", "track");
    // One operand alone is a branch, unless it looks like nothing but a path.
    !creates_branch && (options.operands.len() > 1 || looks_like_path(options.operand(0)))
}

pub fn looks_like_path(operand: &str) -> bool {
    if operand
        .split_once('/')
        .is_some_and(|(folder, _)| BRANCH_FOLDERS.contains(folder))
    {
        return false;
    }
    let extension = operand.rsplit_once('.').map_or("", |(_stem, extension)| extension);
    operand.starts_with(['.', '/', ':'])
        || operand.ends_with('/')
        || operand.contains('*')
        || FILE_EXTENSIONS.contains(extension)
        || matches!(operand, "Makefile" | "Dockerfile" | "Gemfile")
}

/// The branch that `git checkout` or `git switch` starts at a commit, whether or not there is one of that name.
pub fn created_branch<'a>(options: &'a Options<'_>) -> Option<&'a Word> {
    options
        .values("bBcC", "create")
        .chain(options.values("", "force-create"))
        .next()
}

/// The branch that `git checkout` or `git switch` creates or goes to.
pub fn switch_target<'a>(options: &'a Options<'_>) -> Option<&'a Word> {
    match created_branch(options).or_else(|| options.values("", "orphan").next()) {
        Some(branch) => Some(branch),
        None if checks_out_paths(options) => None,
        None => options.operands.first().copied(),
    }
}

/// The branch that `git checkout -B`, `git switch -C` or `git branch -f` resets, and where to.
pub fn moved_branch<'a>(subcommand: &Command, options: &'a Options<'_>) -> Option<(&'a Word, Option<&'a Word>)> {
    let operand = |index: usize| options.operands.get(index).copied();
    if subcommand.program() != "branch" {
        return Some((options.values("BC", "force-create").last()?, operand(0)));
    }
    let only_moves = options.has("f", "force") && !options.has("dDmMcC", "delete");
    Some((operand(0).filter(|_| only_moves)?, operand(1)))
}
