//! `.env` files, read as python-dotenv reads them. dotenvy expands `$word` and refuses spaces, which changes passwords.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use crate::util::mistake::Mistake;
use crate::util::text::line_at;

#[derive(Default)]
pub struct EnvFile {
    pub values: HashMap<String, String>,
    pub skipped: Vec<SkippedLine>,
}

/// A line that python-dotenv would skip.
pub struct SkippedLine {
    /// The variable that it seems to set.
    pub name: Option<String>,
    pub mistake: Mistake,
}

/// What follows a name.
enum Assigned {
    Text(String),
    /// There is no `=`.
    Nothing,
    OpenQuote,
}

impl EnvFile {
    pub fn parse(path: &Path, text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut file = Self::default();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let start = text.len() - rest.len();
            let name = take_name(&mut rest);
            let assigned = take_assignment(&mut rest);
            let ends_cleanly = take_end_of_line(&mut rest);
            match (name, assigned) {
                (Some(name), Assigned::Text(value)) if ends_cleanly => {
                    file.values.insert(name.into(), file.expand(&value));
                }
                (_, Assigned::Nothing) if ends_cleanly => {}
                _ => {
                    let problem = "this line is not NAME=VALUE; check its quotes";
                    file.skipped.push(SkippedLine {
                        name: name.map(String::from),
                        mistake: Mistake::at_line(path, line_at(&text, start), problem),
                    });
                }
            }
        }
        file
    }

    /// Only `${NAME}` and `${NAME:-default}`, and in every kind of quotes.
    fn expand(&self, value: &str) -> String {
        let mut out = String::new();
        let mut rest = value;
        while let Some((before, after)) = rest.split_once("${") {
            out += before;
            if let Some((reference, after)) = after.split_once('}')
                && let Some(expanded) = self.look_up(reference)
            {
                out += &expanded;
                rest = after;
            } else {
                out += "${";
                rest = after;
            }
        }
        out + rest
    }

    /// The value of what stands between the braces. `None` if that is no form that expands.
    fn look_up(&self, reference: &str) -> Option<String> {
        let (name, default) = match reference.split_once(':') {
            Some((name, operand)) => (name, operand.strip_prefix('-')?),
            None => (reference, ""),
        };
        if let Some((_, value)) = env::vars_os().find(|(key, _)| key == name) {
            return Some(value.to_string_lossy().into());
        }
        Some(self.values.get(name).map_or(default, String::as_str).into())
    }
}

fn is_blank(c: char) -> bool {
    c.is_whitespace() && c != '\n'
}

fn take_name<'a>(rest: &mut &'a str) -> Option<&'a str> {
    if let Some(after) = rest.strip_prefix("export")
        && after.starts_with(is_blank)
    {
        *rest = after.trim_start_matches(is_blank);
    }
    let (name, after) = match rest.strip_prefix('\'') {
        Some(quoted) => quoted.split_once('\'')?,
        None => {
            let end = rest.find(|c: char| c == '=' || c == '#' || c.is_whitespace());
            rest.split_at(end.unwrap_or(rest.len()))
        }
    };
    *rest = after.trim_start_matches(is_blank);
    if name.is_empty() { None } else { Some(name) }
}

fn take_assignment(rest: &mut &str) -> Assigned {
    let Some(after_sign) = rest.strip_prefix('=') else {
        return Assigned::Nothing;
    };
    let value = after_sign.trim_start_matches(is_blank);
    if value.starts_with(['\'', '"']) {
        *rest = value;
        return take_quoted(rest).map_or(Assigned::OpenQuote, Assigned::Text);
    }
    let (line, after) = after_sign.split_at(after_sign.find('\n').unwrap_or(after_sign.len()));
    *rest = after;
    Assigned::Text(without_comment(line).trim().into())
}

/// In a value with no quotes, `#` starts a comment only after white space.
fn without_comment(line: &str) -> &str {
    for (at, _) in line.match_indices('#') {
        if line[..at].ends_with(char::is_whitespace) {
            return &line[..at];
        }
    }
    line
}

/// Takes nothing if the quote is never closed.
fn take_quoted(rest: &mut &str) -> Option<String> {
    let mut chars = rest.chars();
    let quote = chars.next()?;
    let mut value = String::new();
    loop {
        match chars.next()? {
            c if c == quote => break,
            '\\' => {
                let escaped = chars.next()?;
                match unescape(escaped, quote) {
                    Some(c) => value.push(c),
                    None => value.extend(['\\', escaped]),
                }
            }
            c => value.push(c),
        }
    }
    *rest = chars.as_str();
    Some(value)
}

/// What a character means after a backslash, inside these quotes.
fn unescape(escaped: char, quote: char) -> Option<char> {
    match escaped {
        '\\' | '\'' => Some(escaped),
        _ if quote == '\'' => None,
        '"' => Some('"'),
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        _ => None,
    }
}

/// Moves on to the next statement, and says whether it skipped no more than a comment.
fn take_end_of_line(rest: &mut &str) -> bool {
    let (tail, next) = rest.split_once('\n').unwrap_or((rest, ""));
    *rest = next.trim_start();
    let tail = tail.trim_start();
    tail.is_empty() || tail.starts_with('#')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_python_dotenv_reads_them() {
        for (text, expected) in [
            ("A=pa$word", Some("pa$word")),
            ("export A = two words # note\r\n", Some("two words")),
            ("A=a#b", Some("a#b")),
            ("A=\"one\\ntwo\\q\"", Some("one\ntwo\\q")),
            ("A='one\\ntwo\\''", Some("one\\ntwo'")),
            ("A='one\ntwo' # note", Some("one\ntwo")),
            (
                "EARLIER_LINE=x\nA='${EARLIER_LINE}${NOT_SET_ANYWHERE:-y}${'",
                Some("xy${"),
            ),
            ("# A=1\nA", None),
        ] {
            let file = EnvFile::parse(Path::new(".env"), text);
            assert_eq!(file.values.get("A").map(String::as_str), expected, "{text}");
            assert!(file.skipped.is_empty(), "{text}");
        }
    }

    #[test]
    fn a_bad_line_is_skipped_and_the_next_is_read() {
        for bad in ["A='open", "A=\"x\" y", "A B=1"] {
            let file = EnvFile::parse(Path::new(".env"), &format!("\n{bad}\nB=1"));
            assert_eq!(file.skipped[0].name.as_deref(), Some("A"));
            assert_eq!(file.skipped[0].mistake.line, Some(2));
            assert_eq!(file.values["B"], "1");
        }
    }
}
