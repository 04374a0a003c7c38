//! `osascript`: the shell commands that its AppleScript starts. Only literal text is followed.

use crate::walk::Walker;
use crate::{Command, Options, SOME_NAME, cost};

/// The second is Terminal's.
const CALLS: [&str; 2] = ["do shell script \"", "do script \""];

impl Walker<'_> {
    pub(super) fn osascript(&mut self, command: &Command) {
        let options = Options::leading(command.args(), "els", &[]);
        for code in options.values("e", "").chain(&command.stdin) {
            if !self.charge(code.text().len().saturating_mul(cost::SCANNED_BYTE)) {
                return;
            }
            for call in CALLS {
                for after_quote in code.text().split(call).skip(1) {
                    self.run_from_code(&literal(after_quote));
                }
            }
        }
    }
}

/// The text up to the closing quote. What `&` joins to it is not known.
fn literal(after_quote: &str) -> String {
    let mut text = String::new();
    let mut characters = after_quote.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => break,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    if characters.as_str().trim_start().starts_with('&') {
        text.push(SOME_NAME);
    }
    text
}

#[cfg(test)]
mod tests {
    use crate::testing::command_lines;

    #[test]
    fn the_commands_that_a_script_starts() {
        for (code, expected) in [
            (
                r#"do shell script "a \"b\"; c" with administrator privileges"#,
                "a b; c",
            ),
            (r#"do shell script "a ~/" & name"#, "a /home/dev/<name>"),
            (r#"tell application "Terminal" to do script "a""#, "a"),
            (r#"display notification "a""#, ""),
        ] {
            assert_eq!(
                command_lines(&format!("osascript -e '{code}'"))[1..].join("; "),
                expected,
                "{code}"
            );
        }
    }
}
