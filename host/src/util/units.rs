//! Durations and sizes as configuration writes them.

use std::time::Duration;

use bytesize::ByteSize;
use serde::de::{Deserialize, Deserializer, Error};

const LONGEST: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, thiserror::Error)]
#[error("expected a time such as \"1500ms\" or \"2s\", above zero and at most 7 days")]
pub struct BadDuration;

pub fn parse_duration(text: &str) -> Result<Duration, BadDuration> {
    match humantime::parse_duration(text) {
        Ok(time) if !time.is_zero() && time <= LONGEST => Ok(time),
        _ => Err(BadDuration),
    }
}

pub fn read_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    // A bare number gets the same message as bad text, which shows the form to use.
    let text = String::deserialize(from).unwrap_or_default();
    parse_duration(&text).map_err(D::Error::custom)
}

/// For a key that may be left out, with `#[serde(default)]`.
pub fn read_optional_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    read_duration(from).map(Some)
}

pub fn read_size<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    let text = String::deserialize(from).unwrap_or_default();
    match text.parse::<ByteSize>() {
        Ok(ByteSize(bytes)) if bytes > 0 => Ok(bytes),
        _ => Err(D::Error::custom("expected a size such as \"128MiB\", above zero")),
    }
}
