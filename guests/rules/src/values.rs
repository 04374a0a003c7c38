//! Reads the kinds of value that a rule's keys take: lists and regexes.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use wasmhook_sdk::{Json, json};

/// A list, or one item that stands for a list of one.
pub fn one_or_more<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Vec<T>, D::Error> {
    match Json::deserialize(from)? {
        Json::Array(items) if items.is_empty() => Err(D::Error::custom("an empty list would match nothing")),
        list @ Json::Array(_) => json::from_value(list).map_err(D::Error::custom),
        one => json::from_value(one).map(|one| vec![one]).map_err(D::Error::custom),
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Regex(regex_lite::Regex);

impl Regex {
    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl TryFrom<String> for Regex {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match regex_lite::Regex::new(&text) {
            Ok(regex) => Ok(Self(regex)),
            Err(error) => Err(format!("`{text}` is not a valid regex: {error}")),
        }
    }
}
