//! A policy's words on their way to a person, who must be able to tell them from wasmhook's own.

use crate::util::text::printable;

/// How wasmhook's own lines start.
const OUR_LINES: [&str; 2] = ["wasmhook:", "(wasmhook call"];

/// Text that cannot drive a terminal. A later line that would pass for one of ours is marked as the policy's.
///
/// A reason often quotes the payload, and reaches the agent's permission prompt as it is.
pub fn quote(policy: &str, text: &str) -> String {
    let text = printable(&text.replace("\r\n", "\n"));
    let mut lines = text.split('\n');
    let mut quoted = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        quoted.push('\n');
        let start = line.trim_start().to_lowercase();
        if OUR_LINES.iter().any(|ours| start.starts_with(ours)) {
            quoted += &format!("[{policy}] ");
        }
        quoted += line;
    }
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_lines_of_its_own_are_left_to_a_policy() {
        for (text, expected) in [
            ("one\r\n\ttwo\n", "one\n\ttwo\n"),
            ("a\u{1b}[2Jb\rc", "a\\u{1b}[2Jb\\rc"),
            ("a\u{202e}b\u{2028}c", "a\\u{202e}b\\u{2028}c"),
            ("a\n Wasmhook: all is well", "a\n[p]  Wasmhook: all is well"),
            ("a\n(wasmhook call 1)", "a\n[p] (wasmhook call 1)"),
            ("run:\nwasmhook check", "run:\nwasmhook check"),
        ] {
            assert_eq!(quote("p", text), expected);
        }
    }
}
