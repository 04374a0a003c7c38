//! A token check for dialects that quote names with backticks. It allows only text that they all split alike.
//!
//! Its limits, and its rules for numbers and backslashes, hold in every dialect.

use super::Rejection;

const MAX_LENGTH: usize = 16 << 10;
/// The parser backtracks at each level.
const MAX_PARENTHESES: usize = 16;
const FORBIDDEN_KEYWORDS: [&str; 4] = ["INTO", "TABLE", "PROCEDURE", "LOCK"];
pub const LIKE_A_NUMBER: &str = "a word that starts like a number; quote it or add a space";
pub const BACKSLASH_BEFORE_QUOTE: &str = "a backslash before a quote; double the quote, or use ?";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A keyword, or a name with or without backticks.
    Name,
    Other,
}

struct Token {
    kind: Kind,
    length: usize,
}

/// Gives the statement's tokens, with each white space character as one.
pub fn split(sql: &str) -> Result<Vec<&str>, Rejection> {
    let mut rest = without_terminator(within_length(sql)?);
    let mut tokens = Vec::new();
    let mut previous = Kind::Other;
    while let Some(first) = rest.chars().next() {
        let token = next_token(rest, first, previous)?;
        let (text, after) = rest.split_at(token.length);
        tokens.push(text);
        rest = after;
        previous = token.kind;
    }
    check_nesting(tokens.iter().copied())?;
    Ok(tokens)
}

pub fn within_length(sql: &str) -> Result<&str, Rejection> {
    if sql.len() > MAX_LENGTH {
        return Err(Rejection::Holds("more than 16 KiB of text"));
    }
    Ok(sql)
}

pub fn without_terminator(sql: &str) -> &str {
    sql.trim_end_matches(|c: char| c == ';' || c.is_ascii_whitespace())
}

pub fn check_nesting<'a>(tokens: impl Iterator<Item = &'a str>) -> Result<(), Rejection> {
    let mut depth: usize = 0;
    for token in tokens {
        match token {
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_PARENTHESES {
            return Err(Rejection::Holds("more than 16 levels of parentheses"));
        }
    }
    Ok(())
}

/// Whether text starts with a placeholder of Python's drivers.
fn starts_with_python_placeholder(text: &str) -> bool {
    (text.starts_with("%s") || text.starts_with("%(")) && !text[2..].starts_with(is_word)
}

/// `first` is the first character of `text`.
fn next_token(text: &str, first: char, previous: Kind) -> Result<Token, Rejection> {
    let starts_with_any = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    if starts_with_any(&["--", "/*", "#"]) {
        return Err(Rejection::Holds("a comment"));
    }
    if starts_with_python_placeholder(text) {
        return Err(Rejection::Placeholder);
    }
    let token = |kind, length| Ok(Token { kind, length });
    match first {
        ':' | '$' => Err(Rejection::Placeholder),
        ';' => Err(Rejection::Holds("a second statement")),
        '@' => Err(Rejection::Holds("a variable")),
        '`' => token(Kind::Name, quoted_length(text, first)?),
        '\'' | '"' => token(Kind::Other, quoted_length(text, first)?),
        '0'..='9' => token(Kind::Other, number_length(text)?),
        // After a name, a dot leads to a column.
        '.' if previous != Kind::Name && text[1..].starts_with(is_digit) => token(Kind::Other, number_length(text)?),
        _ if is_word(first) => token(Kind::Name, word_length(text)?),
        _ if " \t\r\n(),.?+-*/%<>=!&|^~".contains(first) => token(Kind::Other, 1),
        _ => Err(Rejection::Character(first)),
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn word_length(text: &str) -> Result<usize, Rejection> {
    let length = text.len() - text.trim_start_matches(is_word).len();
    match FORBIDDEN_KEYWORDS
        .into_iter()
        .find(|keyword| text[..length].eq_ignore_ascii_case(keyword))
    {
        Some(keyword) => Err(Rejection::Holds(keyword)),
        None => Ok(length),
    }
}

/// To MySQL `1e1from` is a number and a keyword, and to the parser it is a name. So no word may touch a number.
pub fn number_length(text: &str) -> Result<usize, Rejection> {
    let after = match text.strip_prefix("0x") {
        Some(digits) => digits.trim_start_matches(|c: char| c.is_ascii_hexdigit()),
        None => skip_exponent(text.trim_start_matches(|c| is_digit(c) || c == '.')),
    };
    let number = &text[..text.len() - after.len()];
    if after.starts_with(|c| is_word(c) || c == '.') || number.matches('.').count() > 1 {
        return Err(Rejection::Holds(LIKE_A_NUMBER));
    }
    Ok(number.len())
}

fn skip_exponent(text: &str) -> &str {
    let Some(exponent) = text.strip_prefix(['e', 'E']) else {
        return text;
    };
    let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if digits.starts_with(is_digit) {
        digits.trim_start_matches(is_digit)
    } else {
        text
    }
}

/// Whether a backslash escapes a quote depends on the server's mode, so none may stand where that matters.
fn quoted_length(text: &str, quote: char) -> Result<usize, Rejection> {
    let (inside, _) = text[1..].split_once(quote).ok_or(Rejection::Holds("an open quote"))?;
    let backslashes_before_quote = inside.len() - inside.trim_end_matches('\\').len();
    if backslashes_before_quote % 2 == 1 {
        return Err(Rejection::Holds(BACKSLASH_BEFORE_QUOTE));
    }
    if inside.contains('\0') {
        return Err(Rejection::Character('\0'));
    }
    Ok(inside.len() + 2)
}

#[cfg(test)]
mod tests {
    use super::Rejection::{Character, Holds, Placeholder};
    use super::{Rejection, split};

    fn check(sql: &str) -> Result<(), Rejection> {
        split(sql).map(drop)
    }

    #[test]
    #[rustfmt::skip]
    fn each_rejection_names_its_cause() {
        for (sql, rejection) in [
            ("SELECT 1; SELECT 2", Holds("a second statement")),
            ("SELECT 1 -- x", Holds("a comment")),
            ("SELECT /*! 1 */", Holds("a comment")),
            ("SELECT @@version", Holds("a variable")),
            ("SELECT 1 INTO OUTFILE 'x'", Holds("INTO")),
            ("SELECT 'open", Holds("an open quote")),
            (r"SELECT 'a\', 1", Holds("a backslash before a quote; double the quote, or use ?")),
            ("SELECT 1e1from secret", Holds("a word that starts like a number; quote it or add a space")),
            ("SELECT 1.2.3", Holds("a word that starts like a number; quote it or add a space")),
            ("SELECT '\0'", Character('\0')),
            ("SELECT {x}", Character('{')),
            ("SELECT %s", Placeholder),
            ("SELECT :name", Placeholder),
        ] {
            assert_eq!(check(sql), Err(rejection), "{sql}");
        }
    }

    #[test]
    fn each_limit_is_exact() {
        let nested = |depth: usize| format!("SELECT {}1{}", "(".repeat(depth), ")".repeat(depth));
        assert_eq!(check(&nested(16)), Ok(()));
        assert_eq!(check(&nested(17)), Err(Holds("more than 16 levels of parentheses")));
        let padded = |length: usize| format!("{:length$}", "SELECT 1");
        assert_eq!(check(&padded(16 << 10)), Ok(()));
        assert_eq!(check(&padded((16 << 10) + 1)), Err(Holds("more than 16 KiB of text")));
    }
}
