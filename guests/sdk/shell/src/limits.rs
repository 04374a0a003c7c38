//! A rough scan before parsing. It refuses text that would overflow the parser's stack, and prices the rest.

use std::fmt;

use crate::cost;

const MAX_BRACKETS: usize = 100;
/// Far fewer than brackets, since the parser reads the text of each nested substitution more than once.
const MAX_SUBSTITUTIONS: usize = 12;
/// The parser takes stack for each command of a list.
const MAX_LIST: usize = 2000;
/// A here-document with no end costs a search of all the text after it, so it counts as this many words.
const UNENDED_HERE_DOCUMENT_WORDS: usize = 1000;

/// The limit that a line is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Nesting,
    List,
    Budget,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nesting => f.write_str("it is nested too deeply"),
            Self::List => write!(f, "it joins more than {MAX_LIST} commands"),
            Self::Budget => f.write_str("it is too long, or expands to too much"),
        }
    }
}

/// What it would cost to parse the text, unless that is more than `budget`.
pub fn parse_cost(source: &str, budget: usize) -> Result<usize, Limit> {
    if source.len() > budget / cost::PARSED_HERE_DOCUMENT_BYTE {
        return Err(Limit::Budget);
    }
    let mut scan = Scan::default();
    let mut lines = source.split('\n');
    while let Some(line) = lines.next() {
        scan.line(line)?;
        // A here-document's body is only data, so it is not scanned. The parser still sees all of the text.
        if let Some(delimiter) = here_document_delimiter(line) {
            let mut after_body = lines.clone();
            match skip_body(&mut after_body, delimiter) {
                Some(bytes) => {
                    scan.charge(bytes * cost::PARSED_HERE_DOCUMENT_BYTE);
                    lines = after_body;
                }
                None => scan.charge(UNENDED_HERE_DOCUMENT_WORDS * cost::PARSED_WORD + source.len() * cost::BYTE),
            }
        }
        if scan.cost > budget {
            return Err(Limit::Budget);
        }
    }
    Ok(scan.cost)
}

/// Gives the length of the lines up to the delimiter, if there is one.
fn skip_body<'a>(lines: &mut impl Iterator<Item = &'a str>, delimiter: &str) -> Option<usize> {
    let mut bytes = 0;
    for line in lines {
        bytes += line.len() + 1;
        if line.trim() == delimiter {
            return Some(bytes);
        }
    }
    None
}

#[derive(Default)]
struct Scan {
    cost: usize,
    /// For each open bracket, how many substitutions are open once it is.
    brackets: Vec<usize>,
    /// The quote that is open. It only keeps prose from being counted as words and commands.
    quote: Option<u8>,
    /// How many commands the list has joined so far.
    joined: usize,
    /// The body of a compound command has begun, whose lines are one list. Its end is not looked for.
    is_in_body: bool,
}

impl Scan {
    fn line(&mut self, line: &str) -> Result<(), Limit> {
        let mut previous = b' ';
        // The bytes and words since the last bracket.
        let (mut start, mut words) = (0, 1);
        for (at, byte) in line.bytes().enumerate() {
            match byte {
                b'(' | b'{' | b'[' | b')' | b'}' | b']' => {
                    self.charge_text(at - start, words);
                    (start, words) = (at, 0);
                    self.bracket(previous, byte)?;
                }
                b'\'' | b'"' if previous != b'\\' => self.toggle_quote(byte),
                b' ' | b'\t' if previous != b' ' && self.is_code() => words += 1,
                b';' | b'|' | b'&' if previous != byte && self.is_code() => {
                    words += 1;
                    self.join()?;
                }
                _ => {}
            }
            previous = byte;
        }
        self.charge_text(line.len() + 1 - start, words);
        self.end_line(line.trim_end())
    }

    /// Quotes start afresh in a substitution, so all of one is taken for code.
    fn is_code(&self) -> bool {
        self.quote.is_none() || self.substitutions() > 0
    }

    fn substitutions(&self) -> usize {
        self.brackets.last().copied().unwrap_or(0)
    }

    fn toggle_quote(&mut self, quote: u8) {
        match self.quote {
            None => self.quote = Some(quote),
            Some(open) if open == quote => self.quote = None,
            Some(_) => {}
        }
    }

