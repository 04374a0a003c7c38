//! What the unit tests share: one context, and a way to write marks in an expected text.

use crate::{ANY_DEPTH, Command, Context, SOME_NAME, Script, UNKNOWN, Word};

/// Parses a line in the project `/shop`, for the user whose home is `/home/dev`.
pub fn parse(line: &str) -> Script {
    let context = Context {
        cwd: Some("/shop".into()),
        home: Some("/home/dev".into()),
        temp: Some("/tmp".into()),
        project: Some("/shop".into()),
        uses_usual_names: true,
    };
    crate::parse(line, &context)
}

/// The commands of a line that has to parse.
#[track_caller]
pub fn commands(line: &str) -> Vec<Command> {
    let script = parse(line);
    assert_eq!(script.unparsed, None, "{line}");
    script.commands
}

#[track_caller]
pub fn last_command(line: &str) -> Command {
    commands(line).pop().expect("the line has a command")
}

/// The arguments of a line's last command.
#[track_caller]
pub fn last_args(line: &str) -> Vec<String> {
    last_command(line).args().iter().map(|word| show(word.text())).collect()
}

/// Each command of a line, as its words with spaces between them.
#[track_caller]
pub fn command_lines(line: &str) -> Vec<String> {
    commands(line).iter().map(command_line).collect()
}

#[track_caller]
pub fn check_last_args(line: &str, expected: &[&str]) {
    assert_eq!(last_args(line), expected, "{line}");
}

#[track_caller]
pub fn check_command_lines(line: &str, expected: &[&str]) {
    assert_eq!(command_lines(line), expected, "{line}");
}

pub fn command_line(command: &Command) -> String {
    show(Word::join(&command.words, " ").text())
}

/// Spells the marks as `<unknown>`, `<name>` and `<depth>`.
pub fn show(text: &str) -> String {
    text.replace(UNKNOWN, "<unknown>")
        .replace(SOME_NAME, "<name>")
        .replace(ANY_DEPTH, "<depth>")
}
