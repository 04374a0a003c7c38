//! Text that looks like a live credential, by the forms that providers give their keys.

use std::ops::Range;

use crate::named_values;
use crate::token_forms::{Body, TOKEN_FORMS, TokenForm};

/// No form is shorter, with its prefix.
const MIN_TOKEN_LENGTH: usize = 20;
const MIN_DISTINCT_CHARACTERS: u32 = 8;
const PLACEHOLDER_WORDS: [&str; 7] = ["example", "xxxxx", "your", "placeholder", "dummy", "fake", "redacted"];
/// A private key has a run of base64 this long within [`KEY_SEARCH_BYTES`] of its header.
const MIN_BASE64_RUN: usize = 40;
const KEY_SEARCH_BYTES: usize = 300;

/// The description of a credential in the text, if it holds one.
pub fn find(text: &str) -> Option<&'static str> {
    let form = long_tokens(text).find_map(|span| form_of(&text.as_bytes()[span]));
    form.map(|form| form.description)
        .or_else(|| private_keys(text).next().map(|_| "a private key"))
}

/// Every credential in a tool's output. There, a random value after a telling name counts too, as `env` prints them.
pub fn all_in(text: &str) -> Vec<&str> {
    let mut found: Vec<&str> = private_keys(text).collect();
    for span in long_tokens(text) {
        if let Some(start) = start_of_token(text, &span) {
            found.push(&text[start..span.end]);
        }
    }
    found.extend(named_values::all_in(text));
    found
}

/// Where a credential starts in the span: at its first byte, or after some that only look like a part of it.
fn start_of_token(text: &str, span: &Range<usize>) -> Option<usize> {
    let token = &text.as_bytes()[span.clone()];
    if form_of(token).is_some() {
        return Some(span.start);
    }
    let stray = stray_bytes(text.as_bytes()[..span.start].last(), token);
    if stray > 0 && form_of(token.get(stray..)?).is_some() {
        return Some(span.start + stray);
    }
    None
}

/// How many of a token's first bytes could be the end of an escape, or the `-` of a diff.
fn stray_bytes(byte_before: Option<&u8>, token: &[u8]) -> usize {
    match byte_before {
        // The `n` of `\n`.
        Some(b'\\') => 1,
        // The `31m` of a colour such as `ESC[1;31m`.
        Some(b'[' | b';') => token.iter().take_while(|byte| byte.is_ascii_digit()).count() + 1,
        // The `3D` of `%3D`.
        Some(b'%') => 2,
        _ => token.iter().take_while(|byte| **byte == b'-').count(),
    }
}

fn form_of(token: &[u8]) -> Option<&'static TokenForm> {
    // The first byte rules out nearly every form, for much less fuel.
    let mut forms = TOKEN_FORMS
        .iter()
        .filter(|form| token.first() == form.prefix.as_bytes().first());
    forms.find(|form| {
        let Some(body) = token.strip_prefix(form.prefix.as_bytes()) else {
            return false;
        };
        let has_shape = match form.body {
            Body::AtLeast(length) => body.len() >= length,
            Body::Capitals(length) => body.len() == length && body.iter().all(is_capital_or_digit),
        };
        has_shape && looks_random(body)
    })
}

fn long_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        let (token, after) = next_long_token(rest)?;
        rest = after;
        let end = text.len() - after.len();
        Some(end - token.len()..end)
    })
}

/// The first token that is long enough for a credential, and what follows it.
///
/// It reads each stretch of that length from its end, so that most bytes of an ordinary text cost no fuel.
fn next_long_token(mut text: &[u8]) -> Option<(&[u8], &[u8])> {
    while let Some(separator) = text.get(..MIN_TOKEN_LENGTH)?.iter().rposition(is_separator) {
        text = &text[separator + 1..];
    }
    let further = text[MIN_TOKEN_LENGTH..].iter().take_while(|byte| !is_separator(byte));
    Some(text.split_at(MIN_TOKEN_LENGTH + further.count()))
}

fn is_separator(byte: &u8) -> bool {
    !matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-')
}

/// Placeholders repeat themselves or say what they are, and identifiers are in lower case with no digits.
pub fn looks_random(body: &[u8]) -> bool {
    let lower_case = String::from_utf8_lossy(body).to_lowercase();
    let is_placeholder = PLACEHOLDER_WORDS.iter().any(|word| lower_case.contains(word));
    !is_placeholder && distinct_characters(body) >= MIN_DISTINCT_CHARACTERS && body.iter().any(is_capital_or_digit)
}

fn is_capital_or_digit(byte: &u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn distinct_characters(ascii: &[u8]) -> u32 {
    // One bit for each ASCII character.
    let mut seen = 0_u128;
    for byte in ascii {
        seen |= 1 << byte;
    }
    seen.count_ones()
}

/// The body of each. The header alone is in every parser of keys, so it takes a body too.
fn private_keys(text: &str) -> impl Iterator<Item = &str> {
    text.split("-----BEGIN ").skip(1).filter_map(|block| {
        let (label, rest) = block.split_once("-----")?;
        if !label.contains("PRIVATE KEY") || !starts_with_key_material(rest.as_bytes()) {
            return None;
        }
        Some(rest.split("-----END").next()?.trim())
    })
}

fn starts_with_key_material(body: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    let start = &body[..body.len().min(KEY_SEARCH_BYTES)];
    start
        .split(|byte| !is_base64(byte))
        .any(|run| run.len() >= MIN_BASE64_RUN)
}

#[cfg(test)]
mod tests {
    use super::find;

    #[track_caller]
    fn check(text: &str, expected: Option<&str>) {
        assert_eq!(find(text), expected, "{text}");
    }

    /// Tokens are put together here, so that this file holds none.
    fn token(prefix: &str, length: usize) -> String {
        let body: String = "Q7W3E5R1T9".chars().cycle().take(length).collect();
        format!("key = \"{prefix}{body}\"")
    }

    #[test]
    fn a_token_has_its_providers_prefix_and_length() {
        check(&token("ghp_", 36), Some("a GitHub token"));
        check(&token("ghp_", 35), None);
        check(&token("AKIA", 16), Some("an AWS access key"));
        check(&token("AKIA", 17), None);
        check(&token("sk-ant-", 40), Some("an Anthropic key"));
        check(&token("sk-", 40), Some("an API key"));
        check(&token("task-", 40), None);
    }

    #[test]
    fn all_the_credentials_in_an_output_are_found() {
        let github = format!("ghp_{}", "Q7W3E5R1T9".repeat(4));
        for before in ["", "a ", "\"a\\n", "\x1b[1;32m", "a\n-", "token%3D"] {
            assert_eq!(
                super::all_in(&format!("{before}{github}, {github}")),
                [&github; 2],
                "{before}"
            );
        }
    }

    #[test]
    fn placeholders_and_identifiers_pass() {
        check(&token("ghp_EXAMPLE", 36), None);
        check(&format!("ghp_{}", "A1".repeat(18)), None);
        check("npm_config_registry_that_has_a_rather_long_name", None);
    }

    #[test]
    fn a_private_key_needs_a_body() {
        let block = |label: &str, body: &str| format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----");
        let body = "Ab3/".repeat(16);
        check(&block("RSA PRIVATE KEY", &body), Some("a private key"));
        check(&block("RSA PRIVATE KEY", "..."), None);
        check(&block("CERTIFICATE", &body), None);
    }
}
