//! Durations and sizes as configuration writes them.

use std::time::Duration;

use serde::de::{Deserialize, Deserializer, Error};

const LONGEST: Duration = Duration::from_secs(7 * 86_400);

#[derive(Debug, thiserror::Error)]
#[error("expected a time such as \"1500ms\" or \"2s\", above zero and at most 7 days")]
pub struct BadDuration;

pub fn duration(text: &str) -> Result<Duration, BadDuration> {
    humantime::parse_duration(text)
        .ok()
        .filter(|time| !time.is_zero() && *time <= LONGEST)
        .ok_or(BadDuration)
}

pub fn read_duration<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    duration(&String::deserialize(from).unwrap_or_default()).map_err(D::Error::custom)
}

pub fn read_size<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    let size = String::deserialize(from)
        .ok()
        .and_then(|text| text.parse::<bytesize::ByteSize>().ok());
    let size = size.map(|size| size.0).filter(|&bytes| bytes > 0);
    size.ok_or_else(|| D::Error::custom("expected a size such as \"128MiB\", above zero"))
}
