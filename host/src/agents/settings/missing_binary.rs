//! The end of an entry, which runs only on a machine that lacks the binary.

use regex_lite::Regex;

use super::Registration;
use crate::model::{EventName, Moment};

pub(super) const REFUSE: &str = "exit 2";
const NOT_FOUND: &str = "wasmhook is not installed, or its folder is not on the PATH that the agent started with, \
    so its policies are not checked.";
/// Nothing is published to a registry, so this is the one command that holds for every team.
const FROM_SOURCE: &str = "In a clone of its repository, install it with: cargo install --locked --path host";

pub(super) fn shell_code(registration: &Registration<'_>, event: &EventName) -> String {
    let message = match registration.install_hint {
        Some(hint) => format!("{NOT_FOUND} Install it with: {hint}"),
        None => format!("{NOT_FOUND} {FROM_SOURCE}"),
    };
    let before_tool = event.moment() == Moment::BeforeTool;
    if before_tool && registration.require {
        format!("{} >&2; {REFUSE}", print_line(&message))
    } else if registration.agent.events_to_tell_at().contains(event) {
        registration.agent.shell_to_tell(event, &message)
    } else {
        "exit 0".into()
    }
}

/// Shell code that prints any text as it is.
///
/// Quotes are not enough: some agents replace `$NAME` in an entry before a shell sees it, and shells differ over what
/// `echo` does with a backslash. So `printf` spells out each such character.
pub fn print_line(text: &str) -> String {
    let mut format = String::new();
    for character in text.chars() {
        if character.is_ascii_control() || "'\\%$`".contains(character) {
            format += &format!("\\{:03o}", u32::from(character));
        } else {
            format.push(character);
        }
    }
    format!("printf '{format}\\n'")
}

/// Whether the code does no more than print quoted text and exit. Release 0.1 printed with `echo`.
pub(super) fn only_prints(code: &str) -> bool {
    let statement = "((echo|printf) '[^'-][^']*'( >&2)?|exit [02])";
    let statements = Regex::new(&format!("^{statement}(; {statement})*$")).expect("the pattern is valid");
    statements.is_match(code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quoted_text_and_an_exit_count_as_printing() {
        for (code, expected) in [
            ("exit 0", true),
            ("echo 'no' >&2; echo '{}'", true),
            (&print_line("it's $(here); `now`"), true),
            ("", false),
            ("echo 'a'; touch b", false),
            ("echo 'a' > b", false),
            ("echo 'a'$(touch b)'c'", false),
            ("printf '-v'", false),
            ("exit 0\ntouch b", false),
        ] {
            assert_eq!(only_prints(code), expected, "{code}");
        }
    }
}
