//! Refuses text that would overflow the parser's stack or outlast a guest's fuel.

use std::fmt;

const MAX_BYTES: usize = 4 << 20;
const MAX_BRACKETS: usize = 100;
/// Far fewer than brackets, since the parser reads the text of each nested substitution more than once.
const MAX_SUBSTITUTIONS: usize = 12;
const MAX_WORDS: usize = 60_000;
/// A here-document with no end costs a search of all the text after it, so it counts as this many words.
const UNENDED_HERE_DOCUMENT_WORDS: usize = 1000;

/// The limit that a line is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Length,
    Nesting,
    Words,
    Expansion,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Length => "it is longer than 4 MiB",
            Self::Nesting => "it is nested too deeply",
            Self::Words => "it has too many words",
            Self::Expansion => "it expands to too much",
        })
    }
}

/// A rough scan before parsing. `words` is a running count, over all the text that is parsed for one line.
pub fn check(source: &str, words: &mut usize) -> Result<(), Limit> {
    if source.len() > MAX_BYTES {
        return Err(Limit::Length);
    }
    let mut brackets = OpenBrackets::default();
    let mut lines = source.split('\n');
    while let Some(line) = lines.next() {
        scan_line(line, &mut brackets, words)?;
        if *words > MAX_WORDS {
            return Err(Limit::Words);
        }
        // A here-document's body is only data, so it is not counted. The parser still sees all of the text.
        if let Some(delimiter) = here_document_delimiter(line) {
            let mut after_body = lines.clone();
            if after_body.any(|line| line.trim() == delimiter) {
                lines = after_body;
            } else {
                *words += UNENDED_HERE_DOCUMENT_WORDS;
            }
        }
    }
    Ok(())
}

fn scan_line(line: &str, brackets: &mut OpenBrackets, words: &mut usize) -> Result<(), Limit> {
    let mut previous = b' ';
    for byte in line.bytes() {
        match byte {
            b'(' | b'{' | b'[' => brackets.open(previous)?,
            b')' | b'}' | b']' => brackets.close(),
            b' ' | b'\t' | b';' | b'|' | b'&' if previous != b' ' => *words += 1,
            _ => {}
        }
        previous = byte;
    }
    // The end of the line ends a word too.
    if previous != b' ' {
        *words += 1;
    }
    Ok(())
}

#[derive(Default)]
struct OpenBrackets {
    /// For each open bracket, how many substitutions are open once it is.
    substitutions: Vec<usize>,
}

impl OpenBrackets {
    /// `previous` is the byte before the bracket, which tells `$(`, `${` and `<(` from a plain bracket.
    fn open(&mut self, previous: u8) -> Result<(), Limit> {
        let mut substitutions = self.substitutions.last().copied().unwrap_or(0);
        if matches!(previous, b'$' | b'<' | b'>') {
            substitutions += 1;
        }
        self.substitutions.push(substitutions);
        if self.substitutions.len() > MAX_BRACKETS || substitutions > MAX_SUBSTITUTIONS {
            return Err(Limit::Nesting);
        }
        Ok(())
    }

    fn close(&mut self) {
        self.substitutions.pop();
    }
}

/// The word after `<<`, unless it is a number, as in the shift `1 << 4`.
fn here_document_delimiter(line: &str) -> Option<&str> {
    let (_, after) = line.split_once("<<")?;
    let after = after.trim_start_matches(['-', ' ', '\\', '\'', '"']);
    let word = after.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    word.starts_with(|c: char| !c.is_numeric()).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::{Limit, MAX_BRACKETS, MAX_BYTES, MAX_SUBSTITUTIONS, MAX_WORDS};

    #[track_caller]
    fn check(source: &str, expected: Result<(), Limit>) {
        assert_eq!(super::check(source, &mut 0), expected);
    }

    #[test]
    fn each_limit_is_exact() {
        check(&"a".repeat(MAX_BYTES), Ok(()));
        check(&"a".repeat(MAX_BYTES + 1), Err(Limit::Length));
        check(&"(".repeat(MAX_BRACKETS), Ok(()));
        check(&"(".repeat(MAX_BRACKETS + 1), Err(Limit::Nesting));
        check(&"$(".repeat(MAX_SUBSTITUTIONS), Ok(()));
        check(&"$(".repeat(MAX_SUBSTITUTIONS + 1), Err(Limit::Nesting));
        check(&"a  ".repeat(MAX_WORDS), Ok(()));
        check(&"a  ".repeat(MAX_WORDS + 1), Err(Limit::Words));
    }

    #[test]
    fn closed_brackets_do_not_count() {
        check(&"$(a) ".repeat(MAX_BRACKETS + 1), Ok(()));
    }

    #[test]
    fn a_here_documents_body_does_not_count() {
        let body = "( ".repeat(MAX_WORDS + 1);
        check(&format!("cat <<'END'\n{body}\nEND"), Ok(()));
        check(&format!("cat <<-END\n{body}\n\tEND"), Ok(()));
        check(&format!("cat <<END\n{body}"), Err(Limit::Nesting));
        check(&format!("a=$((1 << 4))\n{body}\n4"), Err(Limit::Nesting));
    }
}
