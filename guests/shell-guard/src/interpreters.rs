//! Where a shell or an interpreter takes its code from.

use wasmhook_shell::{Command, Options, Word};

use crate::shell_names::is_shell;

/// The short options with which some interpreter takes code, or a module to run.
const CODE_OPTIONS: &str = "ceErmp";

pub enum Code<'a> {
    Inline(&'a Word),
    File(&'a Word),
    Stdin,
    /// Only its syntax is checked.
    NotRun,
}

impl<'a> Code<'a> {
    fn in_first_operand(options: &Options<'a>) -> Self {
        match options.operands.first() {
            Some(script) if !matches!(script.text(), "-" | "/dev/stdin") => Self::File(script),
            _ => Self::Stdin,
        }
    }
}

/// `None` if the command is no shell.
pub fn shell_options(command: &Command) -> Option<Options<'_>> {
    let runs_shell_code = is_shell(command.program()) || matches!(command.program(), "source" | ".");
    runs_shell_code.then(|| Options::leading(command.args(), "coO", &["eval"]))
}

pub fn shell_code<'a>(options: &'a Options<'_>) -> Code<'a> {
    if options.has("n", "") {
        Code::NotRun
    } else if let Some(code) = options.values("c", "eval").next() {
        Code::Inline(code)
    } else if options.has("s", "") {
        Code::Stdin
    } else {
        Code::in_first_operand(options)
    }
}

/// `None` if the command is no interpreter. Its name may end in a version, as `python3.12` does.
pub fn interpreter_options(command: &Command) -> Option<Options<'_>> {
    let name = command
        .program()
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_interpreter = matches!(
        name,
        "python" | "perl" | "ruby" | "node" | "nodejs" | "pypy" | "tsx" | "php" | "lua" | "pwsh" | "deno" | "bun"
    );
    is_interpreter.then(|| Options::leading(command.args(), CODE_OPTIONS, &["eval"]))
}

pub fn interpreter_code<'a>(command: &Command, options: &'a Options<'_>) -> Code<'a> {
    if let Some(code) = options.values(CODE_OPTIONS, "eval").next() {
        Code::Inline(code)
    } else if command.program() == "php" && options.before_dashes == Some(0) {
        // What follows `--` is for the script on PHP's standard input.
        Code::Stdin
    } else {
        Code::in_first_operand(options)
    }
}
