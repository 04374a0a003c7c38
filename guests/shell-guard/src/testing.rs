//! What the unit tests share. Their lines are only parsed, and never run.

use guard_kit::Objection;
use wasmhook_shell::{Command, Context, parse};

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Stopped,
    Passed,
}

impl Outcome {
    pub fn of(objection: Option<Objection>) -> Self {
        if objection.is_some() {
            Self::Stopped
        } else {
            Self::Passed
        }
    }
}

#[track_caller]
pub fn commands(line: &str) -> Vec<Command> {
    let script = parse(line, &Context::in_folder("/shop"));
    assert_eq!(script.unparsed, None, "{line}");
    script.commands
}

#[track_caller]
pub fn last_command(line: &str) -> Command {
    commands(line).pop().expect("the line has a command")
}
