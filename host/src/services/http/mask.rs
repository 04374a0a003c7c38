//! Keeps the endpoints' secrets out of what comes back: a server may echo a header, and a program print a variable.

use std::cmp::Reverse;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::services::Environment;
use crate::util::dotenv::Secrets;

const HIDDEN: &str = "***";
/// A shorter value is no token, and would be found inside ordinary words.
const MIN_LENGTH: usize = 6;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Default)]
pub struct Mask {
    /// Each secret as it is, and as JSON and URLs write it. The longest come first.
    forms: Vec<String>,
}

impl Mask {
    pub fn of_all(environment: &Environment) -> Self {
        if environment.endpoints.is_empty() {
            return Self::default();
        }
        let secrets = Secrets::read(&environment.dir).unwrap_or_default();
        let endpoints = environment.endpoints.values();
        Self::new(endpoints.flat_map(|endpoint| endpoint.secret_values(&secrets)))
    }

    fn new(secrets: impl Iterator<Item = String>) -> Self {
        let mut forms = Vec::new();
        for secret in secrets {
            let secret = secret.trim();
            if secret.len() < MIN_LENGTH {
                continue;
            }
            let in_json = secret.replace('\\', r"\\").replace('"', "\\\"");
            forms.push(in_json.replace('/', r"\/"));
            forms.push(in_json);
            forms.push(utf8_percent_encode(secret, RESERVED).to_string());
            forms.push(secret.to_owned());
        }
        forms.dedup();
        forms.sort_by_key(|form| Reverse(form.len()));
        Self { forms }
    }

    pub fn text(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        for form in &self.forms {
            masked = masked.replace(form, HIDDEN);
        }
        masked
    }

    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut masked = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            masked.extend(self.text(chunk.valid()).bytes());
            masked.extend(chunk.invalid());
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_in_each_of_its_forms() {
        let mask = Mask::new(["s3/cr+et".to_owned(), "core".to_owned()].into_iter());
        assert_eq!(mask.text(r"s3/cr+et s3\/cr+et s3%2Fcr%2Bet score"), "*** *** *** score");
        assert_eq!(mask.bytes(b"\xffs3/cr+et\xff"), b"\xff***\xff");
    }
}
