//! Refuses any text that the server might split into other tokens than our parser does.

use super::validate::Refusal;

const LONGEST: usize = 16 << 10;
/// The parser backtracks at each level.
const DEEPEST: usize = 16;

pub fn check(sql: &str) -> Result<(), Refusal> {
    if sql.len() > LONGEST {
        return Err(Refusal::Holds("more than 16 KiB of text"));
    }
    let mut rest = sql.trim_end_matches(|c: char| c == ';' || c.is_ascii_whitespace());
    let (mut depth, mut after_name) = (0_usize, false);
    while let Some(c) = rest.chars().next() {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| rest.starts_with(prefix));
        let number =
            c.is_ascii_digit() || c == '.' && !after_name && rest[1..].starts_with(|c: char| c.is_ascii_digit());
        let length = match c {
            '\'' | '"' | '`' => quoted(rest, c)?,
            _ if starts(&["--", "/*", "#"]) => return Err(Refusal::Holds("a comment")),
            _ if starts(&["%s", "%("]) && !rest[2..].starts_with(is_word) => return Err(Refusal::Placeholder),
            ':' | '$' => return Err(Refusal::Placeholder),
            ';' => return Err(Refusal::Holds("a second statement")),
            '@' => return Err(Refusal::Holds("a variable")),
            _ if number => numeral(rest)?,
            _ if is_word(c) => word(rest)?,
            ' ' | '\t' | '\r' | '\n' => 1,
            _ if "(),.?+-*/%<>=!&|^~".contains(c) => 1,
            _ => return Err(Refusal::Character(c)),
        };
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        if depth > DEEPEST {
            return Err(Refusal::Holds("more than 16 levels of parentheses"));
        }
        (rest, after_name) = (&rest[length..], c == '`' || is_word(c) && !number);
    }
    Ok(())
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn word(text: &str) -> Result<usize, Refusal> {
    let length = text.find(|c| !is_word(c)).unwrap_or(text.len());
    let is = |keyword: &str| text[..length].eq_ignore_ascii_case(keyword);
    match ["INTO", "TABLE", "PROCEDURE", "LOCK"]
        .into_iter()
        .find(|keyword| is(keyword))
    {
        Some(keyword) => Err(Refusal::Holds(keyword)),
        None => Ok(length),
    }
}

/// To MySQL `1e1from` is a number and a keyword; to the parser it is a name.
fn numeral(text: &str) -> Result<usize, Refusal> {
    let run = |from: usize, fits: fn(char) -> bool| text[from..].find(|c| !fits(c)).map_or(text.len(), |n| from + n);
    let mut end = run(0, |c| c.is_ascii_digit() || c == '.');
    if text.starts_with("0x") {
        end = run(2, |c| c.is_ascii_hexdigit());
    } else if text[end..].starts_with(['e', 'E']) {
        let digits = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        end = Some(run(digits, |c| c.is_ascii_digit()))
            .filter(|&last| last > digits)
            .unwrap_or(end);
    }
    let joined = text[end..].starts_with(|c| is_word(c) || c == '.') || text[..end].matches('.').count() > 1;
    if joined {
        Err(Refusal::Holds(
            "a word that starts like a number; quote it or add a space",
        ))
    } else {
        Ok(end)
    }
}

/// Whether a backslash escapes a quote depends on the server's mode, so none may stand where that matters.
fn quoted(text: &str, quote: char) -> Result<usize, Refusal> {
    let end = text[1..].find(quote).ok_or(Refusal::Holds("an open quote"))? + 1;
    if text[..end].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 {
        return Err(Refusal::Holds("a backslash before a quote; double the quote, or use ?"));
    }
    if text[..end].contains('\0') {
        Err(Refusal::Character('\0'))
    } else {
        Ok(end + 1)
    }
}
