//! Splits any text into tokens as the server does, except that `?` is always a parameter.

use crate::db::validate::lexer::number_length;

const OPERATOR_CHARACTERS: &str = "+-*/<>=~!@#%^&|`";
/// Only an operator with one of these may end in a sign. So `a<-1` is `a < -1`.
const UNUSUAL_OPERATOR_CHARACTERS: [char; 8] = ['~', '!', '@', '#', '%', '^', '&', '|'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Space,
    Comment,
    /// A keyword, or a name with no quotes.
    Word,
    /// A string in single quotes, or a name in double ones.
    Quoted,
    /// A string such as `$$a$$` or `$tag$a$tag$`.
    DollarQuoted,
    /// A quote that is never closed, with all that follows it.
    OpenQuote,
    Number,
    /// It starts like a number and is none.
    Junk,
    Parameter,
    Operator,
    /// Any other character, or `::`.
    Mark,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is_word(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(word)
    }
}

pub fn split(sql: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let has_escapes = tokens.last().is_some_and(|previous| previous.is_word("e"));
        let (kind, length) = next_token(rest, first, has_escapes);
        let (text, after) = rest.split_at(length);
        tokens.push(Token { kind, text });
        rest = after;
    }
    tokens
}

/// `has_escapes` says that a string here would be one like `E'\n'`.
fn next_token(text: &str, first: char, has_escapes: bool) -> (Kind, usize) {
    let closed = |kind, length: Option<usize>| length.map_or((Kind::OpenQuote, text.len()), |length| (kind, length));
    match first {
        '-' if text.starts_with("--") => (Kind::Comment, run_length(text, |c| c != '\n' && c != '\r')),
        '/' if text.starts_with("/*") => (Kind::Comment, block_comment_length(text)),
        ':' if text.starts_with("::") => (Kind::Mark, 2),
        '\'' => closed(Kind::Quoted, quoted_length(text, b'\'', has_escapes)),
        '"' => closed(Kind::Quoted, quoted_length(text, b'"', false)),
        '$' if let Some(delimiter) = dollar_delimiter(text) => {
            let inside = text[delimiter.len()..].find(delimiter);
            closed(Kind::DollarQuoted, inside.map(|length| length + 2 * delimiter.len()))
        }
        '?' => (Kind::Parameter, 1),
        '0'..='9' => match number_length(text) {
            Ok(length) => (Kind::Number, length),
            Err(_) => (Kind::Junk, run_length(text, is_letter_or_digit)),
        },
        _ if is_space(first) => (Kind::Space, run_length(text, is_space)),
        _ if is_letter_or_digit(first) => (Kind::Word, run_length(text, |c| is_letter_or_digit(c) || c == '$')),
        _ if OPERATOR_CHARACTERS.contains(first) => (Kind::Operator, operator_length(text)),
        _ => (Kind::Mark, 1),
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\r' | '\n')
}

/// To the server, all that is not ASCII is a letter.
fn is_letter_or_digit(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii()
}

fn run_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

/// Such comments nest.
fn block_comment_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let (mut depth, mut position) = (1, 2);
    while depth > 0 && position < bytes.len() {
        let rest = &bytes[position..];
        if rest.starts_with(b"/*") {
            (depth, position) = (depth + 1, position + 2);
        } else if rest.starts_with(b"*/") {
            (depth, position) = (depth - 1, position + 2);
        } else {
            position += 1;
        }
    }
    position
}

fn quoted_length(text: &str, quote: u8, has_escapes: bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut position = 1;
    loop {
        let byte = *bytes.get(position)?;
        let is_doubled_quote = byte == quote && bytes.get(position + 1) == Some(&quote);
        if is_doubled_quote || (has_escapes && byte == b'\\') {
            position += 2;
        } else if byte == quote {
            return Some(position + 1);
        } else {
            position += 1;
        }
    }
}

/// The `$$` or `$tag$` that the text starts with.
pub fn dollar_delimiter(text: &str) -> Option<&str> {
    let tag_length = run_length(&text[1..], is_letter_or_digit);
    let is_delimiter = text[1 + tag_length..].starts_with('$') && !text[1..].starts_with(|c: char| c.is_ascii_digit());
    is_delimiter.then(|| &text[..tag_length + 2])
}

fn operator_length(text: &str) -> usize {
    let mut operator = &text[..run_length(text, |c| OPERATOR_CHARACTERS.contains(c))];
    for comment_start in ["--", "/*"] {
        operator = operator.split(comment_start).next().unwrap_or(operator);
    }
    if !operator.contains(UNUSUAL_OPERATOR_CHARACTERS) {
        operator = operator.trim_end_matches(['+', '-']);
    }
    operator.len().max(1)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn tokens_end_where_the_server_ends_them() {
        for expected in [
            &["a", "<", "-", "1", "=", "?", "::", "int"][..],
            &["a", "->>", "'it''s'", "@>", "\"b\"\"c\""],
            &["'a\\'", ",", "E", "'a\\'b'", ",", "type", "'a\\'"],
            &["$$a'$$", ",", "$x$ $$ $y$ $x$", ",", "a$$b", ",", "$", "1"],
            &["1", "+", "-- a ?", "\n", "*", "/* a /* b */ ? */", "2"],
            &["1.5e-3", ",", "1e1from", ",", "é\u{a0}x", ",", "'open ?"],
        ] {
            let sql = expected.concat();
            let tokens: Vec<&str> = split(&sql).iter().map(|token| token.text).collect();
            assert_eq!(tokens, expected);
        }
    }
}
