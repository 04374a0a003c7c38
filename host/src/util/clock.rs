//! Wall-clock time, as milliseconds since the Unix epoch.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub const DAY: u64 = 86_400_000;

pub fn now() -> u64 {
    of(SystemTime::now())
}

pub fn of(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, millis)
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

/// Milliseconds to three places, as reports give them.
pub fn fractional_ms(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}

pub fn rfc3339(time: u64) -> String {
    const END_OF_9999: u64 = 253_402_300_799_999;
    let time = UNIX_EPOCH + Duration::from_millis(time.min(END_OF_9999));
    humantime::format_rfc3339_millis(time).to_string()
}

/// The UTC day, as `2026-12-25`.
pub fn date(time: u64) -> String {
    rfc3339(time)[..10].into()
}

#[derive(Debug, thiserror::Error)]
#[error("expected an age such as 2h or 7d, a date, or a UTC time such as 2026-12-25T09:00:00Z")]
pub struct BadTime;

/// Reads a UTC time, a date or an age.
pub fn parse(text: &str) -> Result<u64, BadTime> {
    if let Ok(time) = humantime::parse_rfc3339_weak(text) {
        return Ok(of(time));
    }
    if let Ok(midnight) = humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")) {
        return Ok(of(midnight));
    }
    let age = humantime::parse_duration(text).or(Err(BadTime))?;
    Ok(now().saturating_sub(millis(age)))
}
