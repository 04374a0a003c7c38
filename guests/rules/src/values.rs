//! Reads a key that takes a list.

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
