//! Reads the arguments of git's subcommands.

use guard_kit::WordList;
use wasmhook_shell::{Command, Options};

const FILE_EXTENSIONS: WordList = WordList(
    "c cc cfg cjs conf cpp cs css csv dart ex exs go gradle h hpp html ini ipynb java js json jsx kt lock lua \
     md mjs mod php proto py rb rs rst scss sh sql sum svelte svg swift tf toml ts tsx txt vue xml yaml yml",
);

pub fn options(subcommand: &Command) -> Options<'_> {
    match subcommand.program() {
        "checkout" | "switch" => subcommand.options("bBcC", &["orphan", "create", "force-create"]),
        "restore" => subcommand.options("s", &["source"]),
        "clean" => subcommand.options("e", &["exclude"]),
        "push" => subcommand.options("o", &["push-option", "repo"]),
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
    if let Some(before_dashes) = options.before_dashes {
        return options.operands.len() > before_dashes;
    }
    let creates_branch = options.has("bB", "orphan") || options.has("t", "track");
    // One operand alone is a branch, unless it looks like nothing but a path.
    !creates_branch && (options.operands.len() > 1 || looks_like_path(options.operand(0)))
}

fn looks_like_path(operand: &str) -> bool {
    let extension = operand.rsplit_once('.').map_or("", |(_stem, extension)| extension);
    operand.starts_with(['.', '/', ':'])
        || operand.ends_with('/')
        || operand.contains('*')
        || FILE_EXTENSIONS.contains(extension)
        || matches!(operand, "Makefile" | "Dockerfile" | "Gemfile")
}