    /// `previous` is the byte before the bracket, which tells `$(`, `${` and `<(` from a plain bracket.
    fn bracket(&mut self, previous: u8, bracket: u8) -> Result<(), Limit> {
        if matches!(bracket, b')' | b'}' | b']') {
            self.brackets.pop();
            return Ok(());
        }
        let substitutions = self.substitutions() + usize::from(matches!(previous, b'$' | b'<' | b'>'));
        self.brackets.push(substitutions);
        if self.brackets.len() > MAX_BRACKETS || substitutions > MAX_SUBSTITUTIONS {
            return Err(Limit::Nesting);
        }
        Ok(())
    }

    fn join(&mut self) -> Result<(), Limit> {
        self.joined += 1;
        if self.joined >= MAX_LIST {
            Err(Limit::List)
        } else {
            Ok(())
        }
    }

    fn end_line(&mut self, line: &str) -> Result<(), Limit> {
        if !self.is_code() || line.ends_with(['&', '|', '\\']) {
            return Ok(());
        }
        let last_word = line.rsplit([' ', '\t', ';']).next().unwrap_or_default();
        self.is_in_body |= matches!(last_word, "do" | "then" | "else" | "in");
        if self.is_in_body || !self.brackets.is_empty() {
            return self.join();
        }
        self.joined = 0;
        Ok(())
    }

    fn charge_text(&mut self, bytes: usize, words: usize) {
        let of_words = words.saturating_mul(cost::PARSED_WORD);
        self.charge(of_words.saturating_add(bytes * cost::PARSED_BYTE));
    }

    /// The parser reads a substitution again for each one around it.
    fn charge(&mut self, once: usize) {
        let readings = 1 + 2 * self.substitutions();
        self.cost = self.cost.saturating_add(once.saturating_mul(readings));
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
    use super::{Limit, MAX_BRACKETS, MAX_LIST, MAX_SUBSTITUTIONS, parse_cost};
    use crate::cost::BUDGET;

    #[track_caller]
    fn check(source: &str, expected: Result<(), Limit>) {
        assert_eq!(parse_cost(source, BUDGET).map(drop), expected);
    }

    fn list(length: usize, separator: &str) -> String {
        vec!["a"; length].join(separator)
    }

    #[test]
    fn each_limit_is_exact() {
        check(&"(".repeat(MAX_BRACKETS), Ok(()));
        check(&"(".repeat(MAX_BRACKETS + 1), Err(Limit::Nesting));
        check(&"$(".repeat(MAX_SUBSTITUTIONS), Ok(()));
        check(&"$(".repeat(MAX_SUBSTITUTIONS + 1), Err(Limit::Nesting));
        for separator in [" && ", " || ", "; ", " &&\n"] {
            check(&list(MAX_LIST, separator), Ok(()));
            check(&list(MAX_LIST + 1, separator), Err(Limit::List));
        }
    }

    #[test]
    fn lines_are_a_list_only_in_a_body() {
        let lines = list(MAX_LIST + 1, "\n");
        check(&lines, Ok(()));
        check(&format!("if a; then\n{lines}\nfi"), Err(Limit::List));
        check(&format!("f() {{\n{lines}\n}}"), Err(Limit::List));
    }

    #[test]
    fn quoted_text_is_no_list() {
        let long = list(MAX_LIST + 1, "; ");
        check(&format!("echo '{long}' \"it's {long}\""), Ok(()));
        check(&format!("echo \"$({long})\""), Err(Limit::List));
    }

    #[test]
    fn closed_brackets_do_not_count() {
        check(&"$(a) ".repeat(MAX_BRACKETS + 1), Ok(()));
    }

    #[test]
    fn a_here_documents_body_costs_only_its_bytes() {
        let body = "( ".repeat(1 << 20);
        check(&format!("cat <<'END'\n{body}\nEND"), Ok(()));
        check(&format!("cat <<-END\n{body}\n\tEND"), Ok(()));
        check(&format!("cat <<END\n{body}"), Err(Limit::Nesting));
        check(&format!("a=$((1 << 4))\n{body}\n4"), Err(Limit::Nesting));
        check(&"a ".repeat(1 << 20), Err(Limit::Budget));
    }
}
