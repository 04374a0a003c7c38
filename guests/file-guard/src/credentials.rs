//! Text that looks like a live credential, by the forms that providers give their keys.

/// Each form's start, the fewest characters after it, and what it is.
const FORMS: [(&str, usize, &str); 20] = [
    ("AKIA", 16, "an AWS access key"),
    ("ASIA", 16, "an AWS access key"),
    ("ghp_", 36, "a GitHub token"),
    ("gho_", 36, "a GitHub token"),
    ("ghs_", 36, "a GitHub token"),
    ("ghu_", 36, "a GitHub token"),
    ("github_pat_", 50, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("xoxb-", 24, "a Slack token"),
    ("xoxp-", 24, "a Slack token"),
    ("sk_live_", 20, "a Stripe key"),
    ("rk_live_", 20, "a Stripe key"),
    ("sk-ant-", 32, "an Anthropic key"),
    ("sk-", 40, "an API key"),
    ("AIza", 35, "a Google API key"),
    ("npm_", 36, "an npm token"),
    ("pypi-", 50, "a PyPI token"),
    ("hf_", 34, "a Hugging Face token"),
    ("dop_v1_", 64, "a DigitalOcean token"),
    ("shpat_", 32, "a Shopify token"),
];

pub fn find(text: &str) -> Option<&'static str> {
    let tokens = text
        .as_bytes()
        .split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'-'));
    let token = tokens.filter(|token| token.len() >= 20).find_map(|token| {
        let fits = |start: &str, length| {
            token
                .strip_prefix(start.as_bytes())
                .is_some_and(|rest| rest.len() >= length && looks_random(start, rest))
        };
        FORMS
            .iter()
            .find(|(start, length, _)| fits(start, *length))
            .map(|form| form.2)
    });
    token.or_else(|| holds_private_key(text).then_some("a private key"))
}

/// Placeholders repeat themselves or say what they are, and identifiers are in one case with no digits.
fn looks_random(start: &str, rest: &[u8]) -> bool {
    let lower = String::from_utf8_lossy(rest).to_lowercase();
    let distinct = rest.iter().fold(0_u128, |seen, byte| seen | 1 << byte).count_ones();
    let mixed = rest.iter().any(u8::is_ascii_digit) || rest.iter().any(u8::is_ascii_uppercase);
    let is_aws = rest.len() == 16
        && rest
            .iter()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let is_placeholder = ["example", "xxxxx", "your", "placeholder", "dummy", "fake", "redacted"]
        .iter()
        .any(|word| lower.contains(word));
    distinct >= 8 && mixed && !is_placeholder && (is_aws || !matches!(start, "AKIA" | "ASIA"))
}

/// The header alone is in every parser of keys, so it takes a body too.
fn holds_private_key(text: &str) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    text.split("-----BEGIN ")
        .skip(1)
        .filter_map(|block| block.split_once("-----"))
        .any(|(label, body)| {
            label.contains("PRIVATE KEY")
                && body.as_bytes()[..body.len().min(300)]
                    .split(|byte| !is_base64(byte))
                    .any(|run| run.len() >= 40)
        })
}
