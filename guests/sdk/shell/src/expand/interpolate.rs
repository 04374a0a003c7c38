//! Expands text in which only `$`, backquotes and backslashes are special, as in a here-document.

use super::fields::Splitting;
use crate::walk::Walker;
use crate::{Word, cost};

impl Walker<'_> {
    /// Only the expansions go to the parser, since the prose between them may hold anything.
    pub fn interpolate(&mut self, text: &str) -> Word {
        if !self.charge(text.len().saturating_mul(cost::SCANNED_BYTE)) {
            return Word::unknown();
        }
        let mut pieces = Vec::new();
        let mut rest = text;
        while let Some(at) = rest.find(['$', '`', '\\']) {
            if !self.charge(0) {
                break;
            }
            let (prose, from_expansion) = rest.split_at(at);
            let (expansion, after) = from_expansion.split_at(expansion_length(from_expansion));
            pieces.push(Word::new(prose));
            self.interpolate_one(expansion, &mut pieces);
            rest = after;
        }
        pieces.push(Word::new(rest));
        Word::join(&pieces, "")
    }

    /// Adds what one expansion or escape stands for to `pieces`.
    fn interpolate_one(&mut self, expansion: &str, pieces: &mut Vec<Word>) {
        if expansion == "$" || expansion == "\\" {
            pieces.push(Word::new(expansion));
        } else if let Some(escaped) = expansion.strip_prefix('\\') {
            // Before a newline, a backslash continues the line.
            if escaped != "\n" {
                pieces.push(Word::new(escaped));
            }
        } else if expansion.starts_with('`') || expansion.contains(['(', '{']) {
            pieces.extend(self.parse_and_expand(&format!("\"{expansion}\""), Splitting::Off));
        } else {
            for value in self.variable(&expansion["$".len()..]) {
                if self.charge_bytes(value.text.len()) {
                    pieces.push(value);
                }
            }
        }
    }
}

/// The length of the expansion or escape that `text` starts with. One that is not closed takes all of the text.
fn expansion_length(text: &str) -> usize {
    let after_first = &text[1..];
    let length_after_first = match text.as_bytes() {
        [b'\\', b'$' | b'`' | b'\\' | b'\n', ..] => Some(1),
        [b'\\', ..] => Some(0),
        [b'`', ..] => after_first.find('`').map(|closing| closing + 1),
        [b'$', b'(', ..] => bracketed_length(after_first, b'(', b')'),
        [b'$', b'{', ..] => bracketed_length(after_first, b'{', b'}'),
        _ => after_first.find(|c: char| !c.is_ascii_alphanumeric() && c != '_'),
    };
    1 + length_after_first.unwrap_or(after_first.len())
}

/// For text that starts with `open`, the length up to and including the `close` that matches it.
fn bracketed_length(text: &str, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0;
    for (index, byte) in text.bytes().enumerate() {
        if byte == open {
            depth += 1;
        } else if byte == close {
            depth -= 1;
            if depth == 0 {
                return Some(index + 1);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::testing::{last_command, show};

    #[track_caller]
    fn check(body: &str, expected: &str) {
        let command = last_command(&format!("x=a; cat <<END\n{body}\nEND"));
        assert_eq!(show(command.stdin.unwrap().text()), format!("{expected}\n"), "{body}");
    }

    #[test]
    fn expansions_are_made() {
        check("$x ${x}b $x.c", "a ab a.c");
        check("$(pwd) `pwd`", "/shop /shop");
        check("$(echo $(echo 'b  c'))", "b c");
        check("$other", "<unknown>");
    }

    #[test]
    fn prose_is_left_alone() {
        check(r#"it's "open ( ~ {a,b} *"#, r#"it's "open ( ~ {a,b} *"#);
        check("'$x' costs 5 $", "'a' costs 5 $");
    }

    #[test]
    fn a_backslash_escapes_only_what_is_special() {
        check(r"\$x \` \\ \n", r"$x ` \ \n");
        check("a\\\nb", "ab");
    }
}
