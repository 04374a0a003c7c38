//! Secrets that have no form of their own: a random value after a telling name, or as the password in a URL.

use guard_kit::SECRET_ENDINGS;

use crate::credentials::looks_random;

/// As AWS writes them in its files and its answers.
const OTHER_ENDINGS: [&str; 4] = ["secret_access_key", "SecretAccessKey", "session_token", "SessionToken"];
const MIN_LENGTH: usize = 16;
/// An identifier, such as `settings.OAUTH2_TOKEN_NAME`, has no run of letters and digits this long with a digit in it.
const MIN_RUN: usize = 10;
const MAX_LENGTH: usize = 8192;

pub fn all_in(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut read_up_to = 0;
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'=' | b':')) {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let value = match after.as_bytes() {
            _ if at < read_up_to => continue,
            [b'/', b'/', ..] => password_in_url(&after[2..]),
            _ if is_telling(before) => value_at_start(after),
            _ => continue,
        };
        read_up_to = at + value.len();
        if is_random(value) {
            found.push(value);
        }
    }
    found
}

fn is_telling(before: &str) -> bool {
    let mut name = before.as_bytes();
    while let [start @ .., b' ' | b'"' | b'\''] = name {
        name = start;
    }
    // The last letter rules out nearly every name, for much less fuel.
    let endings: &[&str] = match name.last() {
        Some(b'N' | b'T' | b'D' | b'Y' | b'E') => &SECRET_ENDINGS,
        // `DBPASS` counts too, with no underscore, since the value still has to look random.
        Some(b'S') => &["PASS"],
        Some(b'y' | b'n') => &OTHER_ENDINGS,
        _ => return false,
    };
    endings.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

/// Empty where code stands there, such as a call or a variable.
fn value_at_start(text: &str) -> &str {
    let text = text.trim_start_matches([' ', '"', '\'']);
    let is_in_value = |byte: &u8| byte.is_ascii_graphic() && !b"\"'`,;&\\()[]{}<>".contains(byte);
    let (value, rest) = text.split_at(text.bytes().take(MAX_LENGTH).take_while(is_in_value).count());
    let is_path = value.starts_with('/') && !value.bytes().any(|byte| byte.is_ascii_uppercase());
    if value.starts_with('$') || is_path || rest.starts_with(['(', '[']) {
        ""
    } else {
        value
    }
}

/// `text` follows the `://`.
fn password_in_url(text: &str) -> &str {
    let is_in_login = |byte: &u8| byte.is_ascii_graphic() && !b"/@\"'${}<>".contains(byte);
    let (login, rest) = text.split_at(text.bytes().take(MAX_LENGTH).take_while(is_in_login).count());
    login
        .split_once(':')
        .filter(|_| rest.starts_with('@'))
        .map_or("", |(_user, password)| password)
}

fn is_random(value: &str) -> bool {
    let is_mixed_run = |run: &str| run.len() >= MIN_RUN && run.bytes().any(|byte| byte.is_ascii_digit());
    value.len() >= MIN_LENGTH && value.split(['_', '-', '.', ':']).any(is_mixed_run) && looks_random(value.as_bytes())
}

#[cfg(test)]
mod tests {
    /// `@@` stands for the secret.
    #[test]
    fn a_random_value_after_a_telling_name_is_found_whole() {
        for (text, secret) in [
            ("A=1\nAWS_SECRET_ACCESS_KEY=@@\nB=2", "a1B2/c3D4+e5F6g7H8i9J0k1"),
            ("export API_TOKEN=\"@@\"", "aGVhZGVyMTIz.Ym9keTQ1Ng.c2lnbmVkNzg5"),
            ("DB_PASSWORD=@@ ./start", "aB3!dE5gH7jK9mN1pQ"),
            ("{ \"SecretAccessKey\": \"@@\" }", "a1B2c3D4e5F6g7H8i9J0"),
            ("aws_secret_access_key = @@", "a1B2c3D4e5F6g7H8i9J0"),
            ("  STRIPE_SECRET: @@", "a1B2c3D4e5F6g7H8i9J0"),
            ("postgres://shop:@@@db/shop", "a1B2c3D4e5F6g7H8i9J0"),
        ] {
            assert_eq!(super::all_in(&text.replacen("@@", secret, 1)), [secret], "{text}");
        }
    }

    #[test]
    fn the_last_letter_rules_out_no_listed_ending() {
        for ending in super::SECRET_ENDINGS {
            assert!(super::is_telling(ending), "{ending}");
        }
    }

    #[test]
    fn code_and_placeholders_are_left_alone() {
        for text in [
            "API_TOKEN=your-token-goes-here-1234567890",
            "DB_PASSWORD=$PASSWORD1OFDATABASE2",
            "TOKEN = settings.OAUTH2_ACCESS_TOKEN_NAME",
            "SECRET = base64urlDecode2Bytes(text)",
            "COMMIT=3f9c2a71b0de3f9c2a71b0de",
            "postgres://shop:password@localhost:5432/shop",
        ] {
            assert_eq!(super::all_in(text), [""; 0], "{text}");
        }
    }
}
