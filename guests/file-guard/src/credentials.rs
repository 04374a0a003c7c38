//! Text that looks like a live credential, by the forms that providers give their keys.

/// No form is shorter, with its prefix.
const MIN_TOKEN_LENGTH: usize = 20;
const MIN_DISTINCT_CHARACTERS: u32 = 8;
const PLACEHOLDER_WORDS: [&str; 7] = ["example", "xxxxx", "your", "placeholder", "dummy", "fake", "redacted"];
/// A private key has a run of base64 this long within [`KEY_SEARCH_BYTES`] of its header.
const MIN_BASE64_RUN: usize = 40;
const KEY_SEARCH_BYTES: usize = 300;

/// One provider's kind of token: a fixed prefix, and a random body.
struct Form {
    prefix: &'static str,
    body: Body,
    /// What a message calls it.
    description: &'static str,
}

enum Body {
    /// At least this many characters.
    AtLeast(usize),
    /// Exactly this many capitals and digits.
    Capitals(usize),
}

const FORMS: &[Form] = &[
    Form::aws("AKIA"),
    Form::aws("ASIA"),
    Form::new("ghp_", 36, "a GitHub token"),
    Form::new("gho_", 36, "a GitHub token"),
    Form::new("ghs_", 36, "a GitHub token"),
    Form::new("ghu_", 36, "a GitHub token"),
    Form::new("github_pat_", 50, "a GitHub token"),
    Form::new("glpat-", 20, "a GitLab token"),
    Form::new("xoxb-", 24, "a Slack token"),
    Form::new("xoxp-", 24, "a Slack token"),
    Form::new("sk_live_", 20, "a Stripe key"),
    Form::new("rk_live_", 20, "a Stripe key"),
    Form::new("sk-ant-", 32, "an Anthropic key"),
    Form::new("sk-", 40, "an API key"),
    Form::new("AIza", 35, "a Google API key"),
    Form::new("npm_", 36, "an npm token"),
    Form::new("pypi-", 50, "a PyPI token"),
    Form::new("hf_", 34, "a Hugging Face token"),
    Form::new("dop_v1_", 64, "a DigitalOcean token"),
    Form::new("shpat_", 32, "a Shopify token"),
];

impl Form {
    const fn new(prefix: &'static str, min_length: usize, description: &'static str) -> Self {
        Self {
            prefix,
            body: Body::AtLeast(min_length),
            description,
        }
    }

    const fn aws(prefix: &'static str) -> Self {
        Self {
            prefix,
            body: Body::Capitals(16),
            description: "an AWS access key",
        }
    }

    fn matches(&self, token: &[u8]) -> bool {
        // The first byte rules out nearly every form, for much less fuel.
        if token.first() != self.prefix.as_bytes().first() {
            return false;
        }
        let Some(body) = token.strip_prefix(self.prefix.as_bytes()) else {
            return false;
        };
        let has_shape = match self.body {
            Body::AtLeast(length) => body.len() >= length,
            Body::Capitals(length) => body.len() == length && body.iter().all(is_capital_or_digit),
        };
        has_shape && looks_random(body)
    }
}

/// The description of a credential in the text, if it holds one.
pub fn find(text: &str) -> Option<&'static str> {
    let mut rest = text.as_bytes();
    while let Some((token, after)) = next_long_token(rest) {
        if let Some(form) = FORMS.iter().find(|form| form.matches(token)) {
            return Some(form.description);
        }
        rest = after;
    }
    holds_private_key(text).then_some("a private key")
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
fn looks_random(body: &[u8]) -> bool {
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

/// The header alone is in every parser of keys, so it takes a body too.
fn holds_private_key(text: &str) -> bool {
    for block in text.split("-----BEGIN ").skip(1) {
        if let Some((label, body)) = block.split_once("-----")
            && label.contains("PRIVATE KEY")
            && starts_with_key_material(body.as_bytes())
        {
            return true;
        }
    }
    false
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
