//! Wall-clock time, as milliseconds since the Unix epoch.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use toml::value::{Datetime, Offset};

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
#[error("expected an age such as 2h or 7d, a date, or a time such as 2026-12-25T09:00:00Z or 2026-12-25T10:00+01:00")]
pub struct BadTime;

/// Reads a time, a date or an age. A time with no offset is in UTC, and so is a date.
pub fn parse(text: &str) -> Result<u64, BadTime> {
    // TOML's times are those of RFC 3339, with the seconds and the offset optional. humantime reads no offset.
    if let Ok(datetime) = text.parse() {
        return of_datetime(datetime).ok_or(BadTime);
    }
    let age = humantime::parse_duration(text).or(Err(BadTime))?;
    Ok(now().saturating_sub(millis(age)))
}

/// `None` for a time of day with no date, or one before 1970.
fn of_datetime(Datetime { date, time, offset }: Datetime) -> Option<u64> {
    let mut local = humantime::parse_rfc3339(&format!("{}T00:00:00Z", date?)).ok()?;
    if let Some(time) = time {
        let minutes = u64::from(time.hour) * 60 + u64::from(time.minute);
        let seconds = minutes * 60 + u64::from(time.second.unwrap_or(0));
        local += Duration::new(seconds, time.nanosecond.unwrap_or(0));
    }
    match offset {
        Some(Offset::Custom { minutes }) => of(local).checked_add_signed(-i64::from(minutes) * 60_000),
        Some(Offset::Z) | None => Some(of(local)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_time_is_read_as_utc() {
        for (typed, expected) in [
            ("2026-12-25", Some("2026-12-25T00:00:00.000Z")),
            ("2026-12-25T09:00:00Z", Some("2026-12-25T09:00:00.000Z")),
            ("2026-12-25 09:00:07", Some("2026-12-25T09:00:07.000Z")),
            ("2026-12-25T09:00", Some("2026-12-25T09:00:00.000Z")),
            ("2026-12-25T09:00:00+00:00", Some("2026-12-25T09:00:00.000Z")),
            ("2026-12-25T01:00:00+05:30", Some("2026-12-24T19:30:00.000Z")),
            ("2026-12-31 23:00-08:00", Some("2027-01-01T07:00:00.000Z")),
            ("2026-12-25T09:00:00.250+02:00", Some("2026-12-25T07:00:00.250Z")),
            ("2026-12-25T09:00:00+25:00", None),
            ("2026-02-30", None),
            ("1970-01-01T00:00:00+01:00", None),
            ("09:00:00", None),
            ("", None),
        ] {
            assert_eq!(parse(typed).ok().map(rfc3339).as_deref(), expected, "{typed}");
        }
    }
}
